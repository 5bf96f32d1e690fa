/* Turns a predicted cycle into a plan, by the should-happen-before constraints of ConLock (Cai, Wu
   and Chan, ICSE 2014). For a thread that is to hang wanting one lock and holding others:

     1. The other threads' uses of the lock it wants come before it asks for it.
     2. Their uses of each lock it holds come before it takes that.

   Program order leaves only each thread's last use. Locking order leaves only acquisitions: once
   the earlier thread has the lock, the lock itself makes the later wait for the release. What
   follows from the other constraints by transitivity is dropped too. A thread's nearest scheduling
   point is the last acquisition that found it holding nothing; once all have met at theirs, no
   earlier use matters. */
#include "run.h"

#include <stdlib.h>

/* An event of one thread that the plan may mention. */
struct point {
    struct event event;
    struct role *role;
    LIST(struct point *) needs;
    struct point *previous; /* In its thread. */
    bool is_needed;
    uint32_t visited, mark;
};

struct role {
    const struct witness *witness;
    struct map *last_uses; /* Up to its edge, by lock and mode. */
    struct map *by_turn;
    LIST(struct point *) points;
    struct point *start, *end;
};

struct planner {
    struct arena *arena;
    enum manner manner;
    uint32_t role_count, point_count, search;
    struct role *roles;
    struct point **pending;
};

static struct point *point_of(struct planner *planner, struct role *role, struct event event)
{
    void **slot = map_slot(role->by_turn, AS_KEY(event.turn));
    if (!*slot) {
        struct point *point = *slot = NEW(planner->arena, struct point);
        point->event = event;
        point->role = role;
        list_push(planner->arena, &role->points, point);
        planner->point_count++;
    }
    return *slot;
}

static const void *use_key(const struct trace_lock *lock, bool is_shared)
{
    return AS_KEY(trace_mix(lock->address, lock->tag) + is_shared);
}

static void begin_role(struct planner *planner, struct role *role, const struct witness *witness)
{
    const struct hold_timing *timing = witness->wanted->record->timing;
    *role = (struct role){witness, map_new(planner->arena), map_new(planner->arena), .start = NULL};
    role->end = point_of(planner, role, timing->event);
    if (planner->manner != MANNER_WHOLE_RUN)
        role->start = point_of(planner, role, timing->start);
    list_each (use, witness->wanted->thread->uses) {
        const struct use_record *record = use->record;
        if (use->offset > witness->wanted->offset)
            break;
        if (role->start && record->event.turn < role->start->event.turn)
            continue;
        const struct use_record **last = (const struct use_record **)map_slot(
            role->last_uses, use_key(&record->lock, record->traits & TRAIT_SHARED));
        if (!*last || (*last)->event.turn < record->event.turn)
            *last = record;
    }
}

/* The last that could keep HOLD's thread waiting, or be kept waiting by it. */
static const struct use_record *last_conflict(const struct role *role,
                                              const struct hold_record *hold)
{
    const struct use_record *write = map_get(role->last_uses, use_key(&hold->lock, false));
    const struct use_record *read = map_get(role->last_uses, use_key(&hold->lock, true));
    if (!read || hold->traits & TRAIT_SHARED)
        return write;
    return write && write->event.turn > read->event.turn ? write : read;
}

/* Rule 1 for the innermost, which is the wanted one, and rule 2 for the rest. */
static void apply_rules(struct planner *planner, struct role *role)
{
    for (const struct run_hold *hold = role->witness->wanted; hold; hold = hold->outer)
        for (struct role *other = planner->roles; other < planner->roles + planner->role_count;
             other++) {
            const struct use_record *use =
                other == role ? NULL : last_conflict(other, hold->record);
            if (!use)
                continue;
            struct point *after = point_of(planner, role, hold->record->timing->event);
            list_push(planner->arena, &after->needs, point_of(planner, other, use->event));
        }
}

/* Reduction */

static int compare_turns(const void *left, const void *right)
{
    uint64_t a = (*(struct point *const *)left)->event.turn;
    uint64_t b = (*(struct point *const *)right)->event.turn;
    return (a > b) - (a < b);
}

static void order_points(struct role *role)
{
    qsort(role->points.at, role->points.count, sizeof *role->points.at, compare_turns);
    for (uint32_t i = 1; i < role->points.count; i++)
        role->points.at[i]->previous = role->points.at[i - 1];
}

static void visit(struct planner *planner, struct point *point, uint32_t *count)
{
    if (point && point->visited != planner->search) {
        point->visited = planner->search;
        planner->pending[(*count)++] = point;
    }
}

