/* The values of a body's variables. A variable with no binding stands for itself, and a read with
   none for what its address has held all along, so most terms need no evaluating at all. */
#include "solver.h"

uint32_t block_of_var(const struct solver *solver, uint32_t var)
{
    uint32_t count = solver->body->vars.count;
    return var < count ? solver->body->vars.at[var].block : var - count;
}

bool is_live(const struct solver *solver, uint32_t var, uint32_t block)
{
    return var >= solver->body->vars.count || solver->flow.vars[var].last_use > block;
}

static term evaluate_node(term shape, void *context)
{
    struct state *state = context;
    if (!(shape->vars & state->bound_vars))
        return shape;
    if (shape->kind != TERM_VAR && shape->kind != TERM_LOAD)
        return NULL;
    term bound = binding_of(state, shape->number);
    if (!bound || shape->kind == TERM_VAR)
        return bound;
    return term_load(evaluate(state, shape->left), bound);
}

term evaluate_bound(struct state *state, term shape)
{
    return term_rewrite(shape, evaluate_node, state);
}

/* A null VALUE unbinds. */
void bind(struct solver *solver, struct state *state, uint32_t var, term value)
{
    if (state->bound_vars & UINT32_C(1) << var % 32)
        list_remove_if(solver->arena, &state->bindings, binding, binding->var == var);
    if (value && solver->detail == DETAIL_OUTLINE && lies_in_guarded_data(value))
        need_detail(solver, DETAIL_BODY);
    if (!value || (var < solver->body->vars.count && !solver->flow.vars[var].last_use))
        return;

    if (value->weight > TERM_WEIGHT_LIMIT)
        value = term_value(value)->weight > TERM_WEIGHT_LIMIT ? term_var(var, NULL) : value->value;
    list_push(solver->arena, &state->bindings, {var, value});
    state->bound_vars |= UINT32_C(1) << var % 32;
}

bool is_in_use(const struct solver *solver, const struct state *state, term object, uint32_t block)
{
    if (object->kind != TERM_VAR || is_live(solver, object->number, block))
        return true;
    list_each (binding, state->bindings)
        if (term_contains(binding->value, object))
            return true;
    list_each (cell, state->cells)
        if (term_contains(cell->value, object))
            return true;
    list_each (ghost, state->ghosts)
        if (term_contains(ghost->lock, object))
            return true;
    return false;
}

void drop_dead_bindings(struct solver *solver, struct state *state, uint32_t block)
{
    list_remove_if(solver->arena, &state->bindings, binding,
                   solver->flow.vars[binding->var].last_use <= block);
    state->bound_vars = 0;
    list_each (binding, state->bindings)
        state->bound_vars |= UINT32_C(1) << binding->var % 32;
}

static void note_position(uint32_t *positions, term shape, uint32_t position)
{
    for (; shape && shape->vars; shape = shape->left) {
        if (shape->kind == TERM_VAR || shape->kind == TERM_LOAD)
            positions[shape->number] = position;
        note_position(positions, shape->right, position);
    }
}

/* By variable: the position at which it is last mentioned. */
static const uint32_t *find_last_mentions(struct solver *solver)
{
    uint32_t *positions = NEW_ARRAY(solver->arena, uint32_t, solver->body->vars.count);
    uint32_t position = 1;
    list_each (block, solver->body->blocks) {
        list_each (insn, block->insns) {
            note_position(positions, insn->address, position);
            note_position(positions, insn->value, position);
            list_each (argument, insn->arguments)
                note_position(positions, *argument, position);
            position++;
        }
        note_position(positions, block->value, position);
        list_each (edge, block->edges)
            list_each (move, edge->moves)
                note_position(positions, move->value, position);
        position++;
    }
    return positions;
}

/* Bindings die on edges, which a very long block reaches too late. */
void drop_passed_bindings(struct solver *solver, struct state *state)
{
    if (!solver->last_mentions)
        solver->last_mentions = find_last_mentions(solver);
    list_remove_if(solver->arena, &state->bindings, binding,
                   block_of_var(solver, binding->var) == solver->block &&
                       !is_live(solver, binding->var, solver->block + 1) &&
                       solver->last_mentions[binding->var] < solver->position);
}

bool is_nameable(term shape)
{
    term value = term_value(shape);
    return !(value->traits & (HAS_VAR | HAS_LOCAL)) && value->weight <= TERM_WEIGHT_LIMIT / 2 &&
           term_load_depth(value) <= MOST_LOAD_DEPTH;
}

bool is_significant(const struct state *state, term value)
{
    if (value->kind == TERM_CONSTANT)
        return false;
    if (term_function(value) || lies_in_guarded_data(value))
        return true;
    term object = term_object(value);
    if (object->kind == TERM_LOCAL)
        return has_guards_within(object->decl->type);
    const struct owned *owned = find_owned(state, object);
    return owned && owned->status == OWNED_PRIVATE;
}
