/* Calls of functions whose bodies are not in view: the known ones, which do what their row of the
   table says, and the rest, which are judged by their prototypes. */
#include "../typing/typing.h"

#include <string.h>

void own_allocation(struct solver *solver, struct state *state, const struct call *call)
{
    if (solver->flow.vars[call->var].last_use)
        set_ownership(solver, state,
                      (struct owned){.subject = term_value(term_var(call->var, NULL)),
                                     .is_allocated = true,
                                     .site = call->site});
}

static void touch_argument(struct solver *solver, struct state *state, const struct call *call,
                           struct event touch)
{
    struct ir_type *pointee = term_pointee(touch.subject);
    if (touch.subject->kind == TERM_CONSTANT || term_function(touch.subject) ||
        (pointee && pointee->lock != LOCK_NONE && !touch.is_raw))
        return;
    touch.kind = EVENT_TOUCH;
    touch.function = solver->function;
    touch.site = call->site;
    touch.callee = call->routine;
    record_access(solver, state, &touch);
    judge(solver, state, &touch);
}

static void escape(struct solver *solver, struct state *state, const struct call *call,
                   term pointer, enum purpose purpose, term destination)
{
    struct event event = call_event(solver, call, EVENT_ESCAPE, pointer);
    event.purpose = purpose;
    event.data = destination;
    if (pointer && pointer->kind != TERM_CONSTANT)
        judge(solver, state, &event);
}

static bool takes_callback(const struct call *call)
{
    list_each (argument, call->arguments)
        if (*argument && term_function(*argument))
            return true;
    return false;
}

/* Whether a function out of view may keep POINTER. It could reach a whole object from a struct
   inside it, as with a list's node, but hardly from a lock, a number or a string. */
static bool may_keep(const struct call *call, const struct effects *effects, term pointer,
                     uint32_t index)
{
    list_each (event, effects->events)
        if ((*event)->kind == EVENT_UNSHARED && term_same((*event)->subject, term_param(index)))
            return false;
    if (term_function(pointer) || effects->is_brief)
        return true;
    if (call->routine && (call->routine->function->is_pure || call->routine->in_system_header))
        return !call->routine->function->is_pure && term_bare(pointer)->kind != TERM_FIELD &&
               takes_callback(call);
    if (term_bare(pointer)->kind != TERM_FIELD && term_bare(pointer)->kind != TERM_INDEX)
        return true;
    struct ir_type *pointee = term_pointee(pointer);
    if (pointee && (pointee->lock != LOCK_NONE || !type_is_record(type_element(pointee))))
        return false;
    return !call->routine || typing.is_strict || !is_named_as_initializer(call->routine);
}

/* Of the pointers after a format, only text is followed: the rest are for `%p`. */
static bool is_only_printed(const struct call *call, term argument)
{
    struct ir_type *pointee = term_pointee(argument);
    return call->routine && strstr(call->routine->name, "printf") && pointee &&
           type_element(pointee)->size != 1 && term_bare(argument)->kind != TERM_INDEX &&
           pointee->kind != IR_ARRAY;
}

static void pass_argument(struct solver *solver, struct state *state, const struct call *call,
                          const struct effects *effects, uint32_t index, struct ir_decl *param)
{
    term argument = call->arguments.at[index];
    struct ir_type *signature = call->routine ? call->routine->type : call->signature;
    if (!argument || argument->kind == TERM_CONSTANT || (param && param->type->kind != IR_POINTER))
        return;
    bool is_untouched = (index < 32 && signature->untouched_params >> index & 1) ||
                        (!param && is_only_printed(call, argument));
    bool writes = param && !param->type->target_is_const &&
                  !(call->routine && call->routine->function->is_pure);
    /* What a body touches and keeps is among its events. */
    if (!effects->is_from_body) {
        if (!is_untouched)
            touch_argument(
                solver, state, call,
                (struct event){.purpose = writes ? FOR_WRITE : FOR_READ, .subject = argument});
        if (!escapes_unnoticed(state, argument) && !(param && contract_of(param)) &&
            may_keep(call, effects, argument, index))
            escape(solver, state, call, argument, FOR_CALL, NULL);
    }
    if ((writes || !param) && !is_untouched && follows_memory(solver, state))
        memory_clobber(solver, state, argument, effects->concerns_locks);
}

void pass_to_unseen(struct solver *solver, struct state *state, const struct call *call,
                    const struct effects *effects)
{
    struct ir_type *signature = call->routine ? call->routine->type : call->signature;
    if (!signature)
        return;
    decl_list params = type_members(signature);
    for (uint32_t i = 0; i < call->arguments.count; i++)
        pass_argument(solver, state, call, effects, i, i < params.count ? params.at[i] : NULL);
    if (call->routine && call->routine->function->is_pure)
        return;
    memory_expose(solver, state);
    bool is_lock_call = effects->outcomes.count && effects->outcomes.at[0]->has_synchronized;
    if (!call->routine || takes_callback(call) ||
        (!call->routine->in_system_header && !is_lock_call && !effects->tears_down))
        state->may_have_spawned = true;
}

