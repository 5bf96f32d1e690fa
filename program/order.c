/* The order pass: which locks are held while waiting for which, and which of those nestings can
   close a cycle.

   A coarse graph first picks out the routines and locks that could be in any cycle. In a program
   whose order is sound that is none of them, and the pass ends there, in linear time. */
#include "order.h"

static bool holds_any_lock(const struct ir_unit *unit)
{
    list_each (function, unit->functions)
        if ((*function)->summary)
            list_each (step, (*function)->summary->steps)
                if (step->held.count)
                    return true;
    return false;
}

static struct order run(struct ir_unit *unit, bool keeps_all, finding_list *findings)
{
    struct order order = {.arena = arena_new(), .findings = findings};
    order.reported = map_new_by_bytes(order.arena, sizeof(site_id));
    order.causes = map_new_by_bytes(order.arena, 2 * sizeof(uint64_t));
    order.arcs_by_ends = map_new_by_bytes(order.arena, 2 * sizeof(void *));
    order.graph = build_call_graph(order.arena, unit);
    order.classes = classes_new(order.graph);
    if (order.graph->overflow)
        finding_add(findings, TAG_LIMIT, order.graph->overflow->site,
                    "too many combinations of locks are passed around to follow them all; "
                    "the order of the locks that this call is given was not checked");

    collect_declared_order(&order);
    find_suspects(&order, keeps_all);
    find_nestings(&order);
    check_declared_order(&order);
    if (order.nestings.count) {
        find_edges(&order);
        find_deadlocks(&order);
    }
    report_tangles(&order);
    return order;
}

void check_order(struct ir_unit *unit, finding_list *findings)
{
    if (holds_any_lock(unit))
        arena_free(run(unit, false, findings).arena);
}

/* PLACES has, by node, one more than its place in GRAPH. */
static uint32_t place_of(struct order_graph *graph, uint32_t *places, const struct lock_node *node)
{
    if (!places[node->index]) {

        list_push(lasting(), &graph->locks, (struct order_lock){spell_node(node), node_site(node)});
        places[node->index] = graph->locks.count;
    }
    return places[node->index] - 1;
}

struct order_graph map_order(struct ir_unit *unit, finding_list *findings)
{
    struct order order = run(unit, true, findings);
    struct order_graph graph = {0};
    uint32_t *places = NEW_ARRAY(order.arena, uint32_t, order.classes->nodes.count);
    list_each (each, order.arcs) {
        const struct arc *arc = *each;
        uint32_t from = place_of(&graph, places, arc->from), to = place_of(&graph, places, arc->to);
        list_push(
            lasting(), &graph.arcs,
            (struct order_arc){from, to, arc->example->wait->step->site, false, arc->is_reported});
    }
    list_each (step, order.declared) {
        struct lock_node *ends[] = {(*step)->earlier->nodes.at[0], (*step)->later->nodes.at[0]};
        if (map_get(order.arcs_by_ends, ends))
            continue;
        uint32_t from = place_of(&graph, places, ends[0]), to = place_of(&graph, places, ends[1]);
        list_push(lasting(), &graph.arcs, (struct order_arc){from, to, (*step)->site, true, false});
    }
    arena_free(order.arena);
    return graph;
}
