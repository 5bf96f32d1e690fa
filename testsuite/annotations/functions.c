/* Each annotation on functions, from both sides: what callers owe, and what the body must do. */
#include "../locksets/common.h"

pthread_rwlock_t rw;
int table RT_GUARDED_BY(rw);

void needs(struct account *a, struct account *b) RT_REQUIRES(a->mu, b->mu)
{
    a->balance = b->balance;
}

void calls_needs(struct account *a, struct account *b)
{
    lock(&a->mu);
    needs(a, a);
    needs(a, b); /* { dg-error "'b->mu'.*racetype-requires" } */
    unlock(&a->mu);
}

void drops_required(void) RT_REQUIRES(big)
{
    unlock(&big);
} /* { dg-error "racetype-leak" } */

void takes_required(void) RT_REQUIRES(big)
{
    lock(&big); /* { dg-error "racetype-double-lock" } */
    unlock(&big);
}

void lends_required(void) RT_REQUIRES(big)
{
    unlock(&big);
    work();
    lock(&big);
}

int reads(void) RT_REQUIRES_SHARED(rw)
{
    return table;
}

void writes(void) RT_REQUIRES(rw)
{
    table = reads();
}

void writes_as_reader(void) RT_REQUIRES_SHARED(rw)
{
    writes(); /* { dg-error "racetype-requires" } */
}

void begin_read(void) RT_ACQUIRES_SHARED(rw)
{
    pthread_rwlock_rdlock(&rw);
}

void end_read(void) RT_RELEASES_SHARED(rw)
{
    pthread_rwlock_unlock(&rw);
}

void end_any(void) RT_RELEASES(rw)
{
    pthread_rwlock_unlock(&rw);
}

void begin_write_wrongly(void) RT_ACQUIRES(rw)
{
    pthread_rwlock_rdlock(&rw);
} /* { dg-error "racetype-leak" } */

void downgrade(void) RT_RELEASES(rw) RT_ACQUIRES_SHARED(rw)
{
    end_any();
    begin_read();
}

void modes(void)
{
    begin_read();
    reads();
    end_any();
    pthread_rwlock_wrlock(&rw);
    downgrade();
    reads();
    end_read();
    pthread_rwlock_wrlock(&rw);
    end_read(); /* { dg-error "racetype-not-held" } */
}

void finish(struct account *a) RT_RELEASES(a->mu)
{
    a->balance = 0;
    unlock(&a->mu);
}

void finish_sometimes(struct account *a) RT_RELEASES(a->mu)
{
    if (a->balance)
        return; /* { dg-error "racetype-leak" } */
    unlock(&a->mu);
}

void begin_sometimes(struct account *a) RT_ACQUIRES(a->mu)
{
    if (a->id)
        lock(&a->mu);
} /* { dg-error "racetype-leak" } */

void begin_cursor_moved(struct account *a) RT_ACQUIRES(a->mu)
{
    a = a->next;
    lock(&a->mu);
} /* { dg-error "returns without holding" } */
/* { dg-error "still held" "" { target *-*-* } .-1 } */

int open_into(int id, struct account **out) RT_TRY_ACQUIRES(0, (*out)->mu)
{
    struct account *a = find(id);
    if (!a)
        return -ENOENT;
    lock(&a->mu);
    *out = a;
    return 0;
}

void step(struct account **at) RT_RELEASES((*at)->mu) RT_ACQUIRES((*at)->mu)
{
    struct account *next = (*at)->next;
    unlock(&(*at)->mu);
    lock(&next->mu);
    *at = next;
}

void out_parameter(void)
{
    struct account *a = NULL;
    if (open_into(1, &a))
        return;
    struct account *old = a;
    step(&a);
    a->balance++;
    old->balance++; /* { dg-error "racetype-unguarded" } */
    finish(a);
}
struct account *open_id(int id) RT_ACQUIRES(return->mu);

struct account *open_next(int id) RT_ACQUIRES(return->mu)
{
    return open_id(id + 1);
}

void results(void)
{
    struct account *a;
    while ((a = open_id(1)))
        finish(a);
    finish(open_id(2));
}

void result_dropped(void)
{
    open_id(1);
} /* { dg-error "racetype-leak" } */

bool attempt(void) RT_TRY_ACQUIRES(true, big)
{
    return trylock(&big) == 0;
}

int attempt_zero(void) RT_TRY_ACQUIRES(0, big)
{
    return trylock(&big);
}

bool attempt_inverted(void) RT_TRY_ACQUIRES(true, big)
{
    return trylock(&big); /* { dg-error "returns without holding" } */
    /* { dg-error "still held" "" { target *-*-* } .-1 } */
}

int attempt_read(void) RT_TRY_ACQUIRES_SHARED(1, rw)
{
    return pthread_rwlock_tryrdlock(&rw) ? 0 : 7;
}

void *attempt_pointer(void) RT_TRY_ACQUIRES(1, big);

int begin_checked(void) RT_ACQUIRES(big)
{
    return lock(&big);
}

void attempts(void)
{
    if (attempt() || !attempt_zero() || attempt_pointer())
        unlock(&big);
    if (attempt() == true)
        unlock(&big);
    if (attempt_read() > 0) {
        table++; /* { dg-error "racetype-unguarded" } */
        end_read();
    }
} /* { dg-error "racetype-leak" } */

void update(struct account *a, bool held) RT_REQUIRES_IF(held, a->mu)
{
    if (!held)
        lock(&a->mu);
    a->balance++;
    if (!held)
        unlock(&a->mu);
}

