/* Records the function's summary while it is solved. Paths that reach an instruction with the same
   locks and operands share a step, which keeps what is true of them all. */
#include "../solver/solver.h"

enum { MOST_ALIKE_STEPS = 64 };

static bool is_same_step(const struct step *old, const struct step *step, const struct state *state,
                         term skipped)
{
    if (old->kind != step->kind || old->mode != step->mode || old->started != step->started ||
        old->is_private != step->is_private || !same_or_absent(old->target, step->target) ||
        old->arguments.count != step->arguments.count ||
        old->released.count != step->released.count)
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

/* Adds a step like MODEL at the instruction that is being run. */
static inline struct step *add_step(struct solver *solver, const struct step *model)
{
    __typeof__(solver->summary->steps) *steps = &solver->summary->steps;
    if (!steps->capacity) {
        steps->capacity = solver->flow.size - solver->body->blocks.count + 2;
        steps->at = arena_take(solver->arena, steps->capacity * sizeof *model);
    }
    struct step *step = list_append(solver->arena, steps);
    const struct block_flow *block = &solver->flow.blocks[solver->block];
    const struct ir_block *code = &solver->body->blocks.at[solver->block];
    const struct ir_insn *insn = solver->insn;
    *step = *model;
    step->insn = insn;
    step->block = solver->block;
    step->position = solver->position;
    step->in_loop = block->loop != 0;
    step->loop_start =
        block->loop ? solver->flow.blocks[block->outermost].position : step->position;
    step->is_unchecked = insn && insn->is_unchecked;
    step->is_fatal = step->kind == STEP_CALL && !code->edges.count && !code->returns &&
                     step->position + 1 == block->position + code->insns.count &&
                     (!solver->body->is_outline || insn->never_returns);
    return step;
}

static void fill_held(const struct solver *solver, const struct state *state, struct step *step,
                      term skipped)
{
    const struct step *previous = step > solver->summary->steps.at ? step - 1 : &(struct step){0};
    uint32_t common = 0;
    const struct hold *hold = state->holds.at, *end = hold + state->holds.count;
    for (; hold < end && common < previous->held.count && !skipped; hold++, common++)
        if (!is_same_held_lock(
                &previous->held.at[common],
                &(struct held_lock){hold->lock, hold->mode, hold->site, hold->from_caller}))
            break;
    inherit_holds(step, previous, common);
    for (; hold < end; hold++)
        if (!skipped || !term_same(hold->lock, skipped))
            list_push(lasting(), &step->held,
                      {hold->lock, hold->mode, hold->site, hold->from_caller});
}

static void fill(const struct solver *solver, const struct state *state, struct step *step,
                 term skipped)
{
    step->is_callback = step->kind == STEP_CALL && step->target != solver->insn->address &&
                        term_function(step->target);
    if (!solver->insn || step->arguments.at != solver->insn->arguments.at)
        list_keep(&step->arguments);
    if (state->holds.count)
        fill_held(solver, state, step, skipped);
    list_keep(&step->released);
    if (state->facts.count || solver->sweeps.count)
        note_conditions(solver, state, step);
    add_running(step, state);
}

/* The caller's locks that may not be held by now: those that an inferred contract gives up, those
   that a declared one has lent, and whatever an unchecked body has dropped. */
static term_list released_locks(struct solver *solver, const struct state *state, term awaited)
{
    term_list released = {0};
    if (awaited)
        list_push(solver->arena, &released, awaited);
    list_each (hold, state->released)
        list_push(solver->arena, &released, hold->lock);
    if (!solver->contract)
        return released;
    list_each (clause, solver->contract->clauses)
        if ((clause->kind == CLAUSE_REQUIRES || clause->kind == CLAUSE_RELEASES) &&
            find_hold(NULL, state->holds, clause->subject) < 0)
            list_push(solver->arena, &released, clause->subject);
    list_each (lapse, state->lapses)
        if (solver->contract->no_analysis && lapse->lock && is_nameable(lapse->lock))
            list_push(solver->arena, &released, lapse->lock);
    return released;
}

static uint32_t published_params(const struct state *state)
{
    uint32_t bits = 0;
    list_each (owned, state->owned)
        if (owned->subject->kind == TERM_PARAM && owned->subject->number < 32 &&
            owned->status > OWNED_LENT)
            bits |= UINT32_C(1) << owned->subject->number;
    return bits;
}

static void record(struct solver *solver, struct state *state, struct step *step, term skipped)
{
    struct routine_summary *summary = solver->summary;
    if (state->doubt == DOUBT_UNNOTICED || solver->keeps_summary)
        return;
    if (!solver->last_steps)
        solver->last_steps = NEW_ARRAY(solver->arena, uint32_t, solver->flow.size + 1);
    uint32_t *last = &solver->last_steps[solver->position], compared = 0;
    if (skipped || state->released.count || solver->contract)
        step->released = released_locks(solver, state, skipped);
    if (solver->options->records_accesses)
        step->published_params = published_params(state);
    for (uint32_t index = *last; index; index = summary->steps.at[index - 1].previous_alike) {
        struct step *old = &summary->steps.at[index - 1];
        solver->fuel -= ++compared % MOST_ALIKE_STEPS == 0;
        if (!is_same_step(old, step, state, skipped))
            continue;
        weaken_conditions(state, old);
        old->published_params |= step->published_params;
        old->private_arguments &= step->private_arguments;
        add_running(old, state);
        return;
    }
    step->previous_alike = *last;
    fill(solver, state, add_step(solver, step), skipped);
    *last = summary->steps.count;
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
    /* Nobody else can have the lock of an object that has only just been made. */
    if (term_object(step.target)->kind != TERM_VAR || !is_private(state, step.target))
        record(solver, state, &step, waits ? step.target : NULL);
}

static uint32_t private_arguments(const struct solver *solver, const struct state *state,
                                  term_list arguments)
{
    uint32_t bits = 0;
    for (uint32_t i = 0; solver->options->records_accesses && i < arguments.count && i < 32; i++)
        bits |= (uint32_t)(arguments.at[i] && is_private(state, arguments.at[i])) << i;
    return bits;
}

static bool is_left_out(const struct solver *solver, const struct ir_function *callee)
{
    return !solver->options->records_accesses &&
           (callee->is_builtin || does_nothing(callee) || solver->insn->is_assertion);
}

void record_quiet_call(struct solver *solver)
{
    const struct ir_insn *call = solver->insn;
    const struct ir_function *callee = direct_callee(call);
    if (!callee->known && !is_left_out(solver, callee))
        add_step(solver, &(struct step){.kind = STEP_CALL,
                                        .site = call->site,
                                        .target = call->address,
                                        .arguments = {call->arguments.at, call->arguments.count, 0},
                                        .result = call->var});
}

void record_plain_call(struct solver *solver, struct state *state, const struct call *call)
{
    if (call->routine && is_left_out(solver, call->routine->function))
        return;
    record_step(
        solver, state,
        (struct step){.kind = STEP_CALL,
                      .site = call->site,
                      .target = call->callee,
                      .arguments = call->arguments,
                      .private_arguments = private_arguments(solver, state, call->arguments),
                      .result = call->var});
}

/* The order pass knows nothing of memory. So a held lock that the callee names through something
   that has been stored here is recorded in the callee's words. */
static struct state *as_callee_names(struct solver *solver, struct state *state,
                                     const struct call *call, const struct effects *effects)
{
    static const struct state untouched;
    struct state *seen = state;
    list_each (event, effects->events) {
        term lock = (*event)->kind == EVENT_NEED ? (*event)->subject : NULL;
        if (!lock || !(lock->traits & HAS_LOAD))
            continue;
        int index = find_hold(NULL, state->holds, import_term(call, state, lock));
        if (index < 0)
            continue;
        seen = seen == state ? state_copy(solver->arena, state) : seen;
        list_edit(solver->arena, &seen->holds, index)->lock = import_term(call, &untouched, lock);
    }
    return seen;
}

void record_call(struct solver *solver, struct state *state, const struct call *call,
                 const struct effects *effects)
{
    const struct known_function *known = call->routine ? call->routine->function->known : NULL;
    if (solver->keeps_summary)
        return;
    /* A lock call with a deadline gives up, as a try does. */
    list_each (event, effects->events)
        if (!(*event)->function && !(known && known->role == KNOWN_TIMED_0))
            record_lock_event(solver, state, call, *event);
    if (known && known->role == KNOWN_END_THREAD)
        record_step(solver, state, (struct step){.kind = STEP_RETURN, .site = call->site});
    if (known && !solver->options->records_accesses)
        return;
    if (state->cells.count && state->holds.count && effects->concerns_locks && !known)
        state = as_callee_names(solver, state, call, effects);
    record_plain_call(solver, state, call);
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
                                  .is_raw = touch->is_raw,
                                  .size = touch->size < UINT32_MAX ? touch->size : 0,
                                  .is_private = is_private(state, touch->subject)});
}
