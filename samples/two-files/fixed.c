/* The session lets its lock go before it arms the timer. */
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
    pthread_mutex_unlock(&session_lock);
    timer_arm(expire);
}
