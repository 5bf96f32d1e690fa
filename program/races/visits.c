/* The circumstances in which each instance is entered: by which thread and when, under which locks,
   and with which arguments still private. They flow down from the entries. An instance keeps a few
   apart; then those of one thread are merged, and at last all, so the work is bounded. */
#include "races.h"

enum { MOST_VISITS = 10, MOST_VISITS_WHEN_LARGE = 4, MOST_HOLDS = 32 };

struct tour {
    struct races *races;
    struct arena *scratch;
    LIST(struct visit *) queue;
};

static bool is_released(struct races *races, struct instance *instance, const struct step *step,
                        const struct hold *hold)
{
    list_each (lock, step->released) {
        struct pointer pointer = pointer_of(races->unfolding, instance, *lock);
        bool has_name = hold->lock && (instance->parent || term_is_global(*lock));
        if (has_name && term_covers(ground(instance, *lock), hold->lock))
            return true;
        if (pointer_is_wild(pointer) || pointer_is_wild(hold->pointer)
                ? nearest_decl(*lock) == nearest_decl(hold->source->lock)
                : pointers_may_meet(pointer, hold->pointer))
            return true;
    }
    return false;
}

hold_list holds_at(struct races *races, struct arena *arena, const struct visit *visit,
                   const struct step *step)
{
    struct instance *instance = visit->instance;
    hold_list holds = {0};
    list_each (held, step->held)
        if (holds.count < MOST_HOLDS)
            list_push(arena, &holds,
                      {held, ground(instance, held->lock),
                       .pointer = pointer_of(races->unfolding, instance, held->lock)});
    settle_aliases(races->unfolding->aliases);
    list_each (hold, visit->holds)
        if (holds.count < MOST_HOLDS && !is_released(races, instance, step, hold))
            list_push(arena, &holds, *hold);
    return holds;
}

bool is_privately_lent(const struct visit *visit, const struct step *step, term address)
{
    uint32_t still_private = visit->private_params & ~step->published_params;
    return still_private && still_private & param_bit(address);
}

bool is_alone(struct races *races, const struct visit *visit, const struct step *step)
{
    struct moment moment = moment_at(visit->moment, step);
    if (visit->spawn || visit->is_from_outside || !moment.frame)
        return false;
    void **slot = map_slot(races->alone, (const void *[]){moment.frame, moment.step});
    if (!*slot) {
        bool *is_alone = *slot = NEW(races->arena, bool);
        *is_alone = true;
        for (uint32_t i = races->starts.count; *is_alone && i-- > 0;) {
            const struct visit *start = races->starts.at[i];
            *is_alone = start->is_from_outside || !moments_overlap(moment, start->moment);
        }
    }
    return *(bool *)*slot;
}

bool is_one_of_many(const struct visit *visit)
{
    return visit->spawn && moments_overlap(visit->moment, visit->moment);
}

bool is_many(const struct object *object)
{
    const struct instance *maker = object->maker;
    if (!maker)
        return object->decl->is_thread_local;
    if (!object->decl)
        return object->allocation->in_loop || maker->repeats;
    const struct visit *visit = maker->visits.count ? maker->visits.at[0] : NULL;
    return maker->repeats && (!maker->parent || maker->visits.count != 1 || is_one_of_many(visit));
}

static const struct hold *find_hold_like(hold_list holds, const struct hold *hold)
{
    list_each (other, holds)
        if (is_same_hold(other, hold))
            return other;
    return NULL;
}

static bool covers(const struct visit *whole, const struct visit *part)
{
    if ((whole->thread && (whole->thread != part->thread || whole->spawn != part->spawn)) ||
        whole->is_from_outside > part->is_from_outside ||
        (whole->doubt >= DOUBT_EXCUSED && part->doubt < DOUBT_EXCUSED) ||
        whole->private_params & ~part->private_params ||
        !moment_covers(whole->moment, part->moment) ||
        !progress_same(whole->progress, progress_merged(whole->progress, part->progress)))
        return false;
    list_each (hold, whole->holds) {
        const struct hold *other = find_hold_like(part->holds, hold);
        if (!other || hold->inside_params & ~other->inside_params ||
            hold->over_params & ~other->over_params)
            return false;
    }
    return true;
}

