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
    index_list tasks;         /* Components, the last first. */
    uint32_t *attempts;       /* By component. */
    bool has_fallen_short;    /* In this attempt. */
    struct verdict *verdicts; /* By function, and one more for the unit. */
};

typedef LIST(struct ir_function *) member_list;

static inline member_list members_of(const struct checker *checker, uint32_t component)
{
    const uint32_t *first = &checker->components.first[component];
    return (member_list){checker->order + first[0], first[1] - first[0], 0};
}

/* Gives every function its effects, summary and verdict. */
void solve_all(struct checker *checker);

#endif
