/* The session arms the timer under its lock, while the timer may be waiting for that lock. */
#include "timer.h"

#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t session_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_alive;

static void expire(void)
{
    pthread_mutex_lock(&session_lock);
    is_alive = false;
    pthread_mutex_unlock(&session_lock);
}

void session_heard_from(void)
{
    pthread_mutex_lock(&session_lock);
    is_alive = true;
    timer_arm(expire);
    pthread_mutex_unlock(&session_lock);
}
