/* Calls: the callee's effects, with the arguments put for its parameters. Each event is judged in
   the caller's state plus the locks that the callee had taken by then; then the state forks, once
   for each outcome that the facts allow. */
#include "../typing/typing.h"

enum { MOST_CALLBACK_DEPTH = 4 };

struct importer {
    const struct call *call;
    const struct state *state;
};

static term import_node(term shape, void *context)
{
    const struct importer *importer = context;
    const struct call *call = importer->call;
    if (!(shape->traits & ~HAS_GLOBAL))
        return shape;
    switch (shape->kind) {
    case TERM_PARAM:
        if (shape->number < call->arguments.count && call->arguments.at[shape->number])
            return call->arguments.at[shape->number];
        return term_var(call->var, shape);
    case TERM_RESULT:
        return call->result ? call->result : term_var(call->var, NULL);
    case TERM_VAR:
    case TERM_LOCAL:
        return call->callee ? term_var(call->var, shape) : shape;
    case TERM_NAMED:
        /* The callee's name for something is better than none. */
        return term_bare(shape)->kind == TERM_VAR ? NULL
                                                  : term_rewrite(shape->left, import_node, context);
    case TERM_GHOST:
        return resolve_ghost(importer->state, term_rewrite(shape->left, import_node, context),
                             shape->decl);
    case TERM_LOAD: {
        term address = term_rewrite(shape->left, import_node, context);
        return shape->right ? term_load(address, term_rewrite(shape->right, import_node, context))
                            : memory_load(importer->state, address);
    }
    default:
        return NULL;
    }
}

term import_local_term(const struct call *call, const struct state *state, term shape)
{
    if (shape->kind == TERM_PARAM && shape->number < call->arguments.count &&
        call->arguments.at[shape->number])
        return call->arguments.at[shape->number];
    term imported = term_rewrite(shape, import_node, &(struct importer){call, state});
    if (imported->weight <= TERM_WEIGHT_LIMIT)
        return imported;
    return term_value(imported)->weight <= TERM_WEIGHT_LIMIT ? imported->value
                                                             : term_var(call->var, shape);
}

struct event call_event(const struct solver *solver, const struct call *call, enum event_kind kind,
                        term subject)
{
    return (struct event){.kind = kind,
                          .subject = subject,
                          .function = solver->function,
                          .site = call->site,
                          .callee = call->routine};
}

static struct hold import_hold(const struct call *call, const struct state *state,
                               const struct hold *hold, bool is_from_body)
{
    return (struct hold){.lock = import_term(call, state, hold->lock),
                         .mode = hold->mode,
                         .depth = 1,
                         .is_asserted = hold->is_asserted,
                         .is_forgiven = hold->is_forgiven,
                         .site = call->site,
                         .callee = call->routine,
                         .inner = is_from_body ? hold : NULL};
}

/* The callee reads for itself what it tests, perhaps after other code has written it. */
static void refresh_loads(struct solver *solver, struct state *state, const struct call *call,
                          term value)
{
    for (; value && value->traits & HAS_LOAD && value->kind != TERM_VAR; value = value->left) {
        if (value->kind == TERM_LOAD) {
            memory_expose(solver, state);
            memory_refresh(solver, state, import_term(call, state, value->left));
            return;
        }
        refresh_loads(solver, state, call, value->right);
    }
}

/* STATE as it is when EVENT happens inside the callee; null if it cannot. */
static struct state *state_inside(struct solver *solver, struct state *state,
                                  const struct call *call, const struct event *event)
{
    if (!event->holds.count && !event->released.count && !event->conditions.count)
        return state;
    struct state *inside = state_copy(solver->arena, state);
    list_each (fact, event->conditions)
        refresh_loads(solver, inside, call, fact->value);
    list_each (fact, event->conditions)
        if (!learn(solver, inside, import_term(call, inside, fact->value), fact->range))
            return NULL;
    list_each (hold, event->released) {
        struct hold released = import_hold(call, state, hold, true);
        int index = find_hold(inside, inside->holds, released.lock);
        if (index >= 0)
            list_remove(solver->arena, &inside->holds, (uint32_t)index);
        else if (solver->infers && is_nameable(released.lock))
            list_push(solver->arena, &inside->released, released);
    }
    list_each (hold, event->holds)
        list_push(solver->arena, &inside->holds, import_hold(call, state, hold, true));
    return inside;
}

