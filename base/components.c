/* Tarjan's strongly connected components, with an explicit stack: call chains can be deeper than
   the one we borrow from GCC. */
#include "base.h"

#define UNASSIGNED UINT32_MAX

struct search {
    const struct digraph *graph;
    struct components found;
    uint32_t *number, *lowest, *next_edge;
    uint32_t *path, *waiting;
    uint32_t numbered, depth, waiting_count, placed;
};

static void enter(struct search *search, uint32_t node)
{
    search->number[node] = search->lowest[node] = ++search->numbered;
    search->next_edge[node] = search->graph->first[node];
    search->found.of_node[node] = UNASSIGNED;
    search->path[search->depth++] = node;
    search->waiting[search->waiting_count++] = node;
}

static void close_component(struct search *search, uint32_t root)
{
    struct components *found = &search->found;
    uint32_t node;
    do {
        node = search->waiting[--search->waiting_count];
        found->of_node[node] = found->count;
        found->nodes[search->placed++] = node;
    } while (node != root);
    found->first[++found->count] = search->placed;
}

static void advance(struct search *search)
{
    uint32_t node = search->path[search->depth - 1];
    if (search->next_edge[node] == search->graph->first[node + 1]) {
        search->depth--;
        if (search->lowest[node] == search->number[node])
            close_component(search, node);
        return;
    }
    uint32_t target = search->graph->targets[search->next_edge[node]];
    if (!search->number[target]) {
        enter(search, target); /* The edge is met again once TARGET is done. */
        return;
    }
    if (search->found.of_node[target] == UNASSIGNED &&
        search->lowest[target] < search->lowest[node])
        search->lowest[node] = search->lowest[target];
    search->next_edge[node]++;
}

struct components find_components(struct arena *arena, const struct digraph *graph)
{
    size_t count = graph->node_count;
    struct search search = {
        .graph = graph,
        .found = {0, NEW_ARRAY(arena, uint32_t, count), NEW_ARRAY(arena, uint32_t, count + 1),
                  NEW_ARRAY(arena, uint32_t, count)},
        .number = NEW_ARRAY(arena, uint32_t, count),
        .lowest = NEW_ARRAY(arena, uint32_t, count),
        .next_edge = NEW_ARRAY(arena, uint32_t, count),
        .path = NEW_ARRAY(arena, uint32_t, count),
        .waiting = NEW_ARRAY(arena, uint32_t, count),
    };
    for (uint32_t node = 0; node < count; node++) {
        if (search.number[node])
            continue;
        enter(&search, node);
        while (search.depth)
            advance(&search);
    }
    return search.found;
}
