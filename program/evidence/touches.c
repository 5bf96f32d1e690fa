/* Carries reads and writes through pointer parameters from callees up to callers. */
#include "touches.h"

#include <string.h>

struct touches touches_at(struct map *touches, const struct step *step)
{
    struct ir_function *callee = step->kind == STEP_CALL ? term_function(step->target) : NULL;
    const struct touches *known = callee ? map_get(touches, callee) : NULL;
    return known ? *known : (struct touches){0};
}

static bool holds_own_lock(const struct step *step)
{
    list_each (held, step->held)
        if (!held->from_caller)
            return true;
    return false;
}

static void add_step(struct map *touches, struct touches *own, const struct step *step)
{
    if (step->is_unchecked || holds_own_lock(step))
        return;
    if (step->kind == STEP_WRITE)
        own->changes |= param_bit(step->target);
    if ((step->kind == STEP_READ || step->kind == STEP_WRITE) && !step->is_atomic)
        *(step->kind == STEP_READ ? &own->reads : &own->writes) |= param_bit(step->target);
    struct touches inner = touches_at(touches, step);
    for (uint32_t i = 0; i < step->arguments.count && i < PARAMS_IN_SET; i++) {
        own->reads |= inner.reads >> i & 1 ? param_bit(step->arguments.at[i]) : 0;
        own->writes |= inner.writes >> i & 1 ? param_bit(step->arguments.at[i]) : 0;
        own->changes |= inner.changes >> i & 1 ? param_bit(step->arguments.at[i]) : 0;
    }
}

struct map *find_touches(struct call_graph *graph)
{
    struct arena *arena = graph->arena;
    struct map *touches = map_new(arena);
    bool *is_queued = NEW_ARRAY(arena, bool, graph->routines.count);
    LIST(const struct routine *) queue = {0};
    list_each (routine, graph->routines) {
        if (!(*routine)->is_specialised)
            *map_slot(touches, (*routine)->function) = NEW(arena, struct touches);
        is_queued[(*routine)->index] = true;
        list_push(arena, &queue, *routine);
    }
    /* The copies of one function share their touches, so news must reach the callers of each. */
    struct touches *told = NEW_ARRAY(arena, struct touches, graph->routines.count);
    for (uint32_t next = 0; next < queue.count; next++) {
        const struct routine *routine = queue.at[next];
        is_queued[routine->index] = false;
        struct touches *own = map_get(touches, routine->function);
        list_each (step, routine->function->summary->steps)
            add_step(touches, own, step);
        if (memcmp(own, &told[routine->index], sizeof *own) == 0)
            continue;
        told[routine->index] = *own;
        list_each (call, routine->callers)
            if (!is_queued[(*call)->caller->index]) {
                is_queued[(*call)->caller->index] = true;
                list_push(arena, &queue, (*call)->caller);
            }
    }
    return touches;
}
