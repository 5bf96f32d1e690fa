/* What a function's callers usually have when they call it: which locks, and which arguments to
   themselves. Needs summaries with accesses recorded. */
#ifndef RACETYPE_HABITS_H
#define RACETYPE_HABITS_H

#include "../calls/calls.h"
#include "params.h"

enum { WHOLE_SHARE = 100 };

/* A lock that is held at some step, by its own function or by the callers. */
struct usual_lock {
    term lock;             /* In that function's terms; null if all that is known is its CLASS. */
    struct ir_decl *class; /* The field or variable that it is, or is reached by; or null. */
    enum lock_mode mode;
    site_id site;             /* One place where it is taken. */
    const struct call *lapse; /* Null if it is always held; else a call that leads here without. */
    unsigned share;           /* Of the ways to get here, those that hold it; out of WHOLE_SHARE. */
};
typedef LIST(struct usual_lock) usual_list;

struct habit {
    usual_list locks;        /* Those held at half of the calls, or more. */
    uint32_t private_params; /* Bit N: no other thread can reach argument N, at any call. */
    bool is_alone;           /* Every call comes from `main` while no thread is running. */
    LIST(const struct call *) callers; /* Those in view, but for itself. */
};

struct habits;
struct habits *find_habits(struct call_graph *graph);
/* FUNCTION has a summary. */
const struct habit *habit_of(const struct habits *habits, const struct ir_function *function);

/* The locks at STEP of FUNCTION. The list is valid until the next call. */
usual_list usual_locks_at(struct habits *habits, const struct ir_function *function,
                          const struct step *step);
bool is_alone_at(const struct habits *habits, const struct ir_function *function,
                 const struct step *step);
/* Whether FUNCTION has the object at ADDRESS to itself, for a reason that STEP does not show. */
bool has_to_itself(const struct habits *habits, const struct ir_function *function,
                   const struct step *step, term address);

/* LOCK without the structs that only wrap it; and the class of that. */
term outer_lock(term lock);
struct ir_decl *class_of_lock(term lock);
/* LOCK with parameter INDEX for the OBJECT that it is reached from; null if it has other roots,
   or none. */
term lock_relative_to(term lock, term object, uint32_t index);

#endif
