/* Condition waits, once-routines and joins. */
#include "locks.h"

static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
MUTEX(a); MUTEX(b); MUTEX(c); MUTEX(d);
static void await(pthread_mutex_t *m) { pthread_cond_wait(&ready, m); }
void waits_on_inner(void) { lock(&a); lock(&b); await(&b); unlock(&b); unlock(&a); }
void waits_on_outer(void)
{
    lock(&c);
    lock(&d);
    pthread_cond_wait(&ready, &c); /* { dg-error "'d' -> 'c' -> 'd'" } */
    unlock(&d);
    unlock(&c);
}

MUTEX(e); MUTEX(f);
static pthread_once_t once = PTHREAD_ONCE_INIT;
static void set_up(void) { TOUCH(&e); }
void once_alone(void) { pthread_once(&once, set_up); }
void e_then_f(void) { NEST(&e, &f); }
void once_under_f(void)
{
    lock(&f);
    pthread_once(&once, set_up); /* { dg-error "racetype-order" } */
    unlock(&f);
}

MUTEX(g); MUTEX(h);
static void *needs_g(void *arg) { TOUCH(&g); return arg; }
void joins_holding(void)
{
    pthread_t one, two;
    START(one, needs_g, NULL);
    START(two, needs_g, NULL);
    lock(&h);
    pthread_join(one, NULL);
    unlock(&h);
    lock(&g);
    pthread_join(two, NULL); /* { dg-error "joining 'needs_g', which takes 'g', while 'g' is held .racetype-order" } */
    unlock(&g);
}

struct pool { pthread_mutex_t mu; pthread_t worker, idler; };
static void *work(void *arg) { TOUCH(&((struct pool *)arg)->mu); return NULL; }
static void *idle(void *arg) { return arg; }
void pool_start(struct pool *pool) { START(pool->worker, work, pool); START(pool->idler, idle, pool); }
void pool_stop(struct pool *pool)
{
    lock(&pool->mu);
    pthread_join(pool->idler, NULL);
    pthread_join(pool->worker, NULL); /* { dg-error "joining 'work'" } */
    unlock(&pool->mu);
}
