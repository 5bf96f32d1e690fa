/* A body, indexed: what defines each variable, and which step each instruction left. */
#ifndef RACETYPE_LAYOUT_H
#define RACETYPE_LAYOUT_H

#include "summary.h"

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

#endif
