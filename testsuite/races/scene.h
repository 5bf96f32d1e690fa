/* What the race tests share. Each line that must be reported ends in a comment that says `race`. */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUTEX(name) static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER
#define THREAD(name) static void *name(void *arg)
#define LOCK(m) pthread_mutex_lock(m)
#define UNLOCK(m) pthread_mutex_unlock(m)
#define LOCKED(m, statement) (LOCK(m), (statement), UNLOCK(m))
#define EACH(i, count) for (int i = 0; i < (count); i++)

/* Runs two threads at once, and waits for both. */
#define BOTH(f, x, g, y)                                                                           \
    do {                                                                                           \
        pthread_t first_, second_;                                                                 \
        pthread_create(&first_, NULL, f, x);                                                       \
        pthread_create(&second_, NULL, g, y);                                                      \
        pthread_join(first_, NULL);                                                                \
        pthread_join(second_, NULL);                                                               \
    } while (0)
#define TWICE(f, x) BOTH(f, x, f, x)

/* Runs four threads from one loop, whose counter is `i`, and waits for them. */
#define FOUR(f, x)                                                                                 \
    do {                                                                                           \
        pthread_t threads_[4];                                                                     \
        EACH (i, 4)                                                                                \
            pthread_create(&threads_[i], NULL, f, x);                                              \
        EACH (i, 4)                                                                                \
            pthread_join(threads_[i], NULL);                                                       \
    } while (0)

int unknown(void);
