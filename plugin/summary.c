/* Finishing a function's summary once it is solved: how its steps lie among its jumps, and which
   merged pointers they depend on. Whatever no later pass could use is dropped, since it would be
   stored in the object. */
#include "solver.h"

#include <string.h>

static uint32_t last_position(const struct solver *solver, uint32_t block)
{
    return solver->flow.blocks[block].position + solver->body->blocks.at[block].insns.count;
}

struct bypass {
    uint32_t from, to;
};

/* By block. A jump bypasses the blocks between its ends; those that end a search are never looked
   at again, so each of the two sweeps is linear. */
static struct bypass *find_bypasses(struct solver *solver)
{
    uint32_t count = solver->body->blocks.count, depth = 0;
    struct bypass *bypasses = NEW_ARRAY(solver->arena, struct bypass, count);
    uint32_t *furthest = NEW_ARRAY(solver->arena, uint32_t, count),
             *open = NEW_ARRAY(solver->arena, uint32_t, count);
    uint32_t *earliest = NEW_ARRAY(solver->arena, uint32_t, count); /* Source, plus one. */
    for (uint32_t b = 0; b < count; b++) {
        while (depth && furthest[open[depth - 1]] <= b)
            depth--;
        bypasses[b].from = depth ? last_position(solver, open[depth - 1]) : 0;
        open[depth++] = b;
        list_each (edge, solver->body->blocks.at[b].edges) {
            furthest[b] = edge->target > furthest[b] ? edge->target : furthest[b];
            if (!earliest[edge->target])
                earliest[edge->target] = b + 1;
        }
    }
    depth = 0;
    for (uint32_t b = count; b-- > 0; open[depth++] = b) {
        while (depth && (!earliest[open[depth - 1]] || earliest[open[depth - 1]] > b))
            depth--;
        bypasses[b].to = depth ? solver->flow.blocks[open[depth - 1]].position : 0;
    }
    return bypasses;
}

static uint32_t block_at(const struct solver *solver, uint32_t position)
{
    uint32_t low = 0, high = solver->body->blocks.count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(solver->flow.blocks[middle].position <= position ? &low : &high) = middle;
    }
    return low;
}

static void place_steps(struct solver *solver)
{
    if (solver->body->blocks.count < 3 || solver->summary->steps.count < 2)
        return;
    const struct bypass *bypasses = find_bypasses(solver);
    list_each (step, solver->summary->steps) {
        struct bypass bypass = bypasses[block_at(solver, step->position)];
        step->bypassed_from = bypass.from;
        step->bypassed_to = bypass.to;
    }
}

/* ---- Arguments ---- */

static bool is_function_or_lock(struct ir_type *type)
{
    return type && (type->kind == IR_FUNCTION || type_is_lock(type));
}

static bool is_thread_handle(const struct ir_type *type)
{
    return type->name && (strcmp(type->name, "pthread_t") == 0 || strstr(type->name, "thrd_t"));
}

/* A string names no lock; a number matters as a flag, an index or a handle. */
static bool is_telling(const struct step *step, term argument, const struct ir_decl *param)
{
    if (!param || term_function(argument))
        return term_function(argument);
    term value = term_value(argument);
    if (param->type->kind != IR_POINTER)
        return value->kind == TERM_CONSTANT || value->kind == TERM_PARAM || step->orderings.count ||
               (step->held.count && !(value->traits & HAS_LOAD)) || is_thread_handle(param->type);
    struct ir_type *pointee = type_target(param->type);
    return pointee->kind != IR_SCALAR || pointee->size > 1;
}

