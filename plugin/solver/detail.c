/* How closely a function has to be looked at.

   Most functions plainly keep the rules: the same locks are held on every path, and they cover
   every guarded access. That shows in an outline, which has only the calls and those accesses. An
   outline can acquit, but never convict. At the first doubt the function is solved again from its
   whole body, and if that finds anything, once more knowing the effects of all that it calls. */
#include "solver.h"

void need_detail(struct solver *solver, enum detail detail)
{
    if (detail > solver->detail && detail > solver->shortfall->detail)
        solver->shortfall->detail = detail;
}

static void want_callee(struct solver *solver, struct ir_function *callee)
{
    if (callee && callee->body && !callee->known && callee->solved_in < DETAIL_EFFECTS)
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
        if ((place->kind == TERM_FIELD || place->kind == TERM_GLOBAL) &&
            place->decl->type->kind == IR_POINTER)
            solver->flow.moved_locks |= locks_moved_by(place->decl->type, place->decl);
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
    const struct var_flow *result = &solver->flow.vars[call->var];
    bool judges = solver->detail == DETAIL_CALLEES;
    if (effects->moved_locks || result->is_returned ||
        (judges && (result->last_use || effects->concerns_locks)))
        return true;
    list_each (argument, call->arguments) {
        term root = *argument;
        while (root &&
               (root->kind == TERM_NAMED || root->kind == TERM_FIELD || root->kind == TERM_INDEX))
            root = root->left;
        if (!root || root->kind == TERM_CONSTANT)
            continue;
        /* What is reached through a caller's memory is not the caller's to keep private. */
        if (root->kind == TERM_LOAD && term_object(root->left)->kind != TERM_LOCAL &&
            term_object(root->left)->kind != TERM_VAR)
            continue;
        if (judges ||
            (root->kind != TERM_GLOBAL && root->kind != TERM_LOCAL && root->kind != TERM_OPERATOR))
            return true;
    }
    return false;
}

void study_detail(struct solver *solver, const struct ir_insn *call, const struct effects *effects)
{
    struct ir_function *callee =
        call->address->kind == TERM_GLOBAL ? call->address->decl->function : NULL;
    const struct known_function *known = callee ? callee->known : NULL;
    study_arguments(solver, call, callee);
    solver->flow.moved_locks |= effects->moved_locks;

    if (solver->flow.vars[call->var].is_key ||
        (solver->detail >= DETAIL_EFFECTS && may_matter(solver, call, effects)))
        want_callee(solver, callee);
    if (known ? known->role >= KNOWN_SPAWN && known->role <= KNOWN_ONCE
              : effects->concerns_locks && concerns_threads(effects))
        need_detail(solver, DETAIL_CALLEES);
    /* An outline shows neither what is done with a pointer, nor whether a failure is tested for. */
    if ((known && known->role == KNOWN_CLEANUP_FRAME) || effects->hands_out_guarded ||
        (call->has_result && effects->concerns_locks && effects->outcomes.count > 1))
        need_detail(solver, DETAIL_BODY);
}

/* A lock that is named through memory may become another while the function runs. */
static void watch_pointers(struct solver *solver, term lock)
{
    term pointer = term_bare(lock);
    while (pointer->kind == TERM_FIELD ||
           (pointer->kind == TERM_INDEX && !(pointer->right->traits & HAS_LOAD)))
        pointer = term_bare(pointer->left);
    struct ir_type *type = pointer->kind == TERM_LOAD ? term_pointee(pointer->left) : NULL;
    uint64_t kind = type ? locks_moved_by(type, term_decl(pointer->left)) : 0;
    if (!kind) {
        bool is_struct = type && type_element(type)->kind == IR_POINTER &&
                         type_is_record(type_target(type_element(type)));
        need_detail(solver, is_struct ? DETAIL_EFFECTS : DETAIL_BODY);
        return;
    }
    /* A store through a pointer to a pointer could be to any field; those to locals are not
     * counted. */
    if ((kind | locks_moved_by(type, NULL)) & solver->flow.moved_locks ||
        term_object(pointer->left)->kind == TERM_LOCAL)
        need_detail(solver, DETAIL_BODY);
    if (kind & solver->flow.moved_locks & ~solver->watched_locks)
        list_each (routine, solver->function->mentions)
            if (effects_of_function((*routine)->function)->moved_locks & kind)
                want_callee(solver, (*routine)->function);
    solver->watched_locks |= kind;
    if (pointer->left->traits & HAS_LOAD)
        watch_pointers(solver, pointer->left);
}

void check_detail_for(struct solver *solver, const struct state *state, const struct event *event)
{
    term lock = event->subject;
    if (event->kind == EVENT_UNSHARED) {
        need_detail(solver, DETAIL_CALLEES);
        return;
    }

    bool is_taken_here = event->kind == EVENT_TAKE && !event->inner->function;
    if (lock && lock->traits & HAS_LOAD && (event->kind == EVENT_NEED || is_taken_here))
        watch_pointers(solver, lock);
    if (event->kind == EVENT_NEED)
        return;
    /* Two of a kind may be one lock, or be put in order by a test; a new one is nobody else's. */
    list_each (hold, state->holds)
        if (term_decl(hold->lock) == term_decl(lock) || !term_decl(hold->lock) || !term_decl(lock))
            need_detail(solver, DETAIL_BODY);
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
        if (solver->infers && !keeps_locks(*exit))
            need_detail(solver, DETAIL_CALLEES);
        else if ((*exit)->result && lies_in_guarded_data((*exit)->result))
            need_detail(solver, DETAIL_EFFECTS);
}
