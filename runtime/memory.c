/* Memory straight from the kernel, and a map that needs no lock. Both are safe in a signal handler
   and across fork, because each change is one atomic step. */
#include "runtime.h"

#include <sys/mman.h>

/* Pieces are whole cache lines, so that two threads never share one. */
enum { CHUNK_SIZE = 1 << 18, CACHE_LINE = 64, BRANCH_BITS = 2 };

struct chunk {
    _Atomic size_t used;
};

struct table_node {
    table children[1 << BRANCH_BITS];
    uint64_t key;
    uint64_t value[];
};

void *map_zeros(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abandon(FAILURE_MEMORY);
    return memory;
}

void unmap(void *memory, size_t size)
{
    KEEP_ERRNO;
    munmap(memory, size);
}

void *allocate(size_t size)
{
    static _Atomic(struct chunk *) current;
    size = (size + CACHE_LINE - 1) & -(size_t)CACHE_LINE;
    if (size > CHUNK_SIZE / 4)
        return map_zeros(size);
    for (;;) {
        struct chunk *chunk = current;
        size_t start = chunk ? atomic_fetch_add(&chunk->used, size) : CHUNK_SIZE;
        if (start + size <= CHUNK_SIZE)
            return (char *)chunk + start;
        struct chunk *fresh = map_zeros(CHUNK_SIZE);
        fresh->used = CACHE_LINE;
        if (!atomic_compare_exchange_strong(&current, &chunk, fresh))
            unmap(fresh, CHUNK_SIZE);
    }
}

/* A hash trie: it grows only at its leaves, so nothing ever moves. */
void *table_entry(table *root, uint64_t key, size_t size)
{
    struct table_node *fresh = NULL;
    table *link = root;
    for (uint64_t path = trace_mix(0, key);; path >>= BRANCH_BITS) {
        struct table_node *node = *link;
        if (!node) {
            if (!fresh)
                fresh = allocate(sizeof *fresh + size);
            fresh->key = key;
            if (atomic_compare_exchange_strong(link, &node, fresh))
                return fresh->value;
        }
        if (node->key == key)
            return node->value;
        link = &node->children[path % (1 << BRANCH_BITS)];
    }
}
