/* The one search for lock-order cycles. The static check runs it on lock classes, and
   `racetype run` on lock instances.

   Several edges may join the same two nodes, each with its own circumstances, and each is judged
   by itself: one that cannot close a cycle never hides one that can. */
#ifndef RACETYPE_CYCLES_H
#define RACETYPE_CYCLES_H

#include "base.h"

/* Some thread holds FROM while it waits for TO. */
struct cycle_edge {
    uint32_t from, to;
    const void *witness;
};

/* Each edge leads to where the next one starts, and no node is passed twice. */
struct cycle {
    uint32_t length;
    const void **witnesses;
};

typedef bool witness_test(const void *first, const void *second, void *context);

struct cycle_query {
    uint32_t node_count, edge_count;
    /* Among parallel edges, earlier ones are tried first. Those from a node to itself are
       ignored. */
    const struct cycle_edge *edges;
    /* Whether two threads can be at these two edges at once: threads, gates, segments.
       Asked of every pair in a cycle, in either order. */
    witness_test *can_coincide;
    /* Whether the thread at FIRST has to wait for the one at SECOND, which holds the lock that it
       wants: a reader may not. Asked of each edge and the next. */
    witness_test *must_wait;
    /* If not null, has the last word on a whole cycle. */
    bool (*can_close)(const struct cycle *cycle, void *context);
    void *context;
    /* If set, every cycle is found, once for each choice among parallel edges. If not, a step from
       one node to another appears in one cycle only, and each cycle that is left out shares a step
       with one that is found and is no longer. */
    bool finds_all;
};

struct cycles {
    LIST(struct cycle) found; /* Shortest first. */
    /* The work on each strongly connected part is bounded by its size, and so is the number of its
       cycles. For each part that was left unfinished, this has the witness of one of its edges. */
    LIST(const void *) unfinished;
};

struct cycles find_cycles(struct arena *arena, const struct cycle_query *query);

#endif
