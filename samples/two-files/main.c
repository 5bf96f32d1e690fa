/* One thread keeps time while another hears from the peer. */
#include "timer.h"

#include <pthread.h>
#include <stdio.h>

enum { ROUNDS = 100000 };

static void *keep_time(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        timer_tick();
    return unused;
}

int main(void)
{
    pthread_t clock;
    if (pthread_create(&clock, NULL, keep_time, NULL))
        return 1;
    for (int i = 0; i < ROUNDS; i++)
        session_heard_from();
    pthread_join(clock, NULL);
    printf("%d messages, and no deadlock\n", ROUNDS);
    return 0;
}
