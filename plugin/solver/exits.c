/* Entering and leaving a function: the locks that its contract gives it, and those that it must
   have when it returns. Where the contract is inferred, any locks will do, so long as a caller can
   name them and can tell which it has got. */
#include "../typing/typing.h"

static struct call own_call(const struct solver *solver, term result)
{
    return (struct call){.arguments = solver->params, .result = result};
}

static void hold_on_entry(struct solver *solver, struct state *state, const struct hold *promised)
{
    struct call call = own_call(solver, NULL);
    struct hold hold = *promised;
    hold.lock = import_term(&call, state, promised->lock);
    hold.from_caller = true;
    if (find_hold(NULL, state->holds, hold.lock) < 0)
        list_push(solver->arena, &state->holds, hold);
}

static struct state *entry_state(struct solver *solver, const struct state *outcome)
{
    struct state *state = NEW(solver->arena, struct state);
    list_each (fact, outcome->facts)
        if (!(fact->value->traits & HAS_RESULT) && !learn(solver, state, fact->value, fact->range))
            return NULL;
    list_each (hold, outcome->holds)
        if (hold->from_caller)
            hold_on_entry(solver, state, hold);
    list_each (hold, outcome->released)
        hold_on_entry(solver, state, hold);
    if (solver->contract)
        list_each (clause, solver->contract->clauses)
            if (clause->kind == CLAUSE_UNSHARED)
                set_ownership(solver, state,
                              (struct owned){.subject = term_object(clause->subject)});
    return state;
}

void make_entry_states(struct solver *solver, state_list *states)
{
    const struct effects *promised = contract_effects(solver->contract);
    list_each (outcome, promised->outcomes) {
        struct state *state = entry_state(solver, *outcome);
        if (state)
            join(solver, states, state, 0);
    }
}

void run_return(struct solver *solver, struct state *state, const struct ir_block *block)
{
    struct ir_type *type = type_target(solver->function->decl->type);
    state->result = evaluate(state, block->value);
    if (hides_failure(solver, state))
        return;
    if (!state->left_at)
        state->left_at = block->site ? block->site : solver->body->end;
    settle_pending(solver, state);
    if (typing.is_used)
        type_return(solver, state);
    if (state->result && type_signature(type) && !solver->is_muted)
        check_function_fits(solver->verdict, state->result,
                            &(struct event){.kind = EVENT_ESCAPE,
                                            .contract = contract_of_type(type),
                                            .function = solver->function,
                                            .site = state->left_at});
    if (solver->detail > DETAIL_OUTLINE)
        record_step(solver, state,
                    (struct step){.kind = STEP_RETURN,
                                  .site = state->left_at,
                                  .target = type->kind == IR_POINTER ? state->result : NULL});
    list_push(solver->arena, &solver->exits, state);
}

static bool is_owed(const struct hold *hold)
{
    return !hold->is_asserted && !hold->is_forgiven;
}

static void report_missing(struct solver *solver, const struct state *state,
                           const struct hold *promised)
{
    const struct lapse *lapse = find_lapse(state, promised->lock);
    int index = find_hold(state, state->holds, promised->lock);
    if (state->doubt || (lapse && lapse->report))
        return;
    const char *how = index < 0                       ? ""
                      : promised->mode == MODE_SHARED ? " for reading"
                                                      : " exclusively";
    struct finding *finding =
        report(solver, TAG_LEAK, state->left_at, "'%s' returns without holding '%s'%s",
               solver->function->decl->name, spell_lock(promised->lock), how);
    if (!finding)
        return;
    finding_add_note(finding, promised->site, "its contract says that it is held on return");
    if (lapse)
        finding_add_note(finding, lapse->site, "'%s' was released here",
                         spell_lock(promised->lock));
    tell_path(finding, state->facts);
}

static bool all_exits_hold(const struct solver *solver, const struct hold *hold)
{
    list_each (exit, solver->exits)
        if (!(*exit)->doubt && find_hold(NULL, (*exit)->holds, hold->lock) < 0)
            return false;
    return true;
}

static void check_against(struct solver *solver, struct state *state, const struct state *outcome)
{
    static const struct state on_entry;
    struct call call = own_call(solver, state->result);
    struct state *left = state_copy(solver->arena, state);
    list_each (each, outcome->holds) {
        struct hold promised = *each;
        if (each->is_asserted)
            continue;
        promised.lock = import_term(&call, each->from_caller ? &on_entry : state, each->lock);
        int index = find_hold(left, left->holds, promised.lock);
        struct hold *hold = index < 0 ? NULL : list_edit(solver->arena, &left->holds, index);
        if (!hold || (hold->mode != MODE_EITHER && promised.mode != MODE_EITHER &&
                      hold->mode != promised.mode))
            report_missing(solver, state, &promised);
        if (hold && !--hold->depth)
            list_remove(solver->arena, &left->holds, (uint32_t)index);
    }
    list_each (hold, left->holds) {
        bool is_null = facts_imply(state, term_object(hold->lock), ZERO);
        struct finding *finding =
            is_owed(hold) && !is_null ? report_leak(solver, state, hold) : NULL;
        if (finding && !hold->from_caller && is_nameable(hold->lock) &&
            all_exits_hold(solver, hold))
            suggest_annotation(finding, solver->function,
                               hold->mode == MODE_SHARED ? "RT_ACQUIRES_SHARED" : "RT_ACQUIRES",
                               hold->lock);
    }
}

