/* Carrying waits up the call graph, and pairing them with the locks that are held on the way.

   A wait is put in the caller's terms at each call, so a lock that is taken again is recognised
   however many calls lie between. Calls are followed breadth first, which keeps stories short. A
   routine keeps only a few waits for each node; more are merged, and lose what told them apart. */
#include "order.h"

enum { WAITS_PER_NODE = 6, DEEPEST_LOCK = 2, SPARE_WAITS = 4000000, WAITS_PER_ROUTINE = 64 };

struct lifter {
    struct order *order;
    struct arena *scratch;
    struct map *kept;     /* From routine and node to a chain of waits. */
    struct map *nestings; /* From the hold and the wanted node to the last nesting. */
    LIST(struct wait *) queue;
    fact_list facts;   /* Of the wait that is arriving. */
    struct wait *copy; /* The last that was made of it, or null. */
};

static bool same_or_none(term a, term b)
{
    return a && b ? term_same(a, b) : a == b;
}

/* Whether A leads to every report that B does. */
static bool covers(const struct wait *a, const struct wait *b)
{
    return mode_covers(a->mode, b->mode) && a->is_exclusion == b->is_exclusion &&
           a->is_local <= b->is_local && a->is_in_join >= b->is_in_join &&
           same_or_none(a->lock, b->lock) && facts_include(b->facts, a->facts);
}

/* Waits are most of the pass's memory, so a copy shares all that it can. */
static struct wait *copy_wait(struct lifter *lifter, const struct wait *wait)
{
    struct wait *copy = lifter->copy;
    if (copy && copy->lock == wait->lock && facts_identical(copy->facts, wait->facts))
        return copy;
    copy = lifter->copy = arena_copy(lifter->order->arena, wait, sizeof *wait);
    copy->facts = wait->inner && facts_identical(wait->inner->facts, wait->facts)
                      ? wait->inner->facts
                      : facts_copy(lifter->order->arena, wait->facts);
    return copy;
}

static struct nesting *new_nesting(struct lifter *lifter, const struct held_lock *held,
                                   struct lock_node *from, const struct wait *wait)
{
    struct nesting nesting = {.held = held, .from = from, .wait = copy_wait(lifter, wait)};
    return arena_copy(lifter->order->arena, &nesting, sizeof nesting);
}

/* Keeps only the way that it lies, which may still rank it. */
static void forget_lock(struct lifter *lifter, struct wait *wait)
{
    term link = wait->lock && !wait->node->address
                    ? first_link_to(wait->routine->function, wait->lock)
                    : NULL;
    if (link)
        facts_add(lifter->order->arena, &wait->facts,
                  (struct fact){.kind = FACT_BEYOND, .subject = link});
    wait->lock = NULL;
}

/* Leaves only what a caller can make use of. */
static void forget_locals(struct lifter *lifter, struct wait *wait)
{
    uint32_t count = 0;
    list_each (fact, wait->facts) {
        if (fact->kind == FACT_BEYOND)
            fact->subject = first_link_to(wait->routine->function, fact->subject);
        if (fact->subject && !is_local_term(fact->subject) && !is_local_term(fact->other))
            wait->facts.at[count++] = *fact;
    }
    wait->facts.count = count;
    if (is_local_term(wait->lock) || term_load_depth(wait->lock) > DEEPEST_LOCK)
        forget_lock(lifter, wait);
}

static bool is_covered(const struct wait *chain, const struct wait *wait)
{
    for (; chain; chain = chain->next)
        if (covers(chain, wait))
            return true;
    return false;
}

static void widen(struct lifter *lifter, struct wait *wait, const struct wait *chain,
                  unsigned count)
{
    bool has_namesake = false;
    for (const struct wait *other = chain; other; other = other->next)
        has_namesake |= same_or_none(other->lock, wait->lock);
    if (!has_namesake)
        forget_lock(lifter, wait);
    fact_list links = {0};
    list_each (fact, wait->facts)
        if (fact->kind == FACT_BEYOND && count < 2 * WAITS_PER_NODE)
            list_push(lifter->order->arena, &links, *fact);
    for (const struct wait *other = chain; other; other = other->next)
        if (other->is_exclusion == wait->is_exclusion && same_or_none(other->lock, wait->lock) &&
            facts_include(other->facts, links))
            wait->facts = facts_in_common(lifter->order->arena, wait->facts, other->facts);
}

