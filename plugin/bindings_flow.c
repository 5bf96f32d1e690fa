/* Bindings are checked wherever a pointer goes: at stores, initialisers, arguments and returns.

   Each check is that two locks are one. An unbound ghost becomes the other lock. A ghost of a
   static function's parameter is left for the callers to see to, which is all the inference that
   such a function needs. */
#include "typing.h"

enum { MOST_AGREEMENTS = 64 };

static bool are_one(const struct state *state, term a, term b)
{
    return find_hold(state, (hold_list){&(struct hold){.lock = a}, 1, 0}, b) >= 0;
}

static bool leave_to_callers(struct solver *solver, struct agreement agreement)
{
    struct bound_signature *signature = own_signature(solver);
    list_each (old, signature->agreements)
        if (term_same(old->given, agreement.given) && term_same(old->wanted, agreement.wanted))
            return true;
    if (signature->agreements.count == MOST_AGREEMENTS)
        return false;
    list_push(lasting(), &signature->agreements, agreement);
    return true;
}

/* Makes the two locks one, if they can be. */
static bool agree(struct solver *solver, struct state *state, struct agreement agreement)
{
    if (!agreement.given || !agreement.wanted)
        return true;
    term given = agreement.given = current_lock(state, agreement.given);
    term wanted = agreement.wanted = current_lock(state, agreement.wanted);
    if (are_one(state, given, wanted))
        return true;
    if (is_unbound(solver, given) || is_unbound(solver, wanted)) {
        /* Of two that are unbound, the newer takes after the older. */
        bool keeps_given = !is_unbound(solver, given) ||
                           (is_unbound(solver, wanted) && !(given->traits & HAS_VAR));
        choose_binding(solver, state, keeps_given ? wanted : given, keeps_given ? given : wanted,
                       agreement.site);
        return true;
    }
    if (!(is_left_to_callers(solver, given) || is_left_to_callers(solver, wanted)) ||
        is_placeholder(given, PLACEHOLDER_LOST) || !leave_to_callers(solver, agreement))
        return false;
    learn(solver, state, term_operator(OP_EQUAL, given, wanted), NOT_ZERO);
    return true;
}

bool agree_on_guard(struct solver *solver, struct state *state, term given, term wanted)
{
    return agree(solver, state, (struct agreement){given, wanted, NULL, solver->insn->site});
}

static void tell_choice(struct finding *finding, const struct state *state, term pointer)
{
    const struct ghost *ghost = find_ghost(state, term_object(pointer), 0);
    if (ghost && is_placeholder(ghost->lock, PLACEHOLDER_FRESH))
        ghost = find_ghost(state, ghost->lock->left, 0);
    if (ghost && ghost->rivals[0])
        finding_add_note(finding, finding->site, "%s", how_it_was_lost(ghost));
    else if (ghost && ghost->site && ghost->site != finding->site)
        finding_add_note(finding, ghost->site, "it was first bound here");
}

/* Where a pointer goes. */
struct target {
    term locks[MOST_LOCK_PARAMS];
    struct ir_type *type;
    const char *(*spell)(const struct target *target);
    term address;
    struct ir_decl *decl, *callee;
};

static term_list known_locks(term *locks)
{
    uint32_t count = 0;
    while (count < typing.arity && locks[count])
        count++;
    return (term_list){locks, count, 0};
}

static void flow(struct solver *solver, struct state *state, term value, struct target *target,
                 site_id site)
{
    term given[MOST_LOCK_PARAMS];
    struct ir_type *wanted = bound_record(target->type);
    bool fits = true;
    for (uint32_t i = 0; i < typing.arity; i++) {
        given[i] = bound_lock(state, value, i);
        fits &= agree(solver, state, (struct agreement){given[i], target->locks[i], wanted, site});
    }
    if (fits || is_muted(solver, state))
        return;
    struct ir_type *type = term_pointee(value);
    type = type && bound_record(type) ? bound_record(type) : wanted;
    struct finding *finding =
        report(solver, TAG_BINDING, site, "'%s' is a '%s', but %s a '%s'", spell_value(value),
               spell_bound_type(type, known_locks(given)), target->spell(target),
               spell_bound_type(wanted, known_locks(target->locks)));
    if (!finding)
        return;
    tell_choice(finding, state, value);
    if (target->address)
        tell_choice(finding, state, target->address);
    if (target->decl && declared_binding(target->decl).count)
        finding_add_note(finding, binding_site(target->decl), "the binding is declared here");
}

