#include <pthread.h>

extern pthread_mutex_t first, second;

#ifdef INVERTED
#define OUTER second
#define INNER first
#else
#define OUTER first
#define INNER second
#endif

void *right(void *unused)
{
    pthread_mutex_lock(&OUTER);
    pthread_mutex_lock(&INNER);
    pthread_mutex_unlock(&INNER);
    pthread_mutex_unlock(&OUTER);
    return unused;
}
