/* Larger idioms, each with the slip that is usually made in it. */
#include "common.h"
#include <assert.h>
#include <stdatomic.h>
#include <unistd.h>

struct RT_LOCKABLE named_lock {
    const char *name;
    pthread_mutex_t raw;
};

struct device {
    int id;
    struct named_lock gate;
    int state RT_GUARDED_BY(gate);
};

struct named_lock *gate_of(struct device *d) RT_RETURNS_LOCK(d->gate)
{
    return &d->gate;
}

void named_take(struct named_lock *l) RT_ACQUIRES(l);
void named_drop(struct named_lock *l) RT_RELEASES(l);
void reset_device(struct device *d) RT_REQUIRES(gate_of(d));

void getter_of_wrapper(struct device *d)
{
    named_take(gate_of(d));
    d->state++;
    reset_device(d);
    named_drop(&d->gate);
    reset_device(d); /* { dg-error "racetype-requires" } */
}

struct job {
    struct job *next;
    void (*run)(void *);
    void *argument;
};

struct pool {
    pthread_mutex_t mu;
    pthread_cond_t more;
    struct job *head RT_GUARDED_BY(mu), **tail RT_GUARDED_BY(mu);
    bool stop RT_GUARDED_BY(mu);
    int idle RT_GUARDED_BY(mu);
    int count;
    pthread_t *threads;
};

static struct job *next_job(struct pool *p)
{
    while (!p->head && !p->stop) {
        p->idle++;
        pthread_cond_wait(&p->more, &p->mu);
        p->idle--;
    }
    struct job *j = p->head;
    if (j && !(p->head = j->next))
        p->tail = &p->head;
    return j;
}

static void *serve(void *argument)
{
    struct pool *p = argument;
    struct job *j;
    lock(&p->mu);
    while ((j = next_job(p))) {
        unlock(&p->mu);
        j->run(j->argument);
        free(j);
        lock(&p->mu);
    }
    unlock(&p->mu);
    return NULL;
}

static void stop_pool(struct pool *p, int started)
{
    lock(&p->mu);
    p->stop = true;
    unlock(&p->mu);
    pthread_cond_broadcast(&p->more);
    while (started-- > 0)
        pthread_join(p->threads[started], NULL);
    for (struct job *j; (j = p->head); free(j))
        p->head = j->next;
    pthread_cond_destroy(&p->more);
    pthread_mutex_destroy(&p->mu);
    free(p->threads);
    free(p);
}

struct pool *start_pool(int n)
{
    struct pool *p = calloc(1, sizeof *p);
    if (!p || !(p->threads = calloc(n, sizeof *p->threads))) {
        free(p);
        return NULL;
    }
    p->tail = &p->head;
    pthread_mutex_init(&p->mu, NULL);
    pthread_cond_init(&p->more, NULL);
    p->idle = 0;
    for (int i = 0; i < n; i++)
        if (pthread_create(&p->threads[i], NULL, serve, p)) {
            stop_pool(p, i);
            return NULL;
        }
    p->count = n;
    return p;
}

void counts_while_starting(int n)
{
    struct pool *p = calloc(1, sizeof *p);
    pthread_t t;
    pthread_mutex_init(&p->mu, NULL);
    for (int i = 0; i < n; i++) {
        p->idle++; /* { dg-error "racetype-unguarded" } */
        pthread_create(&t, NULL, serve, p);
    }
}

void submit(struct pool *p, struct job *j)
{
    lock(&p->mu);
    *p->tail = j;
    p->tail = &j->next;
    unlock(&p->mu);
    if (p->idle) /* { dg-error "racetype-unguarded" } */
        pthread_cond_signal(&p->more);
}

void frees_before_joining(struct pool *p)
{
    free(p->head); /* { dg-error "racetype-unguarded" } */
    pthread_join(p->threads[0], NULL);
    pthread_mutex_destroy(&p->mu);
}

static struct account *instance RT_GUARDED_BY(big);

struct account *double_checked(void)
{
    if (!instance) { /* { dg-error "racetype-unguarded" } */
        lock(&big);
        if (!instance)
            instance = calloc(1, sizeof *instance);
        unlock(&big);
    }
    return NULL;
}

struct account *made_under_lock(void)
{
    lock(&big);
    if (!instance) {
        struct account *a = calloc(1, sizeof *a);
        pthread_mutex_init(&a->mu, NULL);
        a->balance = 1;
        instance = a;
    }
    struct account *a = instance;
    unlock(&big);
    return a;
}

void rereads_after_wait(pthread_cond_t *c)
{
    lock(&big);
    lock(&instance->mu);
    instance->balance++;
    unlock(&instance->mu);
    pthread_cond_wait(c, &big);
    lock(&instance->mu);
    instance->balance++;
    unlock(&instance->mu);
    unlock(&big);
}

