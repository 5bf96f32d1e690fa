/* Where paths meet. States with different locks stay apart. Those with the same locks are merged
   into what both know, unless they differ in something that will matter and there is room.
   Merging only ever forgets, so a loop settles. */
#include "../typing/typing.h"

enum { MOST_ALIKE = 8, MOST_ALIKE_WHEN_CAREFUL = 32 };

struct merger {
    struct solver *solver;
    struct state *into, *from;
    uint32_t block;
    bool changed;
};

/* FACT may be about a variable that STATE has a value for. */
static bool holds_in(struct state *state, const struct fact *fact)
{
    list_each (own, state->facts)
        if (own->value == fact->value && own->range.low == fact->range.low &&
            own->range.high == fact->range.high && own->range.outside == fact->range.outside)
            return true;
    term bound = fact->value->kind == TERM_VAR && !fact->value->left
                     ? binding_of(state, fact->value->number)
                     : NULL;
    return facts_imply(state, bound ? bound : fact->value, fact->range);
}

/* Whether RESULT is a parameter, and callers can tell by a comparison that it is that one. */
static bool is_chosen_by_rank(const struct state *state, term result)
{
    list_each (fact, state->facts)
        if (fact_is_visible(fact) && ordering_of(fact, &(struct ordering){0}))
            return term_value(result)->kind == TERM_PARAM;
    return false;
}

static bool binding_matters(const struct solver *solver, const struct state *state,
                            const struct binding *binding)
{
    if (is_significant(state, binding->value))
        return true;
    if (binding->var >= solver->body->vars.count)
        return solver->flow.chooses && is_chosen_by_rank(state, binding->value);
    const struct var_flow *var = &solver->flow.vars[binding->var];
    return var->is_key || (solver->is_careful && (var->is_tested || var->is_returned) &&
                           !var->counts && !solver->body->vars.at[binding->var].is_pointer);
}

/* Whether A knows something that will matter, and B does not. */
static bool knows_more(const struct solver *solver, struct state *a, struct state *b,
                       uint32_t block)
{
    /* A caller that asks about no errors must be able to leave out the rare ones. */
    if (block == solver->body->blocks.count && a->doubt && !b->doubt && solver->infers)
        return true;
    if (a->bindings.at != b->bindings.at || a->bindings.count != b->bindings.count)
        list_each (binding, a->bindings) {
            term other = binding_of(b, binding->var);
            if ((!other || !term_same(other, binding->value)) &&
                binding_matters(solver, a, binding))
                return true;
        }
    if (a->ghosts.count && ghosts_conflict(solver, a, b))
        return true;
    /* A thread that is started under a condition is often joined under the same one. */
    if (solver->options->records_accesses && a->threads.count > b->threads.count &&
        (block == solver->body->blocks.count || !solver->flow.blocks[block].loop))
        return true;
    list_each (owned, a->owned)
        if (owned->is_handed_back && !memory_at(b, owned->holder))
            return true;
    if (!solver->is_careful)
        return false;
    list_each (fact, a->facts)
        if (fact->retested_until >= block && !holds_in(b, fact))
            return true;
    list_each (cell, a->cells) {
        term other = memory_at(b, cell->address);
        if (term_object(cell->address)->kind == TERM_LOCAL &&
            (!other || !term_same(other, cell->value)) &&
            (term_value(cell->value)->kind == TERM_CONSTANT || is_significant(a, cell->value)))
            return true;
    }
    return false;
}

static void merge_facts(struct merger *merger)
{
    struct state *into = merger->into, *from = merger->from;
    if (into->facts.at == from->facts.at && into->facts.count == from->facts.count)
        return;
    fact_list weaker = {0};
    list_each (fact, from->facts)
        if ((fact->is_decisive ||
             (fact->retested_until >= merger->block && fact->retested_until)) &&
            holds_in(into, fact))
            list_push(merger->solver->arena, &weaker, *fact);
    uint32_t before = into->facts.count;
    list_remove_if(merger->solver->arena, &into->facts, fact, !holds_in(from, fact));
    merger->changed |= into->facts.count != before;
    list_each (fact, weaker)
        if (!facts_imply(into, fact->value, fact->range))
            list_push(merger->solver->arena, &into->facts, *fact);
}

