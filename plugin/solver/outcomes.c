/* What callers are told of a solved function: its exit states, less all that only it can name. */
#include "solver.h"

enum { MOST_EXPORTED_CELLS = 8 };

static bool is_handed_out(const struct state *state, term value)
{
    if (state->result && term_contains(state->result, value))
        return true;
    list_each (cell, state->cells)
        if (cell->kind == CELL_VALUE && term_contains(cell->value, value) &&
            (is_nameable(cell->address) ||
             (state->result && term_object(cell->address) == term_object(state->result))))
            return true;
    return false;
}

static bool all_handed_out(const struct state *state, term value)
{
    for (; value && value->traits & (HAS_VAR | HAS_LOCAL); value = value->left) {
        if (value->kind == TERM_VAR || value->kind == TERM_LOCAL)
            return is_handed_out(state, value);
        if (!all_handed_out(state, value->right))
            return false;
    }
    return true;
}

bool is_visible_to_caller(const struct state *state, term shape)
{
    term value = term_value(shape);
    return term_load_depth(value) <= MOST_LOAD_DEPTH + 1 && all_handed_out(state, value);
}

bool fact_is_visible(const struct fact *fact)
{
    return !fact->is_under_lock && is_nameable(fact->value) &&
           (!(fact->value->traits & HAS_LOAD) || fact->is_decisive);
}

static bool tells_outcomes_apart(const struct state *state, const struct fact *fact)
{
    bool is_about_result = state->result && term_contains(state->result, fact->value);
    return is_about_result || fact_is_visible(fact) ||
           (fact->value->traits & HAS_VAR && !fact->is_under_lock &&
            is_visible_to_caller(state, fact->value));
}

/* What is true of a parameter on every return, as after `if (error) abort()`. */
static bool is_asked_condition(const struct solver *solver, const struct fact *fact)
{
    return solver->function->question.conditions && fact->value->kind == TERM_PARAM;
}

/* Whether what was in CELL before has decided which locks are held. */
static bool replaces_flag(const struct state *state, const struct cell *cell)
{
    list_each (fact, state->facts)
        if (fact->is_decisive && fact->value->kind == TERM_LOAD &&
            fact->value->left == cell->address)
            return true;
    return false;
}

/* A constant that is stored beside a change of locks may be the flag that records it. */
static bool cell_is_worth_telling(const struct state *state, const struct cell *cell,
                                  bool changes_locks)
{
    term object = term_object(cell->address);
    bool is_in_result = state->result && object == term_object(state->result);
    if (cell->kind != CELL_VALUE || term_load_depth(cell->value) > MOST_LOAD_DEPTH)
        return false;
    if (cell->is_number && !cell->is_decisive && !(is_in_result && object->kind == TERM_LOCAL) &&
        !replaces_flag(state, cell) &&
        !(changes_locks && term_value(cell->value)->kind == TERM_CONSTANT))
        return false;
    return is_in_result || is_nameable(cell->address);
}

static bool ownership_is_worth_telling(const struct state *state, const struct owned *owned)
{
    if ((owned->status > OWNED_LOCK && !owned->is_handed_back) ||
        owned->subject->kind == TERM_LOCAL)
        return false;
    return owned->is_allocated ? is_handed_out(state, owned->subject)
                               : is_visible_to_caller(state, owned->subject);
}

static void prune(struct solver *solver, struct state *state, bool has_rivals)
{
    struct arena *arena = solver->arena;
    if (state->result && term_load_depth(state->result) > MOST_LOAD_DEPTH)
        state->result = term_var(result_var(solver), NULL);
    bool changes_locks =
        solver->infers ? !keeps_locks(state) : !is_neutral(contract_effects(solver->contract));
    if (!solver->infers)
        state->holds.count = state->released.count = state->holds.capacity =
            state->released.capacity = 0;
    list_remove_if(arena, &state->cells, cell, !cell_is_worth_telling(state, cell, changes_locks));
    while (state->cells.count > MOST_EXPORTED_CELLS && !state->holds.count)
        list_remove(arena, &state->cells, 0);
    /* A comparison that picks the result may put the caller's locks in order. */
    for (uint32_t i = 0; solver->flow.chooses && i < state->facts.count; i++)
        if (ordering_of(&state->facts.at[i], &(struct ordering){0}))
            list_edit(arena, &state->facts, i)->is_decisive = true;
    list_remove_if(arena, &state->facts, fact,
                   has_rivals ? !tells_outcomes_apart(state, fact)
                              : !is_asked_condition(solver, fact));
    list_remove_if(arena, &state->owned, owned, !ownership_is_worth_telling(state, owned));
    state->lapses.count = state->bindings.count = state->bindings.capacity = state->bound_vars = 0;
    state->lapses.capacity = 0;
    if (state->result)
        bind(solver, state, result_var(solver), state->result);
}