/* Most touches and escapes are of pointers that are nothing to us. */
static bool is_idle(const struct solver *solver, const struct state *state,
                    const struct event *event, term subject)
{
    if (event->kind != EVENT_TOUCH && event->kind != EVENT_ESCAPE)
        return false;
    if (term_bare(subject)->kind == TERM_CONSTANT)
        return true;
    if (event->kind == EVENT_ESCAPE)
        return !event->alternatives.count && escapes_unnoticed(state, subject);
    return !event->is_raw && !solver->flow.concerns_locks && !state->bindings.count &&
           term_object(subject)->kind != TERM_PARAM && !(subject->traits & HAS_LOAD);
}

static void apply_event(struct solver *solver, struct state *state, const struct call *call,
                        struct event *inner)
{
    /* What another file's body takes is for the order pass to judge, as it is without -infer. */
    if ((inner->kind == EVENT_TAKE || inner->kind == EVENT_EXCLUDE) && inner->function &&
        (inner->function->file != solver->function->file || inner->function->takes_many_locks))
        return;
    term subject = import_term(call, state, inner->subject);
    if (inner->kind == EVENT_TOUCH && inner->purpose == FOR_WRITE)
        memory_disturb(solver, state, subject);
    if (is_idle(solver, state, inner, subject))
        return;
    struct state *inside =
        inner->kind == EVENT_ESCAPE ? state : state_inside(solver, state, call, inner);
    if (!inside)
        return;
    struct event event = *inner;
    event.subject = subject;
    event.data = import_term(call, state, inner->data);
    event.owner = import_term(call, state, inner->owner);
    event.alternatives = (term_list){0};
    list_each (other, inner->alternatives)
        list_push(solver->arena, &event.alternatives, import_term(call, state, *other));
    event.function = solver->function;
    event.site = call->site;
    event.callee = call->routine;
    event.inner = inner;
    event.is_inherited = inner->kind == EVENT_NEED && inner->function;
    event.is_reported = event.is_met = false;
    judge(solver, inside, &event);
    state->lapses = inside->lapses;
    state->pending = inside->pending;
}

/* Escapes come last: an event says for itself whether its object had been published. */
void apply_events(struct solver *solver, struct state *state, const struct call *call,
                  const struct effects *effects)
{
    solver->fuel -= effects->events.count / 4;
    bool minds_pointers =
        solver->detail > DETAIL_OUTLINE || solver->flow.vars[call->var].passes_guarded;
    for (int escapes = 0; escapes <= minds_pointers; escapes++)
        for (uint32_t i = 0; i < effects->events.count; i++) {
            struct event *event = effects->events.at[i];
            if ((event->kind == EVENT_ESCAPE) == escapes &&
                (event->kind != EVENT_TOUCH || minds_pointers))
                apply_event(solver, state, call, event);
        }
}

/* A callback runs any number of times, so what it stores is no longer known. That holds only from
   the callee's return, since its events are in terms of memory as it was on entry. */
static void forget_what_callbacks_store(struct solver *solver, struct state *state,
                                        const struct call *call, const struct effects *effects)
{
    list_each (event, effects->events) {
        if ((*event)->kind != EVENT_CALLBACK)
            continue;
        struct call callback = {.callee = import_term(call, call->before, (*event)->subject),
                                .var = call->var};
        list_each (argument, (*event)->alternatives)
            list_push(solver->arena, &callback.arguments,
                      import_term(call, call->before, *argument));
        list_each (outcome, effects_of_callee(callback.callee, NULL)->outcomes)
            list_each (cell, (*outcome)->cells)
                memory_write(solver, state, import_term(&callback, call->before, cell->address),
                             NULL, true);
    }
}

