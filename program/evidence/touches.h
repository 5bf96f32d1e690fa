/* What each function does, itself or through its callees, to what its parameters point at. */
#ifndef RACETYPE_TOUCHES_H
#define RACETYPE_TOUCHES_H

#include "../calls/calls.h"
#include "params.h"

/* Bit N stands for parameter N. What is done atomically, or under a lock that the function takes
   itself, is not the caller's to protect, and is left out. */
struct touches {
    uint32_t reads, writes;
    uint32_t changes; /* The writes, and the atomic ones too. */
};

/* Maps functions to their struct touches. */
struct map *find_touches(struct call_graph *graph);
/* Of the function that STEP calls by name, if that is in view. */
struct touches touches_at(struct map *touches, const struct step *step);

#endif
