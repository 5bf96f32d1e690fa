/* pairs KIND THREADS ROUNDS
   Each thread takes two locks of its own, one inside the other, ROUNDS times. With no THREADS the
   main thread does, and glibc then leaves out its atomic instructions. Prints the least processor
   time that a round took over any hundredth of the rounds, in nanoseconds, for the slowest thread.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_THREADS = 2, SLICES = 100 };

static struct worker {
    _Alignas(256) pthread_mutex_t mutexes[2];
    pthread_rwlock_t rwlocks[2];
    pthread_spinlock_t spinlocks[2];
    pthread_t thread;
    double least;
} workers[MOST_THREADS];

static const char *kind;
static long rounds;

#define NEST(take, release, locks)                                                                 \
    for (long i = 0; i < rounds; i++) {                                                            \
        take(&(locks)[0]);                                                                         \
        take(&(locks)[1]);                                                                         \
        release(&(locks)[1]);                                                                      \
        release(&(locks)[0]);                                                                      \
    }

static double busy_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static void *work(void *data)
{
    struct worker *worker = data;
    bool is_checking = !strcmp(kind, "checking");
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (is_checking)
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    for (int i = 0; i < 2; i++) {
        pthread_mutex_init(&worker->mutexes[i], &attributes);
        pthread_rwlock_init(&worker->rwlocks[i], NULL);
        pthread_spin_init(&worker->spinlocks[i], PTHREAD_PROCESS_PRIVATE);
    }
    for (int slice = 0; slice < SLICES; slice++) {
        double start = busy_ns();
        if (is_checking || !strcmp(kind, "mutex"))
            NEST(pthread_mutex_lock, pthread_mutex_unlock, worker->mutexes)
        else if (!strcmp(kind, "rwlock"))
            NEST(pthread_rwlock_wrlock, pthread_rwlock_unlock, worker->rwlocks)
        else
            NEST(pthread_spin_lock, pthread_spin_unlock, worker->spinlocks)
        double each = (busy_ns() - start) / rounds;
        if (!slice || each < worker->least)
            worker->least = each;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int threads = argc == 4 ? atoi(argv[2]) : -1;
    if (threads < 0 || threads > MOST_THREADS)
        return 2;
    kind = argv[1];
    rounds = atol(argv[3]) / SLICES;
    if (!threads)
        work(&workers[0]);
    for (int i = 0; i < threads; i++)
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    for (int i = 0; i < threads; i++)
        pthread_join(workers[i].thread, NULL);
    printf("%.3f\n", workers[0].least > workers[1].least ? workers[0].least : workers[1].least);
    return 0;
}
