/* Ghosts along edges and at joins. A PHI has the binding of whatever comes into it. A binding that
   differs between two paths, or whose lock belongs to an earlier round of a loop, is lost; that is
   a fault only once the lock is wanted. */
#include "typing.h"

struct ghost lost_ghost(struct ghost ghost, term rival, uint32_t var)
{
    if (is_placeholder(ghost.lock, PLACEHOLDER_LOST))
        return ghost;
    ghost.rivals[0] = ghost.lock;
    ghost.rivals[1] = rival;
    ghost.lock = placeholder(var, PLACEHOLDER_LOST, ghost_at(ghost.position));
    return ghost;
}

const char *how_it_was_lost(const struct ghost *ghost)
{
    if (is_placeholder(ghost->rivals[0], PLACEHOLDER_LOST))
        return "its binding is not the same on every path";
    if (!ghost->rivals[1])
        return text_format("it was bound to '%s', which has since come to name another lock",
                           spell_lock(ghost->rivals[0]));
    return text_format("it is bound to '%s' on one path, and to '%s' on another",
                       spell_lock(ghost->rivals[1]), spell_lock(ghost->rivals[0]));
}

static bool is_open(const struct solver *solver, const struct ghost *ghost, term lock)
{
    return ghost->position < GUARD_POSITION && is_unbound(solver, lock);
}

static bool is_stale(const struct solver *solver, const struct ghost *ghost, uint32_t loop)
{
    return !is_placeholder(ghost->lock, PLACEHOLDER_LOST) && varies_in(solver, ghost->lock, loop);
}

/* LOCK in terms of the PHIs that are about to get VALUES, or null if that leaves some of it stale.
   They all change at once, so each goes by a stand-in until the rest has been looked at. */
static term renamed(const struct solver *solver, const struct state *state, term lock,
                    const struct ir_edge *edge, const term *values)
{
    uint32_t first = solver->params.count;
    for (uint32_t i = 0; i < edge->moves.count; i++)
        if (phi_advances(solver, state, &edge->moves.at[i], term_value(values[i]), edge->target))
            lock = term_replace(lock, term_value(values[i]), term_param(first + i));
    if (varies_in(solver, lock, edge->target))
        return NULL;
    for (uint32_t i = 0; i < edge->moves.count; i++) {
        const struct ir_move *move = &edge->moves.at[i];
        term phi = term_var(move->var, NULL);
        lock = term_replace(lock, term_value(term_param(first + i)),
                            move->name ? term_named(phi, move->name) : phi);
    }
    return lock;
}

/* GHOST as the next round of the loop will know it. */
static struct ghost gone_round(const struct solver *solver, const struct state *state,
                               struct ghost ghost, const struct ir_edge *edge, const term *values)
{
    uint32_t loop = edge->target;
    ghost.lock = current_lock(state, ghost.lock);
    if (ghost.position < GUARD_POSITION && ghost.lock->kind != TERM_GHOST) {
        term next = renamed(solver, state, ghost.lock, edge, values);
        if (next) {
            ghost.lock = next;
            return ghost;
        }
    } else if (!is_stale(solver, &ghost, loop)) {
        return ghost;
    }
    /* A pointer kept in memory may well be declared inside the loop. */
    bool starts_anew = ghost.object->kind == TERM_LOCAL && ghost.position < GUARD_POSITION &&
                       ghost.object->decl->type->kind == IR_POINTER;
    if (!starts_anew && !is_open(solver, &ghost, ghost.lock))
        return lost_ghost(ghost, NULL, merge_var(solver, loop));
    /* A chain that is being built of fresh objects stays private. */
    term object = starts_anew ? NULL : term_object(ghost.lock->left);
    bool is_own = object && object->kind == TERM_VAR &&
                  (is_placeholder(ghost.lock, PLACEHOLDER_OWN) || is_private(state, object));
    ghost.lock = is_own ? placeholder(object->number, PLACEHOLDER_OWN, ghost.lock->decl) : NULL;
    return ghost;
}

