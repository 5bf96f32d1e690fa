/* Rule 3: the locks of POSIX, C11 and OpenMP, and how to teach others. */
#include "common.h"
#include <omp.h>
#include <threads.h>

extern struct timespec limit;
pthread_rwlock_t rw;
int table RT_GUARDED_BY(rw);
pthread_spinlock_t spin;
int ticks RT_GUARDED_BY(spin);

void mutex_forms(void)
{
    if (!pthread_mutex_timedlock(&big, &limit)) {
        total++;
        unlock(&big);
    }
    if (!pthread_mutex_clocklock(&big, CLOCK_MONOTONIC, &limit)) {
        total++;
        unlock(&big);
    } else
        total--; /* { dg-error "racetype-unguarded" } */
}

void timeout_ignored(void)
{
    pthread_mutex_timedlock(&big, &limit);
    total++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}

void timeout_tested(void)
{
    if (pthread_mutex_timedlock(&big, &limit) == ETIMEDOUT)
        return;
    total++;
    unlock(&big);
}

void timeout_mistaken(void)
{
    if (pthread_mutex_timedlock(&big, &limit) == EBUSY)
        return;
    total++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}

void robust(void)
{
    int rc = lock(&big);
    if (rc == EOWNERDEAD) {
        total = 0;
        pthread_mutex_consistent(&big);
    } else if (rc)
        return;
    total++;
    unlock(&big);
}

void robust_only(void)
{
    if (lock(&big) == EOWNERDEAD)
        pthread_mutex_consistent(&big);
    total++;
    unlock(&big);
}

void failure_never_negative(void)
{
    if (lock(&big) < 0)
        abort();
    total++;
    unlock(&big);
}

void unlock_tested(void)
{
    lock(&big);
    if (unlock(&big) != 0)
        perror("unlock");
}

void spinlock(void)
{
    pthread_spin_lock(&spin);
    ticks++;
    pthread_spin_unlock(&spin);
    if (pthread_spin_trylock(&spin) == 0) {
        ticks++;
        pthread_spin_unlock(&spin);
    }
    ticks++; /* { dg-error "racetype-unguarded" } */
}

int readers(void)
{
    int n = 0;
    if (pthread_rwlock_tryrdlock(&rw) && pthread_rwlock_timedrdlock(&rw, &limit) &&
        pthread_rwlock_clockrdlock(&rw, CLOCK_MONOTONIC, &limit))
        pthread_rwlock_rdlock(&rw);
    n = table;
    table = 0; /* { dg-error "only for reading.*racetype-unguarded" } */
    pthread_rwlock_unlock(&rw);
    return n;
}

void writers(void)
{
    if (pthread_rwlock_trywrlock(&rw) && pthread_rwlock_timedwrlock(&rw, &limit) &&
        pthread_rwlock_clockwrlock(&rw, CLOCK_MONOTONIC, &limit))
        pthread_rwlock_wrlock(&rw);
    table++;
    pthread_rwlock_unlock(&rw);
}

void either_mode(bool writes)
{
    if (writes)
        pthread_rwlock_wrlock(&rw);
    else
        pthread_rwlock_rdlock(&rw);
    if (table && writes)
        table--;
    pthread_rwlock_unlock(&rw);
}

void mode_by_pointer(bool writes)
{
    (writes ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&rw);
    if (writes)
        table--;
    pthread_rwlock_unlock(&rw);
}

void upgrades(void)
{
    pthread_rwlock_rdlock(&rw);
    if (!table) {
        pthread_rwlock_unlock(&rw);
        pthread_rwlock_wrlock(&rw);
        table = 1;
    }
    pthread_rwlock_unlock(&rw);
}

void upgrades_in_place(void)
{
    pthread_rwlock_rdlock(&rw);
    if (!table) {
        pthread_rwlock_wrlock(&rw); /* { dg-error "racetype-double-lock" } */
        table = 1;
    }
    pthread_rwlock_unlock(&rw);
}

