/* A helper ends the thread while its caller holds a lock. */
#include "common.h"

static void quit(void)
{
    pthread_exit(NULL); /* { dg-message "'quit' calls 'pthread_exit' here" } */
}

void quits_holding(void)
{
    lock(&big);
    if (total)
        quit(); /* { dg-error "call to 'quit' may end the thread with 'big' still held" } */
    unlock(&big);
}

void quits_after_release(void)
{
    lock(&big);
    int seen = total;
    unlock(&big);
    if (seen)
        quit();
}

static void quit_if(bool has_failed)
{
    if (has_failed)
        pthread_exit(NULL);
}

static void poll_or_quit(void)
{
    quit_if(maybe());
}

void two_calls_down(void)
{
    lock(&big);
    poll_or_quit(); /* { dg-error "racetype-leak" } */
    unlock(&big);
}

void never_by_its_argument(void)
{
    lock(&big);
    quit_if(false);
    unlock(&big);
}

void only_if_the_lock_call_failed(void)
{
    quit_if(lock(&big) != 0);
    total++;
    quit_if(unlock(&big) != 0);
}

static void check(int error)
{
    if (error)
        pthread_exit(NULL);
}

void checks_each_call(struct account *a)
{
    check(lock(&a->mu));
    a->balance++;
    check(unlock(&a->mu));
}

static void release_and_quit(struct account *a)
{
    unlock(&a->mu);
    pthread_exit(NULL);
}

void helper_releases_it(struct account *a)
{
    lock(&a->mu);
    release_and_quit(a);
}

void helper_releases_only_one(struct account *a)
{
    lock(&big);
    lock(&a->mu);
    release_and_quit(a); /* { dg-error "with 'big' still held" } */
}

void declared_to_release(struct account *a) RT_RELEASES(a->mu)
{
    unlock(&a->mu);
    if (maybe())
        pthread_exit(NULL);
}

void contract_releases_it(struct account *a)
{
    lock(&a->mu);
    declared_to_release(a);
}

static void release_big(void *unused)
{
    unlock(&big);
}

void under_a_handler(void)
{
    lock(&big);
    pthread_cleanup_push(release_big, NULL);
    poll_or_quit();
    pthread_cleanup_pop(1);
}

static void *worker(void *unused)
{
    poll_or_quit();
    return NULL;
}

void another_thread_ends(pthread_t *thread)
{
    lock(&big);
    pthread_create(thread, NULL, worker, NULL);
    unlock(&big);
}
