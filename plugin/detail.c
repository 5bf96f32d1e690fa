/* How closely a function has to be looked at.

   Most functions plainly keep the rules: the same locks are held on every path, and they cover
   every guarded access. That shows in an outline, which has only the calls and those accesses. An
   outline can acquit, but never convict. At the first doubt the function is solved again from its
   whole body, and if that finds anything, once more with all that it calls in full detail too. */
#include "solver.h"

void need_detail(struct solver *solver, enum detail detail)
{
    if (detail > solver->detail && detail > solver->shortfall->detail)
        solver->shortfall->detail = detail;
}

static void want_callee(struct solver *solver, struct ir_function *callee)
{
    if (callee && callee->body && !callee->known && callee->solved_in < DETAIL_CALLEES)
        list_push(lasting(), &solver->shortfall->callees, callee);
}

/* A callee that takes a struct as mere bytes may touch any field of it. */
static bool is_passed_as_bytes(term argument, const struct ir_function *callee, uint32_t index)
{
    decl_list params = callee->body->params;
    if (index >= params.count || params.at[index]->type->kind != IR_POINTER ||
        type_is_record(type_target(params.at[index]->type)))
        return false;
    struct ir_type *pointee = term_pointee(argument);
    return pointee && has_guards_within(pointee);
}

static bool concerns_threads(const struct effects *effects)
{
    list_each (outcome, effects->outcomes)
        if ((*outcome)->threads.count || (*outcome)->joined.count)
            return true;
    return false;
}

static void study_arguments(struct solver *solver, const struct ir_insn *call,
                            struct ir_function *callee)
{
    bool is_in_view = callee && callee->body;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        if (!argument || argument->kind == TERM_CONSTANT)
            continue;
        struct ir_function *passed = argument->traits & HAS_GLOBAL ? term_function(argument) : NULL;
        if (passed && (is_in_view || (callee && callee->known)))
            want_callee(solver, passed);
        bool is_guarded =
            (call->passes_annotated || !solver->body->is_outline) && lies_in_guarded_data(argument);
        solver->flow.concerns_locks |= is_guarded;
        /* Code out of view may store through the address of a pointer. */
        term place = term_bare(argument);
        solver->flow.moves_locks |= (place->kind == TERM_FIELD || place->kind == TERM_GLOBAL) &&
                                    place->decl->type->kind == IR_POINTER;
        if (is_in_view && (passed || is_guarded || is_passed_as_bytes(argument, callee, i))) {
            want_callee(solver, callee);
            solver->flow.vars[call->var].passes_guarded = true;
        }
        solver->flow.vars[call->var].passes_guarded |= is_guarded;
    }
}

/* Whether the callee could tell us more than its outline did. */
static bool may_matter(const struct solver *solver, const struct ir_insn *call,
                       const struct effects *effects)
{
    if (solver->flow.vars[call->var].last_use || effects->moves_locks)
        return true;
    list_each (argument, call->arguments) {
        if (!*argument || !(*argument)->traits)
            continue;
        /* What is reached through memory is neither ours nor a caller's to keep private. */
        term root = *argument;
        while (root->kind == TERM_NAMED || root->kind == TERM_FIELD || root->kind == TERM_INDEX)
            root = root->left;
        if (root->kind != TERM_LOAD || term_object(root->left)->kind != TERM_PARAM)
            return true;
    }
    return effects->concerns_locks;
}

void study_detail(struct solver *solver, const struct ir_insn *call, const struct effects *effects)
{
    struct ir_function *callee =
        call->address->kind == TERM_GLOBAL ? call->address->decl->function : NULL;
    const struct known_function *known = callee ? callee->known : NULL;
    study_arguments(solver, call, callee);
    solver->flow.moves_locks |= effects->moves_locks;
    if (solver->flow.vars[call->var].is_key ||
        (solver->detail == DETAIL_CALLEES && may_matter(solver, call, effects)))
        want_callee(solver, callee);
    if (known ? known->role >= KNOWN_SPAWN && known->role <= KNOWN_ONCE
              : effects->concerns_locks && concerns_threads(effects))
        need_detail(solver, DETAIL_CALLEES);
    /* An outline shows neither what is done with a pointer, nor whether a failure is tested for. */
    if ((known && known->role == KNOWN_CLEANUP_FRAME) || effects->hands_out_guarded ||
        (call->has_result && effects->concerns_locks && effects->outcomes.count > 1))
        need_detail(solver, DETAIL_BODY);
}

/* Only a store of a pointer to a struct with a lock could change which lock this is. */
static bool is_one_pointer_away(term lock)
{
    term pointer = term_bare(lock);
    while (pointer->kind == TERM_FIELD)
        pointer = term_bare(pointer->left);
    term address = pointer->kind == TERM_LOAD ? pointer->left : NULL;
    struct ir_type *type = address ? term_pointee(pointer) : NULL;
    return type && has_lock_within(type) && !(address->traits & (HAS_LOAD | HAS_LOCAL));
}

void check_detail_for(struct solver *solver, const struct state *state, const struct event *event)
{
    term lock = event->subject;
    if (event->kind == EVENT_UNSHARED) {
        need_detail(solver, DETAIL_CALLEES);
        return;
    }
    /* A lock named through memory may become another. */
    bool is_taken_here = event->kind == EVENT_TAKE && !event->inner->function;
    if (lock && lock->traits & HAS_LOAD && (event->kind == EVENT_NEED || is_taken_here) &&
        (solver->flow.moves_locks || !is_one_pointer_away(lock)))
        need_detail(solver, DETAIL_CALLEES);
    if (event->kind == EVENT_NEED)
        return;
    /* Two of a kind may be one lock, or be put in order by a test; a new one is nobody else's. */
    list_each (hold, state->holds)
        if (term_decl(hold->lock) == term_decl(lock) || !term_decl(hold->lock) || !term_decl(lock))
            need_detail(solver, DETAIL_CALLEES);
    if (state->owned.count && is_private(state, lock))
        need_detail(solver, DETAIL_BODY);
}

static bool keeps_locks(const struct state *exit)
{
    list_each (hold, exit->holds)
        if (!hold->from_caller)
            return false;
    return !exit->released.count;
}

void review_detail(struct solver *solver)
{
    const struct verdict *verdict = solver->verdict;
    if (solver->detail == DETAIL_CALLEES)
        return;
    if (solver->has_diverged || solver->sweeps.count || solver->limit)
        need_detail(solver, DETAIL_BODY);
    if (verdict->findings.count || verdict->at_origin.count || verdict->leaks.count ||
        solver->is_ambiguous)
        need_detail(solver, DETAIL_CALLEES);
    list_each (exit, solver->exits)
        if ((solver->infers && !keeps_locks(*exit)) ||
            ((*exit)->result && lies_in_guarded_data((*exit)->result)))
            need_detail(solver, DETAIL_CALLEES);
}