struct counted {
    pthread_mutex_t mu;
    int references RT_GUARDED_BY(mu);
    char *text RT_GUARDED_BY(mu);
};

static bool put_and_lock(struct counted *c)
{
    lock(&c->mu);
    if (--c->references == 0)
        return true;
    unlock(&c->mu);
    return false;
}

void put(struct counted *c)
{
    if (!put_and_lock(c))
        return;
    unlock(&c->mu);
    free(c->text);
    pthread_mutex_destroy(&c->mu);
    free(c);
}

void put_and_test_late(struct counted *c)
{
    lock(&c->mu);
    c->references--;
    unlock(&c->mu);
    if (c->references == 0) { /* { dg-error "racetype-unguarded" } */
        pthread_mutex_destroy(&c->mu);
        free(c);
    }
}

static void free_counted(struct counted *c)
{
    free(c->text);
    pthread_mutex_destroy(&c->mu);
    free(c);
}

void free_optional(struct counted *c)
{
    if (c)
        free_counted(c);
}

void destroy_fails(struct counted *c)
{
    free(c->text);
    if (pthread_mutex_destroy(&c->mu))
        abort();
    free(c);
}

int init_unwinds(struct counted *c, pthread_cond_t *cond)
{
    if (pthread_mutex_init(&c->mu, NULL))
        goto out;
    if (!(c->text = malloc(4)))
        goto out_mutex;
    if (pthread_cond_init(cond, NULL))
        goto out_text;
    c->references = 1;
    return 0;
out_text:
    free(c->text);
out_mutex:
    pthread_mutex_destroy(&c->mu);
out:
    return -1;
}

struct counted *duplicate(struct counted *from)
{
    struct counted *c = malloc(sizeof *c);
    lock(&from->mu);
    *c = *from;
    c->text = strdup(from->text);
    unlock(&from->mu);
    pthread_mutex_init(&c->mu, NULL);
    c->references = 1;
    return c;
}