/* Whether a call can end otherwise than in OUTCOME, even if nobody asks about rare errors. */
static bool has_rival(const struct effects *effects, const struct state *outcome)
{
    list_each (other, effects->outcomes)
        if (*other != outcome && !(*other)->doubt)
            return true;
    return false;
}

/* In a tie either object will do, so a maximum goes the way that its minimum went. */
static bool needs_tie(const struct state *state, term test, struct range range)
{
    test = term_value(test);
    return (term_is_operator(test, OP_LESS) || term_is_operator(test, OP_BELOW)) &&
           range.low != 1 && facts_allow(state, test, NOT_ZERO) &&
           facts_imply(state, term_rebuild(test, test->right, test->left), ZERO);
}

static bool learn_outcome(struct solver *solver, struct state *state, const struct call *call,
                          const struct state *before, const struct effects *effects,
                          const struct state *outcome)
{
    bool minds_result = solver->flow.vars[call->var].last_use || has_rival(effects, outcome);
    bool is_possible = true;
    solver->origin = (struct fact){.is_decisive = effects->outcomes.count > 1};
    bool is_choice = outcome->result && term_value(outcome->result)->kind == TERM_PARAM;
    list_each (fact, outcome->facts) {
        if (!is_possible || (fact->value->kind == TERM_RESULT && !minds_result))
            continue;
        term value = import_term(call, before, fact->value);
        solver->origin.test = is_choice ? import_term(call, before, fact->test) : NULL;
        is_possible = !(is_choice && needs_tie(state, value, fact->range)) &&
                      learn(solver, state, value, fact->range);
    }
    solver->origin = (struct fact){0};
    return is_possible;
}

static void apply_ownership(struct solver *solver, struct state *state, const struct call *call,
                            const struct state *before, const struct state *outcome)
{
    list_each (owned, outcome->owned) {
        term subject =
            import_term(call, before, owned->status == OWNED_LOCK ? owned->lock : owned->subject);
        if (owned->is_allocated)
            set_ownership(solver, state,
                          (struct owned){.subject = term_value(subject), .is_allocated = true});
        else if (owned->status == OWNED_LOCK)
            own_lock(solver, state, subject, owned->is_dying);
        else
            own_object(solver, state, subject, owned->is_dying);
        if (owned->is_handed_back)
            publish(solver, state, subject, import_term(call, before, owned->holder),
                    OWNED_PUBLISHED, call->site);
    }
}

static void apply_threads(struct solver *solver, struct state *state, const struct call *call,
                          const struct state *before, const struct state *outcome)
{
    list_each (handle, outcome->joined)
        join_thread(solver, state, import_term(call, before, *handle));
    list_each (thread, outcome->threads)
        start_thread(solver, state,
                     (struct thread){solver->position, import_term(call, before, thread->handle),
                                     import_term(call, before, thread->kept_at),
                                     import_term(call, before, thread->argument)});
    if (outcome->may_have_spawned)
        state->may_have_spawned = true;
}

/* The callee acquires a lock through POINTER. If that was null, the callee has set it. */
static void fill_null_pointer(struct solver *solver, struct state *state, const struct call *call,
                              term pointer)
{
    int64_t number;
    if (pointer->kind == TERM_LOAD && term_is_constant(import_term(call, state, pointer), &number))
        memory_write(solver, state, import_term(call, state, pointer->left), NULL, true);
}

/* The user knows a lock that comes with the result by the variable that gets the result. */
static term in_terms_of_result(const struct solver *solver, const struct call *call,
                               const struct state *before, const struct state *outcome, term lock)
{
    term at = term_bare(lock);
    if (!solver->insn->name || at->kind != TERM_FIELD)
        return lock;
    term result = import_term(call, before, outcome->result ? outcome->result : term_result());
    return term_same(at->left, result)
               ? term_field(term_named(at->left, solver->insn->name), at->decl)
               : lock;
}

