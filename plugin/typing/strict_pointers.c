/* Strict mode's rule for pointers to plain data, whose type says nothing of locks.

   A pointer into guarded data may be kept in memory only where RT_PT_GUARDED_BY names the same
   locks. The other way round, what goes into such a pointer must have those locks already, or be
   fresh; then it takes them on, under every name that it has. A shared pointer to const does the
   same with being read-only. Locals need no annotation: their guard is carried as a ghost. */
#include "typing.h"

#include <string.h>

enum { MOST_GUARDS = 8 };

/* One term for a set of NEEDS, so that sets can be compared. Read-only counts as the lock 0. */
static term key_of(event_list needs)
{
    term locks[MOST_GUARDS], key = NULL;
    uint32_t count = 0;
    list_each (need, needs) {
        term lock = (*need)->subject ? (*need)->subject : term_constant(0);
        uint32_t at = 0;
        while (at < count && (uintptr_t)term_value(locks[at]) < (uintptr_t)term_value(lock))
            at++;
        if (count == MOST_GUARDS || (at < count && term_same(locks[at], lock)))
            continue;
        memmove(&locks[at + 1], &locks[at], (count++ - at) * sizeof(term));
        locks[at] = lock;
    }
    for (uint32_t i = 0; i < count; i++)
        key = key ? term_operator(OP_APPLY, key, locks[i]) : locks[i];
    return key;
}

static struct ghost guard_with(event_list needs)
{
    needs.capacity = 0;
    return (struct ghost){.position = GUARD_POSITION, .lock = key_of(needs), .needs = needs};
}

static bool is_read_only(const struct ghost *guard)
{
    return guard->lock && term_value(guard->lock)->kind == TERM_CONSTANT;
}

static const char *spell_guard(const struct ghost *guard)
{
    const char *locks = NULL;
    if (is_placeholder(guard->lock, PLACEHOLDER_LOST))
        return "guarded by one lock or another";
    list_each (need, guard->needs)
        if ((*need)->subject)
            locks = text_format("%s '%s'", locks ? text_format("%s and", locks) : "guarded by",
                                spell_lock((*need)->subject));
    return locks ? locks : "read-only";
}

bool is_link(struct ir_decl *field)
{
    struct ir_type *type = type_element(field->type);
    return typing.arity && field->kind == IR_FIELD && type->kind == IR_POINTER &&
           is_carrier(field->parent) && bound_record(type) && !type_target(type)->lock_params.count;
}

/* The links of a list are all guarded alike, so what one points at has the guard that it has. */
static term through_links(term pointer)
{
    for (;;) {
        term at = pointer;
        while (at->kind == TERM_NAMED || at->kind == TERM_INDEX ||
               (at->kind == TERM_FIELD && is_carrier(at->decl->parent)))
            at = at->left;
        if (at->kind != TERM_LOAD || !term_decl(at->left) || !is_link(term_decl(at->left)))
            return pointer;
        pointer = at->left;
    }
}

/* Whether POINTER is to a struct around what its object is known as, as container_of makes it. */
static bool leaves_object(term pointer)
{
    struct ir_type *type = term_pointee(pointer);
    for (;
         pointer->kind == TERM_NAMED || pointer->kind == TERM_FIELD || pointer->kind == TERM_INDEX;
         pointer = pointer->left)
        if (pointer->kind == TERM_FIELD)
            type = pointer->decl->parent;
    return type && has_some_discipline(type) && is_self_disciplined(type);
}

struct ghost carried_guard(struct solver *solver, struct state *state, term pointer)
{
    if (leaves_object(pointer))
        return guard_with((event_list){0});
    term link = typing.arity ? through_links(pointer) : pointer;
    const struct ghost *ghost = find_ghost(state, term_object(link), GUARD_POSITION);
    term read = link;
    while (read->kind == TERM_NAMED || read->kind == TERM_FIELD || read->kind == TERM_INDEX)
        read = read->left;
    if (!ghost && read->kind == TERM_LOAD && !term_decl(read->left))
        ghost = find_ghost(state, term_object(read->left), INNER_POSITION);
    if (ghost) {
        struct ghost guard = *ghost;
        guard.position = GUARD_POSITION;
        return guard;
    }
    return guard_with(link == pointer ? (event_list){0} : needs_of_write(solver, state, link));
}