static const char *spell_place(const struct target *target)
{
    return text_format("'%s' holds",
                       target->address ? spell_object(target->address) : target->decl->name);
}

static const char *spell_parameter(const struct target *target)
{
    return target->callee ? text_format("'%s' takes", target->callee->name) : "the callee takes";
}

static const char *spell_result(const struct target *target)
{
    return text_format("'%s' returns", target->decl->name);
}

static struct target place_at(const struct state *state, term address, struct ir_type *type)
{
    struct target target = {
        .type = type, .spell = spell_place, .address = address, .decl = term_decl(address)};
    for (uint32_t i = 0; i < typing.arity; i++)
        target.locks[i] = bound_lock(state, address, i);
    return target;
}

/* What DECL is declared to take, in CALL's terms. */
static struct target declared_target(const struct state *state, const struct call *call,
                                     struct ir_decl *decl)
{
    term_list locks = declared_binding(decl);
    struct target target = {.type = decl->kind == IR_ROUTINE ? type_target(decl->type) : decl->type,
                            .decl = decl,
                            .callee = call->routine};
    for (uint32_t i = 0; i < locks.count && i < typing.arity; i++)
        target.locks[i] = import_term(call, state, locks.at[i]);
    return target;
}

void bind_store(struct solver *solver, struct state *state, term address, term value, site_id site)
{
    struct ir_type *type = term_pointee(address);
    struct ir_decl *decl = term_decl(address);
    if (!type || !(bound_record(type) || (decl && declared_binding(decl).count)))
        return;
    struct target target = place_at(state, address, type);
    flow(solver, state, value, &target, site);
}

void bind_variable(struct solver *solver, struct state *state, term named)
{
    struct target target =
        declared_target(state, &(struct call){.arguments = solver->params}, named->decl);
    target.spell = spell_place;
    flow(solver, state, named->left, &target, solver->insn->site);
}

static void make_fresh(struct solver *solver, struct state *state, term pointer, uint32_t var)
{
    for (uint32_t i = 0; i < typing.arity; i++) {
        term old = bound_lock(state, pointer, i);
        struct ir_type *type = term_pointee(pointer);
        bool has_name = type && i < type->lock_params.count;
        /* The placeholder goes by the pointer's name. */
        term fresh =
            placeholder(var, PLACEHOLDER_FRESH, has_name ? type->lock_params.at[i] : ghost_at(i));
        if (pointer->kind == TERM_NAMED)
            fresh = term_ghost(term_named(fresh->left, pointer->decl), fresh->decl);
        set_ghost(solver, state, (struct ghost){.object = fresh->left, .position = i});
        if (old)
            set_ghost(solver, state,
                      (struct ghost){.object = term_object(pointer), .position = i, .lock = fresh});
    }
}

void rebind(struct solver *solver, struct state *state, term pointer)
{
    term object = term_object(pointer);
    if (object->kind == TERM_CONSTANT)
        return;
    make_fresh(solver, state, pointer, solver->insn->var);
    set_ghost(solver, state, (struct ghost){.object = object, .position = GUARD_POSITION});
    set_ownership(solver, state, (struct owned){.subject = object});
    /* It has been unlinked, perhaps through a pointer that we could not follow. */
    if (object->kind == TERM_LOAD && !memory_at(state, object->left))
        memory_write(solver, state, object->left, NULL, true);
}

