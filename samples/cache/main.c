/* Several clients read and write keys of their own through the pool, and check every answer against
   what they last wrote. */
#include "janitor.h"
#include "pool.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLIENTS = 4, KEYS = 200, REQUESTS = 2000, CAPACITY = 48 << 10, LIFETIME = 20 };

struct RT_SHARED client {
    int number RT_READONLY;
    struct pool *pool RT_READONLY;
    atomic_int wrong_answers;
};

/* What one client remembers. It needs no lock, and could not be given to another thread. */
struct RT_CONFINED notebook {
    unsigned seed;
    int written[KEYS]; /* 0 for a key that has no value yet. */
    char key[KEY_SIZE], text[64];
};

static void spell(struct notebook *notes, int client, int key)
{
    snprintf(notes->key, sizeof notes->key, "client%d/key%d", client, key);
    snprintf(notes->text, sizeof notes->text, "value %d of key %d", notes->written[key], key);
}

static void write_key(struct client *client, struct notebook *notes, int key)
{
    notes->written[key]++;
    spell(notes, client->number, key);
    struct blob *value = blob_new(notes->text, strlen(notes->text));
    pool_await(pool_submit(client->pool, PUT, notes->key, value));
    blob_release(value);
}

static void check_key(struct client *client, struct notebook *notes, int key)
{
    spell(notes, client->number, key);
    struct blob *value = pool_await(pool_submit(client->pool, GET, notes->key, NULL));
    if (notes->written[key] ? !value || !blob_equals(value, notes->text) : value != NULL)
        client->wrong_answers++;
    blob_release(value);
}

static void forget_key(struct client *client, struct notebook *notes, int key)
{
    spell(notes, client->number, key);
    pool_await(pool_submit(client->pool, FORGET, notes->key, NULL));
}

static void *run_client(void *argument)
{
    struct client *client = argument;
    struct notebook notes = {.seed = client->number};
    for (int i = 0; i < REQUESTS; i++) {
        int key = rand_r(&notes.seed) % KEYS, choice = rand_r(&notes.seed) % 16;
        if (choice == 0)
            forget_key(client, &notes, key);
        else if (choice < 5)
            write_key(client, &notes, key);
        else
            check_key(client, &notes, key);
    }
    return NULL;
}

static int run_clients(struct pool *pool)
{
    struct client clients[CLIENTS];
    pthread_t threads[CLIENTS];
    int wrong_answers = 0;
    for (int i = 0; i < CLIENTS; i++)
        clients[i] = (struct client){.number = i, .pool = pool};
    for (int i = 0; i < CLIENTS; i++)
        if (pthread_create(&threads[i], NULL, run_client, &clients[i]) != 0)
            abort();
    for (int i = 0; i < CLIENTS; i++) {
        pthread_join(threads[i], NULL);
        wrong_answers += clients[i].wrong_answers;
    }
    return wrong_answers;
}

int main(void)
{
    struct store *store = store_new();
    struct cache *cache = cache_new(CAPACITY, LIFETIME);
    struct pool *pool = pool_start(cache, store);
    janitor_start(cache, 1);
    int wrong_answers = run_clients(pool);
    janitor_stop();
    pool_stop(pool);

    struct cache_counts counts = cache_count(cache);
    printf("hits: %ld, misses: %ld, evictions: %ld, expiries: %ld\n", counts.hits, counts.misses,
           counts.evictions, counts.expiries);
    wrong_answers += counts.misses != store_reads(store) || counts.bytes > CAPACITY;
    cache_free(cache);
    store_free(store);
    printf("wrong answers: %d, leaks: %ld\n", wrong_answers, blobs_alive());
    return wrong_answers || blobs_alive();
}
