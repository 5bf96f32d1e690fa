#include "blob.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_long alive;

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        perror("cache");
        abort();
    }
    return memory;
}

struct blob *blob_new(const char *bytes, size_t size)
{
    struct blob *blob = allocate(1, sizeof *blob + size + 1);
    atomic_init(&blob->references, 1);
    blob->size = size;
    memcpy(blob->bytes, bytes, size);
    alive++;
    return blob;
}

struct blob *blob_share(struct blob *blob)
{
    blob->references++;
    return blob;
}

void blob_release(struct blob *blob)
{
    if (blob && --blob->references == 0) {
        free(blob);
        alive--;
    }
}

bool blob_equals(const struct blob *blob, const char *text)
{
    return blob->size == strlen(text) && memcmp(blob->bytes, text, blob->size) == 0;
}

long blobs_alive(void)
{
    return alive;
}
