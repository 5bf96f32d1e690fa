/* Rule 6: data that no other thread can reach needs no lock.

   Going forward, that is locals and fresh objects until they are published. An object whose lock
   is initialised or destroyed is private for a while before that too, so in a function that does
   either, an unmet need stays pending: the next synchronisation makes it a fault, unless the
   initialisation or destruction comes first. */
#include "../typing/typing.h"

enum { MOST_PENDING = 64 };

const struct owned *find_owned(const struct state *state, term subject)
{
    list_each (owned, state->owned)
        if (owned->subject == subject && owned->status != OWNED_LOCK)
            return owned;
    list_each (owned, state->owned)
        if (owned->subject == subject)
            return owned;
    return NULL;
}

/* The value of `&array[counter]` in ADDRESS, or null. */
static term element_of(term address)
{
    term element = NULL;
    for (;
         address->kind == TERM_NAMED || address->kind == TERM_FIELD || address->kind == TERM_INDEX;
         address = address->left)
        if (address->kind == TERM_INDEX)
            element = term_value(address->right)->kind == TERM_VAR ? address : NULL;
    return element ? term_value(element) : NULL;
}

bool is_private(const struct state *state, term address)
{
    term object = term_object(address);
    if (object->kind == TERM_GHOST) /* Not yet bound, so it guards nothing but its object. */
        object = term_object(object->left);
    const struct owned *owned = find_owned(state, object);
    if (!owned || owned->status == OWNED_LOCK) {
        if (object->kind == TERM_GLOBAL)
            return object->decl->is_thread_local;
        return object->kind == TERM_LOCAL && !state->forgot_locals;
    }
    if (owned->element && !owned->element_is_given && element_of(address) == owned->element)
        return true;
    return owned->status == OWNED_PRIVATE ||
           (owned->status == OWNED_GIVEN && !is_given_to_running_thread(state, object));
}

static void make_room(struct solver *solver, struct state *state)
{
    uint32_t victim = 0;
    while (victim < MOST_OWNED && state->owned.at[victim].subject->kind != TERM_VAR)
        victim++;
    victim %= MOST_OWNED;
    state->forgot_locals |= state->owned.at[victim].subject->kind == TERM_LOCAL;
    list_remove(solver->arena, &state->owned, victim);
}

void set_ownership(struct solver *solver, struct state *state, struct owned owned)
{
    list_remove_if(solver->arena, &state->owned, old,
                   old->subject == owned.subject &&
                       (old->status == OWNED_LOCK) == (owned.status == OWNED_LOCK));
    if (state->owned.count >= MOST_OWNED)
        make_room(solver, state);
    list_push(solver->arena, &state->owned, owned);
}

/* Whether losing OBJECT can change a verdict. */
static bool is_followed(const struct solver *solver, const struct state *state, term object)
{
    if (object->kind == TERM_LOCAL)
        return solver->options->records_accesses || typing.is_strict ||
               has_guards_within(object->decl->type) || state->cells.count;
    return object->kind == TERM_PARAM &&
           (solver->flow.concerns_locks || solver->options->records_accesses);
}

static void end_set_up(struct solver *solver, struct state *state, term object)
{
    list_remove_if(solver->arena, &state->owned, owned,
                   owned->status == OWNED_LOCK && term_object(owned->subject) == object);
}

static void publish_object(struct solver *solver, struct state *state, term object,
                           enum ownership status, site_id site)
{
    const struct owned *old = find_owned(state, object);
    bool is_new = !old || old->status == OWNED_LOCK;
    if (is_new ? !is_followed(solver, state, object) && status != OWNED_GIVEN
               : old->status >= status && !old->is_handed_back)
        return;
    if (old && old->is_dying && status == OWNED_LENT)
        return;
    /* A thread's argument that was shared already stays so after the join. */
    if (status == OWNED_GIVEN && !is_private(state, object))
        status = OWNED_PUBLISHED;
    set_ownership(
        solver, state,
        (struct owned){
            .subject = object, .status = status, .holder = old ? old->holder : NULL, .site = site});
    end_set_up(solver, state, object);
    for (uint32_t i = 0; i < state->owned.count; i++) {
        const struct owned *held = &state->owned.at[i];
        if (held->holder == object && held->status == OWNED_PRIVATE) {
            publish_object(solver, state, held->subject,
                           status == OWNED_LENT ? status : OWNED_PUBLISHED, site);
            i = UINT32_MAX; /* The list has changed: start again. */
        }
    }
}

static void note_element(struct solver *solver, struct state *state, term object, term element)
{
    const struct owned *owned = find_owned(state, object);
    if (!owned || owned->status <= OWNED_LOCK || (!element && !owned->element))
        return;
    struct owned noted = *owned;
    noted.element = element;
    noted.element_is_given = true;
    set_ownership(solver, state, noted);
}

