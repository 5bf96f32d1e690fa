/* The call graph unfolded into instances, and what each one's pointers point at. */
#ifndef RACETYPE_INSTANCES_H
#define RACETYPE_INSTANCES_H

#include "../calls/calls.h"
#include "aliases.h"
#include "layout.h"
#include "library.h"

/* ---- instances.c ---- */

struct link {
    struct instance *caller, *callee;
    const struct call *call;
    bool is_guess; /* Through a wild pointer: the callee is one of those that its field may hold. */
};

/* A routine, as called from one place; or, once there is no room for that, from all the rest. */
struct instance {
    const struct routine *routine;
    const struct layout *layout;
    uint32_t index;
    const struct link *parent; /* The one call of it; null if it is an entry or is shared. */
    term *arguments;           /* Grounded; null where unknown. */
    struct targets **params, **vars, *result;
    LIST(const struct link *) links, callers;

    bool repeats; /* It may be entered more than once. */
    LIST(struct visit *) visits;
    struct timeline *timeline;
};

struct unfolding {
    struct arena *arena;
    struct call_graph *graph;
    struct aliases *aliases;
    LIST(struct instance *) instances;
    struct instance **shared; /* By routine. */
    struct map *objects, *links_at, *functions;
    struct map *overwritten; /* Writes, and the addresses of initial values, that nothing reads. */
    uint32_t most_copies;    /* Of one function. */
    int64_t steps_left;
    bool is_whole; /* The budget was enough for all but the most often called functions. */
};

struct unfolding *unfold(struct call_graph *graph);
/* The first call that INSTANCE makes at POSITION, or null. */
const struct link *link_at(const struct unfolding *unfolding, const struct instance *instance,
                           uint32_t position);
/* What LINK passes for parameter INDEX, as the body says it and on all paths; or null. */
term link_argument(const struct link *link, uint32_t index);
bool instance_reaches(const struct instance *instance, const struct step *step);
static inline struct ir_function *function_of(const struct instance *instance)
{
    return instance->routine->function;
}

/* SHAPE in words that mean the same in INSTANCE and in all its callers up to a shared one: with
   arguments for parameters, and variables marked with their instance. */
term ground(const struct instance *instance, term shape);

/* ---- startup.c ---- */

void find_overwritten(struct unfolding *unfolding, const struct ir_body *main);

/* ---- flows.c: from terms and instructions to constraints ---- */

struct pointer pointer_of(struct unfolding *unfolding, struct instance *instance, term shape);
/* Like pointer_of, for what the checker made of WRITTEN on some paths. */
struct pointer pointer_on_path(struct unfolding *unfolding, struct instance *instance, term shape,
                               term written);
void add_initial_flows(struct unfolding *unfolding);
void add_body_flows(struct unfolding *unfolding, struct instance *instance);
void add_link_flows(struct unfolding *unfolding, const struct link *link);

#endif
