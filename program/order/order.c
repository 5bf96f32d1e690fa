/* The order pass: which locks are held while waiting for which, and which of those nestings can
   close a cycle.

   A coarse graph first picks out the routines and locks that could be in any cycle. In a program
   whose order is sound that is none of them, and the pass ends there, in linear time. */
#include "order.h"

static bool may_deadlock(const struct ir_unit *unit)
{
    list_each (function, unit->functions)
        if (is_summarized(*function))
            list_each (step, (*function)->summary->steps)
                if (step->held.count || step->kind == STEP_ONCE)
                    return true;
    return false;
}

/* Starts afresh each time. */
static void examine_suspects(struct order *order)
{
    order->reported = map_new_by_bytes(order->arena, sizeof(site_id));
    order->causes = map_new_by_bytes(order->arena, 2 * sizeof(uint64_t));
    order->arcs_by_ends = map_new_by_bytes(order->arena, 2 * sizeof(void *));
    order->nestings.count = order->arcs.count = order->within_classes.count = 0;
    find_nestings(order);
    check_declared_order(order);
    if (order->nestings.count) {
        find_edges(order);
        find_deadlocks(order);
    }
}

static struct order run(struct ir_unit *unit, bool keeps_all, finding_list *findings)
{
    struct order order = {
        .arena = arena_new(), .findings = findings, .checkers_findings = findings->count};
    order.graph = build_call_graph(order.arena, unit);
    order.classes = classes_new(order.graph);
    if (order.graph->overflow)
        finding_add(findings, TAG_LIMIT, order.graph->overflow->site,
                    "too many combinations of locks are passed around to follow them all; "
                    "the order of the locks that this call is given was not checked");

    check_once_routines(&order);
    collect_declared_order(&order);
    find_suspects(&order, keeps_all);
    uint32_t earlier_findings = findings->count;
    examine_suspects(&order);
    if (take_up_tangles(&order)) {
        findings->count = earlier_findings;
        examine_suspects(&order);
    }
    report_tangles(&order);
    return order;
}

void check_order(struct ir_unit *unit, finding_list *findings)
{
    if (may_deadlock(unit))
        arena_free(run(unit, false, findings).arena);
}

struct order_graph map_order(struct ir_unit *unit, finding_list *findings)
{
    struct order order = run(unit, true, findings);
    struct order_graph graph = draw_order(&order);
    arena_free(order.arena);
    return graph;
}
