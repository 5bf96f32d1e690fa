/* How closely a function has to be looked at.

   Most functions plainly keep the rules: the same locks are held on every path, and they cover
   every guarded access. That shows in an outline, which has only the calls and those accesses. An
   outline can acquit, but never convict. At the first doubt the function is solved again from its
   whole body, and if that finds anything, once more knowing the effects of what it calls. */
#include "solver.h"

#include <string.h>

void need_detail(struct solver *solver, enum detail detail)
{
    /* The paths may have come apart only because a test was skipped. */
    solver->function->minds_tests |= solver->has_diverged;
    if (solver->flow.skips_tests && solver->has_diverged) {
        detail = solver->detail;
    } else if (detail <= solver->detail) {
        return;
    }
    if (detail > solver->shortfall->detail)
        solver->shortfall->detail = detail;
}

void start_again(struct solver *solver)
{
    if (!solver->shortfall->detail)
        solver->shortfall->detail = solver->detail;
}

static bool is_quiet(struct ir_function *function, const struct effects *effects)
{
    const struct known_function *known = function->known;
    if (known && (known->role == KNOWN_SYNCHRONIZE || known->role == KNOWN_AROUND_FORK ||
                  strpbrk(known->arguments, "ck")))
        return false;
    return !effects->concerns_locks && !effects->tears_down && !effects->has_demands &&
           !effects->hands_out_guarded && effects->outcomes.count == 1;
}

static bool may_fail_rarely(const struct effects *effects)
{
    list_each (outcome, effects->outcomes)
        if ((*outcome)->doubt)
            return true;
    return false;
}

void note_habits(const struct solver *solver, struct effects *effects)
{
    list_each (routine, solver->function->mentions) {
        const struct ir_function *callee = (*routine)->function;
        effects->may_tear_down |= callee->effects && callee->effects->may_tear_down;
        effects->may_store_pointers |= callee->effects && callee->effects->may_store_pointers;
        effects->stored_numbers |= callee->effects ? callee->effects->stored_numbers : 0;
    }
    effects->may_tear_down |= solver->flow.tears_down;
    effects->may_store_pointers |= solver->body->stores_pointers;
    effects->stored_numbers |= solver->body->stored_numbers;
}

void note_omissions(struct ir_function *function)
{
    const struct effects *effects = effects_of_function(function);
    struct omissions *omissions = &function->omissions;
    *omissions = (struct omissions){.is_quiet = is_quiet(function, effects),
                                    .tests_of_result_matter =
                                        effects->concerns_locks && effects->outcomes.count > 1};
    if (!omissions->is_quiet || function->names_locks)
        return;
    omissions->is_idle = !effects->outcomes.at[0]->has_synchronized && !effects->moved_locks &&
                         (function->known || function->is_builtin || does_nothing(function));
    if (function->summary && function->summary->is_trimmed)
        omissions->params = ~function->summary->used_params;
}

void restore_calls(struct solver *solver)
{
    for (uint32_t var = 0; var < solver->body->vars.count; var++) {
        struct ir_function *callee = solver->body->vars.at[var].abridged;
        if (!callee || !solver->flow.vars[var].is_key)
            continue;
        solver->shortfall->is_too_abridged = true;
        callee->names_locks = true;
        note_omissions(callee);
        want_callee(solver, callee, (struct question){.result = true});
    }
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

/* Whether the worst that the callee could do with the arguments ASKED is what its prototype allows:
   to write through them during the call. It has no way to hand them back. */
static bool is_as_if_unseen(const struct solver *solver, const struct ir_insn *call, uint32_t asked)
{
    const struct ir_function *callee = direct_callee(call);
    if (!callee || !callee->body || !callee->omissions.is_quiet ||
        solver->body->vars.at[call->var].is_pointer ||
        type_is_record(type_target(callee->decl->type)) ||
        call->arguments.count > callee->body->params.count)
        return false;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        struct ir_type *type = callee->body->params.at[i]->type;
        bool is_plain_struct = type->kind == IR_POINTER && type_is_record(type_target(type));
        if (asked >> i % 32 & 1 ? !is_plain_struct || type->target_is_const
                                : argument && type->kind != IR_SCALAR &&
                                      (!is_plain_struct || argument->traits & HAS_LOCAL))
            return false;
    }
    return true;
}

