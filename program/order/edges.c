/* From nestings to edges: by which thread, when, behind which gates, and ranked how.

   A nesting of locks that its routine was given is first followed up to the callers, who may have
   compared the two, or hold a gate that goes with them. Then it gives an edge for each context. */
#include "order.h"

enum { MOST_ASCENTS = 24, EDGES_COMPARED = 64 };

/* A nesting, as a routine above it sees it. */
struct sighting {
    const struct routine *routine;
    term held, wanted;
    fact_list facts;
    fact_list found; /* Ranks and relative gates, which need no translation. */
    const struct descent *descent;
};

struct placer {
    struct order *order;
    context_list *contexts;
    struct arena *scratch;
    const struct nesting *nesting;
    struct arc *arc; /* NESTING's; null until it or another has an edge. */
    uint32_t ascents_left;
};

struct arc *arc_between(struct order *order, struct lock_node *from, struct lock_node *to)
{
    void **slot = map_slot(order->arcs_by_ends, (const void *[]){from, to});
    if (!*slot) {
        *slot =
            arena_copy(order->arena, &(struct arc){.from = from, .to = to, .verdict = ARC_SOUND},
                       sizeof(struct arc));
        list_push(order->arena, &order->arcs, *slot);
    }
    return *slot;
}

static bool covers(const struct order_edge *a, const struct order_edge *b)
{
    return a->facts.count <= b->facts.count && mode_covers(a->held_mode, b->held_mode) &&
           mode_covers(a->wanted_mode, b->wanted_mode) && moment_covers(a->moment, b->moment) &&
           facts_include(b->facts, a->facts);
}

static void add_edge(struct placer *placer, struct order_edge edge)
{
    struct order *order = placer->order;
    const struct nesting *nesting = edge.nesting = placer->nesting;
    if (!placer->arc)
        placer->arc = arc_between(order, nesting->from, nesting->wait->node);
    struct arc *arc = edge.arc = placer->arc;
    edge.held_mode = nesting->held->mode;
    edge.wanted_mode = nesting->wait->mode;
    bool is_covered = false, is_within_class = arc->from == arc->to;
    if (!arc->example)
        arc->example = nesting;
    for (uint32_t i = 0; i < arc->edges.count && i < EDGES_COMPARED && !is_covered; i++)
        is_covered = covers(arc->edges.at[i], &edge);
    if (is_covered && !is_within_class)
        return;
    edge.facts = facts_copy(order->arena, edge.facts);
    struct order_edge *kept = arena_copy(order->arena, &edge, sizeof edge);
    if (!is_covered)
        list_push(order->arena, &arc->edges, kept);
    if (is_within_class)
        list_push(order->arena, &order->within_classes, kept);
}

static struct moment moment_of_wait(struct placer *placer, const struct context *context,
                                    const struct descent *descent)
{
    struct moment moment = context->moment;
    const struct wait *wait = placer->nesting->wait;
    for (; descent; descent = descent->next)
        moment = moment_of_callee(placer->order->threads, moment, descent->call);
    for (; wait->call && wait->step->kind != STEP_JOIN; wait = wait->inner)
        moment = moment_of_callee(placer->order->threads, moment, wait->call);
    return moment_at(moment, wait->step);
}

static void add_edges(struct placer *placer, const struct sighting *sighting)
{
    term wanted = sighting->wanted ? routine_bind(sighting->routine, sighting->wanted) : NULL;
    list_each (context, placer->contexts[sighting->routine->index]) {
        fact_list facts = facts_copy(placer->scratch, sighting->found);
        add_gates(placer->scratch, &facts, *context, sighting->facts);
        /* A caller has the lock already, so this is no wait, or a fault of another kind. */
        if (facts_cover(facts, FACT_HELD, wanted))
            continue;
        add_edge(placer,
                 (struct order_edge){.context = *context,
                                     .descent = sighting->descent,
                                     .moment = moment_of_wait(placer, *context, sighting->descent),
                                     .facts = facts});
    }
}

static bool can_ascend(const struct placer *placer, const struct sighting *sighting)
{
    const struct routine *routine = sighting->routine;
    if (!(is_given(sighting->held) || is_given(sighting->wanted)) || routine->entry ||
        routine->callers.count > placer->ascents_left)
        return false;
    list_each (call, routine->callers)
        if ((*call)->step->kind != STEP_CALL)
            return false;
    return true;
}

static void place(struct placer *placer, struct sighting sighting);

static void ascend(struct placer *placer, const struct sighting *inner, const struct call *call)
{
    struct descent descent = {call, inner->descent};
    struct sighting outer = {
        .routine = call->caller,
        .held = call_translate(call, inner->held),
        .wanted = call_translate(call, inner->wanted),
        .found = facts_copy(placer->scratch, inner->found),
        .descent = arena_copy(placer->order->arena, &descent, sizeof descent),
    };
    facts_add_translated(placer->scratch, &outer.facts, inner->facts, call);
    facts_add_step(placer->scratch, &outer.facts, call->step);
    if (!call->step->is_unchecked && !facts_cover(outer.facts, FACT_HELD, outer.wanted))
        place(placer, outer);
}

static void place(struct placer *placer, struct sighting sighting)
{
    const struct lock_node *from = placer->nesting->from, *to = placer->nesting->wait->node;
    struct lock_pair pair = {sighting.routine->function, sighting.held, sighting.wanted,
                             from->class == to->class};
    if (!placer->contexts[sighting.routine->index].count)
        return;
    add_ranks(placer->scratch, &sighting.found, pair, sighting.facts);
    add_relative_gates(placer->scratch, &sighting.found, pair, sighting.facts);
    if (!can_ascend(placer, &sighting)) {
        add_edges(placer, &sighting);
        return;
    }
    placer->ascents_left -= sighting.routine->callers.count;
    list_each (call, sighting.routine->callers)
        ascend(placer, &sighting, *call);
}

static void place_nesting(struct placer *placer, const struct nesting *nesting)
{
    const struct wait *wait = nesting->wait;
    const struct lock_node *from = nesting->from, *to = wait->node;
    const struct discipline *discipline = from->class->decl->discipline;
    bool is_one_class = from->class == to->class;
    if ((from == to && from->address) || (is_one_class && discipline && discipline->ordered))
        return;
    struct sighting sighting = {.routine = wait->routine,
                                .held = nesting->held->lock,
                                .wanted = wait->lock,
                                .facts = wait->facts};
    if (is_one_class && from->address && to->address)
        add_ranks(placer->scratch, &sighting.found,
                  (struct lock_pair){wait->routine->function, from->address, to->address, true},
                  (fact_list){0});
    placer->nesting = nesting;
    placer->ascents_left = MOST_ASCENTS;
    placer->arc = map_get(placer->order->arcs_by_ends, (const void *[]){from, to});
    place(placer, sighting);
    if (placer->arc)
        placer->arc->nesting_count++;
}

void find_edges(struct order *order)
{
    bool *is_wanted = NEW_ARRAY(order->arena, bool, order->graph->routines.count);
    list_each (nesting, order->nestings)
        is_wanted[(*nesting)->wait->routine->index] = true;
    order->threads = threads_new(order->graph);
    struct placer placer = {.order = order,
                            .contexts = find_contexts(order->graph, order->threads, is_wanted),
                            .scratch = arena_new()};
    list_each (nesting, order->nestings) {
        if (!(*nesting)->breaks_declared_order)
            place_nesting(&placer, *nesting);
        arena_clear(placer.scratch);
    }
    arena_free(placer.scratch);
}
