/* Arenas take their chunks from libiberty's object allocator; lists and formatted text grow inside
 * them. */
#include "base.h"

#include <libiberty/libiberty.h>
#include <libiberty/objalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK_SIZE = 32 * 1024, MAPPING_SIZE = 1024 * 1024 };

struct arena lasting_arena;

/* The lasting arena keeps out of the heap, so that the compiler can have its pages back. */
static struct mapping {
    struct mapping *previous;
    size_t size;
} * mappings;

static void *take_from_new_mapping(size_t size)
{
    size_t mapped = sizeof(struct mapping) + size + MAPPING_SIZE;
    struct mapping *mapping =
        mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        xmalloc_failed(size);
    *mapping = (struct mapping){mappings, mapped};
    mappings = mapping;
    lasting_arena.next = (char *)(mapping + 1) + size;
    lasting_arena.room = MAPPING_SIZE;
    return mapping + 1;
}

void end_lasting_arena(void)
{
    for (struct mapping *each = mappings; each; each = mappings) {
        mappings = each->previous;
        munmap(each, each->size);
    }
    lasting_arena = (struct arena){0};
}

void *arena_take_from_new_chunk(struct arena *arena, size_t size)
{
    if (arena == lasting())
        return take_from_new_mapping(size);
    arena->has_grown = true;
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
    if (arena->has_grown) {
        objalloc_free_block(arena->chunks, arena->bottom);
        arena->bottom = objalloc_alloc(arena->chunks, 1);
    }
    arena->has_grown = false;
    arena->next = arena->first;
    arena->room = CHUNK_SIZE;
}

void *arena_calloc(void *arena, size_t count, size_t size)
{
    return arena_alloc(arena, count * size);
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

void *list_move(struct arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t size)
{
    *capacity = count < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * count;
    return memcpy(arena_take(arena, *capacity * size), items, count * size);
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