void updates(struct account *a, int c)
{
    update(a, false);
    if (c)
        lock(&a->mu);
    update(a, c);
    if (c)
        unlock(&a->mu);
    update(a, true); /* { dg-error "racetype-requires" } */
}

void update_wrongly(struct account *a, bool held) RT_REQUIRES_IF(held, a->mu)
{
    a->balance++; /* { dg-error "racetype-unguarded" } */
}

enum keep { DROP, KEEP };

void close_if(struct account *a, enum keep k) RT_RELEASES_IF(k == DROP, a->mu)
{
    if (k != KEEP && k == DROP)
        unlock(&a->mu);
}

void close_or_keep(struct account *a, bool drop) RT_REQUIRES_IF(!drop, a->mu)
    RT_RELEASES_IF(drop, a->mu)
{
    a->balance++;
    if (drop)
        unlock(&a->mu);
}

void close_held(struct account *a, bool drop) RT_REQUIRES(a->mu) RT_RELEASES_IF(drop, a->mu)
{
    a->balance++;
    if (drop)
        unlock(&a->mu);
}

int open_if(struct account *a) RT_ACQUIRES_IF(return >= 0, a->mu)
{
    int id = a->id;
    if (id < 0)
        return -1;
    lock(&a->mu);
    return id;
}

int close_on_error(struct account *a) RT_RELEASES_IF(return != 0, a->mu)
{
    if (a->balance > 0)
        return 0;
    unlock(&a->mu);
    return -1;
}

void open_flagged(struct account *a, unsigned flags) RT_ACQUIRES_IF(flags & 2, a->mu)
{
    if (flags & 2)
        lock(&a->mu);
}

void open_optional(struct account *a) RT_ACQUIRES_IF(a != NULL, a->mu)
{
    if (a)
        lock(&a->mu);
}

void conditions(struct account *a)
{
    if (open_if(a) < 0)
        return;
    close_if(a, KEEP);
    close_or_keep(a, false);
    close_held(a, false);
    if (close_on_error(a))
        return;
    close_held(a, true);
    open_flagged(a, 1);
    open_optional(NULL);
    open_flagged(a, 3);
    close_if(a, DROP);
    a->balance++; /* { dg-error "racetype-unguarded" } */
}

void sleeps(void) RT_EXCLUDES(big);

static void dozes(void)
{
    sleeps();
}

void excluded(void)
{
    sleeps();
    lock(&big);
    sleeps(); /* { dg-error "racetype-excludes" } */
    dozes(); /* { dg-error "racetype-excludes" } */
    unlock(&big);
}

void excluded_by_contract(void) RT_REQUIRES(big)
{
    sleeps(); /* { dg-error "racetype-excludes" } */
}

void check_held(pthread_mutex_t *m) RT_ASSERTS(m)
{
    if (trylock(m) != EBUSY)
        abort();
}

void check_read(void) RT_ASSERTS_SHARED(rw);

void asserted(void)
{
    check_held(&big);
    total++;
    check_read();
    reads();
    table++; /* { dg-error "racetype-unguarded" } */
}

void asserted_while_held(void)
{
    lock(&big);
    check_held(&big);
    unlock(&big);
    total++; /* { dg-error "racetype-unguarded" } */
}

void asserted_and_lent(void)
{
    check_held(&big);
    unlock(&big);
    work();
    lock(&big);
    total++;
}

void asserted_on_one_path(void)
{
    if (maybe())
        check_held(&big);
    total++; /* { dg-error "racetype-unguarded" } */
}

void asserted_or_taken(bool held)
{
    if (held)
        check_held(&big);
    else
        lock(&big);
    total++;
    if (!held)
        unlock(&big);
}

void asserted_and_taken(void)
{
    check_held(&big);
    lock(&big); /* { dg-error "racetype-double-lock" } */
    unlock(&big);
}

pthread_mutex_t *mutex_of(struct account *a) RT_RETURNS_LOCK(a->mu)
{
    return &a->mu;
}

pthread_mutex_t *wrong_mutex(struct account *a) RT_RETURNS_LOCK(a->mu)
{
    return &big; /* { dg-error "racetype-contract" } */
}

struct loan {
    struct account *lender;
    int owed RT_GUARDED_BY(mutex_of(lender));
};

void getter(struct loan *l)
{
    lock(mutex_of(l->lender));
    l->owed = l->lender->balance;
    unlock(&l->lender->mu);
}

void trusted(void) RT_REQUIRES(big) RT_NO_ANALYSIS
{
    table++;
    unlock(&big);
}

static void trusted_helper(void) RT_NO_ANALYSIS
{
    total++;
}

void calls_trusted(void)
{
    trusted_helper();
    trusted(); /* { dg-error "racetype-requires" } */
}

void probes(void) RT_REQUIRES(big)
{
    if (trylock(&big) != EBUSY)
        abort();
    total++;
}

void tries_own(void)
{
    lock(&big);
    if (trylock(&big) == 0) /* { dg-error "racetype-double-lock" } */
        unlock(&big);
    unlock(&big);
}

void drop_optional(pthread_mutex_t **m) RT_RELEASES(*m)
{
    if (*m)
        unlock(*m);
}

void truth_as_number(void)
{
    int got = attempt();
    if (got == 1)
        unlock(&big);
}

void optional_object(struct account *a) RT_REQUIRES(a->mu);

void goes_on_after_null(void)
{
    optional_object(NULL);
    total++; /* { dg-error "racetype-unguarded" } */
}
