/* Workers that serve requests from the cache, and from the store when the cache misses. */
#ifndef POOL_H
#define POOL_H

#include "cache.h"
#include "store.h"

enum operation { GET, PUT, FORGET };

struct RT_SHARED pool;
struct RT_SHARED request;

struct pool *pool_start(struct cache *cache, struct store *store);
/* Serves what is waiting, and then stops. */
void pool_stop(struct pool *pool);

/* Waits if too many requests do. VALUE is only for PUT. */
struct request *pool_submit(struct pool *pool, enum operation operation, const char *key,
                            struct blob *value);
/* Waits for the answer to a GET, or for null, and frees REQUEST. */
struct blob *pool_await(struct request *request);

#endif
