/* Each shard is a hash table and a list in order of use. An entry has no lock, and does not know
   its shard: the shard binds the entry's lock parameter to its own lock. */
#include "cache.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { SHARDS = 8, FIRST_BUCKETS = 4 };

struct RT_LOCK_PARAMS(L) entry {
    struct entry *next RT_GUARDED_BY(L) RT_BIND(L);
    TAILQ_ENTRY(entry) use RT_GUARDED_BY(L) RT_BIND(L);
    struct blob *value RT_GUARDED_BY(L);
    unsigned long version RT_GUARDED_BY(L);
    unsigned long expiry RT_GUARDED_BY(L);
    uint64_t hash RT_READONLY;
    char key[] RT_READONLY;
};

struct shard {
    pthread_mutex_t lock;
    struct entry **buckets RT_GUARDED_BY(lock) RT_PT_GUARDED_BY(lock) RT_BIND(lock);
    size_t bucket_count RT_GUARDED_BY(lock);
    TAILQ_HEAD(, entry) by_use RT_GUARDED_BY(lock) RT_BIND(lock); /* The latest last. */
    struct cache_counts counts RT_GUARDED_BY(lock);
    size_t capacity RT_READONLY;
};

struct RT_SHARED cache {
    struct shard shards[SHARDS];
    atomic_ulong now;
    unsigned lifetime RT_READONLY;
};

/* FNV-1a. */
static uint64_t hash_of(const char *key)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * UINT64_C(0x100000001b3);
    return hash;
}

static struct shard *shard_for(struct cache *cache, uint64_t hash)
{
    return &cache->shards[(hash >> 32) % SHARDS];
}

static void shard_init(struct shard *shard, size_t capacity)
{
    pthread_mutex_init(&shard->lock, NULL);
    shard->buckets = allocate(FIRST_BUCKETS, sizeof *shard->buckets);
    shard->bucket_count = FIRST_BUCKETS;
    shard->capacity = capacity;
    TAILQ_INIT(&shard->by_use);
}

struct cache *cache_new(size_t capacity, unsigned lifetime)
{
    struct cache *cache = allocate(1, sizeof *cache);
    cache->lifetime = lifetime;
    for (int i = 0; i < SHARDS; i++)
        shard_init(&cache->shards[i], capacity / SHARDS);
    return cache;
}

/* The link that leads to KEY's entry, or to null. */
static struct entry **find(struct shard *shard, const char *key, uint64_t hash)
{
    struct entry **link = &shard->buckets[hash % shard->bucket_count];
    while (*link && ((*link)->hash != hash || strcmp((*link)->key, key) != 0))
        link = &(*link)->next;
    return link;
}

static size_t weight_of(const struct entry *entry)
{
    return sizeof *entry + strlen(entry->key) + entry->value->size;
}

static void chain(struct shard *shard, struct entry *entry)
{
    struct entry **bucket = &shard->buckets[entry->hash % shard->bucket_count];
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct shard *shard)
{
    struct entry *entry;
    free(shard->buckets);
    shard->bucket_count *= 2;
    shard->buckets = allocate(shard->bucket_count, sizeof *shard->buckets);
    for (entry = TAILQ_FIRST(&shard->by_use); entry; entry = TAILQ_NEXT(entry, use))
        chain(shard, entry);
}

static void insert(struct shard *shard, struct entry *entry)
{
    if (shard->counts.entries >= shard->bucket_count)
        grow(shard);
    chain(shard, entry);
    TAILQ_INSERT_TAIL(&shard->by_use, entry, use);
    shard->counts.entries++;
    shard->counts.bytes += weight_of(entry);
}

static void drop(struct shard *shard, struct entry *entry)
{
    *find(shard, entry->key, entry->hash) = entry->next;
    TAILQ_REMOVE(&shard->by_use, entry, use);
    shard->counts.entries--;
    shard->counts.bytes -= weight_of(entry);
    blob_release(entry->value);
    free(entry);
}

static void evict(struct shard *shard)
{
    while (shard->counts.bytes > shard->capacity) {
        drop(shard, TAILQ_FIRST(&shard->by_use));
        shard->counts.evictions++;
    }
}

