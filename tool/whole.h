/* The program that the command's files make up, linked and solved. */
#ifndef RACETYPE_WHOLE_H
#define RACETYPE_WHOLE_H

#include "store.h"

#include <argp.h>

struct inputs {
    char **paths;
    int count;
};
/* For the keys that a command's own parser has no use for. */
error_t parse_inputs(int key, struct argp_state *state, struct inputs *inputs);

/* FOR_DATA puts every read, write and stored pointer in the summaries, and needs recordings. */
enum interest { FOR_LOCKS, FOR_DATA };

struct whole_program {
    struct ir_unit *unit; /* Each function has a summary; those of recordings, a body too. */
    struct recorded *recorded;
};

/* Reads the files, and checks the recordings among them as one. Adds to FINDINGS what the plugin
   would have reported of those, and the contracts that differ between files. */
struct whole_program solve_program(struct inputs inputs, enum interest interest,
                                   finding_list *findings);

#endif