static void trim_arguments(struct step *step)
{
    struct ir_function *callee = term_function(step->target);
    struct ir_type *signature = callee ? callee->decl->type : step->insn->type;
    if (!signature || signature->kind != IR_FUNCTION || !step->arguments.count)
        return;
    decl_list params = type_members(signature);
    uint32_t count = 0;
    for (uint32_t i = 0; i < step->arguments.count; i++) {
        if (!step->arguments.at[i])
            continue;
        if (!params.count ||
            is_telling(step, step->arguments.at[i], i < params.count ? params.at[i] : NULL))
            count = i + 1;
        else
            *list_edit(lasting(), &step->arguments, i) = NULL;
    }
    step->arguments.count = count;
}

/* ---- Merges ---- */

struct merge_finder {
    struct solver *solver;
    bool *is_wanted; /* By variable. */
    bool is_any_new;
};

static void want_vars(struct merge_finder *finder, term shape)
{
    for (; shape && shape->traits & HAS_VAR; shape = shape->left) {
        if (shape->kind == TERM_VAR) {
            if (shape->left || shape->number >= finder->solver->body->vars.count ||
                !finder->solver->body->vars.at[shape->number].is_pointer)
                return;
            finder->is_any_new |= !finder->is_wanted[shape->number];
            finder->is_wanted[shape->number] = true;
            return;
        }
        want_vars(finder, shape->right);
    }
}

static void want_vars_of(struct merge_finder *finder, const struct step *step)
{
    if (step->kind != STEP_RETURN ||
        (step->target &&
         is_function_or_lock(type_target(type_target(finder->solver->function->decl->type)))) ||
        finder->solver->options->records_accesses)
        want_vars(finder, step->target);
    list_each (held, step->held)
        want_vars(finder, held->lock);
    list_each (argument, step->arguments)
        if (*argument && (*argument)->traits & HAS_VAR &&
            (step->held.count || step->kind != STEP_CALL ||
             finder->solver->options->records_accesses ||
             is_function_or_lock(term_pointee(*argument))))
            want_vars(finder, *argument);
}

static void add_merges(struct merge_finder *finder, uint32_t *merge_of)
{
    struct routine_summary *summary = finder->solver->summary;
    uint32_t known = summary->merges.count;
    list_each (block, finder->solver->body->blocks)
        list_each (edge, block->edges)
            list_each (move, edge->moves) {
                uint32_t *merge = &merge_of[move->var];
                if (!finder->is_wanted[move->var] || (*merge && *merge <= known))
                    continue;
                if (!*merge) {
                    list_push(lasting(), &summary->merges, {move->var, edge->target, {0}});
                    *merge = summary->merges.count;
                }
                list_push(lasting(), &summary->merges.at[*merge - 1].values, move->value);
            }
    finder->is_any_new = false;
    for (uint32_t i = known; i < summary->merges.count; i++)
        list_each (value, summary->merges.at[i].values)
            want_vars(finder, *value);
}

static void find_merges(struct solver *solver)
{
    enum { MOST_ROUNDS = 8 };
    uint32_t count = solver->body->vars.count;
    struct merge_finder finder = {solver, NEW_ARRAY(solver->arena, bool, count), false};
    list_each (step, solver->summary->steps)
        want_vars_of(&finder, step);
    uint32_t *merge_of = finder.is_any_new ? NEW_ARRAY(solver->arena, uint32_t, count) : NULL;
    for (int round = 0; finder.is_any_new; round++) {
        /* A long chain is finished in one go. */
        for (uint32_t var = 0; round == MOST_ROUNDS && var < count; var++)
            finder.is_wanted[var] = solver->body->vars.at[var].is_pointer;
        add_merges(&finder, merge_of);
    }
}

void finish_summary(struct solver *solver)
{
    list_keep(&solver->summary->steps);
    list_each (step, solver->summary->steps)
        if (step->kind == STEP_CALL && step->insn && !solver->options->records_accesses)
            trim_arguments(step);
    if (solver->options->records_accesses)
        list_each (object, solver->torn_down)
            if ((*object)->kind != TERM_GLOBAL)
                list_push(lasting(), &solver->summary->torn_down, *object);
    place_steps(solver);
    find_merges(solver);
}
