/* Following a thread's handle across files, from the call that starts it to the one that joins it.

   Summaries have no control flow but the jumps that bypass each step, which is enough to tell that
   a join lies on every path. A loop that joins the elements of an array is taken to join all. */
#include "joins.h"

enum { DEEPEST_JOIN = 3 };

static term replace_index(term shape, void *unused)
{
    (void)unused;
    if (shape->kind != TERM_INDEX || !(shape->right->traits & (HAS_VAR | HAS_EACH)))
        return NULL;
    return term_index(shape->left, term_each(NULL, NULL), shape->number);
}

/* A handle in memory is known by its place, whatever was last seen there. */
static term as_handle(term value, bool in_loop)
{
    value = term_bare(value);
    if (value->kind != TERM_LOAD)
        return value;
    return term_load(in_loop ? term_rewrite(value->left, replace_index, NULL) : value->left, NULL);
}

term handle_of(const struct step *spawn)
{
    term place = spawn->arguments.count > 1 ? spawn->arguments.at[1] : NULL;
    term handle = place ? as_handle(term_load(place, NULL), spawn->in_loop) : NULL;
    return handle && (!spawn->in_loop || handle->traits & HAS_EACH) ? handle : NULL;
}

term handle_after(const struct call *call, term handle)
{
    term outer = call_translate(call, handle), result = term_var(call->step->result, NULL);
    if (!handle || outer || !call->step->result)
        return outer ? as_handle(outer, call->step->in_loop) : NULL;
    /* One that was kept in a local can only have been returned. */
    if (handle->kind != TERM_LOAD || term_object(handle->left)->kind == TERM_LOCAL)
        return result;
    list_each (step, call->callee->function->summary->steps)
        if (step->kind == STEP_RETURN && step->target &&
            term_contains(handle, term_value(step->target))) {
            term hidden = term_replace(handle, term_value(step->target), term_result());
            return hidden->traits & (HAS_VAR | HAS_LOCAL | HAS_PARAM)
                       ? NULL
                       : term_replace(hidden, term_value(term_result()), result);
        }
    return NULL;
}

/* The calls by which we got from the routine that knows the handle to the one being searched. */
struct descent {
    const struct call *call;
    const struct descent *outer;
    unsigned depth;
};

static bool is_handle(term joined, const struct step *join, const struct descent *descent,
                      term handle)
{
    if (join->in_loop)
        joined = as_handle(joined, true);
    for (; descent && joined; descent = descent->outer) {
        joined = call_translate(descent->call, as_handle(joined, false));
        if (joined && descent->call->step->in_loop)
            joined = as_handle(joined, true);
    }
    return joined && (term_same(joined, handle) || term_covers(as_handle(joined, false), handle));
}

static bool lies_between(const struct step *from, const struct step *step, const struct step *to,
                         term handle)
{
    uint32_t start = from ? from->position : 0;
    bool is_unavoidable = !step->bypassed_from || step->bypassed_from < start;
    if (step->position <= start)
        return false;
    if (to && to->position <= start)
        return step->in_loop && is_unavoidable;
    if (to &&
        (step->position >= to->position || (to->is_repeated && to->loop_start < step->position)))
        return false;
    return is_unavoidable || (to && to->position < step->bypassed_to) ||
           (step->in_loop && handle->traits & HAS_EACH);
}

static bool finds_join(const struct routine *routine, const struct step *from,
                       const struct step *to, const struct descent *descent, term handle)
{
    list_each (step, routine->function->summary->steps)
        if (step->kind == STEP_JOIN && step->target &&
            is_handle(step->target, step, descent, handle) && lies_between(from, step, to, handle))
            return true;
    list_each (call, routine->calls) {
        struct descent deeper = {call, descent, descent ? descent->depth + 1 : 1};
        if (call->step->kind == STEP_CALL && call->callee->may_join &&
            deeper.depth <= DEEPEST_JOIN && term_function(call->step->target) &&
            finds_join(call->callee, NULL, NULL, &deeper, handle) &&
            lies_between(from, call->step, to, handle))
            return true;
    }
    return false;
}

/* A second call like FROM would overwrite the handle, unless it has been joined by then. */
static const struct step *find_repeat(const struct routine *routine, const struct step *from)
{
    list_each (step, routine->function->summary->steps) {
        bool is_alike = step->kind == from->kind && step->position > from->position &&
                        step->arguments.count == from->arguments.count &&
                        term_same(step->target, from->target);
        for (uint32_t i = 0; is_alike && i < step->arguments.count; i++)
            is_alike = step->arguments.at[i] && from->arguments.at[i]
                           ? term_same(step->arguments.at[i], from->arguments.at[i])
                           : step->arguments.at[i] == from->arguments.at[i];
        if (is_alike)
            return step;
    }
    return NULL;
}

bool is_joined_between(const struct routine *routine, const struct step *from,
                       const struct step *to, term handle)
{
    if (!handle || from->is_repeated || !routine->may_join ||
        !finds_join(routine, from, to, NULL, handle))
        return false;
    const struct step *repeat = handle->traits & HAS_VAR ? NULL : find_repeat(routine, from);
    return !repeat || finds_join(routine, from, repeat, NULL, handle);
}
