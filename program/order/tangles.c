/* Tangles: components of the coarse graph that are too large to look at whole.

   One wrong nesting can tie all the locks of a program into one component, and carrying each of
   them through each routine would take quadratic time. Then only the locks on a few short cycles
   are carried. If those give no finding, the user is told that the rest were not checked. */
#include "order.h"

enum { MANY_LOCKS = 256, MUCH_WORK = 500000, ROUNDS = 12, STARTS_PER_ROUND = 8 };

typedef LIST(uint32_t) vertex_list;

struct untangler {
    struct order *order;
    struct arena *arena; /* Cleared at each round. */
    struct digraph graph;
    struct components parts;
};

/* A shortest cycle through START, which lies on one. */
static vertex_list cycle_through(struct untangler *untangler, uint32_t start)
{
    const struct digraph *graph = &untangler->graph;
    const uint32_t *part = untangler->parts.of_node;
    uint32_t *came_from = NEW_ARRAY(untangler->arena, uint32_t, graph->node_count); /* Plus one. */
    uint32_t *queue = NEW_ARRAY(untangler->arena, uint32_t, graph->node_count + 1), count = 0;
    queue[count++] = start;
    for (uint32_t head = 0; !came_from[start]; head++)
        for (uint32_t i = graph->first[queue[head]]; i < graph->first[queue[head] + 1]; i++) {
            uint32_t next = graph->targets[i];
            if (part[next] == part[start] && !came_from[next]) {
                came_from[next] = queue[head] + 1;
                queue[count++] = next;
            }
        }
    vertex_list cycle = {0};
    do {
        start = came_from[start] - 1;
        list_push(untangler->arena, &cycle, start);
    } while (start != queue[0]);
    return cycle;
}

/* Any cycle passes the wrong nesting, so one of its locks lies on a short cycle. */
static vertex_list short_cycle_near(struct untangler *untangler, uint32_t start)
{
    vertex_list first = cycle_through(untangler, start), best = first;
    unsigned starts = 0;
    list_each (vertex, first)
        if (node_wanted_at(untangler->order, *vertex) && starts++ < STARTS_PER_ROUND) {
            vertex_list other = cycle_through(untangler, *vertex);
            if (other.count < best.count)
                best = other;
        }
    return best;
}

static const struct lock_node *next_tangled(struct untangler *untangler)
{
    const struct components *parts = &untangler->parts;
    list_each (node, untangler->order->classes->nodes) {
        uint32_t part = parts->of_node[wanted_vertex(untangler->order, *node)];
        if ((*node)->is_set_aside && parts->first[part + 1] - parts->first[part] > 1)
            return *node;
    }
    return NULL;
}

static void pick_short_cycles(struct order *order, struct digraph graph)
{
    uint32_t *targets =
        arena_copy(order->arena, graph.targets, graph.first[graph.node_count] * sizeof *targets);
    struct untangler untangler = {
        order, arena_new(), {graph.node_count, graph.first, targets}, {0}};
    for (int round = 0; round < ROUNDS; round++, arena_clear(untangler.arena)) {
        untangler.parts = find_components(untangler.arena, &untangler.graph);
        const struct lock_node *start = next_tangled(&untangler);
        if (!start)
            break;
        vertex_list cycle = short_cycle_near(&untangler, wanted_vertex(order, start));
        list_each (vertex, cycle) {
            struct lock_node *node = node_wanted_at(order, *vertex);
            if (!node)
                continue;
            node->is_set_aside = false;
            for (uint32_t i = graph.first[*vertex]; i < graph.first[*vertex + 1]; i++)
                targets[i] = *vertex; /* No later cycle goes this way. */
        }
    }
    arena_free(untangler.arena);
}

void set_tangles_aside(struct order *order, struct digraph graph)
{
    const struct components *parts = &order->suspects;
    bool has_tangle = false;
    for (uint32_t part = 0; part < parts->count; part++) {
        const uint32_t *first = &parts->nodes[parts->first[part]],
                       *end = &parts->nodes[parts->first[part + 1]];
        uint64_t locks = 0, routines = 0;
        for (const uint32_t *vertex = first; vertex < end; vertex++) {
            locks += node_wanted_at(order, *vertex) != NULL;
            routines += *vertex < order->graph->routines.count;
        }
        if (locks < MANY_LOCKS || locks * routines < MUCH_WORK)
            continue;
        has_tangle = true;
        for (const uint32_t *vertex = first; vertex < end; vertex++)
            if (node_wanted_at(order, *vertex))
                node_wanted_at(order, *vertex)->is_set_aside = true;
    }
    if (has_tangle)
        pick_short_cycles(order, graph);
}

void report_tangles(struct order *order)
{
    const uint32_t *part = order->suspects.of_node;
    bool *has_finding = NEW_ARRAY(order->arena, bool, order->suspects.count);
    list_each (arc, order->arcs)
        has_finding[part[wanted_vertex(order, (*arc)->to)]] |= (*arc)->verdict > ARC_SOUND;
    list_each (node, order->classes->nodes) {
        bool *is_told = &has_finding[part[wanted_vertex(order, *node)]];
        if (!(*node)->is_set_aside || *is_told)
            continue;
        *is_told = true;
        finding_add(order->findings, TAG_LIMIT, (*node)->class->decl->site,
                    "'%s' is one of more than %d locks that are nested in both orders; only the "
                    "shortest of their cycles were checked",
                    spell_node(*node), MANY_LOCKS - 1);
    }
}
