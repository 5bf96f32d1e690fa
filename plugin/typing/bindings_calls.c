/* Bindings across calls. A function is polymorphic in the parameters that it does not bind. What a
   static one needs of them, and the binding of its result, are inferred; a function that other
   files can call has only what it declares, and its result is otherwise unbound. */
#include "typing.h"

static const char *spell_parameter(const struct target *target)
{
    return target->callee ? text_format("'%s' takes", target->callee->name) : "the callee takes";
}

static const char *spell_result(const struct target *target)
{
    return text_format("'%s' returns", target->decl->name);
}

static void check_agreement(struct solver *solver, struct state *state, const struct call *call,
                            const struct agreement *inner)
{
    struct agreement own = {import_term(call, state, inner->given),
                            import_term(call, state, inner->wanted), inner->type, call->site};
    /* A null argument has every binding. */
    if (is_of_null(own.given) || is_of_null(own.wanted) || agree(solver, state, own) ||
        is_muted(solver, state))
        return;
    struct ir_type *type = inner->type;
    struct finding *finding =
        report(solver, TAG_BINDING, call->site, "call to '%s' links a '%s' with a '%s'",
               call->routine->name, spell_bound_type(type, (term_list){&own.given, 1, 0}),
               spell_bound_type(type, (term_list){&own.wanted, 1, 0}));
    if (finding)
        finding_add_note(finding, inner->site, "'%s' needs them to have one lock here",
                         call->routine->name);
}

/* Code out of view that may change two links of one type may well link them to each other. */
static void bind_links(struct solver *solver, struct state *state, const struct call *call,
                       decl_list params)
{
    struct target first = {0};
    for (uint32_t i = 0; i < params.count && i < call->arguments.count; i++) {
        struct ir_type *type = params.at[i]->type, *record = bound_record(type);
        term argument = call->arguments.at[i];
        if (!argument || !record || !is_carrier(record) || leads_to_lock_params(record) ||
            type->target_is_const || declared_binding(params.at[i]).count)
            continue;
        if (first.type)
            check_binding(solver, state, argument, &first, call->site);
        else if (term_value(argument)->kind != TERM_CONSTANT)
            first = place_at(state, argument, type);
    }
}

/* A callback is run by the callers, who must know what its arguments are bound to. */
static void tell_callers(struct solver *solver, struct state *state, const struct call *call)
{
    list_each (argument, call->arguments)
        for (uint32_t i = 0; *argument && i < typing.arity; i++) {
            term lock = bound_lock(state, *argument, i);
            term unknown = bound_lock(&(struct state){0}, *argument, i);
            if (lock && unknown && !term_same(lock, unknown))
                leave_to_callers(solver, (struct agreement){unknown, lock, NULL, call->site});
        }
}

void bind_arguments(struct solver *solver, struct state *state, const struct call *call)
{
    struct ir_type *signature = signature_called(call);
    struct ir_function *function = term_function(call->callee);
    decl_list params = signature ? type_members(signature) : (decl_list){0};
    for (uint32_t i = 0; i < params.count && i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        if (argument && declared_binding(params.at[i]).count) {
            struct target target = declared_target(state, call, params.at[i]);
            target.spell = spell_parameter;
            check_binding(solver, state, argument, &target, call->site);
        } else if (argument && term_function(argument) && !(function && function->known)) {
            bind_function(solver, argument, params.at[i], call->site);
        }
    }
    if (term_value(call->callee)->kind == TERM_PARAM)
        tell_callers(solver, state, call);
    if (!function || !function->body || function->decl->is_public)
        bind_links(solver, state, call, params);
    if (function && function->effects && function->effects->bound)
        list_each (agreement, function->effects->bound->agreements)
            check_agreement(solver, state, call, agreement);
}

/* The declaration that says what CALL returns: the function's, or the function pointer's. */
static struct ir_decl *result_declaration(const struct call *call)
{
    term pointer = call->callee;
    if (call->routine || pointer->kind == TERM_NAMED)
        return call->routine ? call->routine : pointer->decl;
    return pointer->kind == TERM_LOAD ? term_decl(pointer->left) : NULL;
}

