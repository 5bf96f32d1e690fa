/* Breadth first within one component. The marks are wiped by the queue, so that many small searches
   cost no more than one large one. */
#include "loops.h"

struct arrival {
    uint32_t from; /* Plus one; zero if it has not been reached. */
    uint32_t edge;
};

struct loop_finder {
    struct arena *arena;
    const struct digraph *graph;
    struct arrival *arrivals; /* By vertex. */
    uint32_t *queue;
};

struct loop_finder *loop_finder_new(struct arena *arena, const struct digraph *graph)
{
    struct loop_finder finder = {arena, graph, NEW_ARRAY(arena, struct arrival, graph->node_count),
                                 NEW_ARRAY(arena, uint32_t, graph->node_count + 1)};
    return arena_copy(arena, &finder, sizeof finder);
}

static loop trace_back(const struct loop_finder *finder, uint32_t start)
{
    uint32_t count = 1;
    for (uint32_t at = start; (at = finder->arrivals[at].from - 1) != start;)
        count++;
    loop found = {NEW_ARRAY(finder->arena, uint32_t, count), count, count};
    for (uint32_t at = start; count; at = finder->arrivals[at].from - 1)
        found.at[--count] = finder->arrivals[at].edge;
    return found;
}

loop shortest_loop(struct loop_finder *finder, const struct components *parts, uint32_t start)
{
    const struct digraph *graph = finder->graph;
    struct arrival *arrivals = finder->arrivals;
    uint32_t *queue = finder->queue, count = 0;
    queue[count++] = start;
    for (uint32_t head = 0; !arrivals[start].from; head++)
        for (uint32_t i = graph->first[queue[head]]; i < graph->first[queue[head] + 1]; i++) {
            uint32_t next = graph->targets[i];
            if (parts->of_node[next] == parts->of_node[start] && !arrivals[next].from) {
                arrivals[next] = (struct arrival){queue[head] + 1, i};
                queue[count++] = next;
            }
        }
    loop found = trace_back(finder, start);
    while (count)
        arrivals[queue[--count]].from = 0;
    return found;
}