static void absorb(struct visit *visit, const struct visit *other)
{
    uint32_t kept = 0;
    list_each (hold, visit->holds) {
        const struct hold *like = find_hold_like(other->holds, hold);
        if (!like)
            continue;
        hold->inside_params &= like->inside_params;
        hold->over_params &= like->over_params;
        visit->holds.at[kept++] = *hold;
    }
    visit->holds.count = kept;
    visit->moment = moments_merge(visit->moment, other->moment);
    if (visit->thread != other->thread || visit->spawn != other->spawn) {
        visit->thread = NULL;
        visit->spawn = visit->spawn ? visit->spawn : other->spawn;
    }
    visit->progress = progress_merged(visit->progress, other->progress);
    visit->private_params &= other->private_params;
    visit->doubt = (visit->doubt < other->doubt ? visit->doubt : other->doubt) + DOUBT_MERGED;
    visit->is_from_outside &= other->is_from_outside;
}

static bool is_akin(const struct visit *a, const struct visit *b)
{
    return a->is_from_outside == b->is_from_outside &&
           (a->is_from_outside || (a->thread == b->thread && a->spawn == b->spawn));
}

static void widen(struct visit *visit)
{
    const struct visit model = *visit;
    bool has_kin = false;
    list_each (other, visit->instance->visits)
        has_kin |= is_akin(&model, *other);
    list_each (other, visit->instance->visits)
        if (has_kin ? is_akin(&model, *other) : (*other)->is_from_outside == model.is_from_outside)
            absorb(visit, *other);
}

static const struct visit *offer(struct tour *tour, struct visit visit)
{
    struct arena *arena = tour->races->arena;
    struct instance *instance = visit.instance;
    list_each (other, instance->visits)
        if (covers(*other, &visit))
            return NULL;
    if (instance->visits.count >=
        (tour->races->unfolding->is_whole ? MOST_VISITS : MOST_VISITS_WHEN_LARGE))
        widen(&visit);
    uint32_t kept = 0;
    list_each (other, instance->visits) {
        (*other)->is_replaced = covers(&visit, *other);
        if (!(*other)->is_replaced)
            instance->visits.at[kept++] = *other;
    }
    instance->visits.count = kept;
    visit.holds.at = arena_copy(arena, visit.holds.at, visit.holds.count * sizeof(struct hold));
    struct visit *added = arena_copy(arena, &visit, sizeof visit);
    list_push(arena, &instance->visits, added);
    list_push(arena, &tour->queue, added);
    return added;
}

/* A shared callee has its own names, so it is told how each lock stands to its parameters. */
static void hand_over(struct races *races, const struct link *link, struct hold *hold)
{
    term_list arguments = link->call->arguments;
    uint32_t inside = 0, over = 0;
    for (uint32_t i = 0; i < arguments.count && i < PARAMS_IN_SET; i++) {
        if (!arguments.at[i] || i >= function_of(link->callee)->body->params.count ||
            !link->callee->params[i])
            continue;
        enum relation relation = relate(races, link->caller, *hold, arguments.at[i]).relation;
        inside |= (uint32_t)(relation == RELATION_INSIDE) << i;
        over |= (uint32_t)(relation != RELATION_NONE) << i;
    }
    hold->inside_params = inside;
    hold->over_params = over;
    if (hold->lock && !term_is_global(hold->lock))
        hold->lock = NULL;
}

