/* Judging events. One that is not in order here is passed on to the callers if they can name its
   lock and it is theirs to answer for; otherwise it is a finding. */
#include "../typing/typing.h"

enum { MOST_ALIKE_EVENTS = 8, MOST_CONDITIONS = 4 };

static bool holds_suitably(const struct state *state, hold_list holds, const struct event *need,
                           term lock)
{
    int index = find_hold(state, holds, lock);
    if (index < 0)
        return false;
    enum lock_mode held = holds.at[index].mode;
    if (need->purpose == FOR_RELEASE && need->mode == MODE_SHARED)
        return held != MODE_EXCLUSIVE;
    return mode_satisfies(held, need->mode);
}

bool need_is_met(const struct state *state, hold_list holds, const struct event *need)
{
    if (!need->subject)
        return holds.count && !need->is_readonly;
    if (holds_suitably(state, holds, need, need->subject))
        return true;
    list_each (lock, need->alternatives)
        if (holds_suitably(state, holds, need, *lock))
            return true;
    return false;
}

static bool same_object(term a, term b)
{
    if (!a || !b)
        return a == b;
    a = term_object(a);
    b = term_object(b);
    return a == b || (!is_nameable(a) && !is_nameable(b));
}

static bool same_arguments(term_list a, term_list b)
{
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++)
        if (a.at[i] && b.at[i] && !term_same(a.at[i], b.at[i]) &&
            (is_nameable(a.at[i]) || is_nameable(b.at[i])))
            return false;
    return a.count == b.count;
}

static bool is_of_global(const struct event *event)
{
    return event->owner && term_object(event->owner)->kind == TERM_GLOBAL;
}

/* Whether a caller that is content with A would be content with B. In a crowd, globals are not
   told apart, or each caller would inherit a need for every global that one lock guards. */
static bool stands_for(const struct event *a, const struct event *b, bool is_crowded)
{
    return a->kind == b->kind && a->purpose == b->purpose && a->mode == b->mode &&
           a->is_readonly == b->is_readonly && a->is_raw == b->is_raw && a->size == b->size &&
           a->type == b->type && a->is_atomic == b->is_atomic && a->contract == b->contract &&
           a->is_published == b->is_published && !a->released_at == !b->released_at &&
           (same_object(a->owner, b->owner) ||
            (is_crowded && is_of_global(a) && is_of_global(b))) &&
           (a->kind != EVENT_ESCAPE || same_object(a->data, b->data)) &&
           same_arguments(a->alternatives, b->alternatives) && same_holds(a->holds, b->holds) &&
           same_holds(a->released, b->released);
}

static void keep_context(struct state *state, struct event *event)
{
    event->holds = event->released = (hold_list){0};
    event->conditions = (fact_list){0};
    if (event->kind == EVENT_NEED || event->kind == EVENT_TOUCH || event->kind == EVENT_CALLBACK)
        event->holds = state->holds;
    /* Of `move (from, to)`, a caller may make two locks one. */
    if (event->kind == EVENT_TAKE)
        list_each (hold, state->holds)
            if (term_decl(hold->lock) == term_decl(event->subject) && !hold->from_caller &&
                is_nameable(hold->lock) && !(hold->lock->traits & HAS_EACH))
                event->holds = (hold_list){hold, 1, 0};
    if (event->kind != EVENT_ESCAPE)
        event->released = state->released;
    event->after_spawn |= state->may_have_spawned;
    event->after_sync |= state->has_synchronized;
}

static void widen(struct event *old, const struct state *state, const struct event *event)
{
    list_remove_if(lasting(), &old->conditions, fact,
                   !facts_imply(state, fact->value, fact->range));
    old->after_spawn |= event->after_spawn;
    old->after_sync &= event->after_sync;
}

void export_event(struct solver *solver, struct state *state, const struct event *event)
{
    if (state->doubt == DOUBT_UNNOTICED || solver->is_muted ||
        (solver->detail < DETAIL_EFFECTS && event->kind > EVENT_EXCLUDE))
        return;
    struct event exported = *event;
    keep_context(state, &exported);
    if (!solver->events_by_subject)
        solver->events_by_subject = map_new(solver->arena);
    void **slot =
        map_slot(solver->events_by_subject, event->subject ? term_value(event->subject) : NULL);
    if (!*slot)
        *slot = NEW(solver->arena, event_list);
    event_list *alike = *slot;
    /* Past a point, tell the callers less about the locks held rather than more events. */
    if (alike->count >= 2 * MOST_ALIKE_EVENTS)
        exported.holds.count = 0;
    solver->fuel -= alike->count / MOST_ALIKE_EVENTS;
    list_each (old, *alike)
        if (stands_for(*old, &exported, alike->count >= MOST_ALIKE_EVENTS)) {
            widen(*old, state, &exported);
            return;
        }
    list_keep(&exported.holds);
    list_keep(&exported.released);
    list_keep(&exported.alternatives);
    list_each (fact, state->facts)
        if (fact_is_visible(fact) && exported.conditions.count < MOST_CONDITIONS)
            list_push(lasting(), &exported.conditions, *fact);
    /* A test of memory that leads to a lock call has not yet met the other way, and so is not
     * decisive. */
    if (event->kind == EVENT_TAKE || event->kind == EVENT_END || event->purpose == FOR_RELEASE)
        list_each (fact, state->facts)
            if (!fact_is_visible(fact) && !fact->is_under_lock && is_nameable(fact->value) &&
                exported.conditions.count < MOST_CONDITIONS)
                list_push(lasting(), &exported.conditions, *fact);
    struct event *kept = arena_copy(lasting(), &exported, sizeof exported);
    list_push(solver->arena, alike, kept);
    effects_note_event(solver->effects, kept);
}

