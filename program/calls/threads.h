/* The thread model: in which threads each routine runs, and what create and join keep apart. */
#ifndef RACETYPE_THREADS_H
#define RACETYPE_THREADS_H

#include "calls.h"

struct threads;
struct frame;

/* A stretch of one thread's life, or of several threads that run the same code. */
struct moment {
    struct frame *frame;     /* Null for any time, in any number of threads. */
    const struct step *step; /* Null for any time in FRAME. */
    bool is_exact;           /* We are in FRAME's own body, so its steps can be told apart. */
};

struct threads *threads_new(struct call_graph *graph);

/* Where a routine that is an entry begins. */
struct moment moment_of_entry(struct threads *threads, const struct routine *routine);
/* Likewise, but an entry other than `main` is taken for a program of its own. */
struct moment moment_of_start(struct threads *threads, const struct routine *routine);
/* Narrows the moment at which a routine was entered to one of its steps. */
struct moment moment_at(struct moment entered, const struct step *step);
/* Where CALL's callee begins, given where its caller did. CALL is not a join. */
struct moment moment_of_callee(struct threads *threads, struct moment entered,
                               const struct call *call);

/* Whether one thread can be at A while another is at B. */
bool moments_overlap(struct moment a, struct moment b);
bool moment_covers(struct moment whole, struct moment part);
/* The least moment that covers both. Its frame is null unless they are of one thread. */
struct moment moments_merge(struct moment a, struct moment b);

/* The routine that the thread began in, and the spawn that started it; each null if unknown. */
const struct routine *moment_thread(struct moment moment);
const struct call *moment_spawn(struct moment moment);

#endif
