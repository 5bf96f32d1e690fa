/* The locks that are held: finding one, taking it and letting it go. Whether that was allowed has
   been judged already, as an event; here even a faulty step must leave a state from which the
   rest of the function draws no second report. */
#include "solver.h"

enum { MOST_DEPTH = 8 };

static int find_exactly(hold_list holds, term lock)
{
    term value = term_value(lock);
    for (uint32_t i = holds.count; i-- > 0;)
        if (term_value(holds.at[i].lock) == value)
            return (int)i;
    return -1;
}

/* After `if (a == b)`, a lock of one is a lock of the other. */
static int find_by_equality(const struct state *state, hold_list holds, term lock)
{
    list_each (fact, state->facts) {
        term value = fact->value, a = value, b = NULL;
        if (term_is_operator(value, OP_EQUAL) && fact->range.low == 1) {
            a = value->left;
            b = value->right;
        } else if (!fact->range.outside && fact->range.low == fact->range.high) {
            b = term_constant(fact->range.low);
        }
        if (!b)
            continue;
        term wanted = term_replace(term_value(lock), a, b);
        for (uint32_t i = 0; i < holds.count; i++)
            if (term_same(term_replace(term_value(holds.at[i].lock), a, b), wanted))
                return (int)i;
    }
    return -1;
}

int find_hold(const struct state *state, hold_list holds, term lock)
{
    if (!holds.count)
        return -1;
    int found = find_exactly(holds, lock);
    for (uint32_t i = 0; found < 0 && i < holds.count; i++)
        if (holds.at[i].lock->traits & HAS_EACH && term_covers(holds.at[i].lock, lock) &&
            !same_or_absent(holds.at[i].gap, lock))
            found = (int)i;
    return found < 0 && state ? find_by_equality(state, holds, lock) : found;
}

bool mode_satisfies(enum lock_mode held, enum lock_mode needed)
{
    return needed != MODE_EXCLUSIVE || held != MODE_SHARED;
}

bool same_holds(hold_list a, hold_list b)
{
    if (a.count != b.count)
        return false;
    for (uint32_t i = 0; a.at != b.at && i < a.count; i++) {
        const struct hold *hold = &a.at[i];
        int other = term_same(hold->lock, b.at[i].lock) ? (int)i : find_exactly(b, hold->lock);
        if (other < 0 || (b.at[other].mode == MODE_SHARED) != (hold->mode == MODE_SHARED) ||
            b.at[other].depth != hold->depth || !same_or_absent(b.at[other].gap, hold->gap) ||
            b.at[other].is_asserted != hold->is_asserted)
            return false;
    }
    return true;
}

static int lapse_index(const struct state *state, term lock)
{
    term value = lock ? term_value(lock) : NULL;
    for (uint32_t i = 0; i < state->lapses.count; i++)
        if (state->lapses.at[i].lock == value)
            return (int)i;
    return -1;
}

const struct lapse *find_lapse(const struct state *state, term lock)
{
    int index = lapse_index(state, lock);
    return index < 0 ? NULL : &state->lapses.at[index];
}

static void end_lapse(struct solver *solver, struct state *state, term lock)
{
    int index = lapse_index(state, lock);
    if (index >= 0)
        list_remove(solver->arena, &state->lapses, (uint32_t)index);
}

void note_lapse(struct solver *solver, struct state *state, struct lapse lapse)
{
    end_lapse(solver, state, lapse.lock);
    if (state->lapses.count == MOST_LAPSES)
        list_remove(solver->arena, &state->lapses, 0);
    lapse.lock = lapse.lock ? term_value(lapse.lock) : NULL;
    list_push(solver->arena, &state->lapses, lapse);
}

static void acquire_again(struct solver *solver, struct state *state, uint32_t index,
                          const struct hold *hold)
{
    struct hold *old = list_edit(solver->arena, &state->holds, index);
    if (hold->mode == MODE_EXCLUSIVE)
        old->mode = MODE_EXCLUSIVE;
    if (lock_is_reentrant(hold->lock)) {
        /* In a loop the count stops rising, so that the loop settles. */
        if (old->depth < MOST_DEPTH)
            old->depth++;
        else if (!solver->flow.blocks[solver->block].loop)
            hit_limit(solver, text_format("it holds one lock more than %d times over", MOST_DEPTH));
    } else {
        old->depth = 2;
        old->is_forgiven = true;
    }
}

