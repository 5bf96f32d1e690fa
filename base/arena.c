/* Arenas are libiberty's object allocators; lists and formatted text grow inside them. */
#include "base.h"

#include <libiberty/libiberty.h>
#include <libiberty/objalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 4 };

struct arena {
    struct objalloc *objects;
    void *bottom;
};

static void *take(struct arena *arena, size_t size)
{
    void *memory = objalloc_alloc(arena->objects, size);
    if (!memory)
        xmalloc_failed(size);
    return memory;
}

struct arena *arena_new(void)
{
    struct arena *arena = XNEW(struct arena);
    arena->objects = objalloc_create();
    if (!arena->objects)
        xmalloc_failed(sizeof *arena->objects);
    arena->bottom = take(arena, 1);
    return arena;
}

void arena_free(struct arena *arena)
{
    objalloc_free(arena->objects);
    free(arena);
}

void arena_clear(struct arena *arena)
{
    objalloc_free_block(arena->objects, arena->bottom);
    arena->bottom = take(arena, 1);
}

struct arena *lasting(void)
{
    static struct arena *arena;
    if (!arena)
        arena = arena_new();
    return arena;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    return size ? memcpy(take(arena, size), data, size) : NULL;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

void *list_grow(struct arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size)
{
    *capacity = count < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * count;
    void *grown = take(arena, *capacity * size);
    return count ? memcpy(grown, items, count * size) : grown;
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