/* LOCK as a caller could name it, perhaps as one of a range; or null. */
static term exportable(struct solver *solver, struct state *state, term lock, bool any_object)
{
    uint32_t loop = solver->flow.blocks[solver->block].outermost;
    if (loop && !is_nameable(lock))
        lock = generalize(solver, state, lock, loop, any_object);
    return is_nameable(lock) ? lock : NULL;
}

static bool is_excluded(const struct solver *solver, term lock)
{
    if (solver->contract)
        list_each (clause, solver->contract->clauses)
            if (clause->kind == CLAUSE_EXCLUDES && term_same(clause->subject, lock))
                return true;
    return false;
}

static bool pass_need_on(struct solver *solver, struct state *state, const struct event *need)
{
    struct event exported = *need;
    bool may_be_unshared = need->owner && !need->is_published &&
                           term_object(need->owner)->kind != TERM_VAR &&
                           is_nameable(term_object(need->owner));
    if (!need->subject) {
        if (need->is_readonly && !may_be_unshared)
            return false;
    } else {
        exported.subject = exportable(solver, state, need->subject, need->purpose == FOR_RELEASE);
        if (!exported.subject || find_hold(state, state->holds, need->subject) >= 0 ||
            is_excluded(solver, need->subject))
            return false;
        int given_up = find_hold(NULL, state->released, need->subject);
        if (given_up >= 0 && !(state->released.at[given_up].lock->traits & HAS_EACH))
            return false;
        if (given_up >= 0) {
            state = state_copy(solver->arena, state);
            list_remove(solver->arena, &state->released, (uint32_t)given_up);
        }
        /* No caller can hold a lock that we took and let go; but its object may be private. */
        if (need->released_at && !lock_is_reentrant(need->subject) &&
            !(may_be_unshared && term_object(need->owner)->kind == TERM_PARAM))
            return false;
    }
    export_event(solver, state, &exported);
    return true;
}

static bool holds_alike_lock(const struct state *state, const struct event *need)
{
    const struct ir_decl *wanted = need->subject ? term_decl(lock_unwrapped(need->subject)) : NULL;
    list_each (hold, state->holds) {
        const struct ir_decl *held = term_decl(lock_unwrapped(hold->lock));
        if (!wanted || !held || held == wanted)
            return true;
    }
    return false;
}

void fail_need(struct solver *solver, struct state *state, struct event *need)
{
    /* With a lock in hand, it may be that we have only failed to see that it is the right one. */
    need_detail(solver, holds_alike_lock(state, need) ? DETAIL_CALLEES : DETAIL_RELATED);
    if (need->owner && solver->detail < DETAIL_CALLEES)
        doubt_object(solver, term_object(need->owner));
    if (solver->shortfall->detail)
        return;
    const struct lapse *lapse = need->is_readonly ? NULL : find_lapse(state, need->subject);
    if (lapse && lapse->report) {
        add_to_report(lapse->report, need);
        return;
    }
    bool is_hopeless_inside =
        need->is_inherited && need->inner->released_at && !lock_is_reentrant(need->subject);
    if (lapse && need->subject && !need->released_at)
        need->released_at = lapse->site;
    if (solver->infers && pass_need_on(solver, state, need))
        return;
    if (is_hopeless_inside) {
        struct event *origin = need->inner;
        while (origin->is_inherited && origin->inner->released_at)
            origin = origin->inner;
        list_push(lasting(), &solver->verdict->at_origin, origin);
        return;
    }
    struct finding *finding = report_need(solver, state, need);
    if (finding && !need->is_readonly)
        note_lapse(
            solver, state,
            (struct lapse){.lock = need->subject, .site = need->released_at, .report = finding});
}

static void judge_need(struct solver *solver, struct state *state, struct event *need)
{
    bool is_hopeless = need->released_at && !lock_is_reentrant(need->subject);
    if (!is_hopeless && need_is_met(state, state->holds, need)) {
        if (!need->subject && !needs_no_lock(solver, state, need))
            note_guarded_use(solver, state, need);
        for (; need->is_inherited && !need->inner->is_met; need = need->inner)
            need->inner->is_met = true;
        return;
    }
    if (is_muted(solver, state))
        return;
    need_detail(solver, DETAIL_BODY);
    if (solver->shortfall->detail || needs_no_lock(solver, state, need) ||
        (need->data && need->owner && facts_imply(state, term_object(need->owner), ZERO)))
        return;
    if (typing.arity && need->subject && settle_by_binding(solver, state, need))
        return;
    const struct owned *owned = need->owner ? find_owned(state, term_object(need->owner)) : NULL;
    if (solver->flow.tears_down && need->owner) {
        defer_need(solver, state, need);
        return;
    }
    need->is_published |= owned && owned->status > OWNED_LOCK;
    fail_need(solver, state, need);
}

