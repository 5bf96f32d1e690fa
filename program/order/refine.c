/* The coarse graph, corrected by what is known once some locks have been carried in full.

   The ways to such a lock are replaced by its arcs, less those that never run while another thread
   holds it. So a nesting against the order that is harmless, as one behind a gate or before any
   thread starts is, no longer ties the other locks together. */
#include "order.h"

/* A lock of CLASS is held at STEP, which may wait. */
struct holding {
    const struct routine *routine;
    const struct step *step;
    bool may_lose_gates; /* Something that it calls lets go of a caller's lock. */
    const struct lock_class *class;
};

/* When a lock is held by a thread that may wait, and the gates that are always held with it. */
struct tenure {
    struct moment moment;
    fact_list gates;
};

typedef LIST(struct tenure *) tenure_list;
typedef LIST(const struct arc *) arc_list;

struct refiner {
    struct order *order;
    struct arena *arena;
    bool *is_carried; /* By vertex. */
    bool *is_asked;   /* By class: an arc leads to a lock of it that is carried. */
    LIST(struct holding) holdings;
    tenure_list *tenures; /* By class. */
    struct map *by_moment;
};

/* By routine. */
static bool *find_releasers(const struct refiner *refiner)
{
    const struct call_graph *graph = refiner->order->graph;
    bool *releases = NEW_ARRAY(refiner->arena, bool, graph->routines.count);
    list_each (routine, graph->routines)
        list_each (step, (*routine)->function->summary->steps)
            releases[(*routine)->index] |= step->released.count != 0;
    mark_callers(graph, releases);
    return releases;
}

static void add_holdings(struct refiner *refiner, struct holding model)
{
    list_each (held, model.step->held) {
        node_list nodes = lock_nodes(refiner->order->classes, model.routine, held->lock);
        list_each (node, nodes) {
            model.class = (*node)->class;
            if (refiner->is_asked[model.class->index])
                list_push(refiner->arena, &refiner->holdings, model);
        }
    }
}

/* Only at the steps that may wait: the locks of others have no vertices in the coarse graph. */
static void find_holdings(struct refiner *refiner)
{
    const bool *releases = find_releasers(refiner);
    list_each (each, refiner->order->graph->routines) {
        const struct routine *routine = *each;
        if (routine->implements_lock)
            continue;
        list_each (step, routine->function->summary->steps)
            if (step->kind == STEP_BLOCK)
                add_holdings(refiner, (struct holding){routine, step, false, NULL});
        list_each (call, routine->calls)
            if (call_may_wait(call))
                add_holdings(refiner, (struct holding){routine, call->step,
                                                       releases[call->callee->index], NULL});
    }
}

static void add_tenure(struct refiner *refiner, const struct holding *holding,
                       const struct context *context)
{
    struct arena *arena = refiner->arena;
    struct tenure tenure = {.moment = moment_at(context->moment, holding->step)};
    fact_list facts = {0};
    if (!holding->may_lose_gates) {
        facts_add_step(arena, &facts, holding->step);
        add_gates(arena, &tenure.gates, context, facts);
    }
    const void *key[] = {holding->class, tenure.moment.frame, tenure.moment.step};
    struct tenure **known = (struct tenure **)map_slot(refiner->by_moment, key);
    if (*known) {
        (*known)->gates = facts_in_common(arena, (*known)->gates, tenure.gates);
    } else {
        *known = arena_copy(arena, &tenure, sizeof tenure);
        list_push(arena, &refiner->tenures[holding->class->index], *known);
    }
}

static void find_tenures(struct refiner *refiner)
{
    struct order *order = refiner->order;
    bool *is_wanted = NEW_ARRAY(refiner->arena, bool, order->graph->routines.count);
    find_holdings(refiner);
    list_each (holding, refiner->holdings)
        is_wanted[holding->routine->index] = true;
    context_list *contexts = find_contexts(order->graph, order->threads, is_wanted);
    list_each (holding, refiner->holdings)
        list_each (context, contexts[holding->routine->index])
            add_tenure(refiner, holding, *context);
}

static bool may_have_to_wait(const struct refiner *refiner, const struct arc *arc)
{
    list_each (edge, arc->edges)
        list_each (tenure, refiner->tenures[arc->to->class->index])
            if (!facts_exclude((*edge)->facts, FACT_HELD, (*tenure)->gates, FACT_HELD) &&
                moments_overlap((*edge)->moment, (*tenure)->moment))
                return true;
    return false;
}

/* By the class that they leave. */
static arc_list *find_live_arcs(struct refiner *refiner)
{
    struct order *order = refiner->order;
    arc_list *live = NEW_ARRAY(refiner->arena, arc_list, order->classes->all.count);
    arc_list asked = {0};
    list_each (arc, order->arcs)
        if ((*arc)->edges.count && refiner->is_carried[wanted_vertex(order, (*arc)->to)]) {
            refiner->is_asked[(*arc)->to->class->index] = true;
            list_push(refiner->arena, &asked, *arc);
        }
    if (asked.count)
        find_tenures(refiner);
    list_each (arc, asked)
        if (may_have_to_wait(refiner, *arc))
            list_push(refiner->arena, &live[(*arc)->from->class->index], *arc);
    return live;
}

struct components refine_suspects(struct order *order, struct arena *arena, struct digraph coarse,
                                  node_list carried)
{
    struct refiner refiner = {.order = order,
                              .arena = arena,
                              .is_carried = NEW_ARRAY(arena, bool, coarse.node_count),
                              .is_asked = NEW_ARRAY(arena, bool, order->classes->all.count),
                              .tenures = NEW_ARRAY(arena, tenure_list, order->classes->all.count),
                              .by_moment = map_new_by_bytes(arena, 3 * sizeof(void *))};
    list_each (node, carried)
        refiner.is_carried[wanted_vertex(order, *node)] = true;
    const arc_list *live = find_live_arcs(&refiner);
    uint32_t *first = NEW_ARRAY(arena, uint32_t, coarse.node_count + 1);
    LIST(uint32_t) targets = {0};
    for (uint32_t vertex = 0; vertex < coarse.node_count; vertex++) {
        const struct lock_node *node = node_wanted_at(order, vertex);
        for (uint32_t i = coarse.first[vertex]; i < coarse.first[vertex + 1]; i++)
            if (!refiner.is_carried[coarse.targets[i]])
                list_push(arena, &targets, coarse.targets[i]);
        if (node)
            list_each (arc, live[node->class->index])
                if (nodes_may_alias(node, (*arc)->from))
                    list_push(arena, &targets, wanted_vertex(order, (*arc)->to));
        first[vertex + 1] = targets.count;
    }
    return find_components(arena, &(struct digraph){coarse.node_count, first, targets.at});
}
