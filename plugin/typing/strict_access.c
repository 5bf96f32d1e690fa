/* Where the solver gives a program the benefit of the doubt, and strict mode does not. */
#include "typing.h"

static void demand(struct solver *solver, struct state *state, const struct event *touch,
                   const struct event *guard)
{
    struct event need = *touch;
    if (guard->is_readonly && touch->purpose != FOR_WRITE)
        return;
    need.kind = EVENT_NEED;
    need.mode = touch->purpose == FOR_WRITE ? MODE_EXCLUSIVE : MODE_SHARED;
    need.subject = guard->subject ? current_lock(state, guard->subject) : NULL;
    need.data = touch->subject;
    need.owner = guard->owner;
    need.guarded = guard->guarded;
    need.declared = guard->guarded ? guard->declared : 0;
    need.is_readonly = guard->is_readonly;
    need.type = NULL;
    need.size = 0;
    need.is_raw = false;
    judge(solver, state, &need);
}

/* A field that is safe only because it is atomic, a lock or const; or null. */
static struct ir_decl *unguarded_member(struct ir_type *type)
{
    type = type_element(type);
    decl_list members =
        type_is_record(type) && type->lock == LOCK_NONE ? type_members(type) : (decl_list){0};
    list_each (member, members) {
        struct ir_decl *field = *member;
        if (is_guarded(discipline_of(field)))
            continue;
        if (field->is_atomic || (field = unguarded_member(field->type)))
            return field;
    }
    return NULL;
}

/* Copying or clearing an atomic as plain bytes is not atomic. */
static void check_bytes(struct solver *solver, struct state *state, const struct event *touch)
{
    struct ir_type *type = term_pointee(touch->subject);
    struct ir_decl *decl = term_decl(touch->subject);
    if (!type || lies_in_guarded_data(touch->subject) ||
        (touch->type && !type_is_record(type_element(touch->type)) && !(decl && decl->is_atomic)))
        return;
    struct ir_decl *atomic = decl && decl->is_atomic ? decl : unguarded_member(type);
    struct event need = {.purpose = FOR_WRITE, .data = touch->subject, .owner = touch->subject};
    if (!atomic || needs_no_lock(solver, state, &need) || is_muted(solver, state) ||
        (term_object(touch->subject)->kind == TERM_PARAM &&
         (has_only_seen_calls(solver) || solver->flow.tears_down)))
        return;
    struct finding *finding =
        report(solver, TAG_UNGUARDED, touch->site,
               "'%s' is %s as plain bytes once other threads may see it, though '%s' is atomic",
               spell_object(touch->subject), touch->purpose == FOR_WRITE ? "written" : "read",
               atomic->name);
    if (finding)
        finding_add_note(finding, touch->site, "use atomic_load or atomic_store on each atomic");
}

void check_strict_touch(struct solver *solver, struct state *state, const struct event *touch)
{
    struct ghost guard = carried_guard(solver, state, touch->subject);
    note_usage(solver, state, touch);
    judge_origins(solver, state, touch);
    if (touch->is_raw && !touch->is_atomic)
        check_bytes(solver, state, touch);
    if (!guard.lock || is_muted(solver, state))
        return;
    if (is_placeholder(guard.lock, PLACEHOLDER_LOST))
        report(solver, TAG_SHARING, touch->site, "the lock of '%s' is not known: %s",
               spell_object(touch->subject), how_it_was_lost(&guard));
    else
        list_each (need, guard.needs)
            demand(solver, state, touch, *need);
}

void check_proven_unshared(struct solver *solver, struct state *state, const struct event *event)
{
    term object = term_object(event->subject);
    struct event need = {.purpose = FOR_WRITE, .data = event->subject, .owner = event->subject};
    if (object->kind == TERM_CONSTANT || needs_no_lock(solver, state, &need) ||
        is_muted(solver, state) || (object->kind == TERM_PARAM && has_only_seen_calls(solver)))
        return;
    struct finding *finding =
        report(solver, TAG_SHARING, event->site,
               "'%s' must be unshared for this call, but other threads may be able to reach it",
               spell_object(event->subject));
    if (!finding)
        return;
    tell_event(finding, event);
    if (object->kind == TERM_PARAM)
        advise(finding, solver->function->decl,
               text_format("RT_UNSHARED(%s)", solver->params.at[object->number]->decl->name),
               "to leave that to the callers");
    else
        finding_add_note(finding, event->site, "if none can, say so with RT_REBIND");
}

/* Whether another thread may change what is at ADDRESS while we hold no lock of it. */
static bool may_change(term address)
{
    struct ir_decl *decl = term_decl(address);
    const struct discipline *discipline = decl ? discipline_of(decl) : NULL;
    if (decl && (decl->is_const || (discipline && discipline->readonly)))
        return false;
    return lies_in_guarded_data(address);
}

bool read_anew(struct solver *solver, struct state *state, term address)
{
    uint32_t var = solver->insn->var;
    if (!(solver->flow.vars[var].is_key || solver->body->vars.at[var].is_pointer) ||
        is_private(state, address) || !may_change(address))
        return false;
    list_each (cell, state->cells)
        if (cell->kind == CELL_VALUE && cell->address == term_value(address) && !cell->is_exposed)
            return false;
    term value = term_var(var, NULL);
    bind(solver, state, var, value);
    memory_put(solver, state, (struct cell){.address = address, .value = value});
    return true;
}

bool may_keep_argument(term routine)
{
    struct ir_function *function = routine ? term_function(routine) : NULL;
    if (!function || !function->effects || !function->effects->is_from_body)
        return true;
    list_each (event, function->effects->events)
        if ((*event)->kind == EVENT_ESCAPE)
            return true;
    return false;
}
