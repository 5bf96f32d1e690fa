/* Rule 2: cleanup attributes and cancellation handlers. */
#include "common.h"

static void drop(pthread_mutex_t **m)
{
    if (*m)
        unlock(*m);
}

static pthread_mutex_t *take(pthread_mutex_t *m)
{
    lock(m);
    return m;
}

#define GUARD(m) pthread_mutex_t *guard __attribute__((cleanup(drop))) = take(m)

int scoped(struct account *a)
{
    GUARD(&a->mu);
    if (a->balance < 0)
        return -1;
    return a->balance++;
}

void scope_ended(struct account *a)
{
    {
        GUARD(&a->mu);
        a->balance++;
    }
    a->balance++; /* { dg-error "racetype-unguarded" } */
}

void scoped_in_loop(struct account *a)
{
    for (; a; a = a->next) {
        GUARD(&a->mu);
        if (a->balance < 0)
            continue;
        if (a->balance > 9)
            break;
        a->balance++;
    }
}

void disarmed(struct account *a)
{
    GUARD(&a->mu);
    if (a->balance) {
        unlock(guard);
        guard = NULL;
        work();
    }
}

void armed_late(struct account *a)
{
    pthread_mutex_t *guard __attribute__((cleanup(drop))) = NULL;
    if (maybe())
        return;
    guard = take(&a->mu);
    a->balance++;
}

void scoped_twice(void)
{
    GUARD(&big);
    {
        GUARD(&big); /* { dg-error "racetype-double-lock" } */
    }
}

struct locker {
    pthread_mutex_t *m;
    bool owns;
};

static struct locker locker_new(pthread_mutex_t *m)
{
    lock(m);
    return (struct locker){m, true};
}

static struct locker locker_try(pthread_mutex_t *m)
{
    struct locker l = {m, trylock(m) == 0};
    return l;
}

static void locker_end(struct locker *l)
{
    if (l->owns)
        unlock(l->m);
    l->owns = false;
}

void struct_guard(struct account *a)
{
    struct locker l __attribute__((cleanup(locker_end))) = locker_new(&a->mu);
    a->balance++;
    work();
    if (maybe()) {
        locker_end(&l);
        a->balance++; /* { dg-error "racetype-unguarded" } */
    }
}

void struct_try_guard(struct account *a)
{
    struct locker l __attribute__((cleanup(locker_end))) = locker_try(&a->mu);
    if (l.owns)
        a->balance++;
    else
        a->balance--; /* { dg-error "racetype-unguarded" } */
}

static void drop_any(void *p)
{
    unlock(*(pthread_mutex_t **)p);
}

void untyped_guard(void)
{
    void *guard __attribute__((cleanup(drop_any))) = take(&big);
    total++;
}

static void drop_big(int *unused)
{
    unlock(&big);
}

void dummy_guard(void)
{
    int guard __attribute__((cleanup(drop_big))) = lock(&big);
    total++;
}

void guard_before_lock(void)
{
    int guard __attribute__((cleanup(drop_big))); /* { dg-error "racetype-not-held" } */
    if (maybe())
        return;
    lock(&big);
}

static void on_cancel(void *m)
{
    unlock(m);
}

static void leave_queue(void *p)
{
    struct account *a = p;
    a->balance--;
    unlock(&a->mu);
}

void popped(pthread_cond_t *c)
{
    lock(&big);
    pthread_cleanup_push(on_cancel, &big);
    while (!total)
        pthread_cond_wait(c, &big);
    pthread_cleanup_pop(1);
    total++; /* { dg-error "racetype-unguarded" } */
}

void popped_unrun(void)
{
    lock(&big);
    pthread_cleanup_push(on_cancel, &big);
    total++;
    pthread_cleanup_pop(0);
} /* { dg-error "racetype-leak" } */

void pushed_first(struct account *a)
{
    pthread_cleanup_push(leave_queue, a);
    lock(&a->mu);
    a->balance++;
    pthread_cleanup_pop(1);
}

void unlock_itself(void)
{
    lock(&big);
    pthread_cleanup_push((void (*)(void *))pthread_mutex_unlock, &big);
    total++;
    pthread_cleanup_pop(1);
}

void exits_under_handler(void)
{
    lock(&big);
    pthread_cleanup_push(on_cancel, &big);
    if (total)
        pthread_exit(NULL);
    pthread_cleanup_pop(1);
}

void nested_handlers(struct account *a)
{
    lock(&big);
    pthread_cleanup_push(on_cancel, &big);
    lock(&a->mu);
    pthread_cleanup_push(leave_queue, a);
    a->balance = total;
    pthread_cleanup_pop(1);
    total++;
    pthread_cleanup_pop(1);
}

void handlers_in_loop(void)
{
    while (maybe()) {
        lock(&big);
        pthread_cleanup_push(on_cancel, &big);
        total++;
        pthread_cleanup_pop(1);
    }
}