/* As in `at = at->next`. */
static bool is_stepped(const struct cell *cell)
{
    term was = term_value(term_load(cell->address, NULL));
    return term_value(cell->value) != was && term_contains(cell->value, was);
}

static void apply_outcome(struct solver *solver, struct state *state, const struct call *call,
                          const struct state *before, const struct effects *effects,
                          const struct state *outcome)
{
    bool is_from_body = effects->describes_memory;
    if (outcome->has_synchronized)
        synchronize(solver, state);
    list_each (hold, outcome->released)
        release(solver, state, import_hold(call, before, hold, is_from_body));
    list_each (hold, outcome->holds)
        if (!is_from_body && !hold->from_caller)
            fill_null_pointer(solver, state, call, term_object(hold->lock));
    /* A contract names what it acquires as of the return. */
    list_each (hold, outcome->holds)
        for (unsigned i = 0; i < hold->depth && !hold->from_caller; i++) {
            struct hold taken =
                import_hold(call, is_from_body ? before : state, hold, is_from_body);
            taken.lock = in_terms_of_result(solver, call, before, outcome, taken.lock);
            acquire(solver, state, taken);
        }
    list_each (cell, outcome->cells) {
        term value = import_term(call, before, cell->value);
        bool is_guarded = solver->detail < DETAIL_EFFECTS && lies_in_guarded_data(value);
        if (solver->detail == DETAIL_OUTLINE && !is_guarded)
            continue;
        term address = import_term(call, before, cell->address);
        if (is_guarded)
            need_detail(solver,
                        term_object(address)->kind == TERM_LOCAL ? DETAIL_BODY : DETAIL_EFFECTS);
        memory_write(solver, state, address, value, true);
        struct cell *stored = list_edit(solver->arena, &state->cells, state->cells.count - 1);
        stored->is_decisive = cell->is_decisive;
        if (solver->flow.blocks[solver->block].loop && is_stepped(cell))
            stored->stepped_in = solver->block;
        stored->is_exposed = cell->is_number && cell->is_exposed && !is_private(state, address);
    }
    apply_threads(solver, state, call, before, outcome);
    apply_ownership(solver, state, call, before, outcome);
    if (outcome->result)
        bind(solver, state, call->var, import_term(call, before, outcome->result));
}

/* A lock call that can hardly fail is taken to succeed, unless the program asks. */
static enum doubt doubt_about(const struct solver *solver, const struct call *call)
{
    const struct var_flow *result = &solver->flow.vars[call->var];
    if (result->is_tested)
        return DOUBT_TESTED;
    return result->is_returned && solver->infers ? DOUBT_UNNOTICED : DOUBT_NONE;
}

void apply_outcomes(struct solver *solver, struct state *state, const struct call *call,
                    const struct effects *effects, state_list *after)
{
    uint32_t count = effects->outcomes.count;
    enum doubt doubt = doubt_about(solver, call);
    struct state *before = call->before;
    if (state->is_dead)
        return;
    while (count && !doubt && effects->outcomes.at[count - 1]->doubt)
        count--;
    for (uint32_t i = 0; i < count; i++) {
        const struct state *outcome = effects->outcomes.at[i];
        if (outcome->doubt && !doubt)
            continue;
        struct state *way = i + 1 < count ? state_copy(solver->arena, state) : state;
        if (!learn_outcome(solver, way, call, before, effects, outcome))
            continue;
        if (outcome->doubt && way->doubt < doubt)
            way->doubt = doubt;
        apply_outcome(solver, way, call, before, effects, outcome);
        list_push(solver->arena, after, way);
    }
}

