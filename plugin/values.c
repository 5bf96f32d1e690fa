/* The values of a body's variables. A variable with no binding stands for itself, and a read with
   none for what its address has held all along, so most terms need no evaluating at all. */
#include "solver.h"

uint32_t block_of_var(const struct solver *solver, uint32_t var)
{
    uint32_t count = solver->body->vars.count;
    return var < count ? solver->body->vars.at[var].block : var - count;
}

term binding_of(const struct state *state, uint32_t var)
{
    if (state->bound_vars & UINT32_C(1) << var % 32)
        list_each (binding, state->bindings)
            if (binding->var == var)
                return binding->value;
    return NULL;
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

term evaluate(struct state *state, term shape)
{
    return shape && shape->vars & state->bound_vars ? term_rewrite(shape, evaluate_node, state)
                                                    : shape;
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
