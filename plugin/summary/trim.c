/* Dropping from a summary what lock order cannot depend on. What is left is stored in the object,
   and each byte of it costs the compiler and the assembler time. Callees are trimmed first, so a
   call of one that does nothing of interest goes, and so does an argument that it ignores. */
#include "../solver/solver.h"

enum { FEW_STEPS = 6 };
static bool is_function_or_lock(struct ir_type *type)
{
    while (type && (type->kind == IR_POINTER || type->kind == IR_ARRAY))
        type = type_target(type);
    return type && (type->kind == IR_FUNCTION || is_or_wraps_lock(type));
}

static bool lies_near_held(const struct step *step, term argument)
{
    list_each (held, step->held)
        if (held->lock->traits & ~HAS_GLOBAL && shares_root(term_value(argument), held->lock))
            return true;
    return false;
}

static bool is_telling_pointer(const struct step *step, term argument, struct ir_type *pointee)
{
    term leaf = term_as_leaf(argument);
    enum term_kind kind = leaf ? leaf->kind : TERM_OPERATOR;
    if (pointee->lock == LOCK_OTHER_SYNC) /* It may be a once flag. */
        return kind == TERM_PARAM || term_value(argument)->traits == HAS_GLOBAL;
    if (kind == TERM_CONSTANT || (pointee->kind == IR_SCALAR && !has_lock_within(pointee)))
        return false;
    bool is_opaque = pointee->kind == IR_VOID || !pointee->size;
    if (kind == TERM_PARAM || is_function_or_lock(pointee) || lies_near_held(step, argument))
        return true;
    if (is_opaque && term_pointee(argument))
        pointee = term_pointee(argument);
    return has_lock_within(pointee) || is_function_or_lock(pointee) ||
           (is_opaque && kind == TERM_VAR);
}

/* A number matters as a flag, an index or a thread's handle. */
static bool is_telling(const struct step *step, term argument, const struct ir_decl *param)
{
    if (!param || term_function(argument))
        return term_function(argument);
    if (param->type->kind == IR_POINTER)
        return is_telling_pointer(step, argument, type_target(param->type));
    term leaf = term_as_leaf(argument);
    return (leaf && leaf->kind != TERM_VAR) || step->orderings.count ||
           lies_near_held(step, argument) || is_thread_handle(param->type);
}

/* With no lock held, which object a callee locks matters only to our callers, or beside another. */
static bool is_only_some_object(const struct step *step, term argument, const struct ir_decl *param)
{
    struct ir_type *pointee =
        param && param->type->kind == IR_POINTER ? type_target(param->type) : NULL;
    return !step->held.count && !step->orderings.count &&
           argument->traits & (HAS_VAR | HAS_LOCAL) && pointee && pointee->size &&
           type_is_record(pointee) && !is_or_wraps_lock(pointee);
}

static void trim_arguments(struct step *step, const struct ir_function *callee, bool keeps_order)
{
    struct ir_type *signature = callee ? callee->decl->type : step->insn->type;
    bool is_seen = callee && callee->summary && callee->summary->is_trimmed;
    uint32_t ignored = is_seen ? ~callee->summary->used_params : 0, count = 0, pointers = 0;
    term *kept = arena_take(lasting(), step->arguments.count * sizeof(term)), *lone = NULL;
    for (uint32_t i = 0; i < step->arguments.count; i++) {
        term argument = step->arguments.at[i];
        kept[i] = NULL;
        if (!argument ||
            (step->is_fatal ? !term_function(argument) : i < MOST_PARAMS && ignored >> i & 1))
            continue;
        decl_list params =
            signature && signature->kind == IR_FUNCTION ? type_members(signature) : (decl_list){0};
        if (!params.count || is_telling(step, argument, i < params.count ? params.at[i] : NULL)) {
            kept[i] = argument;
            count = i + 1;
            pointers += argument->traits != 0;
            lone = is_only_some_object(step, argument, i < params.count ? params.at[i] : NULL)
                       ? &kept[i]
                       : lone;
        }
    }
    if (lone && pointers == 1 && !keeps_order)
        *lone = NULL;
    while (count && !kept[count - 1])
        count--;
    step->arguments = (term_list){kept, count, 0};
}

bool does_nothing(const struct ir_function *function)
{
    return function && function->summary && function->summary->is_trimmed &&
           !function->summary->steps.count && !function->summary->excludes;
}

