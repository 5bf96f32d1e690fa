/* Which edges can close a cycle: the questions that the cycle search asks, and the case that it
   leaves aside, of two locks of one class. */
#include "order.h"

typedef LIST(struct cycle_edge) cycle_edge_list;

static bool can_coincide(const void *first, const void *second, void *unused)
{
    const struct order_edge *a = first, *b = second;
    (void)unused;
    return !facts_exclude(a->facts, FACT_HELD, b->facts, FACT_HELD) &&
           moments_overlap(a->moment, b->moment);
}

static bool must_wait(const void *first, const void *second, void *unused)
{
    const struct order_edge *waiter = first, *holder = second;
    (void)unused;
    bool are_readers = waiter->wanted_mode == MODE_SHARED && holder->held_mode == MODE_SHARED;
    return !(are_readers && waiter->arc->to->class->prefers_readers) &&
           !facts_exclude(waiter->facts, FACT_HELD_BY_WANTED, holder->facts, FACT_HELD_BY_HELD);
}

static bool is_rank(const struct fact *fact)
{
    return fact->kind == FACT_RANK || fact->kind == FACT_REVERSE_RANK;
}

/* A rank cannot go up at every step and come back to where it began. */
static bool shares_no_rank(const struct cycle *cycle, void *unused)
{
    const struct order_edge *first = cycle->witnesses[0];
    (void)unused;
    list_each (fact, first->facts) {
        uint32_t agreeing = 0;
        while (is_rank(fact) && agreeing < cycle->length &&
               facts_contain(((const struct order_edge *)cycle->witnesses[agreeing])->facts, *fact))
            agreeing++;
        if (agreeing == cycle->length)
            return false;
    }
    return true;
}

static bool close_together(const struct order_edge *a, const struct order_edge *b)
{
    return shares_no_rank(&(struct cycle){2, (const void *[]){a, b}}, NULL) &&
           can_coincide(a, b, NULL) && must_wait(a, b, NULL) && must_wait(b, a, NULL);
}

bool is_ranked(const struct order_edge *edge)
{
    return !shares_no_rank(&(struct cycle){1, (const void *[]){edge}}, NULL);
}

static struct order_edge *find_partner(const struct order_edge *edge, edge_list candidates)
{
    list_each (other, candidates)
        if (!(*other)->is_reported && close_together(edge, *other))
            return *other;
    return NULL;
}

/* Each place that ranks nothing is reported; then each pair of ranks that disagree, once. */
static void check_classes(struct order *order, edge_list *by_class)
{
    list_each (each, order->within_classes) {
        struct order_edge *edge = *each;
        if (is_ranked(edge))
            continue;
        const struct order_edge *other =
            close_together(edge, edge)
                ? edge
                : find_partner(edge, by_class[edge->arc->from->class->index]);
        if (other)
            report_nested_class(order, edge, other);
        edge->is_reported = other;
    }
    list_each (arc, order->arcs) {
        if ((*arc)->from != (*arc)->to)
            continue;
        for (uint32_t i = (*arc)->edges.count; i-- > 0;) {
            struct order_edge *edge = (*arc)->edges.at[i];
            const struct order_edge *other =
                edge->is_reported ? NULL : find_partner(edge, by_class[(*arc)->from->class->index]);
            if (other)
                report_nested_class(order, edge, other);
            edge->is_reported |= other != NULL;
        }
    }
}

/* An edge goes on to each held lock that its wanted one may be. */
static cycle_edge_list list_edges(struct order *order)
{
    node_list *held = NEW_ARRAY(order->arena, node_list, order->classes->all.count);
    struct lock_node **any_held =
        NEW_ARRAY(order->arena, struct lock_node *, order->classes->all.count);
    bool *is_held = NEW_ARRAY(order->arena, bool, order->classes->nodes.count);
    list_each (arc, order->arcs) {
        struct lock_node *from = (*arc)->from;
        if (!is_held[from->index])
            list_push(order->arena, &held[from->class->index], from);
        if (!from->address)
            any_held[from->class->index] = from;
        is_held[from->index] = true;
    }
    cycle_edge_list edges = {0};
    list_each (each, order->arcs) {
        const struct arc *arc = *each;
        struct lock_node *aliases[] = {arc->to, any_held[arc->to->class->index]};
        node_list targets = arc->to->address ? (node_list){aliases, aliases[1] ? 2 : 1, 2}
                                             : held[arc->to->class->index];
        list_each (target, targets)
            list_each (edge, arc->edges)
                if (!(*edge)->is_reported)
                    list_push(order->arena, &edges,
                              (struct cycle_edge){arc->from->index, (*target)->index, *edge});
    }
    return edges;
}

/* One arc stands for several steps of the search, so it may come up again. */
static bool repeats_an_arc(const struct cycle *cycle)
{
    for (uint32_t i = 0; i < cycle->length; i++) {
        const struct arc *arc = ((const struct order_edge *)cycle->witnesses[i])->arc;
        if (arc->is_in_cycle)
            return true;
    }
    return false;
}

void find_deadlocks(struct order *order)
{
    edge_list *by_class = NEW_ARRAY(order->arena, edge_list, order->classes->all.count);
    list_each (arc, order->arcs)
        if ((*arc)->from->class == (*arc)->to->class)
            list_each (edge, (*arc)->edges)
                list_push(order->arena, &by_class[(*arc)->from->class->index], *edge);
    check_classes(order, by_class);

    cycle_edge_list edges = list_edges(order);
    struct cycle_query query = {.node_count = order->classes->nodes.count,
                                .edge_count = edges.count,
                                .edges = edges.at,
                                .can_coincide = can_coincide,
                                .must_wait = must_wait,
                                .can_close = shares_no_rank};
    struct cycles cycles = find_cycles(order->arena, &query);
    list_each (cycle, cycles.found) {
        if (repeats_an_arc(cycle))
            continue;
        for (uint32_t i = 0; i < cycle->length; i++)
            ((const struct order_edge *)cycle->witnesses[i])->arc->is_in_cycle = true;
        report_cycle(order, cycle);
    }
    list_each (witness, cycles.unfinished) {
        const struct order_edge *edge = *witness;
        finding_add(order->findings, TAG_LIMIT, edge->nesting->wait->step->site,
                    "the locks around '%s' are nested in too many ways to try every cycle",
                    spell_node(edge->arc->from));
    }
}
