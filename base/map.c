/* Maps are libiberty's hash tables, with their entries in an arena. */
#include "base.h"

#include <libiberty/hashtab.h>
#include <string.h>

enum { FIRST_SIZE = 13 };

struct entry {
    const void *key;
    void *value;
    hashval_t hash;
    uint32_t key_size;
};

struct map {
    struct arena *arena;
    htab_t table;
    bool by_text;
    size_t key_size; /* If keyed by bytes. */
};

static hashval_t hash_of_entry(const void *entry)
{
    return ((const struct entry *)entry)->hash;
}

static int same_address(const void *entry, const void *key)
{
    return ((const struct entry *)entry)->key == key;
}

static int same_text(const void *entry, const void *key)
{
    return strcmp(((const struct entry *)entry)->key, key) == 0;
}

static int same_bytes(const void *entry, const void *key)
{
    const struct entry *known = entry;
    return memcmp(known->key, key, known->key_size) == 0;
}

static struct map *make_map(struct map model, htab_eq same)
{
    model.table = htab_create_alloc_ex(FIRST_SIZE, hash_of_entry, same, NULL, model.arena,
                                       arena_calloc, NULL);
    return arena_copy(model.arena, &model, sizeof model);
}

struct map *map_new(struct arena *arena)
{
    return make_map((struct map){.arena = arena}, same_address);
}

struct map *map_new_by_text(struct arena *arena)
{
    return make_map((struct map){.arena = arena, .by_text = true}, same_text);
}

struct map *map_new_by_bytes(struct arena *arena, size_t size)
{
    return make_map((struct map){.arena = arena, .key_size = size}, same_bytes);
}

static hashval_t hash_of_key(const struct map *map, const void *key)
{
    if (map->key_size)
        return iterative_hash(key, map->key_size, 0);
    return map->by_text ? htab_hash_string(key) : (hashval_t)(uintptr_t)key;
}

void *map_get(struct map *map, const void *key)
{
    const struct entry *entry = htab_find_with_hash(map->table, key, hash_of_key(map, key));
    return entry ? entry->value : NULL;
}

void **map_slot(struct map *map, const void *key)
{
    hashval_t hash = hash_of_key(map, key);
    void **slot = htab_find_slot_with_hash(map->table, key, hash, INSERT);
    if (!*slot) {
        struct entry entry = {key, NULL, hash, map->key_size};
        if (map->key_size)
            entry.key = arena_copy(map->arena, key, map->key_size);
        *slot = arena_copy(map->arena, &entry, sizeof entry);
    }
    return &((struct entry *)*slot)->value;
}
