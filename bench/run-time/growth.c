/* growth events|edges|threads COUNT
   Repeats one edge; or makes each edge with a new lock; or starts threads, two at a time, whose
   lock order changes from one pair to the next. None of these can deadlock. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static long rounds = 1;
static int renews, first;

static void *nest(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        if (renews)
            pthread_mutex_init(&locks[!first], NULL);
        pthread_mutex_lock(&locks[first]);
        pthread_mutex_lock(&locks[!first]);
        pthread_mutex_unlock(&locks[!first]);
        pthread_mutex_unlock(&locks[first]);
    }
    return unused;
}

static void run_together(int count)
{
    pthread_t threads[2];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, nest, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    if (!strcmp(argv[1], "threads")) {
        for (long left = atol(argv[2]); left > 0; left -= 2, first = !first)
            run_together(2);
        return 0;
    }
    renews = !strcmp(argv[1], "edges");
    rounds = atol(argv[2]);
    run_together(1);
    return 0;
}