static bool is_needed(const struct ir_function *function, struct step *step, bool keeps_order)
{
    if (step->kind == STEP_RETURN) {
        struct ir_type *pointee =
            step->target ? type_target(type_target(function->decl->type)) : NULL;
        return step->running.count ||
               (pointee && step->target->traits &&
                (is_function_or_lock(pointee) || is_function_or_lock(term_pointee(step->target))));
    }
    if (step->kind != STEP_CALL)
        return true;
    const struct ir_function *callee = term_function(step->target);
    if (does_nothing(callee))
        return false;
    if (step->arguments.count)
        trim_arguments(step, callee, keeps_order);
    struct ir_type *result = callee ? type_target(callee->decl->type) : NULL;
    if (result && result->kind != IR_POINTER && !is_thread_handle(result))
        step->result = 0;
    return true;
}

static bool is_plain_call(const struct step *step)
{
    return step->kind == STEP_CALL && step->target->kind == TERM_GLOBAL &&
           step->target->decl->function && !step->released.count && !step->orderings.count &&
           !step->is_unchecked && !step->is_callback;
}

/* Lets an earlier call of the same function stand for STEP too, as if a loop went round both. */
static bool repeats(struct step *earlier, const struct step *step)
{
    if (earlier->arguments.count != step->arguments.count || earlier->is_fatal != step->is_fatal ||
        !holds_the_same(earlier, step))
        return false;
    struct ir_type *result = type_target(step->target->decl->type);
    if (step->result && (is_thread_handle(result) || is_function_or_lock(result)))
        return false;
    for (uint32_t i = 0; i < step->arguments.count; i++)
        if (!same_or_absent(earlier->arguments.at[i], step->arguments.at[i]))
            return false;
    earlier->in_loop = earlier->is_repeated = true;
    earlier->loop_start =
        step->loop_start < earlier->loop_start ? step->loop_start : earlier->loop_start;
    earlier->position = step->position > earlier->position ? step->position : earlier->position;
    earlier->preconditions.count = 0;
    return true;
}

/* Only there does it matter much in what order calls are made. */
static bool manages_threads(const struct ir_function *function)
{
    if (function->summary->steps.count <= FEW_STEPS || is_main(function))
        return true;
    list_each (step, function->summary->steps)
        if (step->running.count || step->kind == STEP_JOIN)
            return true;
    return false;
}

static uint32_t params_of_step(const struct step *step)
{
    uint32_t params = term_params(step->target);
    list_each (argument, step->arguments)
        params |= term_params(*argument);
    list_each (held, step->held)
        params |= term_params(held->lock);
    if (!(step->released.count | step->orderings.count | step->preconditions.count))
        return params;
    list_each (lock, step->released)
        params |= term_params(*lock);
    list_each (known, step->orderings)
        params |= term_params(known->lesser) | term_params(known->greater);
    list_each (known, step->preconditions)
        params |= known->param < MOST_PARAMS ? UINT32_C(1) << known->param : 0;
    return params;
}

static bool only_calls_out(const struct step *step)
{
    const struct ir_function *callee = step->kind == STEP_CALL ? term_function(step->target) : NULL;
    if (!callee || (callee->body && (!callee->summary || !callee->summary->only_calls_out)))
        return false;
    list_each (argument, step->arguments)
        if (*argument && (*argument)->traits & HAS_GLOBAL && term_function(*argument))
            return false;
    return true;
}

static void note_uses(struct ir_function *function)
{
    struct routine_summary *summary = function->summary;
    bool calls_out = !is_main(function);
    list_each (step, summary->steps) {
        summary->used_params |= params_of_step(step);
        calls_out = calls_out && only_calls_out(step);
    }
    list_each (merge, summary->merges)
        list_each (value, merge->values)
            summary->used_params |= term_params(*value);
    if (function->decl->contract)
        list_each (clause, function->decl->contract->clauses) {
            summary->excludes |= clause->kind == CLAUSE_EXCLUDES;
            summary->used_params |= term_params(clause->subject);
        }
    summary->only_calls_out = calls_out && !summary->excludes;
    summary->is_trimmed = true;
}

void trim_summary(struct arena *scratch, struct ir_function *function)
{
    struct routine_summary *summary = function->summary;
    bool keeps_order = manages_threads(function);
    struct step *kept = summary->steps.at;
    list_each (step, summary->steps) {
        if (!is_needed(function, step, keeps_order))
            continue;
        if (!keeps_order && is_plain_call(step)) {
            struct ir_function *callee = step->target->decl->function;
            if (callee->last_caller == summary && repeats(callee->last_call, step))
                continue;
            callee->last_caller = summary;
            callee->last_call = kept;
        }
        if (kept != step)
            *kept = *step;
        kept++;
    }
    summary->steps.count = kept - summary->steps.at;
    for (struct step *step = summary->steps.at; !keeps_order && step < kept; step++)
        if (step->bypassed_from || step->is_repeated) {
            step->bypassed_from = step->position - 1;
            step->bypassed_to = step->position + 1;
        }
    find_merges(scratch, function);
    note_uses(function);
}
