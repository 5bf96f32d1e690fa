/* Arenas are libiberty's obstacks; lists and formatted text grow inside them. */
#include "base.h"

#include <libiberty/libiberty.h>
#include <libiberty/obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>


enum { CHUNK_SIZE = 32 * 1024, FIRST_CAPACITY = 4 };

struct arena {
    struct obstack stack;
    void *bottom;
};

struct arena *arena_new(void)
{
    struct arena *arena = XNEW(struct arena);
    obstack_specify_allocation(&arena->stack, CHUNK_SIZE, sizeof(void *), xmalloc, free);
    arena->bottom = obstack_alloc(&arena->stack, 1);
    return arena;
}

void arena_free(struct arena *arena)
{
    obstack_free(&arena->stack, NULL);
    free(arena);
}

void arena_clear(struct arena *arena)
{
    obstack_free(&arena->stack, arena->bottom);
    arena->bottom = obstack_alloc(&arena->stack, 1);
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
    return memset(obstack_alloc(&arena->stack, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    return size ? memcpy(obstack_alloc(&arena->stack, size), data, size) : NULL;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    return obstack_copy0(&arena->stack, text, length);
}

void *list_grow(struct arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size)
{
    *capacity = count < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * count;
    void *grown = obstack_alloc(&arena->stack, *capacity * size);
    return count ? memcpy(grown, items, count * size) : grown;
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text = xvasprintf(format, arguments);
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