struct ghost guard_of(struct solver *solver, struct state *state, term pointer)
{
    struct ghost carried = carried_guard(solver, state, pointer);
    if (carried.lock && is_placeholder(carried.lock, PLACEHOLDER_LOST))
        return carried;
    event_list needs = needs_of_write(solver, state, pointer);
    list_each (need, carried.needs)
        list_push(lasting(), &needs, *need);
    return guard_with(needs);
}

struct ghost inner_guard_of(struct solver *solver, struct state *state, term pointer)
{
    struct ir_type *type = term_pointee(pointer);
    struct ghost guard = {0};
    if (!type || type_element(type)->kind == IR_POINTER)
        guard = guard_of(solver, state, term_load(pointer, NULL));
    guard.position = INNER_POSITION;
    return guard;
}

static struct ghost read_only_guard(site_id site)
{
    event_list needs = {0};
    struct event need = {.kind = EVENT_NEED, .is_readonly = true, .declared = site};
    list_push(lasting(), &needs, arena_copy(lasting(), &need, sizeof need));
    return guard_with(needs);
}

/* Where a pointer is put. */
struct keeper {
    struct ghost guard; /* What it promises of its pointee. */
    const char *name;
    struct ir_decl *decl;
    bool is_const, is_shared;
    site_id site;
};

static void refuse_guarded(struct solver *solver, term value, const struct ghost *guard,
                           const struct keeper *keeper)
{
    struct finding *finding =
        report(solver, TAG_SHARING, keeper->site, "'%s' points at data that is %s, but is %s, %s",
               spell_value(value), spell_guard(guard), keeper->name,
               keeper->guard.lock ? text_format("where it is %s", spell_guard(&keeper->guard))
                                  : "where nothing says so");
    if (!finding || keeper->guard.lock)
        return;
    term lock = guard->needs.count == 1 ? guard->needs.at[0]->subject : NULL;
    if (keeper->decl && lock && term_value(lock)->traits == HAS_GLOBAL)
        advise(finding, keeper->decl, text_format("RT_PT_GUARDED_BY(%s)", spell_lock(lock)),
               "to keep the guard");
    else
        finding_add_note(finding, keeper->site, "%s",
                         is_read_only(guard) ? "a pointer to const could keep it"
                         : keeper->decl      ? "a pointer with RT_PT_GUARDED_BY could keep it"
                                             : "hand over the struct that has the lock, or a copy");
}

static void refuse_aliased(struct solver *solver, term value, const struct keeper *keeper)
{
    term object = term_object(value);
    struct finding *finding =
        report(solver, TAG_SHARING, keeper->site,
               "'%s' is %s, where it is %s; but other pointers to it may not know that",
               spell_value(value), keeper->name, spell_guard(&keeper->guard));
    term lock = keeper->guard.needs.at[0]->subject;
    if (finding && object->kind == TERM_PARAM && lock && is_nameable(lock))
        advise(finding, solver->params.at[object->number]->decl,
               text_format("RT_PT_GUARDED_BY(%s)", spell_lock(lock)), "to tell the callers");
    else if (finding)
        finding_add_note(finding, keeper->site, "if there are none, say so with RT_REBIND");
}

static void take_on(struct solver *solver, struct state *state, term value, struct ghost guard)
{
    event_list needs = {0};
    list_each (need, guard.needs) {
        struct event *own = arena_copy(lasting(), *need, sizeof **need);
        own->owner = value;
        list_push(lasting(), &needs, own);
    }
    guard.needs = needs;
    guard.object = term_object(value);
    set_ghost(solver, state, guard);
}

static bool is_constant_data(term pointer)
{
    struct ir_decl *decl = term_decl(pointer);
    return decl && (decl->is_const || decl->is_atomic);
}

static void keep_unguarded(struct solver *solver, struct state *state, term value,
                           const struct keeper *keeper)
{
    term object = term_object(value);
    struct ir_type *type = term_pointee(value);
    struct ir_decl *source = object->kind == TERM_LOAD ? term_decl(object->left) : NULL;
    if (!keeper->guard.lock || is_constant_data(value) || (type && is_self_disciplined(type)) ||
        (object->kind == TERM_GLOBAL && !object->decl->is_thread_local))
        return;
    if (is_private(state, object) || (object->kind == TERM_PARAM && has_only_seen_calls(solver)))
        take_on(solver, state, value, keeper->guard);
    else if (!is_read_only(&keeper->guard))
        refuse_aliased(solver, value, keeper);
    else if (!source || !is_shared_place(state, object->left))
        note_escape(ESCAPE_CONST, keeper->site, spell_value(value));
}