static void study_arguments(struct solver *solver, const struct ir_insn *call,
                            struct ir_function *callee)
{
    struct var_flow *result = &solver->flow.vars[call->var];
    struct ir_function *callback = NULL;
    bool is_in_view = callee && callee->body, passes_code = false;
    uint32_t asked = 0, guarded = 0, callbacks = 0;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        if (!argument || argument->kind == TERM_CONSTANT)
            continue;
        struct ir_function *passed = argument->traits & HAS_GLOBAL ? term_function(argument) : NULL;
        bool is_guarded = lies_in_guarded_data(argument);
        guarded |= is_guarded ? param_bit(i) : 0;
        /* Code out of view may store through the address of a pointer. */
        term place = term_bare(argument);
        if ((place->kind == TERM_FIELD || place->kind == TERM_GLOBAL) &&
            place->decl->type->kind == IR_POINTER)
            solver->flow.moved_locks |= locks_moved_by(place->decl->type, place->decl);
        callbacks |= passed ? param_bit(i) : 0;
        callback = passed ? passed : callback;
        solver->flow.moved_locks |= passed ? effects_of_function(passed)->moved_locks : 0;
        passes_code |= may_be_function(argument);
        if (is_guarded || (is_in_view ? is_passed_as_bytes(argument, callee, i)
                                      : callee && callee->known && solver->body->is_outline))
            asked |= param_bit(i);
    }
    solver->flow.concerns_locks |= guarded != 0;
    result->passes_guarded |= asked || passes_code;
    if (callback && callee && callee->known && (guarded || !strchr(callee->known->arguments, 'c')))
        want_callee(solver, callback, EVERY_QUESTION);
    if (passes_code && callee && callee->known && !strchr(callee->known->arguments, 'c'))
        need_detail(solver, DETAIL_BODY);
    bool follows_all = callback && is_in_view && (asked || solver->detail >= DETAIL_EFFECTS);
    for (uint32_t i = 0; follows_all && i < call->arguments.count; i++)
        if (callbacks & param_bit(i) && call->arguments.at[i])
            want_callee(solver, term_function(call->arguments.at[i]),
                        (struct question){.params = UINT32_MAX});
    if (callback || (asked && !(solver->body->is_outline && is_as_if_unseen(solver, call, asked))))
        want_callee(solver, callee,
                    (struct question){.params = follows_all ? UINT32_MAX : asked | callbacks,
                                      .guarded = guarded,
                                      .result = solver->body->vars.at[call->var].is_pointer});
}

void study_detail(struct solver *solver, const struct ir_insn *call, const struct effects *effects)
{
    struct ir_function *callee = direct_callee(call);
    const struct known_function *known = callee ? callee->known : NULL;
    if (call->passes_notable || !solver->body->is_outline)
        study_arguments(solver, call, callee);
    if (solver->flow.vars[call->var].is_key)
        want_callee(solver, callee, (struct question){.result = true});
    if (callee && callee->omissions.is_quiet)
        return;
    if (known ? known->role >= KNOWN_SPAWN && known->role <= KNOWN_ONCE
              : effects->concerns_locks && concerns_threads(effects))
        need_detail(solver, DETAIL_RELATED);
    /* An outline shows neither what is done with a pointer, nor whether a failure is tested for. */
    if ((known && known->role == KNOWN_CLEANUP_FRAME) || effects->hands_out_guarded ||
        (call->has_result && effects->concerns_locks && effects->outcomes.count > 1 &&
         (known || !callee || may_fail_rarely(effects) ||
          solver->body->vars.at[call->var].is_pointer)))
        need_detail(solver, DETAIL_BODY);
}