static void summarize_body(struct solver *solver)
{
    struct effects *effects = solver->effects;
    state_list merged = {0};
    bool has_rivals = solver->exits.count > 1;
    solver->is_careful = false;
    list_each (exit, solver->exits) {
        prune(solver, *exit, has_rivals);
        join(solver, &merged, *exit, solver->body->blocks.count);
    }
    bool is_all_doubt = true;
    list_each (outcome, merged)
        is_all_doubt &= (*outcome)->doubt != DOUBT_NONE;
    list_each (each, merged) {
        struct state *outcome = *each;
        outcome->result = binding_of(outcome, result_var(solver));
        if (is_all_doubt || !solver->infers)
            outcome->doubt = DOUBT_NONE;
        if (merged.count == 1)
            list_remove_if(solver->arena, &outcome->facts, fact, !is_asked_condition(solver, fact));
        effects->concerns_locks |=
            outcome->holds.count || outcome->threads.count || outcome->joined.count;
        list_each (owned, outcome->owned)
            effects->tears_down |= !owned->is_allocated && is_nameable(owned->subject);
        effects->hands_out_guarded |= outcome->result && lies_in_guarded_data(outcome->result);
        list_each (cell, outcome->cells)
            effects->hands_out_guarded |= lies_in_guarded_data(cell->value);
        list_push(lasting(), &effects->outcomes, state_keep(outcome));
    }
    effects->describes_memory = true;
    effects->is_pure = !solver->has_side_effects;
}

state_list brief_outcomes(bool returns, bool synchronizes)
{
    static struct state plain, synchronizing = {.has_synchronized = true};
    static struct state *outcomes[] = {&plain, &synchronizing};
    return (state_list){&outcomes[synchronizes], returns, 0};
}

static void summarize_briefly(struct solver *solver)
{
    bool synchronizes = false;
    list_each (exit, solver->exits)
        synchronizes |= (*exit)->has_synchronized;
    solver->effects->outcomes = brief_outcomes(solver->exits.count, synchronizes);
}

static bool says_what_happens(const struct effects *declared)
{
    list_each (outcome, declared->outcomes) {
        list_each (hold, (*outcome)->holds)
            if (!hold->from_caller)
                return true;
        if ((*outcome)->released.count || (*outcome)->result || (*outcome)->owned.count)
            return true;
    }
    return false;
}

/* Whether the body's stores and result can stand beside the contract's locks, as in a guard's
   constructor: the contract has one outcome, whose locks mean the same before and after. */
static bool leaves_rest_to_body(const struct solver *solver, const struct effects *declared)
{
    const struct state *outcome = declared->outcomes.at[0];
    if (declared->outcomes.count != 1 || solver->exits.count != 1 || outcome->result ||
        outcome->owned.count)
        return false;
    list_each (hold, outcome->holds)
        if (hold->lock->traits & (HAS_LOAD | HAS_RESULT) || hold->is_asserted)
            return false;
    return true;
}

static void adopt_locks(struct effects *effects, const struct state *declared)
{
    struct state *outcome = effects->outcomes.at[0];
    effects->is_pure = false;
    outcome->holds = declared->holds;
    outcome->released = declared->released;
    outcome->has_synchronized = true;
}

void make_outcomes(struct solver *solver)
{
    struct effects *effects = solver->effects;
    const struct effects *declared = contract_effects(solver->contract);
    if (solver->limit || solver->is_muted) {
        *effects = *declared;
        return;
    }
    /* The contract speaks first, so that its word is the one reported. */
    event_list inferred = effects->events;
    effects->events = (event_list){0};
    list_each (event, declared->events)
        effects_note_event(effects, *event);
    list_each (event, inferred) {
        bool is_declared = false;
        list_each (own, declared->events)
            is_declared |= (*event)->kind <= EVENT_EXCLUDE && (*event)->subject &&
                           term_same((*own)->subject, (*event)->subject) &&
                           !(*own)->conditions.count;
        if (!is_declared)
            effects_note_event(effects, *event);
    }
    effects->is_from_body = solver->detail >= DETAIL_EFFECTS;
    effects->is_brief = !effects->is_from_body;
    effects->is_inferred = solver->infers;
    note_habits(solver, effects);
    effects->moved_locks = solver->flow.moved_locks;
    effects->concerns_locks |= declared->concerns_locks;
    effects->tears_down = declared->tears_down;
    effects->lock_params |= declared->lock_params;
    bool speaks = says_what_happens(declared);
    if (speaks && !(effects->is_from_body && leaves_rest_to_body(solver, declared))) {
        effects->outcomes = declared->outcomes;
    } else if (effects->is_from_body) {
        summarize_body(solver);
        if (speaks)
            adopt_locks(effects, declared->outcomes.at[0]);
    } else {
        summarize_briefly(solver);
    }
}
