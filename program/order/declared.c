/* Declared order. It is between classes, and transitive. A nesting that goes against it is a fault
   whatever threads and gates there are, since the declaration is a promise to code not yet seen. */
#include "order.h"

struct hierarchy {
    struct arena *arena;
    declared_list *leaving;                  /* By class. */
    const struct declared_step **reached_by; /* By class, in the last search. */
    LIST(const struct lock_class *) reached;
};

static void declare(struct order *order, struct ir_decl *decl, struct lock_set others,
                    bool is_first)
{
    list_each (lock, others.locks) {
        node_list own = decl_nodes(order->classes, decl),
                  theirs = lock_nodes(order->classes, NULL, *lock);
        list_each (mine, own)
            list_each (other, theirs) {
                struct lock_class *a = (*mine)->class, *b = (*other)->class;
                struct declared_step step = {is_first ? a : b, is_first ? b : a, others.site};
                if (a != b)
                    list_push(order->arena, &order->declared,
                              arena_copy(order->arena, &step, sizeof step));
            }
    }
}

void collect_declared_order(struct order *order)
{
    list_each (decl, order->graph->unit->annotated)
        if ((*decl)->discipline) {
            declare(order, *decl, (*decl)->discipline->before, true);
            declare(order, *decl, (*decl)->discipline->after, false);
        }
}

/* Breadth first, so that paths are shortest. */
static void search_from(struct hierarchy *hierarchy, const struct lock_class *start)
{
    list_each (class, hierarchy->reached)
        hierarchy->reached_by[(*class)->index] = NULL;
    hierarchy->reached.count = 0;
    list_push(hierarchy->arena, &hierarchy->reached, start);
    for (uint32_t head = 0; head < hierarchy->reached.count; head++)
        list_each (step, hierarchy->leaving[hierarchy->reached.at[head]->index])
            if (!hierarchy->reached_by[(*step)->later->index]) {
                hierarchy->reached_by[(*step)->later->index] = *step;
                list_push(hierarchy->arena, &hierarchy->reached, (*step)->later);
            }
}

/* The declarations that put the start of the last search before END, from the last to the first. */
static declared_list path_to(struct hierarchy *hierarchy, const struct lock_class *end)
{
    declared_list path = {0};
    for (const struct declared_step *step = hierarchy->reached_by[end->index]; step;) {
        list_push(hierarchy->arena, &path, step);
        step = step->earlier == hierarchy->reached.at[0]
                   ? NULL
                   : hierarchy->reached_by[step->earlier->index];
    }
    return path;
}

static bool always(const void *first, const void *second, void *context)
{
    (void)first, (void)second, (void)context;
    return true;
}

static bool check_consistency(struct order *order)
{
    struct cycle_edge *edges = NEW_ARRAY(order->arena, struct cycle_edge, order->declared.count);
    for (uint32_t i = 0; i < order->declared.count; i++) {
        const struct declared_step *step = order->declared.at[i];
        edges[i] = (struct cycle_edge){step->earlier->index, step->later->index, step};
    }
    struct cycle_query query = {.node_count = order->classes->all.count,
                                .edge_count = order->declared.count,
                                .edges = edges,
                                .can_coincide = always,
                                .must_wait = always};
    struct cycles cycles = find_cycles(order->arena, &query);
    list_each (cycle, cycles.found) {
        declared_list path = {0};
        for (uint32_t i = cycle->length; i-- > 0;)
            list_push(order->arena, &path, cycle->witnesses[i]);
        report_contradiction(order, path);
    }
    return !cycles.found.count;
}

void check_declared_order(struct order *order)
{
    if (!order->declared.count || !check_consistency(order))
        return;
    struct arena *arena = order->arena;
    uint32_t count = order->classes->all.count;
    struct hierarchy hierarchy = {.arena = arena,
                                  .leaving = NEW_ARRAY(arena, declared_list, count),
                                  .reached_by =
                                      NEW_ARRAY(arena, const struct declared_step *, count)};
    LIST(struct nesting *) *wanting = arena_alloc(arena, count * sizeof *wanting);
    list_each (step, order->declared)
        list_push(arena, &hierarchy.leaving[(*step)->earlier->index], *step);
    list_each (nesting, order->nestings)
        list_push(arena, &wanting[(*nesting)->wait->node->class->index], *nesting);
    for (uint32_t class = 0; class < count; class ++) {
        if (wanting[class].count)
            search_from(&hierarchy, order->classes->all.at[class]);
        list_each (nesting, wanting[class]) {
            declared_list path = path_to(&hierarchy, (*nesting)->from->class);
            (*nesting)->breaks_declared_order = path.count;
            if (path.count)
                report_declared_order(order, *nesting, path);
        }
    }
}