/* Keeps what is true of both values of VAR: results are often all errors, or all not null. */
static void learn_common_range(struct merger *merger, uint32_t var, term a, term b,
                               fact_list *common)
{
    struct range x = facts_bounds(merger->into, a), y = facts_bounds(merger->from, b);
    struct fact fact = {
        .value = term_value(term_var(var, NULL)),
        .range = {x.low < y.low ? x.low : y.low, x.high > y.high ? x.high : y.high, false}};
    if (fact.range.low != INT64_MIN || fact.range.high != INT64_MAX)
        list_push(merger->solver->arena, common, fact);
    if (fact.range.low <= 0 && fact.range.high >= 0 && facts_imply(merger->into, a, NOT_ZERO) &&
        facts_imply(merger->from, b, NOT_ZERO)) {
        fact.range = NOT_ZERO;
        list_push(merger->solver->arena, common, fact);
    }
}

static bool needs_own_name(const struct solver *solver, uint32_t var)
{
    return var >= solver->body->vars.count || solver->flow.vars[var].is_read;
}

static void blur(struct merger *merger, uint32_t var, term kept, term other)
{
    struct solver *solver = merger->solver;
    term itself = needs_own_name(solver, var) ? term_var(var, NULL) : NULL;
    if (other)
        lose_track(solver, merger->from, other);
    if (itself ? kept && term_same(kept, itself) : !kept)
        return;
    if (kept)
        lose_track(solver, merger->into, kept);
    bind(solver, merger->into, var, itself);
    merger->changed = true;
}

static void merge_values(struct merger *merger)
{
    struct solver *solver = merger->solver;
    struct state *into = merger->into, *from = merger->from;
    fact_list common = {0};
    LIST(struct binding) differing = {0};
    list_each (binding, into->bindings) {
        term other = binding_of(from, binding->var);
        if (other && term_same(other, binding->value))
            continue;
        list_push(solver->arena, &differing, *binding);
        if (solver->is_careful || (other && solver->flow.concerns_locks && !into->is_done))
            learn_common_range(merger, binding->var, binding->value,
                               other ? other : term_var(binding->var, NULL), &common);
    }
    list_each (binding, from->bindings)
        if (!binding_of(into, binding->var))
            list_push(solver->arena, &differing, {binding->var, NULL});
    merge_facts(merger);
    list_each (binding, differing)
        blur(merger, binding->var, binding->value, binding_of(from, binding->var));
    list_each (fact, common)
        if (!facts_imply(into, fact->value, fact->range))
            list_push(solver->arena, &into->facts, *fact);
}

static bool are_alike(const struct cell *a, const struct cell *b)
{
    return a->address == b->address && (a->kind == CELL_VALUE) == (b->kind == CELL_VALUE);
}

/* Paths that have parted lately still have most cells at the same INDEX. */
static const struct cell *find_alike(const struct state *state, const struct cell *cell,
                                     uint32_t index)
{
    if (index < state->cells.count && are_alike(&state->cells.at[index], cell))
        return &state->cells.at[index];
    list_each (other, state->cells)
        if (are_alike(other, cell))
            return other;
    return NULL;
}

static struct cell blurred(const struct merger *merger, struct cell cell)
{
    bool is_region = cell.kind != CELL_VALUE;
    cell.value =
        term_var(merge_var(merger->solver, merger->block), is_region ? NULL : cell.address);
    cell.kind = is_region ? CELL_FILLED : CELL_VALUE;
    cell.is_exposed = true;
    cell.is_decisive = false;
    return cell;
}

static void merge_cells(struct merger *merger)
{
    struct arena *arena = merger->solver->arena;
    struct state *into = merger->into, *from = merger->from;
    if (into->cells.at == from->cells.at && into->cells.count == from->cells.count)
        return;
    for (uint32_t i = 0; i < into->cells.count; i++) {
        struct cell cell = into->cells.at[i];
        const struct cell *other = find_alike(from, &cell, i);
        if (other && other->kind == cell.kind && term_same(other->value, cell.value)) {
            bool is_constant = term_value(cell.value)->kind == TERM_CONSTANT;
            if (other->is_exposed && !cell.is_exposed) {
                list_edit(arena, &into->cells, i)->is_exposed = true;
                merger->changed |= is_constant;
            }
        } else if (!term_same(blurred(merger, cell).value, cell.value)) {
            *list_edit(arena, &into->cells, i) = blurred(merger, cell);
            merger->changed = true;
        }
    }
    list_each (cell, from->cells) {
        if (find_alike(into, cell, cell - from->cells.at))
            continue;
        /* Nothing else can lead to an object that only the other path defines. */
        term object = term_object(cell->address);
        bool is_gone =
            object->kind == TERM_VAR && !is_live(merger->solver, object->number, merger->block);
        if (!is_gone && into->cells.count < 2 * MOST_CELLS) {
            list_push(arena, &into->cells, blurred(merger, *cell));
            merger->changed = true;
        }
    }
}

