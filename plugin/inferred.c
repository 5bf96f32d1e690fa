/* From a function's inferred effects back to the clauses of a contract: the inverse of contract.c.
   Effects say more than clauses can, so this keeps what a caller in another file has to know. */
#include "solver/solver.h"

static struct clause *find_clause(struct contract *contract, enum clause_kind kind, term subject)
{
    list_each (clause, contract->clauses)
        if (clause->kind == kind && term_same(clause->subject, subject))
            return clause;
    return NULL;
}

static void add_clause(struct contract *contract, struct clause clause)
{
    if (!find_clause(contract, clause.kind, clause.subject))
        list_push(lasting(), &contract->clauses, clause);
}

static bool tests_param(const struct fact *fact)
{
    return fact->value->kind == TERM_PARAM && fact->range.low == fact->range.high;
}

static const struct fact *param_condition(const struct event *need)
{
    list_each (fact, need->conditions)
        if (tests_param(fact))
            return fact;
    return NULL;
}

static const struct event *find_take(const struct effects *effects, term lock)
{
    list_each (event, effects->events)
        if ((*event)->kind == EVENT_TAKE && term_same((*event)->subject, lock) &&
            !lock_is_reentrant(lock))
            return *event;
    return NULL;
}

/* As with `if (!is_locked) lock ()`: the test of a parameter that tells NEED from TAKE. */
static const struct fact *deciding_test(const struct event *need, const struct event *take)
{
    const struct fact *test = param_condition(need);
    const struct state taking = {.facts = take->conditions};
    return test && !facts_allow(&taking, test->value, test->range) ? test : NULL;
}

/* A function that takes the lock itself cannot simply require it. */
static void add_need(struct contract *contract, const struct effects *effects,
                     const struct event *need)
{
    const struct event *take = find_take(effects, need->subject);
    const struct fact *condition = take ? deciding_test(need, take) : NULL;
    struct clause clause = {.kind = CLAUSE_REQUIRES,
                            .mode = need->mode == MODE_EXCLUSIVE ? MODE_EXCLUSIVE : MODE_SHARED,
                            .subject = need->subject,
                            .tested = condition ? condition->value : NULL,
                            .when = condition ? condition->range : ZERO};
    struct clause *known = find_clause(contract, CLAUSE_REQUIRES, need->subject);
    if (known && clause.mode == MODE_EXCLUSIVE)
        known->mode = MODE_EXCLUSIVE;
    else if (condition || !take)
        add_clause(contract, clause);
}

/* LOCK as of the return, when it may be reached through the result or an out parameter. */
static term as_returned(const struct state *outcome, term lock)
{
    term result = outcome->result ? term_value(outcome->result) : NULL;
    if (result && result->traits && result->kind != TERM_PARAM) {
        term inside = term_replace(lock, result, term_result());
        if (inside != lock)
            return inside;
    }
    if (is_nameable(lock))
        return lock;
    list_each (cell, outcome->cells)
        if (is_nameable(cell->address) && term_contains(lock, term_value(cell->value)))
            return term_replace(lock, term_value(cell->value), term_load(cell->address, NULL));
    return lock;
}

static bool has_effect(const struct state *outcome, const struct clause *clause)
{
    hold_list holds = clause->kind == CLAUSE_RELEASES ? outcome->released : outcome->holds;
    list_each (hold, holds)
        if (term_same(as_returned(outcome, hold->lock), clause->subject))
            return true;
    return false;
}

/* Whether the outcomes that have CLAUSE's effect are just those in which TESTED is in WHEN. */
static bool decides(const struct effects *effects, const struct clause *clause, term tested,
                    struct range when)
{
    list_each (each, effects->outcomes) {
        const struct state *outcome = *each;
        term value = tested->kind == TERM_RESULT ? outcome->result : tested;
        bool has = has_effect(outcome, clause);
        if (!outcome->doubt &&
            (!value || !facts_imply(outcome, value, has ? when : range_negated(when))))
            return false;
    }
    return true;
}

/* A lock inside the result is understood to be held only if there is a result. */
static bool is_unconditional(const struct effects *effects, const struct clause *clause)
{
    list_each (each, effects->outcomes) {
        const struct state *outcome = *each;
        bool is_null = clause->subject->traits & HAS_RESULT && outcome->result &&
                       facts_imply(outcome, outcome->result, ZERO);
        if (!outcome->doubt && !is_null && !has_effect(outcome, clause))
            return false;
    }
    return true;
}

