/* Edges, and above all the ones that go round a loop.

   Going round, the loop's variables are about to get new values, so what the state says of the
   old ones goes stale. What is to become a PHI's value is first renamed to that PHI: this is how
   `lock (&next->lock); at = next;` arrives holding `at->lock`. A lock that is still held under a
   stale name is the concern of sweeps.c. */
#include "../typing/typing.h"

struct renaming {
    term old_value, new_term;
    term address; /* If set, the value is renamed only where it was read from here. */
};

struct round {
    struct solver *solver;
    uint32_t loop;
    LIST(struct renaming) renamings;
    bool is_stale;
};

static bool occurs_from(const struct solver *solver, term value, uint32_t first, uint32_t last)
{
    for (; value && value->traits & HAS_VAR; value = value->left) {
        if (value->kind == TERM_VAR) {
            uint32_t block = block_of_var(solver, value->number);
            return block >= first && block <= last;
        }
        if (occurs_from(solver, value->right, first, last))
            return true;
    }
    return false;
}

bool varies_in(const struct solver *solver, term value, uint32_t loop)
{
    return occurs_from(solver, term_value(value), loop, solver->flow.blocks[loop].loop_end);
}

static term rename_node(term shape, void *context)
{
    struct round *round = context;
    term value = term_value(shape);
    bool says_what_is_there = shape->kind == TERM_FIELD && shape->decl->bit_offset == 0;
    list_each (renaming, round->renamings)
        if (renaming->old_value == value && !says_what_is_there &&
            (!renaming->address ||
             (shape->kind == TERM_LOAD && term_value(shape->left) == renaming->address)))
            return renaming->new_term;
    if (shape->kind == TERM_VAR) {
        round->is_stale |= varies_in(round->solver, shape, round->loop);
        return shape;
    }
    if (shape->kind == TERM_LOAD && shape->right &&
        varies_in(round->solver, shape->left, round->loop))
        return term_rewrite(shape->right, rename_node, round);
    return shape->traits & (HAS_VAR | HAS_LOAD) ? NULL : shape;
}

/* SHAPE as the next round will know it, or null if it will not. */
static term renamed(struct round *round, term shape)
{
    if (!shape || !(shape->traits & (HAS_VAR | HAS_LOAD)))
        return shape;
    round->is_stale = false;
    shape = term_rewrite(shape, rename_node, round);
    return round->is_stale ? NULL : shape;
}

static void rename_holds(struct round *round, struct state *state)
{
    struct solver *solver = round->solver;
    for (uint32_t i = state->holds.count; i-- > 0;) {
        struct hold hold = state->holds.at[i];
        term lock = renamed(round, hold.lock);
        if (hold.gap && !is_sweeping(solver, &hold) && varies_in(solver, hold.gap, round->loop))
            list_edit(solver->arena, &state->holds, i)->gap = NULL;
        if (lock && lock != hold.lock)
            list_edit(solver->arena, &state->holds, i)->lock = lock;
        if (lock)
            continue;
        list_remove(solver->arena, &state->holds, i);
        if (hold.is_forgiven || hold.is_asserted)
            continue;
        term one = hold.lock;
        hold.lock = generalize(solver, state, one, round->loop, true);
        hold.sweeper = round->loop;
        hold.gap = one;
        note_sweep(
            solver,
            (struct sweep){.kind = SWEEP_TAKES, .loop = round->loop, .hold = hold, .example = one});
    }
}

static void rename_facts(struct round *round, struct state *state)
{
    struct arena *arena = round->solver->arena;
    for (uint32_t i = state->facts.count; i-- > 0;) {
        term old = state->facts.at[i].value, value = renamed(round, old);
        if (!value)
            list_remove(arena, &state->facts, i);
        else if (value != old)
            list_edit(arena, &state->facts, i)->value = term_value(value);
    }
}

static void rename_cells(struct round *round, struct state *state)
{
    struct solver *solver = round->solver;
    for (uint32_t i = state->cells.count; i-- > 0;) {
        struct cell cell = state->cells.at[i];
        term address = renamed(round, cell.address), value = renamed(round, cell.value);
        if (!address) {
            list_remove(solver->arena, &state->cells, i);
        } else if (address != cell.address || value != cell.value) {
            cell.address = term_value(address);
            cell.kind = !value && cell.kind == CELL_COPIED ? CELL_FILLED : cell.kind;
            cell.value = value ? value
                               : term_var(merge_var(solver, round->loop),
                                          cell.kind == CELL_VALUE ? cell.address : NULL);
            *list_edit(solver->arena, &state->cells, i) = cell;
        }
    }
}

