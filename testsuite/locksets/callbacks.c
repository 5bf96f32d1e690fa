/* Rule 7: threads start with no locks, and a pointer's contract must cover its function's. */
#include "common.h"
#include <signal.h>

static void *inferred_entry(void *p)
{
    total++; /* { dg-error "racetype-unguarded" } */
    return p;
}

static void *declared_entry(void *p) RT_REQUIRES(big)
{
    total++;
    return p;
}

static void *sound_entry(void *p)
{
    lock(&big);
    total++;
    unlock(&big);
    return p;
}

static void *leaking_entry(void *p)
{
    lock(&big);
    return p; /* { dg-error "racetype-leak" } */
}

static void *releasing_entry(void *p)
{
    unlock(&big); /* { dg-error "racetype-not-held" } */
    return p;
}

void starts(pthread_t *t)
{
    lock(&big);
    pthread_create(t, NULL, inferred_entry, NULL);
    pthread_create(t, NULL, declared_entry, NULL); /* { dg-error "racetype-contract" } */
    pthread_create(t, NULL, sound_entry, NULL);
    pthread_create(t, NULL, leaking_entry, NULL);
    pthread_create(t, NULL, releasing_entry, NULL);
    unlock(&big);
}

static void spawn(void *(*entry)(void *))
{
    pthread_t t;
    pthread_create(&t, NULL, entry, NULL);
}

static void *wrapped_entry(void *p)
{
    total++; /* { dg-error "racetype-unguarded" } */
    return p;
}

void starts_by_helper(void)
{
    lock(&big);
    spawn(wrapped_entry);
    spawn(sound_entry);
    unlock(&big);
}

static void *pokes(void *p)
{
    *(int *)p = 1;
    return p;
}

void gives_guarded_data(pthread_t *t)
{
    lock(&big);
    pthread_create(t, NULL, pokes, &total); /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}

typedef void visitor(struct account *a) RT_REQUIRES(a->mu);

struct operations {
    void (*locked)(struct account *a) RT_REQUIRES(a->mu);
    void (*plain)(struct account *a);
    void (*enter)(struct account *a) RT_ACQUIRES(a->mu);
    void (*leave)(struct account *a) RT_RELEASES(a->mu);
};

static void bump(struct account *x)
{
    x->balance++;
}

static void declared_bump(struct account *x) RT_REQUIRES(x->mu)
{
    x->balance++;
}

static void stray_bump(struct account *x)
{
    x->balance++; /* { dg-error "racetype-unguarded" } */
}

static void nothing(struct account *x)
{
}

static void take(struct account *x)
{
    lock(&x->mu);
}

static void give(struct account *x)
{
    unlock(&x->mu);
}

static void self_locking(struct account *x)
{
    take(x);
    give(x);
}
const struct operations sound = {bump, nothing, take, give},
                        lenient = {nothing, nothing, take, give};
void (*const without_contract)(struct account *) = self_locking;
const struct operations unsound = {.plain = stray_bump};

void stores(struct operations *o)
{
    o->locked = declared_bump;
    o->plain = declared_bump; /* { dg-error "racetype-contract" } */
    o->enter = nothing; /* { dg-error "racetype-contract" } */
    o->leave = nothing; /* { dg-error "racetype-contract" } */
}

void copies(struct operations *o, struct operations *p)
{
    o->locked = p->plain;
    o->plain = p->locked; /* { dg-error "racetype-contract" } */
}

void stores_relocking(visitor **slot)
{
    *slot = self_locking; /* { dg-error "racetype-contract" } */
}

void calls(struct operations *o, struct account *a)
{
    o->plain(a);
    o->enter(a);
    o->locked(a);
    a->balance++;
    o->leave(a);
    o->locked(a); /* { dg-error "racetype-requires" } */
}

void visit(struct account *a, visitor *v)
{
    take(a);
    v(a);
    give(a);
    v(a); /* { dg-error "racetype-requires" } */
}

void subscribe(void (*f)(struct account *));

void visits(struct account *a)
{
    visit(a, bump);
    visit(a, declared_bump);
    subscribe(declared_bump); /* { dg-error "racetype-contract" } */
}

void local_pointer(struct account *a, int c)
{
    void (*f)(struct account *) = c ? bump : nothing;
    take(a);
    f(a);
    give(a);
    f(a); /* { dg-error "racetype-requires" } */
}

static void each(struct account *a, void (*f)(struct account *, void *), void *context)
{
    for (; a; a = a->next) {
        take(a);
        f(a, context);
        give(a);
    }
}

static void sum(struct account *a, void *to)
{
    *(int *)to += a->balance;
}

static void audit(struct account *a, void *unused)
{
    total += a->balance;
}

static void relock(struct account *a, void *unused)
{
    self_locking(a);
}

void iterates(struct account *a)
{
    int n = 0;
    each(a, sum, &n);
    lock(&big);
    each(a, audit, NULL);
    unlock(&big);
}

void iterates_unlocked(struct account *a)
{
    each(a, audit, NULL); /* { dg-error "racetype-requires" } */
}

void iterates_into_guarded(struct account *a)
{
    each(a, sum, &total); /* { dg-error "racetype-unguarded" } */
}

void iterates_and_relocks(struct account *a)
{
    each(a, relock, NULL); /* { dg-error "racetype-double-lock" } */
}

static void with_big(void (*f)(void))
{
    lock(&big);
    f();
    unlock(&big);
}

static void through_two(void (*f)(void))
{
    with_big(f);
}

static void count(void)
{
    total++;
}

static void count_locked(void)
{
    with_big(count);
}

void runs_under(void)
{
    through_two(count);
    through_two(count_locked); /* { dg-error "racetype-double-lock" } */
}

static int compare(const void *a, const void *b)
{
    lock(&big);
    int n = total;
    unlock(&big);
    return n;
}

void sorts(int *v)
{
    qsort(v, 4, sizeof *v, compare);
    lock(&big);
    qsort(v, 4, sizeof *v, compare); /* { dg-error "racetype-double-lock" } */
    unlock(&big);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

static void set_up(void)
{
    pthread_mutex_init(&big, NULL);
    total = 0;
}

void initialises_once(void)
{
    pthread_once(&once, set_up);
}

static void at_end(void)
{
    total = 0; /* { dg-error "racetype-unguarded" } */
}

static void on_signal(int number)
{
    total = number; /* { dg-error "racetype-unguarded" } */
}

void registers(void)
{
    lock(&big);
    atexit(at_end);
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    unlock(&big);
}

static void before_fork(void)
{
    lock(&big);
}

static void after_fork(void)
{
    unlock(&big);
}

void around_fork(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

static void first(void)
{
    total++;
}

static void second(void)
{
    total--;
}

static void (*const steps[])(void) RT_REQUIRES(big) = {first, second};

void dispatches(int i)
{
    lock(&big);
    steps[i]();
    unlock(&big);
    steps[i](); /* { dg-error "racetype-requires" } */
}
