/* What the cache stands in front of: a sorted table of every key, for many readers or one writer.
 */
#ifndef STORE_H
#define STORE_H

#include "blob.h"

enum { KEY_SIZE = 32 };

struct RT_SHARED store;

/* A value, and which write gave it. VALUE is a new reference, or null. */
struct versioned {
    struct blob *value;
    unsigned long version;
};

struct store *store_new(void);
void store_free(struct store *store);
struct versioned store_read(struct store *store, const char *key);
/* Yields the new version. */
unsigned long store_write(struct store *store, const char *key, struct blob *value);
long store_reads(struct store *store);

#endif
