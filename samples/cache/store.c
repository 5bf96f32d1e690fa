#include "store.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 16 };

struct row {
    char key[KEY_SIZE];
    struct versioned content;
};

struct RT_SHARED store {
    pthread_rwlock_t lock;
    struct row *rows RT_GUARDED_BY(lock) RT_PT_GUARDED_BY(lock);
    size_t count RT_GUARDED_BY(lock);
    size_t room RT_GUARDED_BY(lock);
    unsigned long writes RT_GUARDED_BY(lock);
    atomic_long reads; /* Counted under the read lock. */
};

struct store *store_new(void)
{
    struct store *store = allocate(1, sizeof *store);
    pthread_rwlock_init(&store->lock, NULL);
    store->room = FIRST_ROOM;
    store->rows = allocate(store->room, sizeof *store->rows);
    return store;
}

void store_free(struct store *store)
{
    for (size_t i = 0; i < store->count; i++)
        blob_release(store->rows[i].content.value);
    free(store->rows);
    pthread_rwlock_destroy(&store->lock);
    free(store);
}

/* The first row that is not before KEY. */
static struct row *place_of(struct store *store, const char *key)
{
    struct row *low = store->rows, *high = low + store->count;
    while (low < high) {
        struct row *middle = low + (high - low) / 2;
        if (strcmp(middle->key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_key(const struct store *store, const struct row *row, const char *key)
{
    return row < store->rows + store->count && strcmp(row->key, key) == 0;
}

struct versioned store_read(struct store *store, const char *key)
{
    struct versioned found = {NULL, 0};
    pthread_rwlock_rdlock(&store->lock);
    const struct row *row = place_of(store, key);
    if (has_key(store, row, key)) {
        found = row->content;
        blob_share(found.value);
    }
    store->reads++;
    pthread_rwlock_unlock(&store->lock);
    return found;
}

static void make_room(struct store *store)
{
    if (store->count < store->room)
        return;
    struct row *rows = allocate(2 * store->room, sizeof *rows);
    memcpy(rows, store->rows, store->count * sizeof *rows);
    free(store->rows);
    store->rows = rows;
    store->room *= 2;
}

unsigned long store_write(struct store *store, const char *key, struct blob *value)
{
    struct blob *old = NULL;
    pthread_rwlock_wrlock(&store->lock);
    make_room(store);
    struct row *row = place_of(store, key);
    if (has_key(store, row, key)) {
        old = row->content.value;
    } else {
        memmove(row + 1, row, (store->rows + store->count - row) * sizeof *row);
        snprintf(row->key, sizeof row->key, "%s", key);
        store->count++;
    }
    unsigned long version = ++store->writes;
    row->content = (struct versioned){blob_share(value), version};
    pthread_rwlock_unlock(&store->lock);
    blob_release(old);
    return version;
}

long store_reads(struct store *store)
{
    return store->reads;
}