/* Two calls of a function that only computes, with the same arguments, give the same lock. */
static void bind_pure_result(struct solver *solver, struct state *state, const struct call *call)
{
    term result = call->callee;
    if (!call->arguments.count)
        result = term_operator(OP_APPLY, result, term_constant(0));
    list_each (argument, call->arguments) {
        if (!*argument)
            return;
        result = term_operator(OP_APPLY, result, *argument);
    }
    forget_facts_on(solver, state, term_value(result));
    bind(solver, state, call->var, result);
}

static bool gives_stable_result(const struct call *call, const struct effects *effects)
{
    if (!call->routine || effects->outcomes.count != 1 || call->routine->function->allocates)
        return false;
    term result = effects->outcomes.at[0]->result;
    struct ir_type *type = type_target(call->routine->type);
    if (effects->is_from_body)
        return effects->is_pure && (!result || term_object(result)->kind == TERM_VAR ||
                                    (type->kind == IR_SCALAR && result->traits & HAS_VAR &&
                                     !term_is_truth(term_value(result))));
    /* Whatever hands out a pointer to a lock, and is not said to make it, is a getter. */
    return !result && (call->routine->function->is_pure ||
                       (type->kind == IR_POINTER && type_is_lock(type_target(type)) &&
                        !effects->concerns_locks));
}

/* A field's contract may name its siblings, through one argument more. */
static void add_self(struct solver *solver, struct call *call)
{
    term pointer = term_bare(call->callee);
    term field = pointer->kind == TERM_LOAD ? term_bare(pointer->left) : pointer;
    if (field->kind == TERM_FIELD && field->decl->contract && call->signature &&
        call->arguments.count == type_members(call->signature).count)
        list_push(solver->arena, &call->arguments, field->left);
}

static void check_function_arguments(struct solver *solver, const struct call *call)
{
    decl_list params = type_members(call->routine ? call->routine->type : call->signature);
    for (uint32_t i = 0; i < params.count && i < call->arguments.count; i++) {
        struct contract *contract = params.at[i]->type->kind == IR_POINTER && call->arguments.at[i]
                                        ? contract_of(params.at[i])
                                        : NULL;
        if (contract && !solver->is_muted) {
            struct event escape = call_event(solver, call, EVENT_ESCAPE, call->arguments.at[i]);
            escape.contract = contract;
            check_function_fits(solver->verdict, escape.subject, &escape);
        }
    }
}

static void export_callback(struct solver *solver, struct state *state, const struct call *call)
{
    if (term_value(call->callee)->kind != TERM_PARAM ||
        contract_of_pointer(call->callee, call->signature))
        return;
    struct event callback = call_event(solver, call, EVENT_CALLBACK, call->callee);
    callback.alternatives = call->arguments;
    export_event(solver, state, &callback);
}

void make_call(struct solver *solver, struct state *state, struct call *call, state_list *after)
{
    static struct state nothing_known;
    struct ir_function *function = term_function(call->callee);
    const struct effects *effects = effects_of_callee(call->callee, call->signature);
    call->routine = function ? function->decl : NULL;
    for (uint32_t i = 0; effects->is_from_body && i < effects->outcomes.count; i++)
        list_each (fact, effects->outcomes.at[i]->facts)
            refresh_loads(solver, state, call, fact->value);
    if (typing.is_used)
        type_call(solver, state, call);
    call->before = state->cells.count || state->ghosts.count
                       ? state_copy_names(solver->arena, state)
                       : &nothing_known;
    if (function && function->known) {
        call_known(solver, state, call, function->known, after);
        return;
    }
    if (function && function->body && solver->detail > DETAIL_OUTLINE)
        ask_about_contents(solver, state, call);
    record_call(solver, state, call, effects);
    if (function && function->effects && term_bare(solver->insn->address)->kind != TERM_GLOBAL)
        function->effects->use_is_accounted = true;
    if (!function) {
        export_callback(solver, state, call);
        add_self(solver, call);
    }
    if ((call->routine || call->signature) &&
        (solver->detail > DETAIL_OUTLINE || solver->insn->passes_notable))
        check_function_arguments(solver, call);
    apply_events(solver, state, call, effects);
    if (solver->detail > DETAIL_OUTLINE && effects->is_from_body)
        forget_what_callbacks_store(solver, state, call, effects);
    if (!effects->describes_memory &&
        (solver->detail > DETAIL_OUTLINE || solver->flow.vars[call->var].passes_guarded))
        pass_to_unseen(solver, state, call, effects);
    else if (!effects->is_pure)
        memory_expose(solver, state);
    solver->has_side_effects |= !effects->is_pure && !(function && function->is_pure);
    uint32_t first = after->count;
    apply_outcomes(solver, state, call, effects, after);
    for (uint32_t i = first; i < after->count && function; i++) {
        if (function->allocates && !binding_of(after->at[i], call->var))
            own_allocation(solver, after->at[i], call);
        else if (solver->flow.vars[call->var].last_use && gives_stable_result(call, effects))
            bind_pure_result(solver, after->at[i], call);
    }
}

