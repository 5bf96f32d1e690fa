/* The timer runs its callback with its own lock held. */
#include "timer.h"

#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t timer_lock = PTHREAD_MUTEX_INITIALIZER;
static void (*on_expiry)(void);

void timer_arm(void (*expire)(void))
{
    pthread_mutex_lock(&timer_lock);
    on_expiry = expire;
    pthread_mutex_unlock(&timer_lock);
}

void timer_tick(void)
{
    pthread_mutex_lock(&timer_lock);
    if (on_expiry)
        on_expiry();
    on_expiry = NULL;
    pthread_mutex_unlock(&timer_lock);
}