/* Changing a pointer by which a binding names its lock would change the type of data in use. */
void check_lock_is_kept(struct solver *solver, struct state *state, term address, term value)
{
    struct ir_decl *decl = term_decl(address), *bound = decl ? bound_through(decl) : NULL;
    if (!bound || (discipline_of(decl) && decl->discipline->readonly) || is_muted(solver, state))
        return;
    term old = memory_at(state, address), object = term_object(address);
    struct event need = {.purpose = FOR_WRITE, .data = address, .owner = address};
    bool is_set_up = needs_no_lock(solver, state, &need) ||
                     (object->kind == TERM_PARAM && !typing.is_strict &&
                      (solver->flow.tears_down || is_named_as_initializer(solver->function->decl)));
    if (old && term_object(old)->kind != TERM_CONSTANT && is_nameable(old)
            ? value && term_same(old, value)
            : is_set_up)
        return;
    struct finding *finding = report(
        solver, TAG_BINDING, solver->insn->site, "'%s' is changed, but '%s' is bound to a lock %s",
        spell_object(address), bound->name ? bound->name : "a parameter", "that it names");
    if (finding)
        finding_add_note(finding, binding_site(bound), "the binding is declared here");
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
            flow(solver, state, argument, &first, call->site);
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
            flow(solver, state, argument, &target, call->site);
        } else if (argument && term_function(argument) && !(function && function->known)) {
            bind_function(solver, argument, type_signature(params.at[i]->type), call->site);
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
                   call->var);
    ghost_list locks = effects && effects->bound ? effects->bound->result : (ghost_list){0};
    locks.capacity = 0;
    for (uint32_t i = 0; i < declared.count; i++)
        list_push(solver->arena, &locks, {.position = i, .lock = declared.at[i]});
    list_each (inner, locks) {
        struct ghost ghost = *inner;
        if (ghost.position == GUARD_POSITION)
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
        flow(solver, state, state->result, &target, state->left_at);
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

static bool same_binding(term_list a, term_list b)
{
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++)
        if (!term_same(a.at[i], b.at[i]))
            return false;
    return a.count == b.count;
}

void bind_function(struct solver *solver, term value, struct ir_type *signature, site_id site)
{
    struct ir_function *function = term_function(value);
    if (!function || !signature)
        return;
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

bool settle_ghost(struct solver *solver, struct state *state, const struct event *need)
{
    term lock = need->subject;
    if (lock->kind != TERM_GHOST)
        return false;
    struct ir_decl *decl = term_decl(lock->left);
    if (decl && (decl->kind == IR_FIELD || decl->kind == IR_GLOBAL) && lacks_binding(decl))
        return true;
    /* A fresh object that is first used under one lock is bound to that lock. */
    term object = term_object(lock->left);
    bool is_fresh = is_placeholder(lock, PLACEHOLDER_FRESH) ||
                    (object->kind != TERM_PARAM && find_owned(state, object));
    if (is_fresh && state->holds.count == 1 &&
        mode_satisfies(state->holds.at[0].mode, need->mode) &&
        !(state->holds.at[0].lock->traits & HAS_EACH)) {
        choose_binding(solver, state, lock, state->holds.at[0].lock, need->site);
        return true;
    }
    if (!is_placeholder(lock, PLACEHOLDER_LOST))
        return false;
    const char *why = "its binding is not the same on every path";
    list_each (ghost, state->ghosts)
        if (ghost->rivals[0] && term_same(ghost->lock, lock))
            why = how_it_was_lost(ghost);
    const struct lapse *lapse = find_lapse(state, lock);
    struct finding *finding =
        lapse ? NULL
              : report(solver, TAG_BINDING, need->site, "the lock of %s is not known: %s",
                       need->data ? text_format("'%s'", spell_object(need->data)) : "an argument",
                       why);
    if (finding)
        note_lapse(solver, state, (struct lapse){.lock = lock, .report = finding});
    return true;
}