static void pass_known_argument(struct solver *solver, struct state *state, const struct call *call,
                                const struct known_function *known, uint32_t index)
{
    term argument = call->arguments.at[index], size = known_argument(known, call->arguments, 'n');
    char letter = known_letter(known, index);
    struct event touch = {.subject = argument,
                          .is_raw = letter == 'R' || letter == 'W',
                          .is_atomic = letter == 'a' || letter == 'A',
                          .purpose = strchr("wWA", letter) ? FOR_WRITE : FOR_READ};
    if (size && touch.is_raw)
        term_is_constant(size, &touch.size);
    if (strchr("rRawWA", letter))
        touch_argument(solver, state, call, touch);
    if (letter == 'v')
        escape(solver, state, call, argument, FOR_WRITE, call->arguments.at[0]);
    if (touch.purpose != FOR_WRITE || known->role == KNOWN_FREE || !follows_memory(solver, state))
        return;
    term source = known_argument(known, call->arguments, 'R');
    if (letter == 'W' && (touch.size || term_object(argument)->kind == TERM_LOCAL))
        memory_write_region(solver, state, argument, touch.size,
                            source ? term_load(source, NULL) : NULL);
    else
        memory_clobber(solver, state, argument, false);
}

static void call_back(struct solver *solver, struct state *state, const struct call *call,
                      const struct known_function *known)
{
    term routine = known_argument(known, call->arguments, 'c'),
         flag = known_argument(known, call->arguments, 'f');
    if (!routine)
        return;
    struct event callback = call_event(solver, call, EVENT_CALLBACK, routine);
    record_step(solver, state,
                (struct step){.kind = flag ? STEP_ONCE : STEP_CALL,
                              .site = call->site,
                              .target = routine,
                              .arguments = {&flag, flag != NULL, 0}});
    /* The one argument that such a function passes through comes after the callback. */
    term last = call->arguments.at[call->arguments.count - 1], passed[] = {NULL, NULL, last};
    if (last != routine)
        callback.alternatives = (term_list){passed, COUNT_OF(passed), 0};
    judge(solver, state, &callback);
}

static void spawn(struct solver *solver, struct state *state, const struct call *call,
                  const struct known_function *known, state_list *after)
{
    term routine = known_argument(known, call->arguments, 'e'), result = term_var(call->var, NULL);
    struct thread thread = {solver->position, result, known_argument(known, call->arguments, 't'),
                            known_argument(known, call->arguments, 'x')};
    term arguments[] = {thread.argument, thread.kept_at};
    synchronize(solver, state);
    if (routine) {
        record_step(solver, state,
                    (struct step){.kind = STEP_SPAWN,
                                  .site = call->site,
                                  .target = routine,
                                  .arguments = {arguments, 2, 0},
                                  .result = call->var});
        escape(solver, state, call, routine, FOR_THREAD, NULL);
    }
    if (thread.kept_at && solver->flow.vars[call->var].is_tested) {
        struct state *failed = state_copy(solver->arena, state);
        learn(solver, failed, result, NOT_ZERO);
        learn(solver, state, result, ZERO);
        list_push(solver->arena, after, failed);
    }
    if (thread.kept_at) {
        thread.handle = term_var(call->var, term_constant(0));
        memory_write(solver, state, thread.kept_at, thread.handle, true);
    }
    if (thread.argument && thread.argument->kind != TERM_CONSTANT) {
        struct event gift = call_event(solver, call, EVENT_ESCAPE, thread.argument);
        gift.purpose = FOR_THREAD;
        gift.alternatives = (term_list){&routine, routine != NULL, 0};
        judge(solver, state, &gift);
    }
    if (typing.is_strict && thread.argument && may_keep_argument(routine))
        publish(solver, state, thread.argument, NULL, OWNED_PUBLISHED, call->site);
    start_thread(solver, state, thread);
    list_push(solver->arena, after, state);
}

static void wait_for_thread(struct solver *solver, struct state *state, const struct call *call,
                            const struct known_function *known)
{
    term handle = known_argument(known, call->arguments, 't');
    if (!handle && call->arguments.count && call->arguments.at[0])
        handle = memory_load(state, call->arguments.at[0]);
    synchronize(solver, state);
    if (!handle)
        return;
    struct state *waiting = state_copy(solver->arena, state);
    uint32_t started = join_thread(solver, state, handle);
    record_step(
        solver, waiting,
        (struct step){.kind = STEP_JOIN, .site = call->site, .target = handle, .started = started});
}

static term frame_field(const struct state *state, term frame, const char *name)
{
    struct ir_type *type = term_pointee(frame);
    decl_list members = type ? type_members(type) : (decl_list){0};
    list_each (member, members)
        if ((*member)->name && strcmp((*member)->name, name) == 0)
            return memory_at(state, term_field(frame, *member));
    return NULL;
}

static void call_handler(struct solver *solver, struct state *state, struct call *call,
                         state_list *after)
{
    struct ir_function *function = term_function(call->callee);
    if (function && function->effects)
        function->effects->use_is_accounted = true;
    make_call(solver, state, call, after);
}

