/* What the checker learns of each function that matters beyond it: where it blocks, calls and
   starts threads, and under which locks. The passes in program/ work from this alone, on one file
   in the plugin and on many in the command.

   Steps are local: what a callee does is in the callee's summary. Terms are over the function's
   own parameters, globals, and variables that mean nothing outside it. A place that is reached
   with different locks gives one step for each. */
#ifndef RACETYPE_SUMMARY_H
#define RACETYPE_SUMMARY_H

#include "ir.h"

struct held_lock {
    term lock; /* May contain an EACH: every lock of an array. */
    enum lock_mode mode;
    site_id site;
    bool from_caller; /* Held on entry, as the contract says. */
};

/* A comparison known at a step: LESSER <= GREATER. */
struct ordering {
    term lesser, greater;
};

/* A step is reached only when parameter PARAM is in WHEN. */
struct precondition {
    uint32_t param;
    struct range when;
};

enum step_kind {
    STEP_BLOCK,   /* Waits for the lock TARGET in MODE. A condition wait's mutex is not in HELD. */
    STEP_EXCLUDE, /* Calls something that must not be called with TARGET held. */
    STEP_CALL,    /* Calls TARGET: a function's address, or a pointer from somewhere. */
    STEP_ONCE,    /* Calls TARGET, or waits for whoever does; ARGUMENTS[0] is the flag. */
    STEP_SPAWN,  /* Starts a thread in TARGET with ARGUMENTS[0]; its handle goes to ARGUMENTS[1]. */
    STEP_JOIN,   /* Waits for the thread whose handle is TARGET, started at STARTED if known. */
    STEP_STORE,  /* Stores the pointer ARGUMENTS[0] at TARGET: a function's or a lock's address. */
    STEP_RETURN, /* Returns; TARGET is the result, if a pointer. */
    STEP_READ,   /* These two only when accesses are recorded. Then STEP_STORE covers every */
    STEP_WRITE,  /* pointer, and TARGET is the address. */
};

struct step {
    enum step_kind kind;
    enum lock_mode mode;
    site_id site;
    term target;
    term_list arguments;        /* Null where an argument is of no interest. */
    uint32_t result;            /* The variable that a call defines. */
    const struct ir_insn *insn; /* Null once stored in an object. */

    LIST(struct held_lock) held;
    term_list released; /* The caller's locks that have been let go by now. */
    LIST(struct ordering) orderings;
    LIST(struct precondition) preconditions;

    /* An instruction's steps share a POSITION. One step can come after another only if its
       position is at least the other's LOOP_START, which is the position itself outside loops. */
    uint32_t position, loop_start;
    uint32_t block; /* Not stored. */
    bool in_loop;
    /* Of the jumps that lead past a call or a join: where the last starts, and where the first
       ends. Zero if there are none. */
    uint32_t bypassed_from, bypassed_to;
    /* Positions of the spawns, and of calls of functions in view, whose threads may be running.
       A call of a function out of view is never listed, though it may have left threads. */
    LIST(uint32_t) running;
    uint32_t previous_alike; /* While it is recorded: another step at its position, from 1. */
    uint32_t started;        /* Such a position, or 0: positions start at 1. */

    bool is_unchecked;          /* Inside RT_UNCHECKED. */
    bool is_callback;           /* A call of a known function, but not by its name. */
    bool is_repeated;           /* It stands for several calls, of which POSITION is the last. */
    bool is_fatal;              /* A call of a function that is declared not to return. */
    bool is_atomic, is_private; /* Of an access; private by rule 6. */
    bool is_raw;                /* Of an access: it takes SIZE bytes, or with 0 all there are. */
    uint32_t size;
    uint32_t published_params;  /* If accesses are recorded: bit N if it has given away *param N. */
    uint32_t private_arguments; /* Of a call, if accesses are recorded: bit N for argument N. */
};

static inline bool is_same_held_lock(const struct held_lock *a, const struct held_lock *b)
{
    return a->lock == b->lock && a->site == b->site && a->mode == b->mode &&
           a->from_caller == b->from_caller;
}

/* How many of their held locks, from the first, two steps have in common. */
static inline uint32_t common_holds(const struct step *a, const struct step *b)
{
    uint32_t most = a->held.count < b->held.count ? a->held.count : b->held.count;
    uint32_t count = a->held.at == b->held.at ? most : 0;
    while (count < most && is_same_held_lock(&a->held.at[count], &b->held.at[count]))
        count++;
    return count;
}

static inline bool holds_the_same(const struct step *a, const struct step *b)
{
    return a->held.count == b->held.count && common_holds(a, b) == a->held.count;
}

/* Gives STEP the first COUNT locks of the step just before it, to push more on to. The two share
   their memory, so that nested locks do not cost their square. */
static inline void inherit_holds(struct step *step, const struct step *previous, uint32_t count)
{
    step->held.at = previous->held.at;
    step->held.count = count;
    step->held.capacity = count == previous->held.count ? previous->held.capacity : 0;
}

/* The pointer VAR is one of VALUES. Merges of one BLOCK list theirs in the same order. */
struct merge {
    uint32_t var, block;
    term_list values;
};

/* On some path, a lock of OBJECT is made or destroyed at position AT, with no synchronisation since
   position AFTER. */
struct teardown {
    term object;
    uint32_t after, at;
};

struct routine_summary {
    LIST(struct step) steps;
    LIST(struct merge) merges;

    /* For trimming its callers. */
    bool is_trimmed, excludes;
    bool only_calls_out;  /* It leads to nothing but calls of functions in other files. */
    uint32_t used_params; /* Bit N stands for parameter N. */
    LIST(struct teardown) teardowns; /* Only when accesses are recorded. */
};

/* Whether FUNCTION, which may be null, has a summary that can bear on the order of locks in view.
 */
static inline bool is_summarized(const struct ir_function *function)
{
    return function && function->summary && !function->summary->only_calls_out;
}

#endif
