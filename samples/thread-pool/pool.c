#include "pool.h"

#include <stdlib.h>

static void *work(void *pool)
{
    struct job job;
    while (pool_take(pool, &job))
        job.run(job.argument);
    return NULL;
}

struct pool *pool_new(void)
{
    struct pool *pool = malloc(sizeof *pool);
    if (!pool)
        abort();
    /* No lock is needed yet: no other thread can reach the pool. */
    pool->first = pool->count = 0;
    pool->is_closed = false;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_job, NULL);
    pthread_cond_init(&pool->has_room, NULL);
    for (int i = 0; i < POOL_THREADS; i++)
        if (pthread_create(&pool->threads[i], NULL, work, pool))
            abort();
    return pool;
}

void pool_submit(struct pool *pool, struct job job)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->count == POOL_SLOTS)
        pthread_cond_wait(&pool->has_room, &pool->lock);
    pool->queue[(pool->first + pool->count++) % POOL_SLOTS] = job;
    pthread_cond_signal(&pool->has_job);
    pthread_mutex_unlock(&pool->lock);
}

void pool_free(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_closed = true;
    pthread_cond_broadcast(&pool->has_job);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < POOL_THREADS; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->has_job);
    pthread_cond_destroy(&pool->has_room);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
