/* A value: some bytes that never change, shared by counting references. */
#ifndef BLOB_H
#define BLOB_H

#include <racetype/annotations.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct RT_SHARED blob {
    atomic_uint references;
    size_t size RT_READONLY;
    char bytes[] RT_READONLY; /* Followed by a zero. */
};

/* These two give the caller a reference. */
struct blob *blob_new(const char *bytes, size_t size);
struct blob *blob_share(struct blob *blob);
/* BLOB may be null. */
void blob_release(struct blob *blob);
bool blob_equals(const struct blob *blob, const char *text);
/* How many have not been released yet. */
long blobs_alive(void);

/* Like calloc, but it does not fail. */
void *allocate(size_t count, size_t size) __attribute__((malloc));

#endif
