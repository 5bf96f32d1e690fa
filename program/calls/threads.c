/* Threads, as a tree of frames.

   A frame is one entry into a routine: as a new thread, or by a call that leads to a spawn. Calls
   that lead to none get no frame, and happen at the step that made them. Two moments are compared
   where their branches meet, by what the checker found to be running at each step there. A routine
   gets only a few frames, once the spare ones are used up; after that its threads count as many,
   and as never joined. */
#include "threads.h"
#include "joins.h"

enum { FRAMES_PER_ROUTINE = 8, SPARE_FRAMES = 128 };

struct frame {
    const struct routine *routine;
    struct frame *parent, *thread; /* THREAD is the frame that its thread began with. */
    const struct step *step;       /* The parent's, or null for any. */
    const struct call *call;
    uint32_t depth;
    bool is_loose; /* A thread that is started somewhere below STEP, any number of times. */
    term handle;   /* Of a thread that is not loose; kept, since making a term takes memory. */
};

struct threads {
    struct arena *arena;
    struct map *frames;
    uint8_t *frame_counts; /* By routine. */
    bool *leads_to_spawn;
    uint32_t spare_frames;
};

struct threads *threads_new(struct call_graph *graph)
{
    struct arena *arena = graph->arena;
    struct threads threads = {arena, map_new_by_bytes(arena, 3 * sizeof(void *)),
                              NEW_ARRAY(arena, uint8_t, graph->routines.count),
                              NEW_ARRAY(arena, bool, graph->routines.count), SPARE_FRAMES};
    list_each (routine, graph->routines)
        list_each (call, (*routine)->calls)
            threads.leads_to_spawn[(*routine)->index] |= call->step->kind == STEP_SPAWN;
    mark_callers(graph, threads.leads_to_spawn);
    return arena_copy(arena, &threads, sizeof threads);
}

struct moment moment_of_entry(struct threads *threads, const struct routine *routine)
{
    return routine->entry == ENTRY_MAIN ? moment_of_start(threads, routine) : (struct moment){0};
}

struct moment moment_of_start(struct threads *threads, const struct routine *routine)
{
    void **slot = map_slot(threads->frames, (const void *[]){NULL, NULL, routine});
    if (!*slot) {
        struct frame *frame = *slot = NEW(threads->arena, struct frame);
        *frame = (struct frame){.routine = routine, .thread = frame};
    }
    return (struct moment){*slot, NULL, threads->leads_to_spawn[routine->index]};
}

struct moment moment_at(struct moment entered, const struct step *step)
{
    return entered.is_exact ? (struct moment){entered.frame, step, false} : entered;
}

static bool is_within(const struct frame *frame, const struct routine *routine)
{
    while (frame && frame->routine != routine)
        frame = frame->parent;
    return frame != NULL;
}

/* Any number of threads, begun at some time after the first thread came to where AT descends from.
 */
static struct moment loose_thread(struct threads *threads, struct moment at,
                                  const struct call *spawn)
{
    for (; at.frame->thread->parent; at.frame = at.frame->parent)
        at.step = at.frame->step;
    void **slot = map_slot(threads->frames, (const void *[]){at.frame, at.step, spawn->callee});
    if (!*slot) {
        struct frame *frame = *slot = NEW(threads->arena, struct frame);
        *frame = (struct frame){spawn->callee,       at.frame, frame, at.step, spawn,
                                at.frame->depth + 1, true,     NULL};
    }
    return (struct moment){*slot, NULL, false};
}

struct moment moment_of_callee(struct threads *threads, struct moment entered,
                               const struct call *call)
{
    struct moment at = moment_at(entered, call->step);
    bool is_spawn = call->step->kind == STEP_SPAWN;
    uint32_t callee = call->callee->index;
    if (!at.frame || (!is_spawn && !(entered.is_exact && threads->leads_to_spawn[callee])))
        return at;
    const void *key[] = {at.frame, at.step, call};
    struct frame *frame = map_get(threads->frames, key);
    bool is_over = !frame && threads->frame_counts[callee] == FRAMES_PER_ROUTINE;
    if (is_over && (!threads->spare_frames || is_within(at.frame, call->callee)))
        return is_spawn ? loose_thread(threads, at, call) : at;
    if (!frame) {
        threads->spare_frames -= is_over;
        threads->frame_counts[callee] += !is_over;
        *map_slot(threads->frames, key) = frame = NEW(threads->arena, struct frame);
        *frame = (struct frame){call->callee,
                                at.frame,
                                is_spawn ? frame : at.frame->thread,
                                at.step,
                                call,
                                at.frame->depth + 1,
                                !entered.is_exact,
                                is_spawn && at.step ? handle_of(at.step) : NULL};
    }
    return (struct moment){frame, NULL, threads->leads_to_spawn[callee]};
}

