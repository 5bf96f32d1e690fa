/* Finds the cycles of one run that could close in another.

   Nodes are lock instances. An edge is a thread's wait for one while it holds another, and is
   judged by its own circumstances: two edges can be part of one deadlock only if they are of
   different threads, hold no lock in common, and are in segments that create and join leave
   unordered. The search itself is the static check's. */
#include "run.h"

#include "cycles.h"

#include <stdlib.h>

/* A thread that holds N locks has made N * N / 2 edges, and judging a pair of them takes N steps.
   For programs that hold thousands, the edges from far down are rationed, and so are the steps. */
enum { NEAR_HOLDS = 16, MOST_FAR_EDGES = 20000, MOST_WORK = 300000000, MOST_RINGS = 8 };

/* Enough to tell whether it has a member other than a given thread. */
struct thread_set {
    const struct run_thread *first;
    bool has_more;
};

/* Within one epoch, since no cycle spans two. */
struct run_lock {
    uint32_t node;
    bool is_handed_over;
    struct thread_set waiters, holders;
    /* Whose locks are marked, when looking for a gate. */
    const struct run_hold *marked_for;
    bool is_marked_exclusive;
};

struct predictor {
    struct run_recording *recording;
    struct arena *arena;
    struct map *locks;
    uint32_t node_count, far_edges;
    LIST(struct cycle_edge) edges;
    const struct run_hold *marked, *left_out, *unjudged;
    int64_t work_left;
    struct forecast forecast;
};

/* The graph */

static struct run_lock *lock_of(struct predictor *predictor, const struct run_hold *hold)
{
    const struct epoch *epoch = hold->segment->epoch;
    uint64_t identity = lock_identity(hold->thread, &hold->record->lock);
    void **slot = map_slot(predictor->locks, AS_KEY(trace_mix(identity, (uintptr_t)epoch)));
    if (!*slot) {
        struct run_lock *lock = *slot = NEW(predictor->arena, struct run_lock);
        lock->node = predictor->node_count++;
        lock->is_handed_over = map_get(predictor->recording->handed_over, AS_KEY(identity));
    }
    return *slot;
}

static int compare_offset(const void *offset, const void *hold)
{
    uint32_t a = *(const uint32_t *)offset, b = ((const struct run_hold *)hold)->offset;
    return (a > b) - (a < b);
}

static void add_member(struct thread_set *set, const struct run_thread *thread)
{
    set->first = set->first ? set->first : thread;
    set->has_more |= set->first != thread;
}

static bool has_other(const struct thread_set *set, const struct run_thread *thread)
{
    return set->has_more || (set->first && set->first != thread);
}

static void link_holds(struct predictor *predictor)
{
    struct run_hold *holds = predictor->recording->holds.at;
    list_each (hold, predictor->recording->holds) {
        hold->lock = lock_of(predictor, hold);
        hold->outer = bsearch(&hold->record->outer, holds, (size_t)(hold - holds), sizeof *holds,
                              compare_offset);
        if (hold->outer)
            add_member(&hold->outer->lock->holders, hold->thread);
        if (hold->record->stack)
            add_member(&hold->lock->waiters, hold->thread);
    }
}

/* An edge from each hold to the next reaches all that the full graph does, in linear space. */
static struct components find_parts(struct predictor *predictor)
{
    uint32_t *first = NEW_ARRAY(predictor->arena, uint32_t, predictor->node_count + 2);
    uint32_t *targets = NEW_ARRAY(predictor->arena, uint32_t, predictor->recording->holds.count);
    list_each (hold, predictor->recording->holds)
        if (hold->outer)
            first[hold->outer->lock->node + 2]++;
    for (uint32_t node = 0; node < predictor->node_count; node++)
        first[node + 2] += first[node + 1];
    list_each (hold, predictor->recording->holds)
        if (hold->outer)
            targets[first[hold->outer->lock->node + 1]++] = hold->lock->node;
    return find_components(predictor->arena,
                           &(struct digraph){predictor->node_count, first, targets});
}

static void add_edges(struct predictor *predictor, const struct components *parts,
                      const struct run_hold *wanted)
{
    uint32_t part = parts->of_node[wanted->lock->node], distance = 0;
    /* The holds that lie between two of one part are in that part too. */
    for (const struct run_hold *held = wanted->outer;
         held && parts->of_node[held->lock->node] == part; held = held->outer) {
        distance++;
        if (held->lock->is_handed_over || !has_other(&held->lock->waiters, wanted->thread))
            continue;
        if (distance > NEAR_HOLDS && ++predictor->far_edges > MOST_FAR_EDGES) {
            predictor->left_out = wanted;
            return;
        }
        struct witness *witness = NEW(predictor->recording->arena, struct witness);
        *witness = (struct witness){held, wanted};
        list_push(predictor->arena, &predictor->edges,
                  (struct cycle_edge){held->lock->node, wanted->lock->node, witness});
    }
}

/* Judging edges */

static bool is_shared(const struct run_hold *hold)
{
    return hold->record->traits & TRAIT_SHARED;
}

static bool have_gate(struct predictor *predictor, const struct run_hold *first,
                      const struct run_hold *second)
{
    if (predictor->marked != first) {
        predictor->marked = first;
        for (const struct run_hold *held = first->outer; held; held = held->outer) {
            held->lock->marked_for = first;
            held->lock->is_marked_exclusive = !is_shared(held);
            predictor->work_left--;
        }
    }
    for (const struct run_hold *held = second->outer; held; held = held->outer) {
        const struct run_lock *lock = held->lock;
        predictor->work_left--;
        if (lock->marked_for == first && !lock->is_handed_over &&
            (lock->is_marked_exclusive || !is_shared(held)))
            return true;
    }
    return false;
}