void publish(struct solver *solver, struct state *state, term pointer, term destination,
             enum ownership status, site_id site)
{
    term object = term_object(pointer);
    term holder = destination ? term_object(destination) : NULL;
    if (holder == object)
        return;
    /* A global that is being set up is followed no further than this. */
    if (object->kind == TERM_GLOBAL)
        end_set_up(solver, state, object);
    const struct owned *old = find_owned(state, object);
    if (!holder || !is_private(state, holder)) {
        bool is_fresh = old && old->status == OWNED_PRIVATE && old->is_allocated;
        /* Strict mode does not trust a thread to keep to its own element. */
        term element =
            !solver->options->strict && is_private(state, pointer) ? element_of(pointer) : NULL;
        publish_object(solver, state, object, status, site);
        note_element(solver, state, object, element);
        if (is_fresh && holder && holder->kind == TERM_PARAM &&
            term_bare(destination)->kind == TERM_PARAM)
            set_ownership(solver, state,
                          (struct owned){.subject = object,
                                         .status = status,
                                         .is_allocated = true,
                                         .is_handed_back = true,
                                         .holder = holder,
                                         .site = site});
        return;
    }
    if (is_private(state, object) && (old || is_followed(solver, state, object))) {
        struct owned owned =
            old && old->status != OWNED_LOCK ? *old : (struct owned){.subject = object};
        /* There is room for one holder, and the heap outlasts the stack. */
        if (!owned.holder || holder->kind != TERM_LOCAL)
            owned.holder = holder;
        set_ownership(solver, state, owned);
    }
}

void forget_local(struct solver *solver, struct state *state, term local)
{
    if (!is_given_to_running_thread(state, local))
        list_remove_if(solver->arena, &state->owned, owned, owned->subject == local);
}

/* The field that is LOCK, or the struct around it that only wraps it. */
static term field_holding(term lock)
{
    lock = lock_unwrapped(lock);
    return lock->kind == TERM_FIELD ? lock : NULL;
}

static bool lies_beside(term data, term field)
{
    for (; data->kind == TERM_NAMED || data->kind == TERM_FIELD || data->kind == TERM_INDEX;
         data = data->left)
        if (data->kind == TERM_FIELD && data->decl->parent == field->decl->parent &&
            term_covers(field->left, data->left))
            return true;
    return false;
}

static bool concerns(const struct event *need, const struct owned *owned)
{
    if (owned->status != OWNED_LOCK)
        return need->owner && term_object(need->owner) == owned->subject;
    term field = field_holding(owned->lock);
    return (need->subject && term_covers(owned->lock, need->subject)) ||
           (field && need->data && lies_beside(need->data, field));
}

/* Setting up or destroying its lock does not take an object back from those who plainly have it. */
static bool is_visibly_shared(const struct state *state, term object, const struct owned *old,
                              bool is_dying)
{
    if (object->kind == TERM_GLOBAL && is_dying && state->threads.count)
        return true;
    return is_given_to_running_thread(state, object) ||
           (old && old->holder && is_given_to_running_thread(state, old->holder));
}

static void excuse_pending(struct solver *solver, struct state *state, const struct owned *owned)
{
    uint32_t loop = solver->flow.blocks[solver->block].loop;
    struct owned all = *owned;
    if (loop && owned->lock && state->pending.count)
        all.lock = generalize(solver, state, owned->lock, loop, false);
    for (uint32_t i = state->pending.count; i-- > 0;) {
        struct pending *pending = state->pending.at[i];
        bool is_this_one = concerns(&pending->event, owned);
        if (!is_this_one && !(all.lock != owned->lock && concerns(&pending->event, &all)))
            continue;
        pending->is_excused = true;
        /* A set-up that fails half-way, or a loop of no rounds, has shared nothing either. */
        pending->is_settled |= !owned->is_dying || !is_this_one;
        list_remove(solver->arena, &state->pending, i);
    }
}

void own(struct solver *solver, struct state *state, struct owned owned)
{
    const struct owned *old = find_owned(state, term_object(owned.subject));
    if (is_visibly_shared(state, term_object(owned.subject), old, owned.is_dying))
        return;
    list_push(solver->arena, &solver->torn_down, term_object(owned.subject));
    if (solver->options->records_accesses && term_object(owned.subject)->kind != TERM_GLOBAL)
        list_push(lasting(), &solver->summary->teardowns,
                  {term_object(owned.subject), state->synchronized_at, solver->position});
    excuse_pending(solver, state, &owned);
    owned.is_in_sight = owned.status == OWNED_PRIVATE && !owned.is_dying &&
                        (old ? old->status == OWNED_PUBLISHED : owned.subject->traits & HAS_GLOBAL);
    if (owned.status == OWNED_LOCK || owned.is_dying || !is_private(state, owned.subject))
        set_ownership(solver, state, owned);
}