void reads_twice(void)
{
    pthread_rwlock_rdlock(&rw);
    pthread_rwlock_rdlock(&rw); /* { dg-error "racetype-double-lock" } */
    pthread_rwlock_unlock(&rw);
    pthread_rwlock_unlock(&rw);
}

static void upgrade(void)
{
    pthread_rwlock_unlock(&rw);
    pthread_rwlock_wrlock(&rw);
}

void upgrades_by_helper(void)
{
    pthread_rwlock_rdlock(&rw);
    upgrade();
    table++;
    pthread_rwlock_unlock(&rw);
}

void waits(pthread_cond_t *c, struct account *a)
{
    lock(&big);
    while (!total && pthread_cond_timedwait(c, &big, &limit) != ETIMEDOUT)
        pthread_cond_clockwait(c, &big, CLOCK_MONOTONIC, &limit);
    total--;
    pthread_cond_wait(c, &a->mu); /* { dg-error "racetype-not-held" } */
    unlock(&big);
    pthread_cond_signal(c);
}

void destroys_held(struct account *a)
{
    lock(&a->mu);
    pthread_mutex_destroy(&a->mu); /* { dg-error "destroys 'a->mu' while it is held" } */
} /* { dg-error "racetype-leak" } */

void unlocks_twice(void)
{
    lock(&big);
    unlock(&big);
    unlock(&big); /* { dg-error "racetype-not-held" } */
}

pthread_mutex_t by_initializer = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, by_attribute,
                error_checking, by_helper;
int nested RT_GUARDED_BY(by_attribute);

