/* Maps are libiberty's hash tables, with their entries in an arena. */
#include "base.h"

#include <libiberty/hashtab.h>
#include <string.h>

enum { FIRST_SIZE = 13 };

struct entry {
    const void *key;
    void *value;
    hashval_t hash;
};

struct map {
    struct arena *arena;
    htab_t table;
    bool by_text;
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

static void *allocate(void *arena, size_t count, size_t size)
{
    return arena_alloc(arena, count * size);
}

static struct map *make_map(struct arena *arena, bool by_text)
{
    struct map *map = NEW(arena, struct map);
    map->arena = arena;
    map->by_text = by_text;
    map->table = htab_create_alloc_ex(FIRST_SIZE, hash_of_entry, by_text ? same_text : same_address,
                                      NULL, arena, allocate, NULL);
    return map;
}

struct map *map_new(struct arena *arena)
{
    return make_map(arena, false);
}

struct map *map_new_by_text(struct arena *arena)
{
    return make_map(arena, true);
}

static hashval_t hash_of_key(const struct map *map, const void *key)
{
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
    if (!*slot)
        *slot = arena_copy(map->arena, &(struct entry){key, NULL, hash}, sizeof(struct entry));
    return &((struct entry *)*slot)->value;
}
