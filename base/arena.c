/* Arenas take their chunks from libiberty's object allocator; lists and formatted text grow inside
 * them. */
#include "base.h"

#include <libiberty/libiberty.h>
#include <libiberty/objalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 4, CHUNK_SIZE = 16 * 1024 };

struct arena lasting_arena;

void *arena_take_from_new_chunk(struct arena *arena, size_t size)
{
    bool is_large = size > CHUNK_SIZE / 4;
    if (!arena->chunks)
        arena->chunks = objalloc_create();
    char *chunk =
        arena->chunks ? objalloc_alloc(arena->chunks, is_large ? size : CHUNK_SIZE) : NULL;
    if (!chunk)
        xmalloc_failed(size);
    if (!is_large) {
        arena->next = chunk + size;
        arena->room = CHUNK_SIZE - size;
    }
    return chunk;
}

struct arena *arena_new(void)
{
    struct arena *arena = XCNEW(struct arena);
    arena->first = arena_take_from_new_chunk(arena, 0);
    arena->bottom = objalloc_alloc(arena->chunks, 1);
    return arena;
}

void arena_free(struct arena *arena)
{
    objalloc_free(arena->chunks);
    free(arena);
}

void arena_clear(struct arena *arena)
{
    objalloc_free_block(arena->chunks, arena->bottom);
    arena->bottom = objalloc_alloc(arena->chunks, 1);
    arena->next = arena->first;
    arena->room = CHUNK_SIZE;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

static OUT_OF_LINE void *move_list(struct arena *arena, void *items, uint32_t count,
                                   uint32_t *capacity, size_t size)
{
    *capacity = count < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * count;
    return memcpy(arena_take(arena, *capacity * size), items, count * size);
}

void *list_grow(struct arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size)
{
    if (count)
        return move_list(arena, items, count, capacity, size);
    *capacity = FIRST_CAPACITY;
    return arena_take(arena, FIRST_CAPACITY * size);
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text; /* Not by xvasprintf, which overruns its buffer on %z and %j. */
    if (vasprintf(&text, format, arguments) < 0)
        xmalloc_failed(strlen(format));
    char *kept = arena_text(lasting(), text, strlen(text));
    free(text);
    return kept;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}
