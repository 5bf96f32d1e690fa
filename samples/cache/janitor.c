#include "janitor.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { MILLION = 1000000, BILLION = 1000000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t told_to_stop = PTHREAD_COND_INITIALIZER;
static bool is_stopping RT_GUARDED_BY(lock);
static long period RT_GUARDED_BY(lock);
static _Thread_local pthread_t janitor;

static struct timespec after(long milliseconds)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += milliseconds * MILLION;
    time.tv_sec += time.tv_nsec / BILLION;
    time.tv_nsec %= BILLION;
    return time;
}

/* False if it was woken to stop. */
static bool sleep_for_a_period(void)
{
    int error = 0;
    pthread_mutex_lock(&lock);
    struct timespec deadline = after(period);
    while (!is_stopping && error != ETIMEDOUT)
        error = pthread_cond_timedwait(&told_to_stop, &lock, &deadline);
    bool goes_on = !is_stopping;
    pthread_mutex_unlock(&lock);
    return goes_on;
}

static void *sweep(void *argument)
{
    struct cache *cache = argument;
    while (sleep_for_a_period())
        cache_tick(cache);
    return NULL;
}

void janitor_start(struct cache *cache, long milliseconds)
{
    pthread_mutex_lock(&lock);
    is_stopping = false;
    period = milliseconds;
    pthread_mutex_unlock(&lock);
    if (pthread_create(&janitor, NULL, sweep, cache) != 0)
        abort();
}

void janitor_stop(void)
{
    pthread_mutex_lock(&lock);
    is_stopping = true;
    pthread_cond_signal(&told_to_stop);
    pthread_mutex_unlock(&lock);
    pthread_join(janitor, NULL);
}
