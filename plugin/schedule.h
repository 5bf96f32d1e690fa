/* The check of a whole unit. */
#ifndef RACETYPE_SCHEDULE_H
#define RACETYPE_SCHEDULE_H

#include "solver/solver.h"

struct checker {
    struct ir_unit *unit;
    const struct check_options *options;
    struct arena *arena;        /* For the whole check. */
    struct arena *scratch;      /* For one function. */
    struct ir_function **order; /* Callees first. */
    struct components components;
    uint32_t *changed_at; /* By function: when its effects last changed, in a recursion. */
    enum detail least;
    struct shortfall shortfall;
    struct verdict *verdicts; /* By function, and one more for the unit. */
};

/* Gives every function its effects, summary and verdict. */
void solve_all(struct checker *checker);

#endif
