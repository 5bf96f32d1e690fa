/* Which parameters of each function are worth specialising it for: those that name a lock or a
   callee, or decide whether a lock is taken, here or in a function that they are passed on to. */
#include "calls.h"

enum { MOST_PARAMS = 32 };

struct use {
    struct ir_function *caller;
    const struct step *step;
};

struct candidate {
    struct interest *interest;
    LIST(struct use) uses; /* The calls of it that pass on a parameter. */
    bool is_queued;
};

struct survey {
    struct arena *arena;
    struct candidate *candidates;
    LIST(struct candidate *) queue;
};

static struct candidate *candidate_of(struct survey *survey, struct ir_function *function)
{
    return &survey->candidates[function->node];
}

static void want_param(struct survey *survey, struct ir_function *function, uint64_t param,
                       bool always)
{
    if (param >= MOST_PARAMS)
        return;
    struct candidate *candidate = candidate_of(survey, function);
    uint32_t *wanted = always ? &candidate->interest->always : &candidate->interest->if_fixed;
    if (*wanted >> param & 1)
        return;
    *wanted |= UINT32_C(1) << param;
    if (!candidate->is_queued)
        list_push(survey->arena, &survey->queue, candidate);
    candidate->is_queued = true;
}

static void want(struct survey *survey, struct ir_function *function, term shape, bool always)
{
    if (!shape || !(shape->traits & HAS_PARAM))
        return;
    switch (shape->kind) {
    case TERM_PARAM:
        want_param(survey, function, shape->number, always);
        break;
    case TERM_FIELD:
        want(survey, function, shape->left, always && is_wrapped_lock(shape->decl));
        break;
    case TERM_LOAD:
        if (always)
            want(survey, function, shape->right ? shape->right : shape->left, true);
        break;
    default:
        want(survey, function, shape->left, always && shape->kind != TERM_OPERATOR);
        want(survey, function, shape->right, false);
    }
}

static void survey_call(struct survey *survey, struct ir_function *caller, const struct step *step)
{
    struct ir_function *callee = term_function(step->target);
    if (callee && !is_summarized(callee))
        return;
    bool passes_param = false;
    term_list arguments = step_arguments(step);
    list_each (argument, arguments) {
        passes_param |= *argument && (*argument)->traits & HAS_PARAM;
        if (!callee)
            want(survey, caller, *argument, false);
    }
    if (!callee)
        want(survey, caller, step->target, true);
    else if (passes_param)
        list_push(survey->arena, &candidate_of(survey, callee)->uses, (struct use){caller, step});
}

static void survey_step(struct survey *survey, struct ir_function *function,
                        const struct step *step)
{
    if (step_calls(step))
        survey_call(survey, function, step);
    else if (step->kind == STEP_BLOCK || step->kind == STEP_EXCLUDE || step->kind == STEP_JOIN)
        want(survey, function, step->target, true);
    else
        return;
    if (step->kind == STEP_ONCE && step->arguments.count)
        want(survey, function, step->arguments.at[0], false);
    list_each (held, step->held)
        want(survey, function, held->lock, true);
    list_each (precondition, step->preconditions)
        want_param(survey, function, precondition->param, false);
}

const struct interest *find_interests(const struct call_graph *graph)
{
    uint32_t count = graph->routines.count;
    struct interest *interests = NEW_ARRAY(graph->arena, struct interest, count);
    struct survey survey = {graph->arena, NEW_ARRAY(graph->arena, struct candidate, count), {0}};
    list_each (routine, graph->routines) {
        survey.candidates[(*routine)->index].interest = &interests[(*routine)->index];
        list_each (step, (*routine)->function->summary->steps)
            survey_step(&survey, (*routine)->function, step);
    }
    while (survey.queue.count) {
        struct candidate *callee = survey.queue.at[--survey.queue.count];
        callee->is_queued = false;
        list_each (use, callee->uses) {
            term_list arguments = step_arguments(use->step);
            for (uint32_t i = 0; i < arguments.count && i < MOST_PARAMS; i++)
                if ((callee->interest->if_fixed | callee->interest->always) >> i & 1)
                    want(&survey, use->caller, arguments.at[i], callee->interest->always >> i & 1);
        }
    }
    return interests;
}
