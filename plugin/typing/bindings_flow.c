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

bool leave_to_callers(struct solver *solver, struct agreement agreement)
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

bool agree(struct solver *solver, struct state *state, struct agreement agreement)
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
        is_placeholder(given, PLACEHOLDER_LOST) || is_placeholder(wanted, PLACEHOLDER_LOST) ||
        !leave_to_callers(solver, agreement))
        return false;
    learn(solver, state, term_operator(OP_EQUAL, given, wanted), NOT_ZERO);
    return true;
}

static void tell_choice(struct finding *finding, const struct state *state, term pointer)
{
    const struct ghost *ghost = find_ghost(state, term_object(pointer), 0);
    if (ghost && !ghost->rivals[0] && is_any_placeholder(ghost->lock))
        ghost = find_ghost(state, ghost->lock->left, 0);
    if (ghost && ghost->rivals[0])
        finding_add_note(finding, finding->site, "%s", how_it_was_lost(ghost));
    else if (ghost && ghost->site && ghost->site != finding->site)
        finding_add_note(finding, ghost->site, "it was first bound here");
}

term_list known_locks(term *locks)
{
    uint32_t count = 0;
    while (count < typing.arity && locks[count])
        count++;
    return (term_list){locks, count, 0};
}

void check_binding(struct solver *solver, struct state *state, term value, struct target *target,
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

struct target place_at(const struct state *state, term address, struct ir_type *type)
{
    struct target target = {
        .type = type, .spell = spell_place, .address = address, .decl = term_decl(address)};
    for (uint32_t i = 0; i < typing.arity; i++)
        target.locks[i] = bound_lock(state, address, i);
    return target;
}

struct target declared_target(struct state *state, const struct call *call, struct ir_decl *decl)
{
    term_list locks = declared_binding(decl);
    struct target target = {.type = decl->kind == IR_ROUTINE ? type_target(decl->type) : decl->type,
                            .decl = decl,
                            .callee = call->routine};
    for (uint32_t i = 0; i < locks.count && i < typing.arity; i++)
        target.locks[i] = import_term(
            call, state, decl->kind == IR_LOCAL ? evaluate(state, locks.at[i]) : locks.at[i]);
    return target;
}

/* Whether LOCK is named through a pointer in a new object that has not been filled in yet. */
static bool is_unset(const struct state *state, term lock)
{
    for (; lock && lock->traits & HAS_LOAD; lock = lock->left) {
        if (lock->kind != TERM_LOAD || !is_private(state, lock->left))
            continue;
        term object = term_object(lock->left);
        const struct owned *owned = find_owned(state, object);
        if (lock->right ? term_value(lock->right)->kind == TERM_CONSTANT
                        : object->kind == TERM_LOCAL || (owned && owned->is_allocated))
            return true;
    }
    return false;
}

void bind_store(struct solver *solver, struct state *state, term address, term value, site_id site)
{
    struct ir_type *type = term_pointee(address);
    struct ir_decl *decl = term_decl(address);
    if (!type || !(bound_record(type) || (decl && declared_binding(decl).count)))
        return;
    struct target target = place_at(state, address, type);
    for (uint32_t i = 0; i < typing.arity; i++)
        if (is_unset(state, target.locks[i]))
            target.locks[i] = NULL;
    check_binding(solver, state, value, &target, site);
}

void bind_variable(struct solver *solver, struct state *state, term named)
{
    struct target target =
        declared_target(state, &(struct call){.arguments = solver->params}, named->decl);
    target.spell = spell_place;
    check_binding(solver, state, named->left, &target, solver->insn->site);
}

void make_fresh(struct solver *solver, struct state *state, term pointer, uint32_t var,
                enum placeholder kind)
{
    for (uint32_t i = 0; i < typing.arity; i++) {
        term old = bound_lock(state, pointer, i);
        struct ir_type *type = term_pointee(pointer);
        bool has_name = type && i < type->lock_params.count;
        /* The placeholder goes by the pointer's name. */
        term fresh = placeholder(var, kind, has_name ? type->lock_params.at[i] : ghost_at(i));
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
    make_fresh(solver, state, pointer, solver->insn->var, PLACEHOLDER_OWN);
    set_ghost(solver, state, (struct ghost){.object = object, .position = GUARD_POSITION});
    set_ownership(solver, state, (struct owned){.subject = object});
    /* It has been unlinked, perhaps through a pointer that we could not follow. */
    if (object->kind == TERM_LOAD && !memory_at(state, object->left))
        memory_write(solver, state, object->left, NULL, true);
}

/* The fields of a new struct may be filled in in any order, so those before FIELD are due now. */
static void check_siblings(struct solver *solver, struct state *state, term field, term value)
{
    struct state *after = state_copy(solver->arena, state);
    decl_list members = type_members(field->decl->parent);
    memory_write(solver, after, field, value, true);
    list_each (member, members) {
        term address = term_field(field->left, *member), known = memory_at(state, address);
        if (known && declared_binding(*member).count)
            bind_store(solver, after, address, known, solver->insn->site);
    }
    state->ghosts = after->ghosts;
}

/* Changing a pointer by which a binding names its lock would change the type of data in use. */
void check_lock_is_kept(struct solver *solver, struct state *state, term address, term value)
{
    struct ir_decl *decl = term_decl(address), *bound = decl ? bound_through(decl) : NULL;
    if (bound && address->kind == TERM_FIELD && is_private(state, address))
        check_siblings(solver, state, address, value);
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
