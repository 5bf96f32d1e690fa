/* The one thread that makes a cache's clock tick. */
#ifndef JANITOR_H
#define JANITOR_H

#include "cache.h"

/* Only the main thread starts and stops it. */
void janitor_start(struct cache *cache, long milliseconds);
void janitor_stop(void);

#endif