/* In an outline, most calls have nothing to do with locks or guarded data. */
static bool pass_over(struct solver *solver, struct state *state, struct call *call)
{
    const struct var_flow *flow = &solver->flow.vars[call->var];
    struct ir_function *function =
        call->callee->kind == TERM_GLOBAL ? call->callee->decl->function : NULL;
    if (solver->detail != DETAIL_OUTLINE || !function || !function->omissions.is_quiet ||
        flow->passes_guarded || flow->is_key)
        return false;
    call->routine = function->decl;
    state->has_synchronized |= effects_of_function(function)->outcomes.at[0]->has_synchronized;
    if (!function->known)
        record_plain_call(solver, state, call);
    return true;
}

void run_call(struct solver *solver, struct state *state, state_list *after)
{
    const struct ir_insn *insn = solver->insn;
    struct call call = {.callee = evaluate(state, insn->address),
                        .signature = insn->type,
                        .arguments = insn->arguments,
                        .var = insn->var,
                        .site = insn->site};
    call.arguments.capacity = 0;
    for (uint32_t i = 0; state->bindings.count && i < insn->arguments.count; i++) {
        term argument = evaluate(state, insn->arguments.at[i]);
        if (argument != insn->arguments.at[i])
            *list_edit(solver->arena, &call.arguments, i) = argument;
    }
    if (pass_over(solver, state, &call)) {
        list_push(solver->arena, after, state);
        return;
    }
    uint32_t first = after->count;
    make_call(solver, state, &call, after);
    for (uint32_t i = first; typing.is_used && i < after->count; i++)
        type_result(solver, after->at[i], &call);
}

/* Rule 7: a callback that is only called runs with the locks held at that moment. */
void judge_callback(struct solver *solver, struct state *state, struct event *callback)
{
    struct call call = {.callee = callback->subject,
                        .arguments = callback->alternatives,
                        .var = solver->insn->var,
                        .site = callback->site};
    struct ir_function *function = term_function(call.callee);
    const struct effects *effects = effects_of_callee(call.callee, NULL);
    if (solver->callback_depth == MOST_CALLBACK_DEPTH) {
        hit_limit(solver, text_format("it hands callbacks to callbacks more than %d deep",
                                      MOST_CALLBACK_DEPTH));
        return;
    }
    call.routine = function ? function->decl : NULL;
    if (function && function->effects)
        function->effects->use_is_accounted = true;
    if (function)
        ask_about_callback(solver, state, &call);
    else
        export_callback(solver, state, &call);
    if (typing.is_used)
        type_call(solver, state, &call);
    solver->callback_depth++;
    apply_events(solver, state, &call, effects);
    solver->callback_depth--;
    if (!solver->is_muted)
        check_callback_balance(solver->verdict, call.callee, callback);
}