static bool has_bit(const uint8_t *bits, uint32_t number)
{
    return bits[number / CHAR_BIT] >> number % CHAR_BIT & 1;
}

static void mark_segment(uint8_t *bits, const struct segment *segment, const struct epoch *epoch)
{
    if (segment && segment->epoch == epoch)
        bits[segment->number / CHAR_BIT] |= 1 << segment->number % CHAR_BIT;
}

static void find_predecessors(struct predictor *predictor, struct segment *segment)
{
    const struct epoch *epoch = segment->epoch;
    segment->precedes = NEW_ARRAY(predictor->arena, uint8_t, segment->number / CHAR_BIT + 1);
    mark_segment(segment->precedes, segment, epoch);
    for (uint32_t number = segment->number + 1; number-- > 0;)
        if (has_bit(segment->precedes, number)) {
            mark_segment(segment->precedes, epoch->segments.at[number]->previous, epoch);
            mark_segment(segment->precedes, epoch->segments.at[number]->other, epoch);
        }
    predictor->work_left -= segment->number;
}

static bool are_ordered(struct predictor *predictor, struct segment *a, struct segment *b)
{
    struct segment *earlier = a->number < b->number ? a : b, *later = earlier == a ? b : a;
    if (!later->precedes)
        find_predecessors(predictor, later);
    return has_bit(later->precedes, earlier->number);
}

static bool can_coincide(const void *left, const void *right, void *context)
{
    struct predictor *predictor = context;
    const struct run_hold *a = ((const struct witness *)left)->wanted;
    const struct run_hold *b = ((const struct witness *)right)->wanted;
    if (a->thread == b->thread)
        return false;
    if (predictor->work_left < 0) {
        predictor->unjudged = a;
        return false;
    }
    return !have_gate(predictor, a, b) && !are_ordered(predictor, a->segment, b->segment);
}

static bool must_wait(const void *left, const void *right, void *context)
{
    (void)context;
    const struct witness *waiter = left, *holder = right;
    return !is_shared(waiter->wanted) || !is_shared(holder->held) ||
           waiter->wanted->record->traits & TRAIT_WRITERS_FIRST;
}

/* Results */

static struct stuck_thread as_stuck(const struct witness *witness)
{
    const struct hold_record *held = witness->held->record, *wanted = witness->wanted->record;
    return (struct stuck_thread){
        .thread = wanted->thread,
        .kind = wanted->traits & TRAIT_RETAKEN ? WAIT_CONDITION : WAIT_LOCK,
        .stack = wanted->stack,
        .wanted = wanted->lock,
        .wanted_traits = wanted->traits,
        .held = held->lock,
        .held_traits = held->traits,
        .held_site = held->site,
    };
}

static void add_cycle(struct predictor *predictor, const struct cycle *cycle)
{
    struct arena *arena = predictor->recording->arena;
    const struct witness *const *witnesses = (const struct witness *const *)cycle->witnesses;
    struct stuck_thread *threads = NEW_ARRAY(arena, struct stuck_thread, cycle->length);
    for (uint32_t i = 0; i < cycle->length; i++)
        threads[i] = as_stuck(witnesses[i]);
    struct ring ring = make_ring(predictor->recording, threads, cycle->length);
    ring.witnesses = witnesses;

    struct forecast *forecast = &predictor->forecast;
    struct prediction *prediction = find_fault(forecast->faults, &ring);
    if (!prediction) {
        prediction = NEW(arena, struct prediction);
        list_push(arena, &forecast->predictions, prediction);
    }
    if (!map_get(forecast->faults, AS_KEY(ring.code_key)) && prediction->rings.count < MOST_RINGS)
        list_push(arena, &prediction->rings, ring);
    add_fault(forecast->faults, &ring, prediction);
}

/* Yields an edge near which the search was left unfinished, or null. */
static const struct run_hold *search(struct predictor *predictor, bool finds_all)
{
    struct cycle_query query = {.node_count = predictor->node_count,
                                .edge_count = predictor->edges.count,
                                .edges = predictor->edges.at,
                                .can_coincide = can_coincide,
                                .must_wait = must_wait,
                                .context = predictor,
                                .finds_all = finds_all};
    predictor->work_left = MOST_WORK;
    predictor->unjudged = NULL;
    struct cycles cycles = find_cycles(predictor->recording->arena, &query);
    list_each (cycle, cycles.found)
        add_cycle(predictor, cycle);
    if (cycles.unfinished.count)
        return ((const struct witness *)cycles.unfinished.at[0])->wanted;
    return predictor->unjudged;
}

struct forecast predict(struct run_recording *recording)
{
    struct arena *arena = arena_new();
    struct predictor predictor = {.recording = recording,
                                  .arena = arena,
                                  .locks = map_new(arena),
                                  .forecast.faults = map_new(recording->arena)};
    link_holds(&predictor);
    struct components parts = find_parts(&predictor);
    list_each (hold, recording->holds)
        if (hold->record->stack && !hold->lock->is_handed_over &&
            has_other(&hold->lock->holders, hold->thread))
            add_edges(&predictor, &parts, hold);
    /* Where cycles are too many to list, one through each step still shows every fault. */
    const struct run_hold *unfinished = search(&predictor, true) ? search(&predictor, false) : NULL;
    if (!unfinished)
        unfinished = predictor.left_out;
    if (unfinished)
        finding_add(&predictor.forecast.limits, TAG_LIMIT,
                    chief_site(frames_returning_to(unfinished->record->site)),
                    "the locks around this one are taken in too many orders to search them all");
    arena_free(arena);
    return predictor.forecast;
}