static void keep_for_callers(struct lifter *lifter, struct wait wait)
{
    forget_locals(lifter, &wait);
    struct wait **chain =
        (struct wait **)map_slot(lifter->kept, (const void *[]){wait.routine, wait.node});
    if (is_covered(*chain, &wait))
        return;
    unsigned count = 0;
    for (const struct wait *other = *chain; other; other = other->next)
        count++;
    if (count >= WAITS_PER_NODE) {
        widen(lifter, &wait, *chain, count);
        if (is_covered(*chain, &wait))
            return;
    }
    while (*chain) {
        if (((*chain)->is_replaced = covers(&wait, *chain)))
            *chain = (*chain)->next;
        else
            chain = &(*chain)->next;
    }
    *chain = copy_wait(lifter, &wait);
    list_push(lifter->scratch, &lifter->queue, *chain);
}

static bool is_same_lock(struct lifter *lifter, const struct held_lock *held,
                         const struct wait *wait)
{
    if (wait->lock && term_covers(held->lock, wait->lock))
        return true;
    if (wait->lock && term_is_global(wait->lock))
        return term_same(routine_bind(wait->routine, held->lock), wait->lock);
    /* A thread that locks some object of this class may well lock this one. */
    if (wait->lock || !wait->is_in_join)
        return false;
    node_list nodes = lock_nodes(lifter->order->classes, wait->routine, held->lock);
    return nodes.count == 1 && nodes_may_alias(nodes.at[0], wait->node);
}

/* Whether the callee still holds HELD where it waits, and has not paired the two itself. */
static bool is_news(const struct held_lock *held, fact_list inner)
{
    return !facts_cover(inner, FACT_RELEASED, held->lock) &&
           !facts_cover(inner, FACT_HELD, held->lock);
}

/* A wait for a lock that is held goes no further: it is a fault, or does not wait. */
static bool check_retaking(struct lifter *lifter, const struct wait *wait, fact_list inner)
{
    list_each (held, wait->step->held) {
        if (!is_news(held, inner) || is_being_swept(held, wait->step) ||
            !is_same_lock(lifter, held, wait))
            continue;
        bool is_fault = wait->is_exclusion || wait->is_in_join || !wait->node->class->is_reentrant;
        if (is_fault && !wait->is_local && !is_unchecked(wait->routine))
            report_retaking(lifter->order, new_nesting(lifter, held, wait->node, wait));
        return true;
    }
    return false;
}

static void pair_with_holds(struct lifter *lifter, const struct wait *wait, fact_list inner)
{
    struct order *order = lifter->order;
    list_each (held, wait->step->held) {
        if (!is_news(held, inner) || (is_unchecked(wait->routine) && !held->from_caller))
            continue;
        /* A loop with no index goes along the links of a collection. */
        if (is_being_swept(held, wait->step) && !wait->step->orderings.count)
            continue;
        node_list nodes = lock_nodes(order->classes, wait->routine, held->lock);
        list_each (node, nodes) {
            if (!is_suspect_nesting(order, *node, wait->node))
                continue;
            void **last = map_slot(lifter->nestings, (const void *[]){wait->routine, wait->step,
                                                                      held, *node, wait->node});
            if (*last && covers(*last, wait))
                continue;
            struct nesting *nesting = new_nesting(lifter, held, *node, wait);
            *last = (void *)nesting->wait;
            list_push(order->arena, &order->nestings, nesting);
        }
    }
}

/* WAIT's facts are the lifter's scratch. The first INNER_COUNT of them come from the callee. */
static void arrive(struct lifter *lifter, struct wait wait, uint32_t inner_count)
{
    fact_list inner = {lifter->facts.at, inner_count, inner_count};
    wait.facts = lifter->facts;
    lifter->copy = NULL;
    if (wait.step && check_retaking(lifter, &wait, inner))
        return;
    if (wait.step && !wait.is_exclusion)
        pair_with_holds(lifter, &wait, inner);
    if (wait.routine->callers.count && is_suspect_wait(lifter->order, wait.routine, wait.node))
        keep_for_callers(lifter, wait);
}