/* With -fexceptions, glibc keeps the handler in a struct that has a cleanup attribute. */
static void run_cleanup_frame(struct solver *solver, struct state *state, const struct call *call,
                              state_list *after)
{
    term frame = call->arguments.at[0];
    term wanted = frame_field(state, frame, "__do_it"),
         argument = frame_field(state, frame, "__cancel_arg");
    struct call handler = {.callee = frame_field(state, frame, "__cancel_routine"),
                           .arguments = {&argument, 1, 0},
                           .var = call->var,
                           .site = call->site};
    struct ir_function *function = handler.callee ? term_function(handler.callee) : NULL;
    if (function && function->effects)
        function->effects->use_is_accounted = true;
    struct state *skipped = state_copy(solver->arena, state);
    if (!wanted || !handler.callee || learn(solver, skipped, wanted, ZERO))
        list_push(solver->arena, after, skipped);
    if (wanted && handler.callee && learn(solver, state, wanted, NOT_ZERO))
        call_handler(solver, state, &handler, after);
}

static void end_thread(struct solver *solver, struct state *state, const struct call *call)
{
    struct event end = call_event(solver, call, EVENT_END, NULL);
    judge(solver, state, &end);
}

/* The first handler takes the locks before a fork, and either of the others releases them. */
static void run_fork_handler(struct solver *solver, struct state *state, const struct call *call,
                             uint32_t index, state_list *after)
{
    struct call handler = {
        .callee = call->arguments.at[index], .var = call->var, .site = call->site};
    if (handler.callee && term_function(handler.callee))
        call_handler(solver, state, &handler, after);
    else
        list_push(solver->arena, after, state);
}

static void run_fork_handlers(struct solver *solver, const struct call *call)
{
    state_list prepared = {0}, done = {0};
    run_fork_handler(solver, NEW(solver->arena, struct state), call, 0, &prepared);
    list_each (state, prepared)
        for (uint32_t i = 1; i < call->arguments.count; i++)
            run_fork_handler(solver, state_copy(solver->arena, *state), call, i, &done);
}

static void allocate_into(struct solver *solver, struct state *state, const struct call *call)
{
    term into = call->arguments.at[0], fresh = term_value(term_var(call->var, into));
    set_ownership(solver, state, (struct owned){.subject = fresh, .is_allocated = true});
    memory_write(solver, state, into, fresh, true);
    publish(solver, state, fresh, into, OWNED_PUBLISHED, call->site);
}

static term result_of_known(const struct call *call, const struct known_function *known)
{
    term first = call->arguments.count ? call->arguments.at[0] : NULL;
    if (known->role == KNOWN_ZERO)
        return term_constant(0);
    if (known->role == KNOWN_SEARCH && first && lies_in_guarded_data(first))
        return term_index(first, term_var(call->var, NULL), 1);
    return known->role == KNOWN_FIRST_ARGUMENT ? first : NULL;
}

void call_known(struct solver *solver, struct state *state, struct call *call,
                const struct known_function *known, state_list *after)
{
    const struct effects *effects = effects_of_function(call->routine->function);
    solver->has_side_effects |= known->role != KNOWN_SEARCH && strpbrk(known->arguments, "lWwAtc");
    solver->has_side_effects |= known->role == KNOWN_ALLOCATE || known->role == KNOWN_SYNCHRONIZE ||
                                *known->arguments == 'a';
    for (uint32_t i = 0; i < call->arguments.count; i++)
        if (call->arguments.at[i])
            pass_known_argument(solver, state, call, known, i);
    if (known->role == KNOWN_SPAWN) {
        spawn(solver, state, call, known, after);
        return;
    }
    if (known->role == KNOWN_CLEANUP_FRAME && call->arguments.count && call->arguments.at[0]) {
        run_cleanup_frame(solver, state, call, after);
        return;
    }
    call_back(solver, state, call, known);
    if (known->role == KNOWN_JOIN)
        wait_for_thread(solver, state, call, known);
    else if (known->role == KNOWN_SYNCHRONIZE)
        synchronize(solver, state);
    else if (known->role == KNOWN_END_THREAD)
        end_thread(solver, state, call);
    else if (known->role == KNOWN_AROUND_FORK && call->arguments.count)
        run_fork_handlers(solver, call);
    else if (known->role == KNOWN_ALLOCATE_INTO && call->arguments.count && call->arguments.at[0])
        allocate_into(solver, state, call);
    else if (known->role == KNOWN_ALLOCATE)
        own_allocation(solver, state, call);
    bind(solver, state, call->var, result_of_known(call, known));
    record_call(solver, state, call, effects);
    if (call->routine->contract && !contract_is_complete(call->routine->contract))
        apply_events(solver, state, call, contract_effects(call->routine->contract));
    uint32_t first = after->count;
    apply_events(solver, state, call, effects);
    apply_outcomes(solver, state, call, effects, after);
    bool can_fail = known->role >= KNOWN_LOCK_0 && known->role <= KNOWN_TRY_0 &&
                    (after->count > first + 1 || state->failure);
    for (; can_fail && first < after->count; first++)
        note_failure(solver, after->at[first], call);
}
