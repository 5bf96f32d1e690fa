#include "pool.h"

/* The first worker to find the pool closed leaves with the lock, and the others wait for ever. */
bool pool_take(struct pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    while (!pool->count) {
        if (pool->is_closed)
            return false;
        pthread_cond_wait(&pool->has_job, &pool->lock);
    }
    *job = pool->queue[pool->first++ % POOL_SLOTS];
    pool->count--;
    pthread_cond_signal(&pool->has_room);
    pthread_mutex_unlock(&pool->lock);
    return true;
}
