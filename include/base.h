/* What every part uses: arenas, growing lists, maps and strongly connected components.
   All of it stands on libiberty, which GCC already trusts. */
#ifndef RACETYPE_BASE_H
#define RACETYPE_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
/* Of a variable: -fvisibility covers only definitions, and the others would go through a table. */
#define IN_THIS_MODULE __attribute__((visibility("hidden")))
/* For the rare half of a function, so that the common half saves no registers. */
#define OUT_OF_LINE __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Memory is taken from an arena, and given back only with the whole arena. */
struct arena {
    char *next;
    size_t room; /* After NEXT. */
    struct objalloc *chunks;
    char *first;  /* The chunk that outlasts arena_clear, */
    void *bottom; /* and the mark above it. */
    bool has_grown;
};
struct arena *arena_new(void);
void arena_free(struct arena *arena);
/* Gives back everything, and keeps the arena. */
void arena_clear(struct arena *arena);
void *arena_take_from_new_chunk(struct arena *arena, size_t size);

/* The arena that lives as long as the process: the IR, terms and findings are in it. */
extern IN_THIS_MODULE struct arena lasting_arena;
static inline struct arena *lasting(void)
{
    return &lasting_arena;
}
/* Gives it back to the system. After this, nothing of ours may be called. */
void end_lasting_arena(void);

/* Inline, so that a constant size clears or copies without a call. */
static inline void *arena_take(struct arena *arena, size_t size)
{
    size = (size + sizeof(int64_t) - 1) & -sizeof(int64_t);
    if (size >= arena->room)
        return arena_take_from_new_chunk(arena, size);
    arena->room -= size;
    arena->next += size;
    return arena->next - size;
}
/* Zeroed. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
    void *taken = arena_take(arena, size);
    /* Its pages come fresh from the system, and none is used twice. */
    return arena == lasting() ? taken : __builtin_memset(taken, 0, size);
}
static inline void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    return size ? __builtin_memcpy(arena_take(arena, size), data, size) : NULL;
}
/* As libiberty's tables want it. */
void *arena_calloc(void *arena, size_t count, size_t size);
char *arena_text(struct arena *arena, const char *text, size_t length);
#define NEW(arena, T) ((T *)arena_alloc(arena, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_alloc(arena, sizeof(T) * (count)))

/* printf into the lasting arena. */
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}
/* All of TEXT, if it does not start so. */
static inline const char *without_start(const char *text, const char *start)
{
    return starts_with(text, start) ? text + strlen(start) : text;
}

/* A growing array. All zeros is the empty one. */
#define LIST(T)                                                                                    \
    struct {                                                                                       \
        T *at;                                                                                     \
        uint32_t count, capacity;                                                                  \
    }
enum { FIRST_CAPACITY = 4 };
void *list_move(struct arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size);
static inline void *list_grow(struct arena *arena, void *items, uint32_t count, uint32_t *capacity,
                              size_t size)
{
    if (count)
        return list_move(arena, items, count, capacity, size);
    *capacity = FIRST_CAPACITY;
    return arena_take(arena, FIRST_CAPACITY * size);
}
/* A list that starts in ARRAY, and moves to an arena only if it outgrows that. */
#define LIST_IN(array)                                                                             \
    {                                                                                              \
        array, 0, COUNT_OF(array)                                                                  \
    }
/* Makes room for one more item, and yields it unset. */
#define list_append(arena, list)                                                                   \
    ((list)->count >= (list)->capacity                                                             \
         ? (void)((list)->at = (__typeof__((list)->at))list_grow(                                  \
                      arena, (list)->at, (list)->count, &(list)->capacity, sizeof *(list)->at))    \
         : (void)0,                                                                                \
     &(list)->at[(list)->count++])
#define list_push(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list)->at) pushed_ = __VA_ARGS__;                                             \
        *list_append(arena, list) = pushed_;                                                       \
    } while (0)
/* ITEM points at each element in turn. The list must not grow meanwhile. The end is found as a
   number, since an empty list has a null pointer. */
#define list_each(item, list)                                                                      \
    for (__typeof__(*(list).at) *                                                                  \
             item = (list).at,                                                                     \
            *item##_end = (__typeof__(item))((uintptr_t)item + (list).count * sizeof *item);       \
         item != item##_end; item++)

/* A hash map to pointers, keyed by address or by string. It lives in its arena, and does not
   copy keys. */
struct map;
struct map *map_new(struct arena *arena);
struct map *map_new_by_text(struct arena *arena);
/* Keys are SIZE bytes without padding, and this kind of map does copy them. */
struct map *map_new_by_bytes(struct arena *arena, size_t size);
void *map_get(struct map *map, const void *key);
/* Where KEY's value is kept; null at first. The place stays valid as the map grows. */
void **map_slot(struct map *map, const void *key);

/* A directed graph whose node N has the successors targets[first[N]] to targets[first[N + 1] - 1].
 */
struct digraph {
    uint32_t node_count;
    const uint32_t *first, *targets;
};
/* Strongly connected components, numbered so that successors come first. Component C is
   nodes[first[C]] to nodes[first[C + 1] - 1]. */
struct components {
    uint32_t count;
    uint32_t *of_node, *first, *nodes;
};
struct components find_components(struct arena *arena, const struct digraph *graph);

#endif