#define CHECK(call)                                                                                \
    do {                                                                                           \
        int rc_ = (call);                                                                          \
        if (__builtin_expect(rc_ != 0, 0)) {                                                       \
            fprintf(stderr, "%s\n", strerror(rc_));                                                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define RETRY(call)                                                                                \
    ({                                                                                             \
        int rc_;                                                                                   \
        do                                                                                         \
            rc_ = (call);                                                                          \
        while (rc_ == EINTR);                                                                      \
        rc_;                                                                                       \
    })

void checked_macros(void)
{
    CHECK(lock(&big));
    total++;
    CHECK(unlock(&big));
    RETRY(lock(&big));
    total++;
    unlock(&big);
    CHECK(RETRY(lock(&big)));
    unlock(&big);
}

void lock_inside_assert(void)
{
    assert(lock(&big) == 0);
    total++;
    assert(!unlock(&big));
}

int status_chain(struct account *a)
{
    int rc = maybe();
    bool held = false;
    if (rc == 0) {
        rc = lock(&a->mu);
        held = rc == 0;
    }
    if (rc == 0)
        rc = a->balance < 0 ? -1 : 0;
    if (rc == 0)
        a->balance++;
    if (held)
        unlock(&a->mu);
    return rc;
}

int blocking_or_not(bool blocks)
{
    int rc = blocks ? lock(&big) : trylock(&big);
    if (rc)
        return rc;
    total++;
    unlock(&big);
    return 0;
}

static int acquire(bool blocks)
{
    return blocks ? lock(&big) : trylock(&big);
}

void blocking_by_helper(bool blocks)
{
    acquire(true);
    unlock(&big);
    if (acquire(blocks) == 0)
        unlock(&big);
}

void spins_then_blocks(void)
{
    int spins = 100;
    while (trylock(&big))
        if (--spins == 0) {
            lock(&big);
            break;
        }
    total++;
    unlock(&big);
}

void yields_now_and_then(int n)
{
    lock(&big);
    for (int i = 0; i < n; i++) {
        bool yields = i % 64 == 0;
        if (yields)
            unlock(&big);
        work();
        if (yields)
            lock(&big);
        total++;
    }
    unlock(&big);
}

int state_machine(void)
{
    enum { IDLE, HELD, DONE } state = IDLE;

    while (state != DONE)
        switch (state) {
        case IDLE:
            lock(&big);
            state = HELD;
            break;
        case HELD:
            total++;
            unlock(&big);
            state = maybe() ? IDLE : DONE;
            break;
        default:
            break;
        }
    return 0;
}

void retries(struct account *a)
{
again:
    lock(&big); /* { dg-error "racetype-double-lock" } */
    if (trylock(&a->mu)) {
        unlock(&big);
        goto again;
    }
    if (a->balance < 0) {
        unlock(&a->mu);
        goto again;
    }
    unlock(&a->mu);
    unlock(&big);
}

void in_child(void)
{
    lock(&big);
    if (fork() == 0) {
        total = 0;
        _exit(0);
    }
    unlock(&big);
}

void first_free(struct account *all, int n)
{
    struct account *got = NULL;
    for (int i = 0; i < n && !got; i++)
        if (trylock(&all[i].mu) == 0)
            got = &all[i];
    if (!got) {
        got = &all[0];
        lock(&got->mu);
    }
    got->balance++;
    unlock(&got->mu);
}

void first_free_by_index(struct account *all, int n)
{
    int i;
    for (i = 0; i < n; i++)
        if (trylock(&all[i].mu) == 0)
            break;
    if (i == n)
        return;
    all[i].balance++;
    unlock(&all[i].mu);
}

void round_robin(struct account *all, unsigned i)
{
    while (trylock(&all[i].mu))
        i = (i + 1) % 8;
    all[i].balance++;
    unlock(&all[i].mu);
}

void keeps_the_best(struct account *a)
{
    struct account *best = NULL;
    for (; a; a = a->next) {
        lock(&a->mu);
        if (!best || a->balance > best->balance) {
            if (best)
                unlock(&best->mu);
            best = a;
        } else
            unlock(&a->mu);
    }
    if (best) {
        best->balance--;
        unlock(&best->mu);
    }
}

void optional_second(struct account *a, struct account *b)
{
    lock(&a->mu);
    if (b && b != a)
        lock(&b->mu);
    if (b)
        b->balance = a->balance;
    if (b && b != a)
        unlock(&b->mu);
    unlock(&a->mu);
}

void parent_too(struct account *a)
{
    struct account *parent = a->next;
    if (a->next)
        lock(&a->next->mu);
    work();
    if (parent)
        parent->balance++;
    if (a->next)
        unlock(&a->next->mu);
}

struct iterator {
    struct account *account;
    int position;
};

void iterator_begin(struct iterator *it, struct account *a) RT_ACQUIRES(a->mu)
{
    it->account = a;
    it->position = 0;
    lock(&a->mu);
}

void iterator_open(struct iterator *it, int id) RT_ACQUIRES(it->account->mu)
{
    it->account = find(id);
    lock(&it->account->mu);
}

char iterator_next(struct iterator *it) RT_REQUIRES(it->account->mu)
{
    return it->account->name[it->position++];
}

void iterator_end(struct iterator *it) RT_RELEASES(it->account->mu)
{
    unlock(&it->account->mu);
}

void iterates(struct account *a)
{
    struct iterator it;
    iterator_begin(&it, a);
    while (iterator_next(&it))
        continue;
    iterator_end(&it);
}

void iterates_from_nothing(void)
{
    struct iterator it = {NULL, 0};
    iterator_open(&it, 1);
    iterator_next(&it);
    iterator_end(&it);
    iterator_next(&it); /* { dg-error "racetype-requires" } */
}

static void count(void)
{
    total++; /* { dg-error "racetype-unguarded" } */
}

static void declared_count(void) RT_REQUIRES(big)
{
    total++;
}

static void (*const unused_table[])(void) = {count, declared_count}; /* { dg-error "racetype-contract" } */
static void ping(int n) RT_REQUIRES(big);

static void pong(int n) RT_REQUIRES(big)
{
    unlock(&big);
    ping(n); /* { dg-error "racetype-requires" } */
    lock(&big);
}

static void ping(int n)
{
    pong(n);
}

struct settings {
    int size RT_READONLY;
    pthread_mutex_t mu;
    int used RT_GUARDED_BY(mu);
};
static struct settings settings = {.size = 4};

static void set_size(struct settings *s, int n)
{
    s->size = n;
}

void settings_init(struct settings *s)
{
    pthread_mutex_init(&s->mu, NULL);
    set_size(s, 1);
}

void resize(struct settings *s)
{
    lock(&s->mu);
    set_size(s, 2); /* { dg-error "racetype-unguarded" } */
    unlock(&s->mu);
}

static void *use_settings(void *p)
{
    lock(&settings.mu);
    settings.used += settings.size;
    unlock(&settings.mu);
    return p;
}

int main(int argc, char **argv)
{
    pthread_t t[2];
    for (int c; (c = getopt(argc, argv, "s:")) != -1;)
        settings.size = atoi(optarg);
    pthread_mutex_init(&settings.mu, NULL);
    settings.used = 0;
    for (int i = 0; i < 2; i++)
        pthread_create(&t[i], NULL, use_settings, NULL);
    total = 1; /* { dg-error "racetype-unguarded" } */
    for (int i = 0; i < 2; i++)
        pthread_join(t[i], NULL);
    printf("%d\n", settings.used);
    pthread_mutex_destroy(&settings.mu);
}
