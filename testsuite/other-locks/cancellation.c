/* With exceptions, glibc's pthread_cleanup_push keeps the handler in a struct. */
/* { dg-additional-options "-fexceptions" } */
#include <pthread.h>

static void unlock(void *mutex)
{
    pthread_mutex_unlock(mutex);
}

void good(pthread_mutex_t *mutex, pthread_cond_t *ready)
{
    pthread_mutex_lock(mutex);
    pthread_cleanup_push(unlock, mutex);
    pthread_cond_wait(ready, mutex);
    pthread_cleanup_pop(1);
}

void bad(pthread_mutex_t *mutex, pthread_cond_t *ready)
{
    pthread_mutex_lock(mutex);
    pthread_cleanup_push(unlock, mutex);
    pthread_cond_wait(ready, mutex);
    pthread_cleanup_pop(0);
} /* { dg-error "racetype-leak" } */