void bind_result(struct solver *solver, struct state *state, const struct call *call)
{
    struct ir_type *signature = signature_called(call);
    struct ir_decl *decl = result_declaration(call);
    const struct effects *effects = call->routine ? call->routine->function->effects : NULL;
    term result = evaluate(state, term_var(call->var, NULL)), object = term_object(result);
    term_list declared = decl ? declared_binding(decl) : (term_list){0};
    if (!signature || object->kind == TERM_CONSTANT || term_bare(result)->kind == TERM_FIELD ||
        object->kind == TERM_GLOBAL)
        return;
    struct ir_type *record = bound_record(type_target(signature));
    if (declared.count || (record && record->lock_params.count))
        make_fresh(solver, state, call->routine ? term_named(result, call->routine) : result,
                   call->var, PLACEHOLDER_FRESH);
    ghost_list locks = effects && effects->bound ? effects->bound->result : (ghost_list){0};
    locks.capacity = 0;
    for (uint32_t i = 0; i < declared.count; i++)
        list_push(solver->arena, &locks, {.position = i, .lock = declared.at[i]});
    list_each (inner, locks) {
        struct ghost ghost = *inner;
        if (ghost.position >= GUARD_POSITION)
            continue;
        ghost.object = object;
        ghost.lock = ghost.rivals[0] ? placeholder(call->var, PLACEHOLDER_LOST, ghost_at(0))
                                     : import_term(call, call->before, ghost.lock);
        if (!is_of_null(ghost.lock))
            set_ghost(solver, state, ghost);
    }
}

static void infer_result(struct solver *solver, struct state *state, uint32_t position, term lock)
{
    ghost_list *result = &own_signature(solver)->result;
    struct ghost ghost = {.position = position, .lock = lock};
    list_each (old, *result)
        if (old->position == position) {
            if (is_placeholder(lock, PLACEHOLDER_LOST) ||
                !agree(solver, state, (struct agreement){lock, old->lock, NULL, state->left_at}))
                *old = lost_ghost(*old, lock, 0);
            return;
        }
    if (is_placeholder(lock, PLACEHOLDER_LOST))
        ghost.rivals[0] = lock;
    list_push(lasting(), result, ghost);
}

static void refuse_bound_result(struct solver *solver, struct state *state, term_list locks)
{
    struct ir_decl *routine = solver->function->decl;
    struct finding *finding =
        report(solver, TAG_BINDING, state->left_at,
               "'%s' returns a '%s', but its callers take it to be unbound", routine->name,
               spell_bound_type(bound_record(type_target(routine->type)), locks));
    const char *names = "";
    list_each (lock, locks) {
        if (!is_nameable(*lock))
            return;
        names = text_format("%s%s%s", names, *names ? ", " : "", spell_lock(*lock));
    }
    if (finding)
        advise(finding, routine, text_format("RT_BIND(%s)", names), "if that is meant");
}

void bind_return(struct solver *solver, struct state *state)
{
    const struct ir_function *function = solver->function;
    struct ir_decl *routine = function->decl;
    struct ir_type *record = bound_record(type_target(routine->type));
    if (declared_binding(routine).count) {
        struct call own = {.arguments = solver->params, .result = state->result};
        struct target target = declared_target(state, &own, routine);
        target.spell = spell_result;
        check_binding(solver, state, state->result, &target, state->left_at);
        return;
    }
    term locks[MOST_LOCK_PARAMS];
    bool is_bound = false;
    for (uint32_t i = 0; i < typing.arity; i++) {
        locks[i] = bound_lock(state, state->result, i);
        if (locks[i] && !is_unbound(solver, locks[i])) {
            infer_result(solver, state, i, locks[i]);
            is_bound = true;
        }
    }
    if (is_bound && record && record->lock_params.count && !has_only_seen_calls(solver))
        refuse_bound_result(solver, state, known_locks(locks));
}

void bind_function(struct solver *solver, term value, struct ir_decl *pointer, site_id site)
{
    struct ir_type *signature = type_signature(type_element(pointer->type));
    struct ir_function *function = term_function(value);
    if (!function || !signature)
        return;
    if (bound_record(type_target(function->decl->type)) &&
        !same_binding(declared_binding(function->decl), declared_binding(pointer)) &&
        declared_binding(function->decl).count)
        report(solver, TAG_BINDING, site,
               "'%s' binds its result, but is put in a pointer that does not bind it so",
               function->decl->name);
    decl_list own = type_members(function->decl->type), promised = type_members(signature);
    for (uint32_t i = 0; i < own.count && i < promised.count; i++) {
        term_list locks = declared_binding(own.at[i]);
        /* What comes through a `void *` is taken on trust, like any cast. */
        if (!locks.count || !bound_record(own.at[i]->type) ||
            same_binding(locks, declared_binding(promised.at[i])))
            continue;
        struct finding *finding =
            report(solver, TAG_BINDING, site,
                   "'%s' binds its parameter %u, but is put in a pointer that does not bind it so",
                   function->decl->name, i + 1);
        if (finding)
            finding_add_note(finding, binding_site(own.at[i]), "the binding is declared here");
    }
}