static void keep(struct solver *solver, struct state *state, term value,
                 const struct keeper *keeper)
{
    struct ghost guard = guard_of(solver, state, value);
    if (is_muted(solver, state) || term_value(value)->kind == TERM_CONSTANT)
        return;
    if (!guard.lock)
        keep_unguarded(solver, state, value, keeper);
    else if (!(is_read_only(&guard) && keeper->is_const) &&
             !(keeper->guard.lock &&
               agree(solver, state,
                     (struct agreement){guard.lock, keeper->guard.lock, NULL, keeper->site})))
        refuse_guarded(solver, value, &guard, keeper);
}

/* Through a `void *`, the type that other threads will see is the one that goes in. */
static void share_untyped(struct solver *solver, struct state *state, term value,
                          const struct keeper *keeper)
{
    struct ir_type *type = term_pointee(value);
    if (!type || is_muted(solver, state))
        return;
    bool is_covered = keeper->guard.lock || is_constant_data(value) ||
                      guard_of(solver, state, value).lock || points_at_const(value);
    if (is_covered || may_be_shared(type)) {
        note_shared_type(type, is_covered && !has_some_discipline(type), keeper->site,
                         text_format("'%s' is %s here", spell_value(value), keeper->name));
        return;
    }
    if (type_is_record(type) && type->size) {
        note_shared_type(type, false, keeper->site,
                         text_format("'%s' is %s here", spell_value(value), keeper->name));
        return;
    }
    struct finding *finding =
        report(solver, TAG_SHARING, keeper->site,
               "'%s' is %s, but what it points at is not guarded, read-only or atomic",
               spell_value(value), keeper->name);
    if (finding)
        finding_add_note(finding, keeper->site, "put it in a struct, and annotate the field");
}

static struct keeper keeper_at(struct solver *solver, struct state *state, term address,
                               const struct event *escape)
{
    struct ir_type *type = term_pointee(address);
    struct keeper keeper = {.guard = guard_of(solver, state, term_load(address, NULL)),
                            .name = text_format("kept in '%s'", spell_object(address)),
                            .decl = term_decl(address),
                            .is_const = type && type->target_is_const,
                            .is_shared = is_shared_place(state, address),
                            .site = escape->site};
    if (!keeper.guard.lock && keeper.is_const && keeper.is_shared)
        keeper.guard = read_only_guard(keeper.decl ? keeper.decl->site : 0);
    return keeper;
}

/* Code out of view may keep a pointer to read-only data: it cannot write through it. */
static void note_loan(struct solver *solver, struct state *state, term value, site_id site)
{
    struct ghost guard = guard_of(solver, state, value);
    if (guard.lock && !is_read_only(&guard))
        note_escape(ESCAPE_LENT, site, spell_value(value));
}

void check_kept_pointer(struct solver *solver, struct state *state, const struct event *escape)
{
    term value = escape->subject, place = destination_of(escape), object = term_object(value);
    struct ir_type *type = place ? term_pointee(place) : NULL;
    struct keeper keeper = {
        .name = "handed to a thread", .is_const = true, .is_shared = true, .site = escape->site};
    if (escape->purpose == FOR_CALL) {
        if (escape->inner)
            note_loan(solver, state, value, escape->site);
        return;
    }
    if (escape->purpose != FOR_THREAD && !place)
        return;
    if (escape->purpose != FOR_THREAD)
        keeper = keeper_at(solver, state, place, escape);
    else if (points_at_const(value))
        keeper.guard = read_only_guard(0);
    /* A parameter whose address is taken starts as a copy of itself. */
    if (place && term_object(place)->kind == TERM_LOCAL && term_bare(value)->kind == TERM_PARAM &&
        term_object(place)->decl->kind == IR_PARAM)
        return;
    if (object->kind == TERM_GLOBAL && object->decl->is_thread_local && keeper.is_shared) {
        report(solver, TAG_SHARING, escape->site, "thread-local '%s' is %s, for others to reach",
               object->decl->name, keeper.name);
        return;
    }
    if (keeper.is_shared &&
        (!type || type->kind != IR_POINTER || type_target(type)->kind == IR_VOID))
        share_untyped(solver, state, value, &keeper);
    keep(solver, state, value, &keeper);
}

