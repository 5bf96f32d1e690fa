/* The call graph of a program, with calls through pointers resolved. */
#ifndef RACETYPE_CALLS_H
#define RACETYPE_CALLS_H

#include "pointers.h"

/* Who starts a routine, apart from the calls in view. */
enum entry { ENTRY_NONE, ENTRY_MAIN, ENTRY_OUTSIDE };

/* STEP is a call, a once, a spawn, or the join of a thread that began in CALLEE. */
struct call {
    struct routine *caller, *callee;
    const struct step *step;
    term_list arguments; /* In the caller's terms. */
    bool is_local;       /* By name, within one file: the checker has followed it too. */
};

/* A function, specialised for the locks, callbacks and flags that it is given, so that a wrapper
   does not mix up its users. */
struct routine {
    struct ir_function *function;
    uint32_t index;
    enum entry entry;
    bool is_specialised;
    bool may_join;
    bool
        implements_lock; /* It takes or drops one, unchecked: its contract is all there is to it. */
    term *bindings;      /* By parameter; null where nothing is known. */
    uint32_t binding_count;
    LIST(struct call) calls; /* In the order of their steps, but for joins, which come last. */
    LIST(const struct call *) callers;
};

struct call_graph {
    struct arena *arena;
    struct ir_unit *unit;
    struct pointers *pointers;
    struct map *strangers; /* Homes for the parameters that nothing is bound to. */
    LIST(struct routine *) routines;
    const struct step *overflow; /* The first call that there was no room to specialise. */
};

struct call_graph *build_call_graph(struct arena *arena, struct ir_unit *unit);
/* Spreads marks, which are by routine, to everything that leads to a marked routine. */
void mark_callers(const struct call_graph *graph, bool *is_marked);

/* SHAPE with what ROUTINE knows of its parameters: good for a lock's class, and for its identity
   only if the result is fixed or global. */
term routine_bind(const struct routine *routine, term shape);
/* Like pointer_home, for a POINTER that is bound already. */
struct ir_decl *routine_pointer_home(struct call_graph *graph, const struct routine *routine,
                                     term pointer);
/* False if constants among the ARGUMENTS, which may be null, rule STEP out; or ROUTINE's do. */
bool step_is_reached(const struct step *step, const term *arguments, uint32_t count);
bool routine_reaches(const struct routine *routine, const struct step *step);
/* SHAPE, of the callee, as the caller would say it; null if it cannot. */
term call_translate(const struct call *call, term shape);

/* Whether SHAPE means the same in every function and thread; and whether it is a constant too. */
bool term_is_global(term shape);
bool term_is_fixed(term shape);

/* Between calls.c and the files that serve it. */

/* Bit N stands for parameter N. */
struct interest {
    uint32_t if_fixed; /* Matters when it is a constant, or the address of a global. */
    uint32_t always;   /* Alone decides a lock's class, or what is called. */
};
/* By routine, of which GRAPH has only the unspecialised so far. */
const struct interest *find_interests(const struct call_graph *graph);
/* Sets the ENTRY of each unspecialised routine. */
void find_entries(struct call_graph *graph);

#endif