static void find_condition(const struct effects *effects, const struct state *outcome,
                           struct clause *clause)
{
    struct range results[] = {ZERO, NOT_ZERO,
                              outcome->result ? facts_bounds(outcome, outcome->result) : ZERO};
    if (is_unconditional(effects, clause))
        return;
    list_each (fact, outcome->facts)
        if (tests_param(fact) && decides(effects, clause, fact->value, fact->range)) {
            clause->tested = fact->value;
            clause->when = fact->range;
            return;
        }
    clause->tested = clause->subject;
    for (size_t i = 0; i < COUNT_OF(results) && clause->tested == clause->subject; i++)
        if (results[i].low == results[i].high &&
            decides(effects, clause, term_result(), results[i])) {
            clause->tested = term_result();
            clause->when = results[i];
        }
}

static void add_changes(struct contract *contract, const struct effects *effects,
                        const struct state *outcome, enum clause_kind kind)
{
    hold_list holds = kind == CLAUSE_RELEASES ? outcome->released : outcome->holds;
    list_each (hold, holds) {
        if (hold->from_caller)
            continue;
        struct clause clause = {
            .kind = hold->is_asserted && kind == CLAUSE_ACQUIRES ? CLAUSE_ASSERTS : kind,
            .mode = hold->mode,
            .subject = as_returned(outcome, hold->lock)};
        find_condition(effects, outcome, &clause);
        if (!clause.tested || clause.kind != CLAUSE_ASSERTS)
            add_clause(contract, clause);
    }
}

static bool lets_escape(const struct effects *effects, term param)
{
    list_each (event, effects->events)
        if ((*event)->kind == EVENT_ESCAPE && term_same((*event)->subject, param))
            return true;
    return false;
}

/* What it would be content with, in place of a lock. */
static void add_unshared(struct contract *contract, const struct effects *effects, term inside)
{
    term object = term_object(inside);
    if (object->kind == TERM_PARAM && !lets_escape(effects, object))
        add_clause(contract, (struct clause){.kind = CLAUSE_UNSHARED, .subject = object});
}

static bool is_failure(const struct ir_function *function, const struct state *outcome)
{
    return type_target(function->decl->type)->kind == IR_POINTER && outcome->result &&
           facts_imply(outcome, outcome->result, ZERO);
}

static bool owns_lock(const struct state *outcome, const struct clause *clause)
{
    list_each (owned, outcome->owned)
        if (owned->status == OWNED_LOCK &&
            term_same(as_returned(outcome, owned->lock), clause->subject))
            return true;
    return false;
}

static void add_teardowns(struct contract *contract, const struct ir_function *function,
                          const struct state *outcome)
{
    list_each (owned, outcome->owned) {
        /* A contract cannot say that other threads had their turn first. */
        if (owned->status != OWNED_LOCK || (owned->is_dying && outcome->has_synchronized))
            continue;
        struct clause clause = {.kind = owned->is_dying ? CLAUSE_DESTROYS : CLAUSE_INITIALIZES,
                                .subject = as_returned(outcome, owned->lock)};
        bool is_sure = !owned->is_dying || !(clause.subject->traits & HAS_RESULT);
        list_each (other, function->effects->outcomes)
            is_sure &= is_failure(function, *other) || owns_lock(*other, &clause);
        if (is_sure)
            add_clause(contract, clause);
    }
}

static void add_getter(struct contract *contract, const struct ir_function *function)
{
    const struct effects *effects = function->effects;
    struct ir_type *type = type_target(function->decl->type);
    term result = effects->outcomes.count == 1 ? effects->outcomes.at[0]->result : NULL;
    if (result && type->kind == IR_POINTER && type_is_lock(type_target(type)) &&
        is_nameable(result) && term_value(result)->kind != TERM_CONSTANT)
        add_clause(contract, (struct clause){.kind = CLAUSE_RETURNS, .subject = result});
}

struct contract inferred_contract(const struct ir_function *function)
{
    const struct effects *effects = function->effects;
    struct contract contract = {0};
    if (!effects->is_inferred)
        return contract;
    list_each (outcome, effects->outcomes) {
        add_changes(&contract, effects, *outcome, CLAUSE_RELEASES);
        add_changes(&contract, effects, *outcome, CLAUSE_ACQUIRES);
        add_teardowns(&contract, function, *outcome);
    }
    list_each (each, effects->events) {
        const struct event *need = *each;
        if (need->kind != EVENT_NEED || !need->subject)
            continue;
        if (need->owner && need->purpose != FOR_CALL)
            add_unshared(&contract, effects, need->owner);
        if (!need->released_at && !find_clause(&contract, CLAUSE_RELEASES, need->subject))
            add_need(&contract, effects, need);
    }
    add_getter(&contract, function);
    return contract;
}