/* An element, a member or a global does not speak for what is around it. */
void own_object(struct solver *solver, struct state *state, term pointer, bool is_dying)
{
    term object = term_object(pointer), at = term_bare(pointer);
    while (at->kind == TERM_OUTER || (at->kind == TERM_INDEX && at->number == 1 &&
                                      at->right->kind == TERM_CONSTANT && at->right->number < 0))
        at = term_bare(at->left);
    if (at->kind != TERM_FIELD && at->kind != TERM_INDEX && object->kind != TERM_GLOBAL)
        own(solver, state,
            (struct owned){.subject = object, .status = OWNED_PRIVATE, .is_dying = is_dying});
}

void own_lock(struct solver *solver, struct state *state, term lock, bool is_dying)
{
    term field = field_holding(lock);
    own(solver, state,
        (struct owned){
            .subject = term_value(lock), .status = OWNED_LOCK, .is_dying = is_dying, .lock = lock});
    if (field)
        own_object(solver, state, field->left, is_dying);
}

bool needs_no_lock(const struct solver *solver, const struct state *state, const struct event *need)
{
    if (need->is_published || (need->purpose != FOR_CALL && !need->owner))
        return false;
    if (need->owner && is_private(state, need->owner))
        return true;
    if (typing.has_confined && need->data && lies_in_confined_data(need->data) &&
        !(need->guarded && need->guarded->discipline->pointee_guards.locks.count))
        return true;
    if (need->after_spawn && need->owner && term_object(need->owner)->kind == TERM_GLOBAL)
        return false;
    if (solver->is_main && !state->may_have_spawned && !need->after_spawn && need->data &&
        term_value(need->data)->traits & HAS_GLOBAL)
        return true;
    list_each (owned, state->owned)
        if (owned->status == OWNED_LOCK && concerns(need, owned))
            return true;
    return false;
}

void defer_need(struct solver *solver, struct state *state, const struct event *need)
{
    struct pending *pending = NULL;
    for (uint32_t i = solver->pending.count; i-- > 0 && !pending;) {
        struct pending *old = solver->pending.at[i];
        if (old->insn == solver->insn && old->event.guarded == need->guarded &&
            term_same(old->event.owner, need->owner))
            pending = old;
        if (!solver->flow.blocks[solver->block].loop && old->insn != solver->insn)
            break;
        solver->fuel--;
    }
    if (!pending) {
        pending = NEW(solver->arena, struct pending);
        *pending =
            (struct pending){solver->insn, *need, state_copy(solver->arena, state), false, false};
        list_push(solver->arena, &solver->pending, pending);
    }
    list_each (waiting, state->pending)
        if (*waiting == pending || (state->pending.count >= MOST_PENDING &&
                                    term_same((*waiting)->event.owner, need->owner))) {
            pending->is_settled |= *waiting != pending; /* The older one speaks for both. */
            return;
        }
    list_push(solver->arena, &state->pending, pending);
}

static void settle(struct solver *solver, struct pending *pending, struct state *now)
{
    if (pending->is_settled)
        return;
    const struct ir_insn *insn = solver->insn;
    pending->is_settled = true;
    solver->insn = pending->insn;
    const struct lapse *lapse = find_lapse(now, pending->event.subject);
    if (lapse && lapse->report)
        note_lapse(solver, pending->state, *lapse);
    fail_need(solver, pending->state, &pending->event);
    lapse = find_lapse(pending->state, pending->event.subject);
    if (lapse && lapse->report && now != pending->state)
        note_lapse(solver, now, *lapse);
    solver->insn = insn;
}

void settle_pending(struct solver *solver, struct state *state)
{
    list_each (pending, state->pending)
        settle(solver, *pending, state);
    state->pending.count = state->pending.capacity = 0;
}

void settle_stale(struct solver *solver, struct state *state, uint32_t loop)
{
    list_each (pending, state->pending)
        /* A list's nodes come and go, but their lock may still be about to be destroyed. */
        if (varies_in(solver, term_object((*pending)->event.owner), loop) &&
            (!(*pending)->event.subject || varies_in(solver, (*pending)->event.subject, loop)))
            settle(solver, *pending, state);
    list_remove_if(solver->arena, &state->pending, pending, (*pending)->is_settled);
}

void synchronize(struct solver *solver, struct state *state)
{
    state->has_synchronized = true;
    state->synchronized_at = solver->position;
    settle_pending(solver, state);
    memory_expose(solver, state);
}

/* What is left was on paths that never end, or that end the program. */
void settle_remaining(struct solver *solver)
{
    struct state all = {0};
    list_each (each, solver->pending) {
        struct pending *pending = *each;
        list_each (object, solver->torn_down)
            pending->is_excused |= *object == term_object(pending->event.owner);
        if (!pending->is_excused)
            settle(solver, pending, &all);
    }
}
