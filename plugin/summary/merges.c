/* The merged pointers that a function's steps depend on, for whoever must tell where a lock or a
   callee came from. */
#include "../solver/solver.h"

enum { MOST_ROUNDS = 8 };

struct merge_finder {
    const struct ir_function *function;
    bool *is_wanted; /* By variable. */
    bool is_any_new;
    struct arena *scratch;
};

static void want_var(struct merge_finder *finder, term var)
{
    const struct ir_body *body = finder->function->body;
    if (var->left || var->number >= body->vars.count || !body->vars.at[var->number].is_pointer)
        return;
    if (!finder->is_wanted)
        finder->is_wanted = NEW_ARRAY(finder->scratch, bool, body->vars.count);
    finder->is_any_new |= !finder->is_wanted[var->number];
    finder->is_wanted[var->number] = true;
}

static void want_vars(struct merge_finder *finder, term shape)
{
    if (!shape || !(shape->traits & HAS_VAR))
        return;
    if (shape->kind == TERM_VAR) {
        want_var(finder, shape);
    } else {
        want_vars(finder, shape->left);
        want_vars(finder, shape->right);
    }
}

static void add_merges(struct merge_finder *finder, uint32_t *merge_of)
{
    struct routine_summary *summary = finder->function->summary;
    uint32_t known = summary->merges.count;
    list_each (block, finder->function->body->blocks)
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

void find_merges(struct arena *scratch, struct ir_function *function)
{
    uint32_t count = function->body->vars.count;
    if (!function->body->has_moves)
        return;
    struct merge_finder finder = {.function = function, .scratch = scratch};
    list_each (step, function->summary->steps) {
        want_vars(&finder, step->target);
        list_each (held, step->held)
            want_vars(&finder, held->lock);
        list_each (argument, step->arguments)
            want_vars(&finder, *argument);
    }
    uint32_t *merge_of = finder.is_any_new ? NEW_ARRAY(scratch, uint32_t, count) : NULL;
    for (int round = 0; finder.is_any_new; round++) {
        /* A long chain is finished in one go. */
        for (uint32_t var = 0; round == MOST_ROUNDS && var < count; var++)
            finder.is_wanted[var] = function->body->vars.at[var].is_pointer;
        add_merges(&finder, merge_of);
    }
}