/* Whether program order and the constraints put EARLIER before LATER. */
static bool must_precede(struct planner *planner, const struct point *earlier, struct point *later)
{
    uint32_t count = 0;
    planner->search++;
    for (struct point *point = later; point; point = count ? planner->pending[--count] : NULL) {
        visit(planner, point->previous, &count);
        list_each (need, point->needs)
            visit(planner, *need, &count);
    }
    return earlier->visited == planner->search;
}

/* Yields false if the point would have to come before itself. */
static bool reduce_needs(struct planner *planner, struct point *point)
{
    if (must_precede(planner, point, point))
        return false;
    list_each (need, point->needs) {
        struct point *earlier = *need;
        *need = NULL;
        if (!must_precede(planner, earlier, point)) {
            *need = earlier;
            earlier->is_needed = point->is_needed = true;
        }
    }
    return true;
}

static bool derive_constraints(struct planner *planner, const struct ring *ring)
{
    for (uint32_t i = 0; i < ring->length; i++)
        begin_role(planner, &planner->roles[i], ring->witnesses[i]);
    for (uint32_t i = 0; i < ring->length; i++)
        apply_rules(planner, &planner->roles[i]);
    for (uint32_t i = 0; i < ring->length; i++)
        order_points(&planner->roles[i]);
    planner->pending = NEW_ARRAY(planner->arena, struct point *, planner->point_count);
    for (uint32_t i = 0; i < ring->length; i++)
        list_each (point, planner->roles[i].points)
            if (!reduce_needs(planner, *point))
                return false;
    return true;
}

/* Writing */

static bool is_mark(const struct point *point)
{
    return point->is_needed || point == point->role->start || point == point->role->end;
}

/* Yields how many needs there are at most. */
static uint32_t number_marks(const struct planner *planner, struct plan *plan)
{
    uint32_t marks = 0, needs = 0;
    for (uint32_t i = 0; i < planner->role_count; i++) {
        plan->roles[i].first_mark = marks;
        list_each (point, planner->roles[i].points)
            if (is_mark(*point)) {
                (*point)->mark = plan->roles[i].mark_count++;
                needs += (*point)->needs.count;
                marks++;
            }
    }
    return needs;
}

static void write_marks(const struct planner *planner, struct run_recording *rerun,
                        struct plan *plan)
{
    struct plan_need *needs =
        recording_reserve(rerun, number_marks(planner, plan) * sizeof *needs, &plan->needs);
    struct plan_mark *mark =
        recording_reserve(rerun, planner->point_count * sizeof *mark, &plan->marks);
    uint32_t written = 0;
    for (uint32_t i = 0; i < planner->role_count; i++)
        list_each (each, planner->roles[i].points) {
            const struct point *point = *each;
            if (!is_mark(point))
                continue;
            *mark = (struct plan_mark){point->event.key, point->event.count, written, 0,
                                       point == point->role->start};
            list_each (need, point->needs)
                if (*need)
                    needs[written++] = (struct plan_need){
                        (uint32_t)((*need)->role - planner->roles), (*need)->mark};
            mark->need_count = written - mark->first_need;
            mark++;
        }
}

static struct plan *write_roles(struct run_recording *rerun, const struct ring *ring)
{
    struct plan *plan = recording_reserve(rerun, sizeof *plan + ring->length * sizeof *plan->roles,
                                          &rerun->header->plan);
    plan->role_count = ring->length;
    for (uint32_t i = 0; i < ring->length; i++) {
        const struct stuck_thread *stuck = &ring->threads[i];
        struct plan_role *role = &plan->roles[i];
        role->thread = stuck->thread;
        role->held_site = stuck->held_site;
        role->wanted_site = ring->witnesses[i]->wanted->record->site;
        role->held_variable = stuck->held.variable;
        role->wanted_variable = stuck->wanted.variable;
        role->stack_hash = stack_at(ring->recording, stuck->stack)->hash;
    }
    return plan;
}

struct plan *write_plan(struct run_recording *rerun, const struct ring *ring, enum manner manner)
{
    struct plan *plan = write_roles(rerun, ring);
    plan->manner = manner;
    if (manner == MANNER_EDGES_ONLY)
        return plan;
    struct planner planner = {.arena = rerun->arena,
                              .manner = manner,
                              .role_count = ring->length,
                              .roles = NEW_ARRAY(rerun->arena, struct role, ring->length)};
    if (!derive_constraints(&planner, ring))
        return NULL;
    write_marks(&planner, rerun, plan);
    return plan;
}