static void enter_by_call(struct tour *tour, const struct visit *caller, const struct link *link,
                          struct visit *visit)
{
    struct races *races = tour->races;
    const struct step *step = link->call->step;
    term_list arguments = link->call->arguments;
    visit->holds = holds_at(races, tour->scratch, caller, step);
    if (!link->callee->parent)
        list_each (hold, visit->holds)
            hand_over(races, link, hold);
    visit->private_params = step->private_arguments;
    visit->doubt += lacks_optional_lock(races, link->caller, step) * DOUBT_EXCUSED;
    for (uint32_t i = 0; i < arguments.count && i < PARAMS_IN_SET; i++)
        visit->private_params |= (uint32_t)is_privately_lent(caller, step, arguments.at[i]) << i;
    if (step->kind == STEP_ONCE)
        visit->progress.holding |= channel_at(races->signals, link->caller, step->arguments.at[0],
                                              races->signals->of_kind[CHANNEL_ONCE]);
}

/* Whether the thread that SPAWN starts is joined before its creator lets go of HOLD. */
static bool outlasts_thread(const struct link *spawn, const struct hold *hold)
{
    const struct step *start = spawn->call->step;
    bool is_joined = false;
    list_each (step, function_of(spawn->caller)->summary->steps) {
        bool is_running = false, is_held = false;
        list_each (position, step->running)
            is_running |= *position == start->position;
        list_each (held, step->held)
            is_held |= held->site == hold->source->site;
        if (is_running && (!is_held || step->kind == STEP_RETURN))
            return false;
        is_joined |= is_running && step->kind == STEP_JOIN;
    }
    return is_joined;
}

static void enter_by_spawn(struct tour *tour, const struct visit *caller, const struct link *link,
                           struct visit *visit)
{
    visit->progress = (struct progress){visit->progress.passed, .phases = visit->progress.phases};
    hold_list holds = holds_at(tour->races, tour->scratch, caller, link->call->step);
    list_each (hold, holds)
        if (hold->lock && term_is_fixed(hold->lock) && outlasts_thread(link, hold)) {
            hold->lender = caller->thread;
            if (hold->lender)
                list_push(tour->scratch, &visit->holds, *hold);
        }
}

static void follow(struct tour *tour, const struct visit *caller, const struct link *link)
{
    struct races *races = tour->races;
    const struct step *step = link->call->step;
    bool is_spawn = step->kind == STEP_SPAWN;
    struct visit visit = {
        .instance = link->callee,
        .moment = moment_of_callee(races->threads, caller->moment, link->call),
        .thread = is_spawn ? link->callee : caller->thread,
        .spawn = is_spawn ? link : caller->spawn,
        .progress = progress_at(caller->progress, link->caller, step->position),
        .doubt = (is_spawn ? 0 : caller->doubt) + link->is_guess * DOUBT_GUESSED_CALL +
                 (!link->callee->parent && link->callee->callers.count > 1) * DOUBT_SHARED_CALL,
        .is_from_outside = caller->is_from_outside,
    };
    if (is_spawn)
        enter_by_spawn(tour, caller, link, &visit);
    else
        enter_by_call(tour, caller, link, &visit);
    const struct visit *added = offer(tour, visit);
    if (added && is_spawn)
        list_push(races->arena, &races->starts, added);
    arena_clear(tour->scratch);
}

static void tour_from(struct tour *tour, enum entry entry)
{
    struct races *races = tour->races;
    tour->queue.count = 0;
    list_each (each, races->unfolding->instances) {
        struct instance *instance = *each;
        if (!instance->parent && instance->routine->entry == entry)
            offer(tour, (struct visit){instance, moment_of_start(races->threads, instance->routine),
                                       instance, .progress = NO_PROGRESS,
                                       .is_from_outside = entry == ENTRY_OUTSIDE});
    }
    for (uint32_t head = 0; head < tour->queue.count; head++) {
        const struct visit *visit = tour->queue.at[head];
        list_each (link, visit->instance->links)
            if (!visit->is_replaced)
                follow(tour, visit, *link);
    }
}

void find_visits(struct races *races)
{
    struct tour tour = {.races = races, .scratch = arena_new()};
    tour_from(&tour, ENTRY_MAIN);
    tour_from(&tour, ENTRY_OUTSIDE);
    arena_free(tour.scratch);
}