/* A moment, as seen from a frame above it. */
struct view {
    const struct frame *frame;
    const struct step *step; /* Which leads to it. */
    bool is_other_thread;
    bool is_tracked; /* While it may be running, STEP is listed as running. */
    bool outlasts;   /* It may go on after STEP is over, whether or not it is listed. */
    term handle;     /* If not null, a join of this ends it. */
};

static bool is_listed(const struct step *starter, const struct step *step)
{
    list_each (position, step->running)
        if (*position == starter->position)
            return true;
    return false;
}

/* Whether what VIEW shows, begun at an earlier pass of its step, may still be going on at STEP. */
static bool lingers(const struct view *view, const struct step *step)
{
    if (!view->is_other_thread || !view->step || !step)
        return view->is_other_thread;
    bool can_follow = step->position == view->step->position
                          ? step->in_loop
                          : step->position >= view->step->loop_start;
    return (view->outlasts && can_follow &&
            !is_joined_between(view->frame->routine, view->step, step, view->handle)) ||
           (view->is_tracked && is_listed(view->step, step));
}

static bool is_listed_at_exit(const struct view *view)
{
    list_each (step, view->frame->routine->function->summary->steps)
        if (step->kind == STEP_RETURN && is_listed(view->step, step))
            return true;
    return false;
}

/* Whether the checker saw into the callee: in its own file, or with all files as one. */
static bool was_followed(const struct call *call)
{
    const struct ir_function *callee = call->callee->function;
    return call->is_local || (call->caller->function->body && callee->body &&
                              term_function(call->step->target) == callee);
}

static void climb(struct view *view)
{
    const struct frame *frame = view->frame;
    bool is_left_running = view->is_tracked && is_listed_at_exit(view);
    if (view->is_other_thread && !view->step) {
        view->outlasts = true;
        view->handle = NULL;
    } else if (view->outlasts &&
               is_joined_between(frame->routine, view->step, NULL, view->handle)) {
        view->outlasts = false;
    }
    if (frame->thread == frame) {
        view->outlasts |= is_left_running || frame->is_loose;
        view->handle = view->outlasts ? NULL : frame->handle;
        view->is_other_thread = true;
        view->is_tracked = !frame->is_loose;
    } else {
        view->outlasts |= is_left_running && !was_followed(frame->call);
        view->is_tracked = is_left_running && was_followed(frame->call);
        view->handle = handle_after(frame->call, view->handle);
    }
    view->step = frame->step;
    view->frame = frame->parent;
}

bool moments_overlap(struct moment a, struct moment b)
{
    if (!a.frame || !b.frame)
        return true;
    struct view first = {.frame = a.frame, .step = a.step},
                second = {.frame = b.frame, .step = b.step};
    while (first.frame != second.frame) {
        struct view *deeper = first.frame->depth > second.frame->depth ? &first : &second;
        if (!deeper->frame->parent)
            return false; /* Two programs. */
        climb(deeper);
    }
    if (first.step == second.step && (first.is_other_thread || second.is_other_thread))
        return true;
    /* Further up, the two may come of different passes through one step. */
    for (;; climb(&first), climb(&second)) {
        if (lingers(&first, second.step) || lingers(&second, first.step) || first.frame->is_loose)
            return true;
        if (!first.frame->parent)
            return false;
    }
}

bool moment_covers(struct moment whole, struct moment part)
{
    if (!whole.frame || !part.frame)
        return !whole.frame;
    if (whole.is_exact || whole.step)
        return whole.frame == part.frame && whole.step == part.step &&
               whole.is_exact == part.is_exact;
    return moments_merge(whole, part).frame == whole.frame;
}

struct moment moments_merge(struct moment a, struct moment b)
{
    if (!a.frame || !b.frame || a.frame->thread != b.frame->thread)
        return (struct moment){0};
    if (a.frame == b.frame && a.step == b.step && a.is_exact == b.is_exact)
        return a;
    while (a.frame != b.frame) {
        struct moment *deeper = a.frame->depth > b.frame->depth ? &a : &b;
        deeper->frame = deeper->frame->parent;
    }
    return (struct moment){a.frame, NULL, false};
}

const struct routine *moment_thread(struct moment moment)
{
    return moment.frame ? moment.frame->thread->routine : NULL;
}

const struct call *moment_spawn(struct moment moment)
{
    return moment.frame ? moment.frame->thread->call : NULL;
}