static void begin_wait(struct lifter *lifter, const struct routine *routine,
                       const struct step *step, term lock)
{
    node_list nodes = lock_nodes(lifter->order->classes, routine, lock);
    list_each (node, nodes) {
        if (!is_suspect_lock(lifter->order, *node))
            continue;
        lifter->facts.count = 0;
        if (step)
            facts_add_step(lifter->order->arena, &lifter->facts, step);
        arrive(lifter,
               (struct wait){.routine = routine,
                             .step = step,
                             .node = *node,
                             .lock = lock,
                             .mode = step ? step->mode : MODE_EXCLUSIVE,
                             .is_exclusion = !step || step->kind == STEP_EXCLUDE,
                             .is_local = true},
               0);
    }
}

static void begin_waits(struct lifter *lifter, const struct routine *routine)
{
    list_each (step, routine->function->summary->steps)
        if ((step->kind == STEP_BLOCK || step->kind == STEP_EXCLUDE) && !step->is_unchecked &&
            routine_reaches(routine, step))
            begin_wait(lifter, routine, step, step->target);
    const struct contract *contract = routine->function->decl->contract;
    if (contract)
        list_each (clause, contract->clauses)
            if (clause->kind == CLAUSE_EXCLUDES)
                begin_wait(lifter, routine, NULL, clause->subject);
}

/* Whether the contract of CALL's callee has told the caller of this wait already. What lies inside
   a lock that the contract names is part of that lock. */
static bool is_in_contract(const struct call *call, const struct wait *wait)
{
    const struct contract *contract = call->callee->function->decl->contract;
    if (!contract || !wait->lock || wait->is_exclusion || !term_function(call->step->target))
        return false;
    list_each (clause, contract->clauses)
        if (clause->kind == CLAUSE_ACQUIRES && term_same(clause->subject, wait->lock) &&
            !facts_cover(wait->facts, FACT_RELEASED, wait->lock))
            return true;
    return false;
}

static void lift(struct lifter *lifter, const struct wait *inner, const struct call *call)
{
    struct arena *arena = lifter->order->arena;
    bool is_wanted =
        call->step->held.count || is_suspect_wait(lifter->order, call->caller, inner->node);
    if (!is_wanted || !call_may_wait(call) || call->caller->implements_lock ||
        is_in_contract(call, inner))
        return;
    struct wait wait = *inner;
    wait.routine = call->caller;
    wait.step = call->step;
    wait.call = call;
    wait.inner = inner;
    wait.next = NULL;
    wait.lock = call_translate(call, inner->lock);
    wait.is_in_once |= call->step->kind == STEP_ONCE;
    wait.is_in_join |= call->step->kind == STEP_JOIN;
    wait.is_local &= call->is_local && call->step->kind == STEP_CALL &&
                     !call->callee->function->takes_many_locks;
    if (wait.is_exclusion && (!wait.lock || wait.is_in_join))
        return;
    lifter->facts.count = 0;
    facts_add_translated(arena, &lifter->facts, inner->facts, call);
    uint32_t inner_count = lifter->facts.count;
    facts_add_step(arena, &lifter->facts, call->step);
    arrive(lifter, wait, inner_count);
}

void find_nestings(struct order *order)
{
    struct arena *scratch = arena_new();
    struct lifter lifter = {.order = order,
                            .scratch = scratch,
                            .kept = map_new_by_bytes(scratch, 2 * sizeof(void *)),
                            .nestings = map_new_by_bytes(scratch, 5 * sizeof(void *))};
    list_each (routine, order->graph->routines)
        if (!(*routine)->implements_lock)
            begin_waits(&lifter, *routine);
    for (uint32_t head = 0; head < lifter.queue.count; head++) {
        const struct wait *wait = lifter.queue.at[head];
        if (lifter.queue.count + order->nestings.count >
            SPARE_WAITS + (uint64_t)WAITS_PER_ROUTINE * order->graph->routines.count) {
            finding_add(order->findings, TAG_LIMIT, wait->routine->function->decl->site,
                        "too many functions take too many locks; the longest chains of calls were "
                        "not followed");
            break;
        }
        list_each (call, wait->routine->callers)
            if (!wait->is_replaced)
                lift(&lifter, wait, *call);
    }
    arena_free(scratch);
}