static void judge_absence(struct solver *solver, struct state *state, struct event *event)
{
    int index = find_hold(state, state->holds, event->subject);
    const struct hold *hold = index < 0 ? NULL : &state->holds.at[index];
    if (hold && hold->lock->traits & HAS_EACH && !term_same(hold->lock, event->subject)) {
        /* Whether one more element is among those held is not known of a list. */
        if (is_sweeping(solver, hold) || term_object(hold->lock)->kind == TERM_EACH)
            return;
    }
    if (hold && !(event->kind == EVENT_TAKE && lock_is_reentrant(event->subject))) {
        /* `assert (trylock (m) == EBUSY)` is how a function checks its caller's word. */
        bool is_probe = event->purpose == FOR_TRY && hold->from_caller;
        if (!is_probe && !hold->is_forgiven && !is_muted(solver, state))
            report_held(solver, state, event, hold);
    } else if (!hold && event->purpose != FOR_TRY &&
               find_hold(NULL, state->released, event->subject) < 0) {
        struct event exported = *event;
        exported.subject = exportable(solver, state, event->subject, false);
        if (exported.subject)
            export_event(solver, state, &exported);
    }
}

static void judge_unshared(struct solver *solver, struct state *state, struct event *event)
{
    term object = term_object(event->subject);
    const struct owned *owned = find_owned(state, object);
    bool is_published =
        owned && owned->status > OWNED_LOCK && owned->site && !is_private(state, object);
    if (!is_published) {
        if (typing.is_strict)
            check_proven_unshared(solver, state, event);
        if (object->kind == TERM_PARAM)
            export_event(solver, state, event);
        return;
    }
    struct finding *finding =
        is_muted(solver, state)
            ? NULL
            : report(solver, TAG_SHARING, event->site,
                     "'%s' must be unshared for this call, but other threads can reach it",
                     spell_object(event->subject));
    if (finding) {
        finding_add_note(finding, owned->site, "it was published here");
        tell_event(finding, event);
    }
}

static bool pushes_handler(const struct ir_function *function)
{
    list_each (routine, function->mentions) {
        const struct known_function *known = (*routine)->function->known;
        if (known && (known->role == KNOWN_ZERO || known->role == KNOWN_CLEANUP_FRAME))
            return true;
    }
    return false;
}

static void judge_end(struct solver *solver, struct state *state, struct event *end)
{
    /* A cleanup handler may release any lock, even a caller's. */
    if (is_muted(solver, state) || pushes_handler(solver->function))
        return;
    list_each (hold, state->holds)
        if (!hold->from_caller && !hold->is_asserted && !hold->is_forgiven) {
            need_detail(solver, end->inner ? DETAIL_CALLEES : DETAIL_BODY);
            report_end(solver, end, hold);
        }
    /* Callers would not learn that it had released what its contract gave it. */
    if (!contract_is_complete(solver->contract))
        export_event(solver, state, end);
}

void judge(struct solver *solver, struct state *state, struct event *event)
{
    /* Nothing can be reached through a null pointer; these paths have ended. */
    if (event->subject && event->kind <= EVENT_TAKE &&
        term_object(event->subject)->kind == TERM_CONSTANT &&
        term_object(event->subject)->number == 0) {
        bool is_optional = (event->kind == EVENT_NEED && event->purpose == FOR_CALL) ||
                           (event->inner && event->inner->subject->traits & HAS_LOAD);
        state->is_dead |= !is_optional && (!event->inner || !event->inner->function);
        return;
    }
    if (solver->detail < DETAIL_CALLEES && event->kind <= EVENT_UNSHARED &&
        event->kind != EVENT_END)
        check_detail_for(solver, state, event);
    if (event->kind == EVENT_NEED && event->subject && event->subject->traits & HAS_LOAD &&
        !solver->body->is_outline)
        ask_about_indices(solver, event->subject);
    switch (event->kind) {
    case EVENT_NEED:
        judge_need(solver, state, event);
        break;
    case EVENT_TAKE:
    case EVENT_EXCLUDE:
        judge_absence(solver, state, event);
        break;
    case EVENT_END:
        judge_end(solver, state, event);
        break;
    case EVENT_UNSHARED:
        judge_unshared(solver, state, event);
        break;
    case EVENT_TOUCH:
        judge_touch(solver, state, event);
        break;
    case EVENT_ESCAPE:
        if (solver->detail > DETAIL_OUTLINE || may_be_function(event->subject))
            judge_escape(solver, state, event);
        break;
    case EVENT_CALLBACK:
        judge_callback(solver, state, event);
        break;
    }
}
