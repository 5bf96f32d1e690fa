/* The queue is a list of tickets under the pool's lock. Each request has a lock of its own, for
   its answer. */
#include "pool.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>

enum { WORKERS = 4, MOST_WAITING = 16 };

struct RT_SHARED request {
    enum operation operation RT_READONLY;
    char key[KEY_SIZE] RT_READONLY;
    struct blob *value RT_READONLY;

    pthread_mutex_t lock;
    pthread_cond_t answered;
    bool is_answered RT_GUARDED_BY(lock);
    struct blob *answer RT_GUARDED_BY(lock);
};

struct RT_LOCK_PARAMS(L) ticket {
    struct request *request RT_READONLY;
    STAILQ_ENTRY(ticket) next RT_GUARDED_BY(L) RT_BIND(L);
};

struct RT_SHARED pool {
    struct cache *cache RT_READONLY;
    struct store *store RT_READONLY;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_room;
    STAILQ_HEAD(, ticket) queue RT_GUARDED_BY(lock) RT_BIND(lock);
    int waiting RT_GUARDED_BY(lock);
    bool is_stopping RT_GUARDED_BY(lock);
    pthread_t workers[WORKERS] RT_GUARDED_BY(lock);
    int worker_count RT_GUARDED_BY(lock);
};

static struct blob *read_through(struct pool *pool, const char *key)
{
    struct blob *cached = cache_get(pool->cache, key);
    if (cached)
        return cached;
    struct versioned stored = store_read(pool->store, key);
    if (stored.value)
        cache_put(pool->cache, key, stored.value, stored.version);
    return stored.value;
}

static struct blob *serve(struct pool *pool, const struct request *request)
{
    const char *key = request->key;
    switch (request->operation) {
    case GET:
        return read_through(pool, key);
    case PUT:
        cache_put(pool->cache, key, request->value, store_write(pool->store, key, request->value));
        break;
    case FORGET:
        cache_remove(pool->cache, key);
        break;
    }
    return NULL;
}

static void answer(struct request *request, struct blob *value)
{
    pthread_mutex_lock(&request->lock);
    request->answer = value;
    request->is_answered = true;
    pthread_cond_signal(&request->answered);
    pthread_mutex_unlock(&request->lock);
}

/* Null when it is time to stop. */
static struct request *next_request(struct pool *pool)
{
    struct request *request = NULL;
    pthread_mutex_lock(&pool->lock);
    while (STAILQ_EMPTY(&pool->queue) && !pool->is_stopping)
        pthread_cond_wait(&pool->has_work, &pool->lock);
    struct ticket *ticket = STAILQ_FIRST(&pool->queue);
    if (ticket) {
        STAILQ_REMOVE_HEAD(&pool->queue, next);
        pool->waiting--;
        pthread_cond_signal(&pool->has_room);
        request = ticket->request;
    }
    pthread_mutex_unlock(&pool->lock);
    free(ticket);
    return request;
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    for (struct request *request; (request = next_request(pool));)
        answer(request, serve(pool, request));
    return NULL;
}

static void add_worker(struct pool *pool)
{
    pthread_t worker;
    if (pthread_create(&worker, NULL, work, pool) != 0)
        abort();
    pthread_mutex_lock(&pool->lock);
    pool->workers[pool->worker_count++] = worker;
    pthread_mutex_unlock(&pool->lock);
}

struct pool *pool_start(struct cache *cache, struct store *store)
{
    struct pool *pool = allocate(1, sizeof *pool);
    pool->cache = cache;
    pool->store = store;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_room, NULL);
    STAILQ_INIT(&pool->queue);
    for (int i = 0; i < WORKERS; i++)
        add_worker(pool);
    return pool;
}

void pool_stop(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    while (pool->worker_count) {
        pthread_t worker = pool->workers[--pool->worker_count];
        pthread_mutex_unlock(&pool->lock);
        pthread_join(worker, NULL);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&pool->has_work);
    pthread_cond_destroy(&pool->has_room);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static struct request *request_new(enum operation operation, const char *key, struct blob *value)
{
    struct request *request = allocate(1, sizeof *request);
    request->operation = operation;
    snprintf(request->key, sizeof request->key, "%s", key);
    request->value = value ? blob_share(value) : NULL;
    pthread_mutex_init(&request->lock, NULL);
    pthread_cond_init(&request->answered, NULL);
    return request;
}

struct request *pool_submit(struct pool *pool, enum operation operation, const char *key,
                            struct blob *value)
{
    struct request *request = request_new(operation, key, value);
    struct ticket *ticket = allocate(1, sizeof *ticket);
    ticket->request = request;
    pthread_mutex_lock(&pool->lock);
    while (pool->waiting == MOST_WAITING)
        pthread_cond_wait(&pool->has_room, &pool->lock);
    STAILQ_INSERT_TAIL(&pool->queue, ticket, next);
    pool->waiting++;
    pthread_cond_signal(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    return request;
}

struct blob *pool_await(struct request *request)
{
    pthread_mutex_lock(&request->lock);
    while (!request->is_answered)
        pthread_cond_wait(&request->answered, &request->lock);
    struct blob *value = request->answer;
    pthread_mutex_unlock(&request->lock);
    blob_release(request->value);
    pthread_cond_destroy(&request->answered);
    pthread_mutex_destroy(&request->lock);
    free(request);
    return value;
}