static const struct owned *find_counterpart(const struct state *state, const struct owned *owned)
{
    list_each (other, state->owned)
        if (other->subject == owned->subject &&
            (other->status == OWNED_LOCK) == (owned->status == OWNED_LOCK))
            return other;
    return NULL;
}

/* Whether OWNED stays true on a path that says nothing of its subject. */
static bool survives_alone(const struct owned *owned)
{
    return owned->status > OWNED_LOCK || owned->is_allocated || owned->subject->traits & HAS_EACH ||
           (owned->status == OWNED_PRIVATE && owned->subject->kind == TERM_LOCAL);
}

/* Both have given the object away, at least in part. */
static void merge_elements(struct merger *merger, const struct owned *old,
                           const struct owned *other)
{
    bool is_worse = other->status > old->status ||
                    (other->status == old->status && other->holder && !old->holder);
    struct owned merged = is_worse ? *other : *old;
    merged.element = old->element == other->element ? old->element : NULL;
    merged.element_is_given = old->element_is_given || other->element_is_given;
    if (!is_worse && merged.element == old->element &&
        (!merged.element || merged.element_is_given == old->element_is_given))
        return;
    set_ownership(merger->solver, merger->into, merged);
    merger->changed = true;
}

static void merge_ownership(struct merger *merger)
{
    struct solver *solver = merger->solver;
    struct state *into = merger->into, *from = merger->from;
    if (into->owned.at == from->owned.at && into->owned.count == from->owned.count)
        return;
    uint32_t before = into->owned.count;
    list_remove_if(solver->arena, &into->owned, owned,
                   !survives_alone(owned) && !find_counterpart(from, owned));
    merger->changed |= into->owned.count != before;
    list_each (owned, from->owned) {
        const struct owned *old = find_counterpart(into, owned);
        if (old && old->status > OWNED_LOCK && owned->status > OWNED_LOCK) {
            merge_elements(merger, old, owned);
            continue;
        }
        if (old ? old->status > owned->status ||
                      (old->status == owned->status && (old->holder || !owned->holder))
                : !survives_alone(owned) || (into->is_done && into->owned.count >= MOST_OWNED))
            continue;
        set_ownership(solver, into, *owned);
        merger->changed |= old || owned->subject->kind != TERM_VAR;
    }
}

static bool has_joined(const struct state *state, term handle)
{
    list_each (joined, state->joined)
        if (term_same(*joined, handle))
            return true;
    return false;
}

static void merge_threads(struct merger *merger)
{
    struct arena *arena = merger->solver->arena;
    struct state *into = merger->into, *from = merger->from;
    list_each (thread, from->threads) {
        bool is_new = true;
        list_each (old, into->threads)
            is_new &= !same_thread(old, thread);
        if (is_new)
            list_push(arena, &into->threads, *thread);
        merger->changed |= is_new;
    }
    uint32_t before = into->joined.count;
    list_remove_if(arena, &into->joined, handle, !has_joined(from, *handle));
    merger->changed |= into->joined.count != before;
}