/* Retaking the caller's lock leaves things as they were, unless the mode may have changed. */
static bool restores(struct solver *solver, struct state *state, const struct hold *hold)
{
    int index = find_exactly(state->released, hold->lock);
    if (index < 0 || hold->is_asserted || hold->mode == MODE_SHARED || lock_has_readers(hold->lock))
        return false;
    list_remove(solver->arena, &state->released, (uint32_t)index);
    return true;
}

static bool fills_gap(struct solver *solver, struct state *state, term lock)
{
    for (uint32_t i = 0; i < state->holds.count; i++)
        if (same_or_absent(state->holds.at[i].gap, lock) &&
            !is_sweeping(solver, &state->holds.at[i])) {
            list_edit(solver->arena, &state->holds, i)->gap = NULL;
            return true;
        }
    return false;
}

void acquire(struct solver *solver, struct state *state, struct hold hold)
{
    const struct lapse *lapse = find_lapse(state, hold.lock);
    hold.is_asserted |= lapse && lapse->was_asserted && !solver->infers;
    end_lapse(solver, state, hold.lock);
    end_lapse(solver, state, NULL);
    const struct owned *owned = find_owned(state, term_value(hold.lock));
    if (owned && owned->status == OWNED_LOCK)
        list_remove(solver->arena, &state->owned, (uint32_t)(owned - state->owned.at));
    if (restores(solver, state, &hold) || fills_gap(solver, state, hold.lock))
        return;
    int index = find_hold(state, state->holds, hold.lock);
    if (index >= 0 && hold.is_asserted)
        return;
    const struct hold *old = index < 0 ? NULL : &state->holds.at[index];
    if (old && (!(old->lock->traits & HAS_EACH) || term_same(old->lock, hold.lock)))
        acquire_again(solver, state, (uint32_t)index, &hold);
    else if (state->holds.count == MOST_HOLDS)
        hit_limit(solver, text_format("it holds more than %d locks at once", MOST_HOLDS));
    else
        list_push(solver->arena, &state->holds, hold);
}

/* Releasing the wrong one of two alike is one fault, not a leak as well. */
static void forgive_alike(struct solver *solver, struct state *state, term lock)
{
    const struct ir_decl *decl = term_decl(lock);
    for (uint32_t i = 0; decl && i < state->holds.count; i++)
        if (term_decl(state->holds.at[i].lock) == decl)
            list_edit(solver->arena, &state->holds, i)->is_forgiven = true;
}

static void release_unheld(struct solver *solver, struct state *state, struct hold hold)
{
    uint32_t loop = solver->flow.blocks[solver->block].outermost;
    if (solver->infers && loop && varies_in(solver, hold.lock, loop)) {
        term pattern = hold.lock = generalize(solver, state, hold.lock, loop, true);
        if (is_nameable(pattern)) {
            note_sweep(solver, (struct sweep){.kind = SWEEP_GIVES_UP, .loop = loop, .hold = hold});
            return;
        }
    }
    const struct lapse *lapse = find_lapse(state, hold.lock);
    if (solver->infers && is_nameable(hold.lock) && !lapse)
        list_push(solver->arena, &state->released, hold);
    else
        forgive_alike(solver, state, hold.lock);
}

void release(struct solver *solver, struct state *state, struct hold hold)
{
    int index = find_hold(state, state->holds, hold.lock);
    const struct hold *held = index < 0 ? NULL : &state->holds.at[index];
    bool was_asserted = held && held->is_asserted;
    if (!held) {
        release_unheld(solver, state, hold);
    } else if (held->lock->traits & HAS_EACH && !(hold.lock->traits & HAS_EACH)) {
        if (solver->flow.blocks[solver->block].loop)
            note_drain(solver, state, SWEEP_DRAINS, hold.lock);
        list_edit(solver->arena, &state->holds, index)->gap = hold.lock;
    } else if (held->depth > 1) {
        list_edit(solver->arena, &state->holds, index)->depth--;
        return;
    } else {
        if (held->is_asserted && solver->infers && is_nameable(hold.lock))
            list_push(solver->arena, &state->released, hold);
        if (solver->flow.blocks[solver->block].loop)
            list_push(solver->arena, &solver->released_holds, held->site);
        release_range(solver, state, (uint32_t)index, &hold);
    }
    note_lapse(solver, state,
               (struct lapse){.lock = hold.lock, .site = hold.site, .was_asserted = was_asserted});
}