static void rename_objects(struct round *round, struct state *state)
{
    struct solver *solver = round->solver;
    for (uint32_t i = state->owned.count; i-- > 0;) {
        struct owned owned = state->owned.at[i];
        /* The same words now mean the next element. */
        if (owned.element && varies_in(solver, owned.element, round->loop)) {
            owned.element =
                steps_through(solver, owned.element, round->loop) ? owned.element : NULL;
            owned.element_is_given = false;
            *list_edit(solver->arena, &state->owned, i) = owned;
        }
        term subject = renamed(round, owned.subject);
        if (!subject && owned.lock && !owned.is_dying &&
            (subject = generalize(solver, state, owned.lock, round->loop, false))->traits &
                HAS_EACH &&
            !varies_in(solver, subject, round->loop)) {
            owned.lock = subject;
            owned.subject = term_value(subject);
            *list_edit(solver->arena, &state->owned, i) = owned;
        } else if (!subject || (owned.lock && subject != owned.subject)) {
            list_remove(solver->arena, &state->owned, i);
        } else if (subject != owned.subject) {
            owned.subject = term_value(subject);
            owned.is_allocated = false;
            *list_edit(solver->arena, &state->owned, i) = owned;
        }
    }
    for (uint32_t i = 0; i < state->threads.count; i++) {
        struct thread thread = state->threads.at[i];
        thread.handle = renamed(round, thread.handle);
        if (thread.kept_at && varies_in(solver, thread.kept_at, round->loop))
            thread.kept_at = generalize(solver, state, thread.kept_at, round->loop, true);
        if (thread.argument && varies_in(solver, thread.argument, round->loop))
            thread.argument = renamed(round, term_object(thread.argument));
        *list_edit(solver->arena, &state->threads, i) = thread;
    }
    list_remove_if(solver->arena, &state->lapses, lapse,
                   lapse->lock && varies_in(solver, lapse->lock, round->loop));
    settle_stale(solver, state, round->loop);
}

/* A cursor that is kept in memory moves like one in a variable. */
static void rename_cursors(struct round *round, struct state *state)
{
    struct solver *solver = round->solver;
    for (uint32_t i = 0; i < state->cells.count; i++) {
        struct cell cell = state->cells.at[i];
        term value = term_value(cell.value);
        bool is_stepped = cell.stepped_in >= round->loop &&
                          cell.stepped_in <= solver->flow.blocks[round->loop].loop_end;
        if (cell.kind != CELL_VALUE || !(is_stepped || varies_in(solver, value, round->loop)) ||
            varies_in(solver, cell.address, round->loop))
            continue;
        term cursor = term_var(merge_var(solver, round->loop), cell.address);
        bool is_constant = value->kind == TERM_CONSTANT;
        list_push(solver->arena, &round->renamings,
                  {value, cursor, is_constant ? cell.address : NULL});
        if (is_constant)
            list_edit(solver->arena, &state->cells, i)->value = cursor;
    }
}

static bool is_set_in_loop(const struct solver *solver, term shape, uint32_t loop)
{
    for (; shape && shape->vars; shape = shape->left)
        if (((shape->kind == TERM_VAR || shape->kind == TERM_LOAD) &&
             block_of_var(solver, shape->number) >= loop) ||
            is_set_in_loop(solver, shape->right, loop))
            return true;
    return false;
}

/* A counter that names no lock may still say whether one is held: is this the first round? */
static bool is_telling_counter(const struct solver *solver, uint32_t var)
{
    const struct var_flow *flow = &solver->flow.vars[var];
    return solver->is_careful && flow->counts && flow->is_tested && !flow->is_key &&
           !solver->body->vars.at[var].is_pointer;
}

bool phi_advances(const struct solver *solver, const struct state *state,
                  const struct ir_move *move, term value, uint32_t loop)
{
    term old = binding_of(state, move->var);
    return varies_in(solver, value, loop) ||
           (value->kind != TERM_CONSTANT && (!old || !term_same(old, value)) && value->weight > 1 &&
            is_set_in_loop(solver, move->value, loop));
}

