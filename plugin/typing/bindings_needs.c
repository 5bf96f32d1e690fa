/* A lock is wanted and not held, and a binding may be the reason: it has not been chosen yet, or
   it has been lost, or a variable was given two. */
#include "typing.h"

/* The first binding to reach a variable where paths meet, and another that came another way. */
struct merge_of_bindings {
    const struct ir_edge *edge;
    term first, other;
};

void note_merge(const struct solver *solver, const struct ir_edge *edge, const struct ir_move *move,
                term lock)
{
    if (!move->name || !lock || is_unbound(solver, lock) ||
        solver->flow.blocks[edge->target].loop_end)
        return;
    if (!typing.merges)
        typing.merges = map_new(solver->arena);
    void **slot = map_slot(typing.merges, move->name);
    struct merge_of_bindings *merge = *slot;
    if (!merge || merge->edge->target != edge->target)
        *slot =
            arena_copy(solver->arena, &(struct merge_of_bindings){edge, lock, NULL}, sizeof *merge);
    else if (merge->edge != edge && !term_same(merge->first, lock))
        merge->other = lock;
}

static bool blame_variable(struct solver *solver, const struct event *need, term shape)
{
    while (shape && shape->kind != TERM_VAR && shape->kind != TERM_NAMED)
        shape = shape->left;
    const struct merge_of_bindings *merge =
        shape && shape->kind == TERM_NAMED ? map_get(typing.merges, shape->decl) : NULL;
    if (!merge || !merge->other || term_bare(shape)->kind != TERM_VAR ||
        block_of_var(solver, term_bare(shape)->number) != merge->edge->target ||
        !(term_same(need->subject, merge->first) || term_same(need->subject, merge->other)))
        return false;
    struct ir_type *type = bound_record(shape->decl->type);
    report(solver, TAG_BINDING, need->site,
           "'%s' is a '%s' on one path and a '%s' on another, and is used without holding '%s'",
           shape->decl->name, spell_bound_type(type, (term_list){(term *)&merge->first, 1, 0}),
           spell_bound_type(type, (term_list){(term *)&merge->other, 1, 0}),
           spell_lock(need->subject));
    return true;
}

/* With neither lock held, the lack of a lock is the plainer fault. */
static bool blame_merge(struct solver *solver, const struct state *state, const struct event *need)
{
    if (!typing.merges || solver->infers || !solver->insn || !state->holds.count)
        return false;
    list_each (argument, solver->insn->arguments)
        if (blame_variable(solver, need, *argument))
            return true;
    return blame_variable(solver, need, solver->insn->address);
}

static void report_lost(struct solver *solver, struct state *state, const struct event *need)
{
    const char *why = "its binding is not the same on every path";
    if (find_lapse(state, need->subject))
        return;
    list_each (ghost, state->ghosts)
        if (ghost->rivals[0] && term_same(ghost->lock, need->subject))
            why = how_it_was_lost(ghost);
    struct finding *finding =
        report(solver, TAG_BINDING, need->site, "the lock of %s is not known: %s",
               need->data ? text_format("'%s'", spell_object(need->data)) : "an argument", why);
    note_lapse(solver, state, (struct lapse){.lock = need->subject, .report = finding});
}

/* Nothing that other threads can find has a binding that is still open, unless through a cast. */
static bool is_all_private(const struct state *state, const struct event *need)
{
    const struct owned *owned = need->owner ? find_owned(state, term_object(need->owner)) : NULL;
    return (is_placeholder(need->subject, PLACEHOLDER_OWN) || is_private(state, need->subject)) &&
           !need->is_published && !(owned && owned->status > OWNED_LENT);
}

/* A fresh object that is first used under one lock is bound to that lock. */
static bool adopt_held_lock(struct solver *solver, struct state *state, const struct event *need)
{
    term object = term_object(need->subject->left);
    const struct hold *hold = state->holds.count == 1 ? state->holds.at : NULL;
    bool is_fresh = is_any_placeholder(need->subject) ||
                    (object->kind != TERM_PARAM && find_owned(state, object));
    if (!is_fresh || !hold || !mode_satisfies(hold->mode, need->mode) ||
        hold->lock->traits & HAS_EACH)
        return false;
    choose_binding(solver, state, need->subject, hold->lock, need->site);
    return true;
}

bool settle_by_binding(struct solver *solver, struct state *state, const struct event *need)
{
    term lock = need->subject;
    if (blame_merge(solver, state, need))
        return true;
    if (lock->kind != TERM_GHOST)
        return false;
    struct ir_decl *decl = term_decl(lock->left);
    if (decl && (decl->kind == IR_FIELD || decl->kind == IR_GLOBAL) && lacks_binding(decl))
        return true;
    if (is_placeholder(lock, PLACEHOLDER_LOST)) {
        report_lost(solver, state, need);
        return true;
    }
    return is_unbound(solver, lock) &&
           (is_all_private(state, need) || adopt_held_lock(solver, state, need));
}
