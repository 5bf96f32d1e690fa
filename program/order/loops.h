/* The shortest way from a vertex back to itself, in graphs that are as large as the program. Unlike
   the search in cycles.h, it asks nothing of the edges. */
#ifndef RACETYPE_LOOPS_H
#define RACETYPE_LOOPS_H

#include "base.h"

/* Places in the TARGETS of a graph, in the order that they are followed. */
typedef LIST(uint32_t) loop;

struct loop_finder;
struct loop_finder *loop_finder_new(struct arena *arena, const struct digraph *graph);
/* START is_on_loop. Takes no longer than a walk of its component. */
loop shortest_loop(struct loop_finder *finder, const struct components *parts, uint32_t start);

/* Of more than one vertex. */
static inline bool is_on_loop(const struct components *parts, uint32_t vertex)
{
    uint32_t part = parts->of_node[vertex];
    return parts->first[part + 1] - parts->first[part] > 1;
}

#endif