static void go_round(struct solver *solver, struct state *state, const struct ir_edge *edge,
                     term *values)
{
    struct round round = {.solver = solver, .loop = edge->target};
    index_list positive = {0};
    for (uint32_t i = 0; i < edge->moves.count; i++) {
        const struct ir_move *move = &edge->moves.at[i];
        term value = term_value(values[i]);
        bool advances = phi_advances(solver, state, move, value, round.loop);
        if (advances) {
            term variable = term_var(move->var, NULL);
            if (move->name)
                variable = term_named(variable, move->name);
            list_push(solver->arena, &round.renamings, {value, variable, NULL});
        }
        bool tells = is_telling_counter(solver, move->var);
        if (tells && facts_bounds(state, value).low > 0)
            list_push(solver->arena, &positive, move->var);
        if (advances || (solver->flow.vars[move->var].counts &&
                         !(tells && value->kind == TERM_CONSTANT && !value->number)))
            values[i] = NULL;
    }
    rename_cursors(&round, state);
    rename_holds(&round, state);
    rename_objects(&round, state);
    rename_facts(&round, state);
    rename_cells(&round, state);
    list_remove_if(solver->arena, &state->bindings, binding,
                   block_of_var(solver, binding->var) >= round.loop);
    solver->origin = (struct fact){0};
    list_each (var, positive)
        learn(solver, state, term_var(*var, NULL), (struct range){1, INT64_MAX, false});
}

/* Whether to run a loop's first round with the PHI's real value, at the price of a second. */
static bool peels(struct solver *solver, const struct state *state, const struct ir_move *move,
                  term value, uint32_t loop)
{
    const struct var_flow *var = &solver->flow.vars[move->var];
    if (!var->is_changed_in_loop)
        return true;
    if (!solver->body->vars.at[move->var].is_pointer)
        return (!var->counts || is_telling_counter(solver, move->var)) &&
               solver->flow.concerns_locks && term_value(value)->kind == TERM_CONSTANT;
    if (loop_sweeps(solver, loop))
        return false;
    return (var->is_key && (state->holds.count || solver->infers || state->ghosts.count)) ||
           is_significant(state, value) ||
           (solver->flow.concerns_locks && term_value(value)->kind == TERM_CONSTANT);
}

void take_edge(struct solver *solver, struct state *state, const struct ir_edge *edge)
{
    const struct block_flow *blocks = solver->flow.blocks;
    uint32_t target = edge->target, count = edge->moves.count;
    term *values = count ? NEW_ARRAY(solver->arena, term, count) : NULL;
    if (edge->site)
        state->left_at = edge->site;
    for (uint32_t i = 0; i < count; i++)
        values[i] = evaluate(state, edge->moves.at[i].value);
    for (uint32_t loop = blocks[solver->block].loop;
         solver->sweeps.count && loop && (target < loop || target > blocks[loop].loop_end);
         loop = blocks[loop].outer)
        leave_loop(solver, state, loop);
    if (solver->is_careful && blocks[solver->block].loop_end &&
        target > blocks[solver->block].loop_end)
        end_count(solver, state, solver->block);
    if (typing.is_used)
        carry_ghosts(solver, state, edge, values);
    if (target <= solver->block) {
        go_round(solver, state, edge, values);
    } else if (blocks[target].loop_end) {
        enter_loop(solver, state, target);
        for (uint32_t i = 0; i < count; i++)
            if (!peels(solver, state, &edge->moves.at[i], values[i], target))
                values[i] = NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t var = edge->moves.at[i].var;
        bind(solver, state, var, values[i]);
        /* The address of a field is not null, in `m = a ? &a->lock : NULL`. */
        if (values[i] && solver->flow.vars[var].is_key && solver->flow.vars[var].is_tested &&
            term_bare(values[i])->kind == TERM_FIELD && !blocks[target].loop_end)
            learn(solver, state, values[i], NOT_ZERO);
    }
    if (state->bindings.count)
        drop_dead_bindings(solver, state, target);
    if (state->ghosts.count)
        drop_dead_ghosts(solver, state, target);
}
