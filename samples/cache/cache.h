/* A cache of limited size, which forgets what was least recently used, and what is too old. It is
   split into shards, so that threads seldom wait for each other. */
#ifndef CACHE_H
#define CACHE_H

#include "blob.h"

struct RT_SHARED cache;

struct cache_counts {
    long hits, misses, evictions, expiries;
    size_t entries, bytes;
};

/* An entry lives for LIFETIME ticks. */
struct cache *cache_new(size_t capacity, unsigned lifetime);
void cache_free(struct cache *cache);

/* A new reference, or null. */
struct blob *cache_get(struct cache *cache, const char *key);
/* Keeps VALUE, unless the cache has a later VERSION of KEY already. */
void cache_put(struct cache *cache, const char *key, struct blob *value, unsigned long version);
bool cache_remove(struct cache *cache, const char *key);

/* Advances the cache's clock, and drops what has expired. */
void cache_tick(struct cache *cache);
struct cache_counts cache_count(struct cache *cache);

#endif
