/* Tangles: components of the coarse graph that are costly to look at whole.

   One wrong nesting can tie all the locks of a program into one component, and carrying each of
   them through each routine takes quadratic time, only to find that nesting again and again. So at
   first only the locks on a few short cycles are carried. If those give no finding, whichever
   others could still be on a cycle are taken up; or, if they are too many, the user is told that
   they were not checked. */
#include "loops.h"
#include "order.h"

/* A component with more pairs of a lock and a routine than these allow is a tangle. */
enum { SPARE_PAIRS = 50000, PAIRS_PER_ROUTINE = 8 };
/* One that reaches both of these is never examined whole. */
enum { MANY_PAIRS = 500000, MANY_LOCKS = 256 };
enum { ROUNDS = 12, STARTS_PER_ROUND = 8 };

struct tangle {
    uint32_t part;
    uint64_t routine_count;
    node_list locks;   /* All of them; */
    node_list pending; /* and those that are set aside, and may be on a cycle. */
};

struct tangles {
    LIST(struct tangle) all;
    struct digraph coarse;
    node_list picked;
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

static void pick_short_cycles(struct order *order)
{
    const struct digraph graph = order->tangles->coarse;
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
            list_push(order->arena, &order->tangles->picked, node);
            for (uint32_t i = graph.first[vertex]; i < graph.first[vertex + 1]; i++)
                targets[i] = vertex; /* No later cycle goes this way. */
        }
        arena_clear(round_arena);
        untangler.parts = find_components(round_arena, &untangler.graph);
    }
    arena_free(round_arena);
    arena_free(arena);
}

static void weigh_part(struct order *order, struct tangles *tangles, uint32_t part)
{
    const struct components *parts = &order->suspects;
    struct tangle tangle = {.part = part};
    uint64_t all_routines = order->graph->routines.count;
    for (uint32_t i = parts->first[part]; i < parts->first[part + 1]; i++) {
        struct lock_node *node = node_wanted_at(order, parts->nodes[i]);
        if (node)
            list_push(order->arena, &tangle.locks, node);
        tangle.routine_count += parts->nodes[i] < all_routines;
    }
    if (tangle.locks.count * tangle.routine_count <= SPARE_PAIRS + PAIRS_PER_ROUTINE * all_routines)
        return;
    list_each (node, tangle.locks)
        (*node)->is_set_aside = true;
    list_push(order->arena, &tangles->all, tangle);
}

void set_tangles_aside(struct order *order, struct digraph graph)
{
    const struct components *parts = &order->suspects;
    struct tangles tangles = {.coarse = graph};
    for (uint32_t part = 0; part < parts->count; part++)
        if (is_on_loop(parts, parts->nodes[parts->first[part]]))
            weigh_part(order, &tangles, part);
    if (!tangles.all.count)
        return;
    order->tangles = arena_copy(order->arena, &tangles, sizeof tangles);
    pick_short_cycles(order);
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

static void find_pending(struct order *order)
{
    struct tangles *tangles = order->tangles;
    struct arena *arena = arena_new();
    struct components refined = {0};
    list_each (tangle, tangles->all) {
        bool has_finding = finding_in(order, tangle);
        if (!has_finding && !refined.count)
            refined = refine_suspects(order, arena, tangles->coarse, tangles->picked);
        list_each (node, tangle->locks)
            if ((*node)->is_set_aside &&
                (has_finding || is_on_loop(&refined, wanted_vertex(order, *node))))
                list_push(order->arena, &tangle->pending, *node);
    }
    arena_free(arena);
}

/* Yields whether there was anything to take up. */
static bool take_up_pending(struct order *order)
{
    bool is_any = false;
    list_each (tangle, order->tangles->all) {
        uint32_t count = tangle->pending.count;
        if ((count >= MANY_LOCKS && count * tangle->routine_count >= MANY_PAIRS) ||
            finding_in(order, tangle))
            continue;
        list_each (node, tangle->pending)
            (*node)->is_set_aside = false;
        tangle->pending.count = 0;
        is_any |= count != 0;
    }
    return is_any;
}

bool take_up_tangles(struct order *order)
{
    if (!order->tangles)
        return false;
    find_pending(order);
    return take_up_pending(order);
}

static void report_pending(struct order *order, const struct tangle *tangle)
{
    struct finding *finding = finding_in(order, tangle);
    const struct lock_node *first = tangle->pending.at[0];
    list_each (node, tangle->pending)
        if ((*node)->index < first->index)
            first = *node;
    if (finding)
        finding_add_note(finding, finding->site,
                         "%u locks are on cycles with each other, and only the shortest cycles "
                         "were checked; mending this may uncover more",
                         tangle->locks.count);
    else
        finding_add(order->findings, TAG_LIMIT, first->class->decl->site,
                    "'%s' is one of more than %d locks that are nested in both orders; only the "
                    "shortest of their cycles were checked",
                    spell_node(first), MANY_LOCKS - 1);
}

void report_tangles(struct order *order)
{
    if (!order->tangles)
        return;
    list_each (tangle, order->tangles->all)
        if (tangle->pending.count)
            report_pending(order, tangle);
}