void cache_free(struct cache *cache)
{
    for (int i = 0; i < SHARDS; i++) {
        struct shard *shard = &cache->shards[i];
        while (!TAILQ_EMPTY(&shard->by_use))
            drop(shard, TAILQ_FIRST(&shard->by_use));
        free(shard->buckets);
        pthread_mutex_destroy(&shard->lock);
    }
    free(cache);
}

struct blob *cache_get(struct cache *cache, const char *key)
{
    uint64_t hash = hash_of(key);
    struct shard *shard = shard_for(cache, hash);
    struct blob *value = NULL;
    pthread_mutex_lock(&shard->lock);
    struct entry *entry = *find(shard, key, hash);
    if (entry && entry->expiry > cache->now) {
        TAILQ_REMOVE(&shard->by_use, entry, use);
        TAILQ_INSERT_TAIL(&shard->by_use, entry, use);
        value = blob_share(entry->value);
        shard->counts.hits++;
    } else {
        shard->counts.misses++;
    }
    pthread_mutex_unlock(&shard->lock);
    return value;
}

static struct entry *entry_new(const char *key, struct blob *value, unsigned long version)
{
    struct entry *entry = allocate(1, sizeof *entry + strlen(key) + 1);
    strcpy(entry->key, key);
    entry->hash = hash_of(key);
    entry->value = blob_share(value);
    entry->version = version;
    return entry;
}

void cache_put(struct cache *cache, const char *key, struct blob *value, unsigned long version)
{
    struct entry *entry = entry_new(key, value, version);
    struct shard *shard = shard_for(cache, entry->hash);
    entry->expiry = cache->now + cache->lifetime;
    pthread_mutex_lock(&shard->lock);
    struct entry *old = *find(shard, key, entry->hash);
    if (old && old->version > version) {
        pthread_mutex_unlock(&shard->lock);
        blob_release(entry->value);
        free(entry);
        return;
    }
    if (old)
        drop(shard, old);
    insert(shard, entry);
    evict(shard);
    pthread_mutex_unlock(&shard->lock);
}

bool cache_remove(struct cache *cache, const char *key)
{
    uint64_t hash = hash_of(key);
    struct shard *shard = shard_for(cache, hash);
    pthread_mutex_lock(&shard->lock);
    struct entry *entry = *find(shard, key, hash);
    bool was_there = entry != NULL;
    if (was_there)
        drop(shard, entry);
    pthread_mutex_unlock(&shard->lock);
    return was_there;
}

static void expire(struct shard *shard, unsigned long now)
{
    struct entry *next;
    for (struct entry *entry = TAILQ_FIRST(&shard->by_use); entry; entry = next) {
        next = TAILQ_NEXT(entry, use);
        if (entry->expiry <= now) {
            drop(shard, entry);
            shard->counts.expiries++;
        }
    }
}

void cache_tick(struct cache *cache)
{
    unsigned long now = ++cache->now;
    for (struct shard *shard = cache->shards; shard < cache->shards + SHARDS; shard++) {
        pthread_mutex_lock(&shard->lock);
        expire(shard, now);
        pthread_mutex_unlock(&shard->lock);
    }
}

static void add_counts(struct cache_counts *sum, const struct cache_counts *part)
{
    sum->hits += part->hits;
    sum->misses += part->misses;
    sum->evictions += part->evictions;
    sum->expiries += part->expiries;
    sum->entries += part->entries;
    sum->bytes += part->bytes;
}

/* All the shards are locked, so that the counts are those of one moment. */
struct cache_counts cache_count(struct cache *cache)
{
    struct cache_counts sum = {0};
    for (int i = 0; i < SHARDS; i++)
        pthread_mutex_lock(&cache->shards[i].lock);
    for (int i = 0; i < SHARDS; i++)
        add_counts(&sum, &cache->shards[i].counts);
    for (int i = 0; i < SHARDS; i++)
        pthread_mutex_unlock(&cache->shards[i].lock);
    return sum;
}