static void add_phi(struct solver *solver, struct state *state, ghost_list *phis,
                    const struct ir_edge *edge, const struct ir_move *move, term value)
{
    term phi = term_value(term_var(move->var, NULL));
    struct ir_type *type = move->name ? move->name->type : term_pointee(value);
    bool may_be_bound = !type || bound_record(type) || (move->name && !term_pointee(value));
    for (uint32_t i = 0; may_be_bound && i < typing.arity; i++)
        list_push(solver->arena, phis,
                  {.object = phi, .position = i, .lock = bound_lock(state, value, i)});
    if (may_be_bound && typing.arity)
        note_merge(solver, edge, move, bound_lock(state, value, 0));
    if (typing.is_strict) {
        struct ghost guard = guard_of(solver, state, value);
        guard.object = phi;
        list_push(solver->arena, phis, guard);
        guard = inner_guard_of(solver, state, value);
        guard.object = phi;
        list_push(solver->arena, phis, guard);
        list_push(solver->arena, phis, origin_of(state, phi, value));
    }
}

void carry_ghosts(struct solver *solver, struct state *state, const struct ir_edge *edge,
                  const term *values)
{
    uint32_t target = edge->target;
    bool goes_round = target <= solver->block;
    ghost_list next = {0};
    if (goes_round)
        list_each (ghost, state->ghosts)
            if (!varies_in(solver, ghost->object, target))
                list_push(solver->arena, &next, *ghost);
    for (uint32_t i = 0; i < edge->moves.count; i++)
        if (solver->body->vars.at[edge->moves.at[i].var].is_pointer)
            add_phi(solver, state, &next, edge, &edge->moves.at[i], values[i]);
    if (goes_round) {
        list_each (ghost, next)
            if (ghost->lock)
                *ghost = gone_round(solver, state, *ghost, edge, values);
        state->ghosts = (ghost_list){0};
    }
    list_each (ghost, next)
        set_ghost(solver, state, *ghost);
}

void drop_dead_ghosts(struct solver *solver, struct state *state, uint32_t block)
{
    list_remove_if(solver->arena, &state->ghosts, ghost,
                   !is_in_use(solver, state, ghost->object, block));
}

bool ghosts_conflict(const struct solver *solver, const struct state *a, const struct state *b)
{
    list_each (ghost, a->ghosts) {
        const struct ghost *other = find_ghost(b, ghost->object, ghost->position);
        term mine = current_lock(a, ghost->lock),
             theirs = other ? current_lock(b, other->lock) : mine;
        if (ghost->position != ORIGIN_POSITION && !term_same(mine, theirs) &&
            !is_open(solver, ghost, mine) && !is_open(solver, ghost, theirs) &&
            !is_placeholder(mine, PLACEHOLDER_LOST) && !is_placeholder(theirs, PLACEHOLDER_LOST))
            return true;
    }
    return false;
}

bool merge_ghosts(struct solver *solver, struct state *into, const struct state *from,
                  uint32_t block)
{
    bool changed = false;
    list_each (ghost, from->ghosts) {
        const struct ghost *old = find_ghost(into, ghost->object, ghost->position);
        term theirs = current_lock(into, current_lock(from, ghost->lock));
        term mine = old ? current_lock(into, old->lock)
                        : term_ghost(ghost->object, ghost_at(ghost->position));
        if (old && ghost->position == ORIGIN_POSITION) {
            theirs = term_constant(mine->number | theirs->number);
            old = NULL;
        }
        if (term_same(mine, theirs) || is_placeholder(mine, PLACEHOLDER_LOST))
            continue;
        struct ghost merged = *ghost;
        merged.lock = theirs;
        if (old && ghost->position < GUARD_POSITION &&
            agree(solver, into,
                  (struct agreement){theirs, mine, NULL, solver->function->decl->site})) {
            changed |= is_unbound(solver, mine);
            continue;
        }
        set_ghost(solver, into, old ? lost_ghost(merged, mine, merge_var(solver, block)) : merged);
        changed = true;
    }
    return changed;
}
