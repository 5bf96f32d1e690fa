/* The call graph unfolded into instances, and what each one's pointers point at. */
#ifndef RACETYPE_INSTANCES_H
#define RACETYPE_INSTANCES_H

#include "../calls/calls.h"
#include "aliases.h"
#include "library.h"

/* ---- layout.c: a body, indexed ---- */

struct definition {
    const struct ir_insn *insn; /* Null for a PHI, or a value that the IR does not compute. */
    uint32_t position;
    term_list choices;   /* Of a PHI or a select. */
    uint32_t loop_below; /* Of a loop's PHI: the position after the loop. */
};

struct layout {
    struct definition *vars;
    uint32_t *block_positions; /* One more than there are blocks. */
    /* By position: the step there that has the fewest locks, and the one that has the most. */
    const struct step **steps, **most_locked;
    LIST(const struct ir_insn *) writes;
    struct map *last_writes; /* Of those, by the value of the address; */
    struct map *last_stores; /* and by the value that is stored, if it was loaded. */
    term_list results;
    /* The positions that it comes to only once it has brought a shared count down to zero. */
    uint32_t at_zero, past_zero;
};

struct layout *layout_new(struct arena *arena, const struct ir_function *function);
/* What the body last writes to the local that ADDRESS lies in, or null. */
term written_to(const struct layout *layout, term address);
/* What the value COUNTER stays below, if it goes up by one from its first choice; or null. */
term counter_bound(const struct layout *layout, const struct ir_body *body, term counter);

/* SHAPE without the names, fields and indices on it. */
term base_shape(term shape);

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
/* Marks the objects that globals and threads' arguments lead to. */
void find_shared_objects(struct unfolding *unfolding);

#endif
