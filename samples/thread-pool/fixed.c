#include "pool.h"

bool pool_take(struct pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    while (!pool->count && !pool->is_closed)
        pthread_cond_wait(&pool->has_job, &pool->lock);
    bool has_job = pool->count > 0;
    if (has_job) {
        *job = pool->queue[pool->first++ % POOL_SLOTS];
        pool->count--;
        pthread_cond_signal(&pool->has_room);
    }
    pthread_mutex_unlock(&pool->lock);
    return has_job;
}
