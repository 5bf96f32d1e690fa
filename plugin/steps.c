/* Records the function's summary while it is solved. Paths that reach an instruction with the same
   locks and operands share a step, which keeps what is true of them all. */
#include "solver.h"

enum { MOST_ALIKE_STEPS = 64 };

static bool is_same_step(const struct step *old, const struct step *step, const struct state *state,
                         term skipped)
{
    if (old->kind != step->kind || old->mode != step->mode || old->started != step->started ||
        old->is_private != step->is_private || !same_or_absent(old->target, step->target) ||
        old->arguments.count != step->arguments.count ||
        old->released.count != state->released.count)
        return false;
    for (uint32_t i = 0; i < step->arguments.count; i++)
        if (!same_or_absent(old->arguments.at[i], step->arguments.at[i]))
            return false;
    uint32_t count = 0;
    list_each (hold, state->holds) {
        if (skipped && term_same(hold->lock, skipped))
            continue;
        const struct held_lock *held = count < old->held.count ? &old->held.at[count++] : NULL;
        if (!held || held->mode != hold->mode || !term_same(held->lock, hold->lock))
            return false;
    }
    return count == old->held.count;
}

static term comparison_in(term test, term value)
{
    if (!test || (test = term_bare(test))->kind != TERM_OPERATOR)
        return NULL;
    if (test->number == value->number && term_value(test) == value)
        return test;
    term found = comparison_in(test->left, value);
    return found ? found : comparison_in(test->right, value);
}

static bool ordering_of(const struct fact *fact, struct ordering *ordering)
{
    term value = fact->value;
    if (!term_is_operator(value, OP_LESS) && !term_is_operator(value, OP_BELOW))
        return false;
    bool holds = fact->range.low == 1;
    /* The test keeps the shapes, which say what was compared. */
    term test = comparison_in(fact->test, value);
    if (!test)
        test = value;
    *ordering =
        (struct ordering){holds ? test->left : test->right, holds ? test->right : test->left};
    return true;
}

static bool is_ordered(const struct state *state, const struct ordering *ordering)
{
    struct ordering known;
    list_each (fact, state->facts)
        if (ordering_of(fact, &known) && term_same(known.lesser, ordering->lesser) &&
            term_same(known.greater, ordering->greater))
            return true;
    return false;
}

static void add_running(struct step *step, const struct state *state)
{
    list_each (thread, state->threads) {
        bool is_new = true;
        list_each (position, step->running)
            is_new &= *position != thread->position;
        if (is_new)
            list_push(lasting(), &step->running, thread->position);
    }
}

static void fill(const struct solver *solver, const struct state *state, struct step *step,
                 term skipped)
{
    const struct block_flow *block = &solver->flow.blocks[solver->block];
    step->insn = solver->insn;
    step->position = solver->position;
    step->in_loop = block->loop != 0;
    step->loop_start =
        block->loop ? solver->flow.blocks[block->outermost].position : step->position;
    step->is_unchecked = solver->insn && solver->insn->is_unchecked;
    if (!solver->insn || step->arguments.at != solver->insn->arguments.at)
        list_keep(&step->arguments);
    list_each (hold, state->holds)
        if (!skipped || !term_same(hold->lock, skipped))
            list_push(lasting(), &step->held,
                      {hold->lock, hold->mode, hold->site, hold->from_caller});
    list_each (hold, state->released)
        list_push(lasting(), &step->released, hold->lock);
    struct ordering ordering;
    list_each (fact, state->facts)
        if (fact->value->kind == TERM_PARAM)
            list_push(lasting(), &step->preconditions,
                      {(uint32_t)fact->value->number, fact->range});
        else if (solver->flow.concerns_locks && ordering_of(fact, &ordering))
            list_push(lasting(), &step->orderings, ordering);
    add_running(step, state);
}

