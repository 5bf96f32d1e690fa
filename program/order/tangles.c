/* Tangles: components of the coarse graph that are costly to look at whole.

   One wrong nesting can tie all the locks of a program into one component, and carrying each of
   them through each routine takes quadratic time, only to find that nesting again and again. So at
   first only the locks on a few short cycles are carried. If those give no finding, the rest are
   taken up; or, if they are too many, the user is told that they were not checked. */
#include "loops.h"
#include "order.h"

/* In pairs of a lock and a routine. Up to the first two, the work is linear in the program. */
enum { SPARE_PAIRS = 50000, PAIRS_PER_ROUTINE = 8, MANY_PAIRS = 500000 };
enum { MANY_LOCKS = 256, ROUNDS = 12, STARTS_PER_ROUND = 8 };

struct tangle {
    uint32_t part;
    node_list locks;
    bool is_too_large;
};

struct untangler {
    struct order *order;
    struct digraph graph; /* Less the ways on from the locks that have been picked. */
    struct components parts;
    struct loop_finder *finder;
};

static struct lock_node *node_after(const struct untangler *untangler, uint32_t edge)
{
    return node_wanted_at(untangler->order, untangler->graph.targets[edge]);
}

static loop loop_through(struct untangler *untangler, const struct lock_node *node)
{
    return shortest_loop(untangler->finder, &untangler->parts,
                         wanted_vertex(untangler->order, node));
}

/* Any cycle passes the wrong nesting, so one of its locks lies on a short cycle. */
static loop short_loop_near(struct untangler *untangler, const struct lock_node *start)
{
    loop first = loop_through(untangler, start), best = first;
    for (uint32_t i = first.count - 1, starts = 0; i-- > 0 && starts < STARTS_PER_ROUND;) {
        const struct lock_node *node = node_after(untangler, first.at[i]);
        if (!node)
            continue;
        loop other = loop_through(untangler, node);
        if (other.count < best.count)
            best = other;
        starts++;
    }
    return best;
}

static const struct lock_node *next_tangled(const struct untangler *untangler)
{
    list_each (node, untangler->order->classes->nodes)
        if ((*node)->is_set_aside &&
            is_on_loop(&untangler->parts, wanted_vertex(untangler->order, *node)))
            return *node;
    return NULL;
}

static void pick_short_cycles(struct order *order, struct digraph graph)
{
    struct arena *arena = arena_new(), *round_arena = arena_new();
    uint32_t *targets =
        arena_copy(arena, graph.targets, graph.first[graph.node_count] * sizeof *targets);
    struct untangler untangler = {
        order, {graph.node_count, graph.first, targets}, .parts = order->suspects};
    untangler.finder = loop_finder_new(arena, &untangler.graph);
    const struct lock_node *start;
    for (int round = 0; round < ROUNDS && (start = next_tangled(&untangler)); round++) {
        loop picked = short_loop_near(&untangler, start);
        list_each (edge, picked) {
            uint32_t vertex = graph.targets[*edge];
            struct lock_node *node = node_wanted_at(order, vertex);
            if (!node)
                continue;
            node->is_set_aside = false;
            for (uint32_t i = graph.first[vertex]; i < graph.first[vertex + 1]; i++)
                targets[i] = vertex; /* No later cycle goes this way. */
        }
        arena_clear(round_arena);
        untangler.parts = find_components(round_arena, &untangler.graph);
    }
    arena_free(round_arena);
    arena_free(arena);
}

static void mark_locks(const struct tangle *tangle, bool is_set_aside)
{
    list_each (node, tangle->locks)
        (*node)->is_set_aside = is_set_aside;
}

static void weigh_part(struct order *order, uint32_t part)
{
    const struct components *parts = &order->suspects;
    struct tangle tangle = {.part = part};
    uint64_t routines = 0, all_routines = order->graph->routines.count;
    for (uint32_t i = parts->first[part]; i < parts->first[part + 1]; i++) {
        struct lock_node *node = node_wanted_at(order, parts->nodes[i]);
        if (node)
            list_push(order->arena, &tangle.locks, node);
        routines += parts->nodes[i] < all_routines;
    }
    uint64_t pairs = tangle.locks.count * routines;
    if (pairs <= SPARE_PAIRS + PAIRS_PER_ROUTINE * all_routines)
        return;
    tangle.is_too_large = tangle.locks.count >= MANY_LOCKS && pairs >= MANY_PAIRS;
    mark_locks(&tangle, true);
    list_push(order->arena, &order->tangles, arena_copy(order->arena, &tangle, sizeof tangle));
}

void set_tangles_aside(struct order *order, struct digraph graph)
{
    const struct components *parts = &order->suspects;
    for (uint32_t part = 0; part < parts->count; part++)
        if (is_on_loop(parts, parts->nodes[parts->first[part]]))
            weigh_part(order, part);
    if (order->tangles.count)
        pick_short_cycles(order, graph);
    order->earlier_findings = order->findings->count;
}

/* One finding on the locks of TANGLE, or null. */
static struct finding *finding_in(const struct order *order, const struct tangle *tangle)
{
    list_each (arc, order->arcs)
        if ((*arc)->finding &&
            order->suspects.of_node[wanted_vertex(order, (*arc)->to)] == tangle->part)
            return (*arc)->finding;
    return NULL;
}

/* The first, in the order of the program; or null. */
static const struct lock_node *lock_left_aside(const struct tangle *tangle)
{
    const struct lock_node *first = NULL;
    list_each (node, tangle->locks)
        if ((*node)->is_set_aside && (!first || (*node)->index < first->index))
            first = *node;
    return first;
}

static bool take_up_tangles(struct order *order)
{
    bool is_any = false;
    list_each (tangle, order->tangles)
        if (!(*tangle)->is_too_large && lock_left_aside(*tangle) && !finding_in(order, *tangle)) {
            mark_locks(*tangle, false);
            is_any = true;
        }
    return is_any;
}

static void examine_afresh(struct order *order)
{
    order->findings->count = order->earlier_findings;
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

void report_tangles(struct order *order)
{
    if (take_up_tangles(order))
        examine_afresh(order);
    list_each (tangle, order->tangles) {
        const struct lock_node *left = lock_left_aside(*tangle);
        struct finding *finding = finding_in(order, *tangle);
        if (left && finding)
            finding_add_note(finding, finding->site,
                             "%u locks are on cycles with each other, and only the shortest were "
                             "checked; mending this may uncover more",
                             (*tangle)->locks.count);
        else if (left)
            finding_add(order->findings, TAG_LIMIT, left->class->decl->site,
                        "'%s' is one of more than %d locks that are nested in both orders; only "
                        "the shortest of their cycles were checked",
                        spell_node(left), MANY_LOCKS - 1);
    }
}
