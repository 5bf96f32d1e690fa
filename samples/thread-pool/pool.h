/* A fixed set of threads that run jobs from a queue. */
#ifndef POOL_H
#define POOL_H

#include <pthread.h>
#include <racetype/annotations.h>
#include <stdbool.h>

enum { POOL_THREADS = 4, POOL_SLOTS = 16 };

struct job {
    void (*run)(long argument);
    long argument;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_job, has_room;
    struct job queue[POOL_SLOTS] RT_GUARDED_BY(lock);
    unsigned first RT_GUARDED_BY(lock);
    unsigned count RT_GUARDED_BY(lock);
    bool is_closed RT_GUARDED_BY(lock);
    pthread_t threads[POOL_THREADS];
};

struct pool *pool_new(void);
void pool_submit(struct pool *pool, struct job job);
/* Waits for a job. False once the pool is closed and empty. */
bool pool_take(struct pool *pool, struct job *job);
/* Runs the jobs that are left first. */
void pool_free(struct pool *pool);

#endif