static void init_recursive(pthread_mutex_t *m)
{
    pthread_mutexattr_t a;
    pthread_mutexattr_init(&a);
    pthread_mutexattr_settype(&a, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(m, &a);
}

void make_kinds(void)
{
    pthread_mutexattr_t a;
    pthread_mutexattr_settype(&a, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&error_checking, &a);
    pthread_mutexattr_settype(&a, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&by_attribute, &a);
    init_recursive(&by_helper);
}

#define TWICE(m) (lock(m), lock(m), unlock(m), unlock(m))

void kinds(void)
{
    TWICE(&by_initializer);
    TWICE(&by_attribute);
    TWICE(&by_helper);
    TWICE(&error_checking); /* { dg-error "racetype-double-lock" } */
}

void counted(void)
{
    lock(&by_attribute);
    lock(&by_attribute);
    unlock(&by_attribute);
    nested++;
    unlock(&by_attribute);
    nested++; /* { dg-error "racetype-unguarded" } */
}

void counted_short(void)
{
    lock(&by_attribute);
    lock(&by_attribute);
    unlock(&by_attribute);
} /* { dg-error "racetype-leak" } */

void counted_deep(void)
{
    lock(&by_attribute);
    lock(&by_attribute);
    lock(&by_attribute);
    lock(&by_attribute);
    lock(&by_attribute);
    unlock(&by_attribute);
    unlock(&by_attribute);
    unlock(&by_attribute);
    unlock(&by_attribute);
    nested++;
    unlock(&by_attribute);
}

void reenters(int n)
{
    lock(&by_attribute);
    if (n)
        reenters(n - 1);
    nested++;
    unlock(&by_attribute);
}

void reenters_under_contract(void) RT_REQUIRES(by_attribute)
{
    lock(&by_attribute);
    reenters(1);
    unlock(&by_attribute);
    nested++;
}

struct c11 {
    mtx_t plain, again;
    cnd_t changed;
    int n RT_GUARDED_BY(plain);
};

void c11_init(struct c11 *c)
{
    mtx_init(&c->plain, mtx_timed);
    mtx_init(&c->again, mtx_timed | mtx_recursive);
    c->n = 0;
}

void c11_forms(struct c11 *c)
{
    if (mtx_trylock(&c->plain) != thrd_success &&
        mtx_timedlock(&c->plain, &limit) != thrd_success && mtx_lock(&c->plain) != thrd_success)
        return;
    while (!c->n && cnd_timedwait(&c->changed, &c->plain, &limit) == thrd_success)
        cnd_wait(&c->changed, &c->plain);
    mtx_unlock(&c->plain);
    c->n++; /* { dg-error "racetype-unguarded" } */
}

void c11_error(struct c11 *c)
{
    if (mtx_lock(&c->plain) == thrd_error)
        return;
    c->n++;
    mtx_unlock(&c->plain);
}

void c11_busy(struct c11 *c)
{
    if (mtx_trylock(&c->plain) == thrd_busy)
        return;
    c->n++;
    mtx_unlock(&c->plain);
}

void c11_as_truth(struct c11 *c)
{
    if (mtx_trylock(&c->plain)) {
        c->n++; /* { dg-error "racetype-unguarded" } */
        mtx_unlock(&c->plain);
    }
} /* { dg-error "racetype-leak" } */

void c11_twice(struct c11 *c)
{
    mtx_lock(&c->again);
    mtx_lock(&c->again);
    mtx_unlock(&c->again);
    mtx_unlock(&c->again);
    mtx_lock(&c->plain);
    mtx_lock(&c->plain); /* { dg-error "racetype-double-lock" } */
    mtx_unlock(&c->plain);
}

omp_lock_t simple;
omp_nest_lock_t nest;
int sum RT_GUARDED_BY(simple);

void openmp(void)
{
    if (!omp_test_lock(&simple))
        omp_set_lock(&simple);
    sum++;
    omp_unset_lock(&simple);
    omp_set_nest_lock(&nest);
    omp_set_nest_lock(&nest);
    omp_unset_nest_lock(&nest);
    omp_unset_nest_lock(&nest);
    sum++; /* { dg-error "racetype-unguarded" } */
}

struct RT_LOCKABLE latch {
    pthread_mutex_t raw;
    const char *where;
};
struct latch latch;
int latched RT_GUARDED_BY(latch);

void latch_take(struct latch *l) RT_ACQUIRES(l)
{
    lock(&l->raw);
    l->where = __func__;
}

void latch_drop(struct latch *l) RT_RELEASES(l)
{
    unlock(&l->raw);
}

void wrapped(pthread_cond_t *c)
{
    latch_take(&latch);
    pthread_cond_wait(c, &latch.raw);
    latched++;
    unlock(&latch.raw);
    latched++; /* { dg-error "racetype-unguarded" } */
}

typedef struct opaque opaque;
void opaque_enter(opaque *);
void opaque_leave(opaque *);
int opaque_try(opaque *, int);
void opaque_enter(opaque *o) RT_ACQUIRES(o);
void opaque_leave(opaque *p) RT_RELEASES(p);
int opaque_try(opaque *o, int) RT_TRY_ACQUIRES(0, o);

struct database {
    opaque *mutex;
    int rows RT_GUARDED_BY(mutex);
};

void taught(struct database *d)
{
    if (opaque_try(d->mutex, 1))
        opaque_enter(d->mutex);
    d->rows++;
    opaque_leave(d->mutex);
    d->rows++; /* { dg-error "racetype-unguarded" } */
}

#include <semaphore.h>
int sem_wait(sem_t *s) RT_ACQUIRES(s);
int sem_post(sem_t *s) RT_RELEASES(s);
sem_t turn;
int turns RT_GUARDED_BY(turn);

void known_function_taught(void)
{
    sem_wait(&turn);
    turns++;
    sem_post(&turn);
    turns++; /* { dg-error "racetype-unguarded" } */
}

void flockfile(FILE *f) RT_ACQUIRES(f);
void funlockfile(FILE *f) RT_RELEASES(f);
int putc_unlocked(int c, FILE *f) RT_REQUIRES(f);

void stream(FILE *f)
{
    flockfile(f);
    putc_unlocked('a', f);
    funlockfile(f);
    putc_unlocked('b', f); /* { dg-error "racetype-requires" } */
}