static void check_contract(struct solver *solver, struct state *state)
{
    const struct effects *promised = contract_effects(solver->contract);
    struct call call = own_call(solver, state->result);
    bool has_checked = false;
    list_each (outcome, promised->outcomes) {
        struct state *way = state_copy(solver->arena, state);
        /* A result that was never tested for null is not null. */
        bool applies = !(has_checked && (*outcome)->doubt);
        list_each (fact, (*outcome)->facts)
            applies =
                applies && learn(solver, way, import_term(&call, state, fact->value), fact->range);
        if (applies)
            check_against(solver, way, *outcome);
        has_checked |= applies;
    }
    term returned = promised->outcomes.at[0]->result;
    if (returned && state->result && is_nameable(state->result) &&
        term_value(state->result)->kind != TERM_CONSTANT &&
        !term_same(import_term(&call, state, returned), state->result))
        report(solver, TAG_CONTRACT, state->left_at,
               "'%s' returns '%s', but is declared to return '%s'", solver->function->decl->name,
               spell_lock(state->result), spell_lock(import_term(&call, state, returned)));
}

static bool results_may_agree(const struct state *a, const struct state *b)
{
    static const struct range classes[] = {
        {INT64_MIN, -1, false}, {0, 0, false}, {1, INT64_MAX, false}};
    if (!a->result || !b->result)
        return true;
    if (!facts_allow(a, a->result, facts_bounds(b, b->result)) ||
        !facts_allow(b, b->result, facts_bounds(a, a->result)))
        return false;
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (facts_allow(a, a->result, classes[i]) && facts_allow(b, b->result, classes[i]))
            return true;
    return false;
}

/* Whether A tells its caller something that B does not. */
static bool is_marked(const struct state *a, const struct state *b)
{
    list_each (fact, a->facts)
        if (fact_is_visible(fact) && !facts_allow(b, fact->value, fact->range))
            return true;
    list_each (cell, a->cells) {
        term other = memory_at(b, cell->address);
        if (cell->is_decisive && is_nameable(cell->address) &&
            (!other || !term_same(other, cell->value)))
            return true;
    }
    return false;
}

static bool look_alike(const struct state *a, const struct state *b)
{
    return results_may_agree(a, b) && !is_marked(a, b) && !is_marked(b, a);
}

static bool holds_alike(const struct state *state, const struct hold *hold)
{
    /* Locks inside two results are one lock to the caller. */
    list_each (other, state->holds)
        if (!is_nameable(hold->lock) && !is_nameable(other->lock) &&
            term_decl(other->lock) == term_decl(hold->lock))
            return true;
    return find_hold(NULL, state->holds, hold->lock) >= 0;
}

/* Whether STATE has a lock that OTHER lacks; if so, that is reported, and set right. */
static bool reconcile(struct solver *solver, struct state *state, struct state *other)
{
    for (uint32_t i = 0; i < state->holds.count; i++) {
        const struct hold *hold = &state->holds.at[i];
        if (!is_owed(hold) || holds_alike(other, hold) ||
            find_hold(NULL, state->released, hold->lock) >= 0)
            continue;
        struct finding *finding = report_leak(solver, state, hold);
        if (finding && other->left_at != state->left_at)
            finding_add_note(finding, other->left_at,
                             "here it returns without it, and callers cannot tell the two apart");
        list_remove(solver->arena, &state->holds, i);
        return true;
    }
    list_each (hold, other->released) {
        if (find_hold(NULL, state->released, hold->lock) >= 0 ||
            find_hold(NULL, other->holds, hold->lock) >= 0)
            continue;
        struct finding *finding =
            report(solver, TAG_LEAK, state->left_at,
                   "'%s' releases its caller's '%s' on some paths, but not on this one",
                   solver->function->decl->name, spell_lock(hold->lock));
        if (finding) {
            tell_hold(finding, hold, "is released");
            tell_path(finding, state->facts);
        }
        list_push(solver->arena, &state->released, *hold);
        return true;
    }
    return false;
}

static void check_inferred(struct solver *solver, struct state *state)
{
    for (uint32_t i = state->holds.count; i-- > 0;) {
        const struct hold *hold = &state->holds.at[i];
        bool is_visible = is_visible_to_caller(state, hold->lock);
        if (is_owed(hold) && !is_visible)
            report_leak(solver, state, hold);
        if (hold->is_forgiven || !is_visible)
            list_remove(solver->arena, &state->holds, i);
    }
}

void check_exits(struct solver *solver)
{
    if (solver->is_muted)
        return;
    list_each (exit, solver->exits)
        if (solver->infers)
            check_inferred(solver, *exit);
        else if ((*exit)->doubt != DOUBT_UNNOTICED)
            check_contract(solver, *exit);
    if (!solver->infers || !solver->has_diverged)
        return;
    list_each (exit, solver->exits)
        list_each (other, solver->exits)
            while (!(*exit)->doubt && !(*other)->doubt && !same_locks(*exit, *other) &&
                   look_alike(*exit, *other) && reconcile(solver, *exit, *other))
                solver->is_ambiguous = true;
}