static void merge_history(struct merger *merger)
{
    struct solver *solver = merger->solver;
    struct state *into = merger->into, *from = merger->from;
    if (into->lapses.at != from->lapses.at || into->lapses.count != from->lapses.count)
        list_each (lapse, from->lapses) {
            const struct lapse *old = find_lapse(into, lapse->lock);
            if (old && (old->report || !lapse->report))
                continue;
            /* What follows a loop should know that its fault has been reported. */
            merger->changed |= lapse->report && into->lapses.count < MOST_LAPSES;
            note_lapse(solver, into, *lapse);
        }
    list_each (pending, from->pending) {
        bool is_new = !(*pending)->is_settled;
        list_each (old, into->pending)
            is_new &= *old != *pending;
        if (is_new)
            list_push(solver->arena, &into->pending, *pending);
        merger->changed |= is_new;
    }
    for (uint32_t i = 0; into->holds.at != from->holds.at && i < into->holds.count; i++) {
        const struct hold *other =
            &from->holds.at[find_hold(NULL, from->holds, into->holds.at[i].lock)];
        if (into->holds.at[i].is_forgiven && !other->is_forgiven) {
            *list_edit(solver->arena, &into->holds, i) = *other;
            merger->changed = true;
        }
    }
    merger->changed |= from->doubt < into->doubt || (from->forgot_locals && !into->forgot_locals) ||
                       (solver->is_main && from->may_have_spawned && !into->may_have_spawned);
    if (from->doubt < into->doubt)
        into->failure = from->failure;
    into->doubt = from->doubt < into->doubt ? from->doubt : into->doubt;
    into->may_have_spawned |= from->may_have_spawned;
    into->has_synchronized |= from->has_synchronized;
    into->forgot_locals |= from->forgot_locals;
}

static bool merge(struct solver *solver, struct state *into, struct state *from, uint32_t block)
{
    struct merger merger = {solver, into, from, block, false};
    if (into->bindings.count || from->bindings.count)
        merge_values(&merger);
    else
        merge_facts(&merger);
    merge_cells(&merger);
    merge_ownership(&merger);
    merge_threads(&merger);
    merge_history(&merger);
    if (from->ghosts.count)
        merger.changed |= merge_ghosts(solver, into, from, block);
    into->is_done &= !merger.changed;
    return merger.changed;
}

/* Nothing has happened on either path since they parted, as is usual in an outline. */
static bool is_copy_of(const struct state *a, const struct state *b)
{
    return state_shares_lists(a, b) && a->doubt == b->doubt &&
           a->forgot_locals >= b->forgot_locals && a->may_have_spawned >= b->may_have_spawned &&
           a->has_synchronized >= b->has_synchronized;
}

/* What tells STATE from OTHER, which has other locks, must outlast calls and other threads. */
static void mark_decisive(struct solver *solver, struct state *state, const struct state *other)
{
    for (uint32_t i = 0; i < state->facts.count; i++) {
        const struct fact *fact = &state->facts.at[i];
        if (!fact->is_decisive && !facts_allow(other, fact->value, fact->range))
            list_edit(solver->arena, &state->facts, i)->is_decisive = true;
    }
    for (uint32_t i = 0; i < state->cells.count; i++) {
        const struct cell *cell = &state->cells.at[i];
        if (cell->is_decisive || term_value(cell->value)->kind != TERM_CONSTANT)
            continue;
        term there = memory_at(other, cell->address);
        if (!there || !term_same(there, cell->value))
            list_edit(solver->arena, &state->cells, i)->is_decisive = true;
    }
    solver->fuel -= state->facts.count / 4;
}

bool join(struct solver *solver, state_list *states, struct state *state, uint32_t block)
{
    struct state *alike = NULL;
    unsigned alike_count = 0;
    solver->fuel -= states->count + (int64_t)state->bindings.count * state->bindings.count / 8;
    state->epoch = ++solver->epoch;
    bool is_apart = false;
    list_each (each, *states)
        if (!same_locks(*each, state)) {
            solver->has_diverged = is_apart = true;
            if (solver->detail == DETAIL_OUTLINE || solver->flow.skips_tests)
                need_detail(solver, DETAIL_BODY);
            mark_decisive(solver, *each, state);
            mark_decisive(solver, state, *each);
        }
    list_each (each, *states) {
        if (is_apart && !same_locks(*each, state))
            continue;
        alike = *each;
        alike_count++;
        if (is_copy_of(alike, state))
            return false;
        if (!knows_more(solver, alike, state, block) && !knows_more(solver, state, alike, block))
            return merge(solver, alike, state, block);
    }
    unsigned room = solver->is_careful ? MOST_ALIKE_WHEN_CAREFUL : MOST_ALIKE;
    if (alike && (alike_count >= room || states->count >= MOST_STATES / 2))
        return merge(solver, alike, state, block);
    if (states->count == MOST_STATES) {
        hit_limit(solver, text_format("more than %d different sets of locks meet at one place",
                                      MOST_STATES));
        return false;
    }
    state->is_done = false;
    list_push(solver->arena, states, state);
    return true;
}
