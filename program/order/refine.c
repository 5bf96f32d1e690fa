/* The coarse graph, corrected by what is known once some locks have been carried in full.

   The ways to such a lock are replaced by its arcs, less those that never run while another thread
   holds it. So a nesting against the order that is harmless, as one before any thread starts is, no
   longer ties the other locks together. */
#include "order.h"

typedef LIST(struct moment) moment_list;
typedef LIST(const struct arc *) arc_list;

struct holding {
    const struct routine *routine;
    const struct step *step;
    const struct lock_class *class;
};
typedef LIST(struct holding) holding_list;

static void add_holdings(struct order *order, struct arena *arena, holding_list *holdings,
                         struct holding model, const bool *is_asked)
{
    list_each (held, model.step->held) {
        node_list nodes = lock_nodes(order->classes, model.routine, held->lock);
        list_each (node, nodes) {
            model.class = (*node)->class;
            if (is_asked[model.class->index])
                list_push(arena, holdings, model);
        }
    }
}

/* Only at the steps that may wait: the locks of others have no vertices in the coarse graph. */
static holding_list find_holdings(struct order *order, struct arena *arena, const bool *is_asked)
{
    holding_list holdings = {0};
    list_each (each, order->graph->routines) {
        const struct routine *routine = *each;
        if (routine->implements_lock)
            continue;
        list_each (step, routine->function->summary->steps)
            if (step->kind == STEP_BLOCK)
                add_holdings(order, arena, &holdings, (struct holding){routine, step, NULL},
                             is_asked);
        list_each (call, routine->calls)
            if (call_may_wait(call))
                add_holdings(order, arena, &holdings, (struct holding){routine, call->step, NULL},
                             is_asked);
    }
    return holdings;
}

/* By class, for those of which IS_ASKED: when one of its locks may be held. */
static moment_list *find_times_held(struct order *order, struct arena *arena, const bool *is_asked)
{
    holding_list holdings = find_holdings(order, arena, is_asked);
    bool *is_wanted = NEW_ARRAY(arena, bool, order->graph->routines.count);
    list_each (holding, holdings)
        is_wanted[holding->routine->index] = true;
    context_list *contexts = find_contexts(order->graph, order->threads, is_wanted);
    moment_list *times = NEW_ARRAY(arena, moment_list, order->classes->all.count);
    struct map *seen = map_new_by_bytes(arena, 3 * sizeof(void *));
    list_each (holding, holdings)
        list_each (context, contexts[holding->routine->index]) {
            struct moment moment = moment_at((*context)->moment, holding->step);
            void **slot =
                map_slot(seen, (const void *[]){holding->class, moment.frame, moment.step});
            if (!*slot)
                list_push(arena, &times[holding->class->index], moment);
            *slot = seen;
        }
    return times;
}

static bool may_have_to_wait(const struct arc *arc, moment_list times_held)
{
    list_each (edge, arc->edges)
        list_each (moment, times_held)
            if (moments_overlap((*edge)->moment, *moment))
                return true;
    return false;
}

/* By the class that they leave. */
static arc_list *find_live_arcs(struct order *order, struct arena *arena, const bool *is_carried)
{
    arc_list *live = NEW_ARRAY(arena, arc_list, order->classes->all.count);
    bool *is_asked = NEW_ARRAY(arena, bool, order->classes->all.count);
    if (!order->arcs.count)
        return live;
    list_each (arc, order->arcs)
        is_asked[(*arc)->to->class->index] |= is_carried[wanted_vertex(order, (*arc)->to)];
    const moment_list *times = find_times_held(order, arena, is_asked);
    list_each (each, order->arcs) {
        const struct arc *arc = *each;
        if (is_carried[wanted_vertex(order, arc->to)] &&
            may_have_to_wait(arc, times[arc->to->class->index]))
            list_push(arena, &live[arc->from->class->index], arc);
    }
    return live;
}

struct components refine_suspects(struct order *order, struct arena *arena, struct digraph coarse,
                                  node_list carried)
{
    bool *is_carried = NEW_ARRAY(arena, bool, coarse.node_count);
    list_each (node, carried)
        is_carried[wanted_vertex(order, *node)] = true;
    const arc_list *live = find_live_arcs(order, arena, is_carried);
    uint32_t *first = NEW_ARRAY(arena, uint32_t, coarse.node_count + 1);
    LIST(uint32_t) targets = {0};
    for (uint32_t vertex = 0; vertex < coarse.node_count; vertex++) {
        const struct lock_node *node = node_wanted_at(order, vertex);
        for (uint32_t i = coarse.first[vertex]; i < coarse.first[vertex + 1]; i++)
            if (!is_carried[coarse.targets[i]])
                list_push(arena, &targets, coarse.targets[i]);
        if (node)
            list_each (arc, live[node->class->index])
                if (nodes_may_alias(node, (*arc)->from))
                    list_push(arena, &targets, wanted_vertex(order, (*arc)->to));
        first[vertex + 1] = targets.count;
    }
    return find_components(arena, &(struct digraph){coarse.node_count, first, targets.at});
}