void check_guarded_variable(struct solver *solver, struct state *state, struct ir_decl *variable,
                            term value, term_list arguments)
{
    const struct discipline *discipline = discipline_of(variable);
    event_list needs = {0};
    if (!discipline || !discipline->pointee_guards.locks.count)
        return;
    list_each (lock, discipline->pointee_guards.locks) {
        struct event need = {.kind = EVENT_NEED,
                             .subject =
                                 import_term(&(struct call){.arguments = arguments}, state, *lock),
                             .guarded = variable,
                             .declared = discipline->pointee_guards.site};
        list_push(lasting(), &needs, arena_copy(lasting(), &need, sizeof need));
    }
    keep(solver, state, value,
         &(struct keeper){.guard = guard_with(needs),
                          .name = variable->kind == IR_PARAM
                                      ? "passed on"
                                      : text_format("kept in '%s'", variable->name),
                          .site = solver->insn->site});
}

void check_guarded_arguments(struct solver *solver, struct state *state, const struct call *call)
{
    struct ir_type *signature = signature_called(call);
    decl_list params = signature ? type_members(signature) : (decl_list){0};
    const struct effects *effects = effects_of_callee(call->callee, call->signature);
    bool may_keep = !effects->is_from_body && !(call->routine && call->routine->in_system_header);
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        struct ir_decl *param = i < params.count ? params.at[i] : NULL;
        term argument = call->arguments.at[i];
        if (!argument || (param && param->type->kind != IR_POINTER))
            continue;
        if (param && discipline_of(param) && param->discipline->pointee_guards.locks.count)
            check_guarded_variable(solver, state, param, argument, call->arguments);
        else if (may_keep)
            note_loan(solver, state, argument, call->site);
        /* No callee can tell that what it finds at the address of such a pointer is guarded. */
        if (term_decl(argument) && !is_link(term_decl(argument)) &&
            inner_guard_of(solver, state, argument).lock)
            note_escape(ESCAPE_LENT, call->site, spell_object(argument));
    }
}

static void add_result_guard(struct solver *solver, struct ghost guard)
{
    ghost_list *result = &own_signature(solver)->result;
    if (!guard.lock)
        return;
    list_each (old, *result)
        if (old->position == guard.position) {
            if (!term_same(old->lock, guard.lock))
                *old = lost_ghost(*old, guard.lock, 0);
            return;
        }
    list_push(lasting(), result, guard);
}

void check_returned_pointer(struct solver *solver, struct state *state)
{
    struct ir_type *type = type_target(solver->function->decl->type);
    if (!has_only_seen_calls(solver)) {
        keep(solver, state, state->result,
             &(struct keeper){
                 .name = "returned", .is_const = type->target_is_const, .site = state->left_at});
        return;
    }
    add_result_guard(solver, guard_of(solver, state, state->result));
    add_result_guard(solver, inner_guard_of(solver, state, state->result));
}

void import_guard(struct solver *solver, struct state *state, const struct call *call)
{
    const struct effects *effects = call->routine ? call->routine->function->effects : NULL;
    term result = evaluate(state, term_var(call->var, NULL));
    if (!effects || !effects->bound || term_object(result)->kind == TERM_CONSTANT)
        return;
    list_each (inner, effects->bound->result) {
        event_list needs = {0};
        if (inner->position < GUARD_POSITION ||
            (inner->position == GUARD_POSITION && guard_of(solver, state, result).lock))
            continue;
        list_each (each, inner->needs) {
            struct event *need = arena_copy(lasting(), *each, sizeof **each);
            need->subject = import_term(call, call->before, need->subject);
            need->owner = import_term(call, call->before, need->owner);
            list_push(lasting(), &needs, need);
        }
        struct ghost guard = inner->rivals[0] ? *inner : guard_with(needs);
        guard.object = term_object(result);
        guard.position = inner->position;
        set_ghost(solver, state, guard);
    }
}
