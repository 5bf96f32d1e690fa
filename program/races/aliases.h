/* What pointers may point at: sets of spots in objects, and the flows between them. */
#ifndef RACETYPE_ALIASES_H
#define RACETYPE_ALIASES_H

#include "ir.h"
#include "offsets.h"

/* A variable, a function, or all that one call allocates. */
struct object {
    struct ir_decl *decl;   /* Null on the heap. */
    struct instance *maker; /* Null for a global. */
    const struct step *allocation;
    struct targets *address;
    LIST(struct object_cell *) cells;
    bool is_lost;   /* A wild pointer may point at it. */
    bool is_shared; /* More than one thread may reach it. */
    struct location *location;
};

struct spot {
    struct object *object;
    struct offsets at;
};

/* A set that is wild has, beside its spots, every object that is lost. */
struct targets {
    LIST(struct spot) spots;
    LIST(struct target_use) uses;
    uint32_t passed_on; /* How many of the spots its uses have had. */
    bool is_wild, is_known_wild, is_queued;
};

/* Each of TARGETS, which is null if there are none, moved along. */
struct pointer {
    struct targets *targets;
    struct offsets move;
};

/* Called with each function that a pointer may hold, and with null if it is wild. */
typedef void callee_handler(void *context, struct ir_function *callee);

struct aliases {
    struct arena *arena;
    uint32_t most_spots; /* A set that would have more becomes wild. */
    struct targets *wild;
    struct map *loads, *cells;
    LIST(struct targets *) queue;
    LIST(struct object *) objects;
};

struct aliases *aliases_new(struct arena *arena, uint32_t most_spots);
struct object *object_new(struct aliases *aliases, struct object model);
struct targets *targets_new(struct aliases *aliases);

void add_flow(struct aliases *aliases, struct pointer from, struct targets *to);
void add_store(struct aliases *aliases, struct pointer address, struct pointer value);
struct pointer pointer_loaded(struct aliases *aliases, struct pointer address);
void watch_callees(struct aliases *aliases, struct pointer pointer, callee_handler *handle,
                   void *context);
/* Brings every set up to date with what has been added. */
void settle_aliases(struct aliases *aliases);

/* Marks as shared OBJECT, and all that can be reached from it. */
void share_object(struct aliases *aliases, struct object *object);

static inline struct pointer pointer_moved(struct pointer pointer, struct offsets move)
{
    return (struct pointer){pointer.targets, offsets_moved(pointer.move, move)};
}

static inline bool pointer_is_wild(struct pointer pointer)
{
    return pointer.targets && pointer.targets->is_wild;
}

static inline uint32_t pointer_spot_count(struct pointer pointer)
{
    return pointer.targets ? pointer.targets->spots.count : 0;
}

struct spot pointer_spot(struct pointer pointer, uint32_t index);
/* The one spot that POINTER may point at; without an object, if there are none or several. */
struct spot pointer_sole_spot(struct pointer pointer);
bool pointers_may_meet(struct pointer a, struct pointer b);

#endif