static void record(struct solver *solver, struct state *state, struct step *step, term skipped)
{
    struct routine_summary *summary = solver->summary;
    if (state->doubt == DOUBT_UNNOTICED)
        return;
    if (!solver->steps_at)
        solver->steps_at = NEW_ARRAY(solver->arena, index_list, solver->flow.size + 1);
    index_list *alike = &solver->steps_at[solver->position];
    solver->fuel -= alike->count / MOST_ALIKE_STEPS;
    list_each (index, *alike) {
        struct step *old = &summary->steps.at[*index];
        if (!is_same_step(old, step, state, skipped))
            continue;
        list_remove_if(lasting(), &old->orderings, ordering, !is_ordered(state, ordering));
        list_remove_if(lasting(), &old->preconditions, known,
                       !facts_imply(state, term_param(known->param), known->when));
        add_running(old, state);
        return;
    }
    fill(solver, state, step, skipped);
    list_push(solver->arena, alike, summary->steps.count);
    list_push(solver->arena, &summary->steps, *step);
}

void record_step(struct solver *solver, struct state *state, struct step step)
{
    record(solver, state, &step, NULL);
}

static void record_lock_event(struct solver *solver, struct state *state, const struct call *call,
                              const struct event *event)
{
    bool waits = event->kind == EVENT_NEED && event->purpose == FOR_WAIT;
    bool blocks = waits || (event->kind == EVENT_TAKE && event->purpose != FOR_TRY);
    if (!blocks && (event->kind != EVENT_EXCLUDE || event->purpose == FOR_DESTROY))
        return;
    list_each (fact, event->conditions)
        if (!facts_allow(state, import_term(call, state, fact->value), fact->range))
            return;
    struct step step = {.kind = blocks ? STEP_BLOCK : STEP_EXCLUDE,
                        .mode = waits ? MODE_EXCLUSIVE : event->mode,
                        .site = call->site,
                        .target = import_term(call, state, event->subject)};
    record(solver, state, &step, waits ? step.target : NULL);
}

void record_call(struct solver *solver, struct state *state, const struct call *call,
                 const struct effects *effects)
{
    list_each (event, effects->events)
        if (!(*event)->function)
            record_lock_event(solver, state, call, *event);
    if (call->routine && call->routine->function->known && !solver->options->records_accesses)
        return;
    record_step(solver, state,
                (struct step){.kind = STEP_CALL,
                              .site = call->site,
                              .target = call->callee,
                              .arguments = call->arguments,
                              .result = call->var});
}

void record_store(struct solver *solver, struct state *state, term address, term value)
{
    struct ir_type *type = solver->insn->type ? type_target(solver->insn->type) : NULL;
    if (solver->options->records_accesses || term_function(value) ||
        (type && (type->kind == IR_FUNCTION || type_is_lock(type))))
        record_step(solver, state,
                    (struct step){.kind = STEP_STORE,
                                  .site = solver->insn->site,
                                  .target = address,
                                  .arguments = {&value, 1, 0}});
}

void record_access(struct solver *solver, struct state *state, const struct event *touch)
{
    if (solver->options->records_accesses)
        record_step(solver, state,
                    (struct step){.kind = touch->purpose == FOR_WRITE ? STEP_WRITE : STEP_READ,
                                  .site = touch->site,
                                  .target = touch->subject,
                                  .is_atomic = touch->is_atomic,
                                  .is_private = is_private(state, touch->subject)});
}

void finish_summary(struct solver *solver)
{
    struct routine_summary *summary = solver->summary;
    const struct ir_body *body = solver->body;
    uint32_t *merge_of = NEW_ARRAY(solver->arena, uint32_t, body->vars.count);
    list_keep(&summary->steps);
    list_each (block, body->blocks)
        list_each (edge, block->edges)
            list_each (move, edge->moves) {
                if (!body->vars.at[move->var].is_pointer)
                    continue;
                if (!merge_of[move->var]) {
                    list_push(lasting(), &summary->merges, {move->var, edge->target, {0}});
                    merge_of[move->var] = summary->merges.count;
                }
                list_push(lasting(), &summary->merges.at[merge_of[move->var] - 1].values,
                          move->value);
            }
}