/* A lock that is named through memory may become another while the function runs. */
static void watch_pointers(struct solver *solver, term lock)
{
    term pointer = term_bare(lock);
    while (pointer->kind == TERM_FIELD ||
           (pointer->kind == TERM_INDEX && !(pointer->right->traits & HAS_LOAD)))
        pointer = term_bare(pointer->left);
    if (pointer->kind == TERM_INDEX && !solver->body->is_outline) {
        if (pointer->left->traits & HAS_LOAD)
            watch_pointers(solver, pointer->left);
        return;
    }
    if (pointer->kind == TERM_LOAD && pointer->right && solver->body->is_outline)
        return;
    struct ir_type *type = pointer->kind == TERM_LOAD ? term_pointee(pointer->left) : NULL;
    uint64_t kind = type ? locks_moved_by(type, term_decl(pointer->left)) : 0;
    if (!kind) {
        need_detail(solver, DETAIL_BODY);
        if (type && type_element(type)->kind == IR_POINTER && !solver->body->is_outline)
            ask_about_pointer(solver, pointer->left);
        return;
    }
    /* A store through a pointer to a pointer could be to any field. */
    kind |= locks_moved_by(type, NULL);
    if (kind & solver->flow.moved_locks || term_object(pointer->left)->kind == TERM_LOCAL) {
        solver->function->minds_tests = true;
        need_detail(solver, DETAIL_BODY);
    }
    if (kind & solver->flow.moved_locks & ~solver->watched_locks) {
        list_each (routine, solver->function->mentions)
            if (effects_of_function((*routine)->function)->moved_locks & kind)
                want_callee(solver, (*routine)->function, (struct question){.moves = kind});
        if (solver->shortfall->callees.count)
            start_again(solver);
    }
    solver->watched_locks |= kind;
    if (pointer->left->traits & HAS_LOAD)
        watch_pointers(solver, pointer->left);
}

static bool holds_its_kind(const struct state *state, term lock)
{
    list_each (hold, state->holds)
        if (term_decl(hold->lock) == term_decl(lock) || !term_decl(hold->lock) || !term_decl(lock))
            return true;
    return false;
}

void check_detail_for(struct solver *solver, const struct state *state, const struct event *event)
{
    term lock = event->subject;
    if (event->kind == EVENT_UNSHARED) {
        need_detail(solver, DETAIL_CALLEES);
        return;
    }

    /* Two of a kind may be one lock, or be put in order by a test; a new one is nobody else's. */
    bool is_need = event->kind == EVENT_NEED, is_second = !is_need && holds_its_kind(state, lock);
    bool is_taken_here = event->kind == EVENT_TAKE && !event->inner->function;
    if (lock && lock->traits & HAS_LOAD && (is_need || is_taken_here || is_second))
        watch_pointers(solver, lock);
    if (is_second || (!is_need && state->owned.count && is_private(state, lock)))
        need_detail(solver, DETAIL_BODY);
}

/* That a lock is taken again, say, may rest on a test in any function further down. */
static bool rests_on_own_paths(const struct verdict *verdict)
{
    list_each (finding, verdict->findings)
        if ((*finding)->tag != TAG_UNGUARDED && (*finding)->tag != TAG_REQUIRES &&
            (*finding)->tag != TAG_LEAK)
            return false;
    return !verdict->at_origin.count && !verdict->leaks.count;
}

/* Callers will name the locks that are left to them, so the stores up to the return matter. */
static void review_watched_pointer(struct solver *solver)
{
    list_each (exit, solver->exits)
        if (!keeps_locks(*exit) && !solver->function->changes_locks) {
            solver->function->changes_locks = true;
            start_again(solver);
        }
}

void review_detail(struct solver *solver)
{
    const struct verdict *verdict = solver->verdict;
    if (solver->watched_pointer && !solver->contract)
        review_watched_pointer(solver);
    if (solver->detail == DETAIL_CALLEES)
        return;
    if (solver->has_diverged || solver->limit)
        need_detail(solver, DETAIL_BODY);
    if (verdict->findings.count || solver->is_ambiguous)
        need_detail(solver, DETAIL_RELATED);
    if (!rests_on_own_paths(verdict) || (solver->limit && solver->detail > DETAIL_OUTLINE))
        need_detail(solver, DETAIL_CALLEES);
    list_each (exit, solver->exits)
        if (solver->infers && !keeps_locks(*exit))
            need_detail(solver, DETAIL_RELATED);
        else if ((*exit)->result && lies_in_guarded_data((*exit)->result))
            need_detail(solver, DETAIL_EFFECTS);
}
