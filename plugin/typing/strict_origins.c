/* Pointers of which the solver has lost track, and strict mode must not.

   A PHI or a result may be one of the function's parameters, about which the callers know more; so
   each has a ghost for its origin, and what is done with it is done with that. And a pointer that
   was read out of a private object may be any of those that were put there; once it gets away,
   none of them is private. */
#include "typing.h"

/* Sets of parameters. The last bit stands for all the rest. */
static uint32_t bit_of(int64_t param)
{
    return UINT32_C(1) << (param < 31 ? param : 31);
}

static uint32_t origins_of(const struct state *state, term pointer)
{
    term object = term_object(pointer);
    const struct ghost *ghost = find_ghost(state, object, ORIGIN_POSITION);
    if (ghost)
        return (uint32_t)ghost->lock->number;
    return object->kind == TERM_PARAM ? bit_of(object->number) : 0;
}

static struct ghost origin_ghost(term object, uint32_t origins)
{
    return (struct ghost){.object = object,
                          .position = ORIGIN_POSITION,
                          .lock = origins ? term_constant(origins) : NULL};
}

struct ghost origin_of(const struct state *state, term object, term pointer)
{
    return origin_ghost(object, origins_of(state, pointer));
}

void judge_origins(struct solver *solver, struct state *state, const struct event *event)
{
    if (term_object(event->subject)->kind == TERM_PARAM)
        return;
    uint32_t origins = origins_of(state, event->subject);
    for (uint32_t i = 0; origins && i < solver->params.count; i++) {
        struct event of_param = *event;
        of_param.subject = solver->params.at[i];
        of_param.type = NULL;
        of_param.is_raw = false;
        if (origins & bit_of(i))
            judge(solver, state, &of_param);
    }
}

void note_result_origin(struct solver *solver, const struct state *state)
{
    own_signature(solver)->returned |= origins_of(state, state->result);
}

static const struct bound_signature *signature_of_callee(const struct call *call)
{
    const struct effects *effects = call->routine ? call->routine->function->effects : NULL;
    return effects ? effects->bound : NULL;
}

void import_origin(struct solver *solver, struct state *state, const struct call *call)
{
    const struct bound_signature *callee = signature_of_callee(call);
    term result = evaluate(state, term_var(call->var, NULL)), object = term_object(result);
    uint32_t origins = 0;
    bool is_opaque = term_is_operator(object, OP_APPLY) ||
                     (object->kind == TERM_VAR && object->number == call->var);
    if (!callee || !is_opaque)
        return;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        if (!argument || !(callee->returned & bit_of(i)))
            continue;
        struct ghost guard = guard_of(solver, state, argument);
        const struct ghost *old = find_ghost(state, object, GUARD_POSITION);
        guard.object = object;
        if (guard.lock)
            set_ghost(solver, state,
                      old && !term_same(old->lock, guard.lock)
                          ? lost_ghost(guard, old->lock, call->var)
                          : guard);
        origins |= origins_of(state, argument);
        lose_track(solver, state, argument);
    }
    set_ghost(solver, state, origin_ghost(object, origins));
}

/* What is kept in HOLDER, or with none in any private object, can no longer be followed. */
static void lose_contents(struct solver *solver, struct state *state, term holder, site_id site)
{
    for (uint32_t i = 0; i < state->owned.count; i++) {
        const struct owned *owned = &state->owned.at[i];
        if (owned->status == OWNED_PRIVATE && owned->holder &&
            (!holder || owned->holder == holder)) {
            term subject = owned->subject;
            publish(solver, state, subject, NULL, OWNED_LENT, site);
            i = is_private(state, subject) ? i : UINT32_MAX; /* The list has changed. */
        }
    }
}

/* A pointer that can be reached from POINTER gets away, to DESTINATION if that is not null. */
static void leak_from(struct solver *solver, struct state *state, term pointer, term destination,
                      site_id site)
{
    term root = term_object(pointer);
    while (root->kind == TERM_LOAD)
        root = term_object(root->left);
    if (root->kind == TERM_GLOBAL || root->kind == TERM_CONSTANT ||
        (destination && term_object(destination) == root))
        return;
    if (root->kind == TERM_PARAM)
        own_signature(solver)->leaked |= bit_of(root->number);
    if (root->kind == TERM_PARAM || is_private(state, root)) {
        lose_contents(solver, state, root, site);
    } else if (!find_owned(state, root) && !(destination && is_private(state, destination))) {
        own_signature(solver)->leaked = UINT32_MAX;
        lose_contents(solver, state, NULL, site);
    }
}

void check_leak(struct solver *solver, struct state *state, const struct event *escape)
{
    term object = term_object(escape->subject), source = term_bare(escape->subject);
    const struct owned *owned = find_owned(state, object);
    while (source->kind == TERM_FIELD || source->kind == TERM_INDEX)
        source = term_bare(source->left);
    if (!owned && (object->kind == TERM_LOAD || object->kind == TERM_VAR))
        leak_from(solver, state, source->kind == TERM_LOAD ? source->left : object, escape->data,
                  escape->site);
    /* The solver remembers one holder. */
    if (owned && owned->status == OWNED_PRIVATE && owned->holder && escape->data &&
        is_private(state, escape->data) && owned->holder != term_object(escape->data) &&
        object != term_object(escape->data))
        publish(solver, state, object, NULL, OWNED_LENT, escape->site);
}

void check_leaked_arguments(struct solver *solver, struct state *state, const struct call *call)
{
    const struct bound_signature *callee = signature_of_callee(call);
    bool is_seen = effects_of_callee(call->callee, call->signature)->is_from_body;
    uint32_t leaked = callee ? callee->leaked : 0;
    if (!is_seen && !(call->routine && call->routine->in_system_header))
        leaked = UINT32_MAX;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        struct ir_type *type = argument ? term_pointee(argument) : NULL;
        if (argument && leaked & bit_of(i) && type && type_element(type)->kind != IR_SCALAR)
            leak_from(solver, state, argument, NULL, call->site);
    }
}
