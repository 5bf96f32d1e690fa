/* The passes that need more than one function's view. They work from the summaries that the
   checker leaves, on one file in the plugin and on many in the command. */
#ifndef RACETYPE_PROGRAM_H
#define RACETYPE_PROGRAM_H

#include "ir.h"

/* Rule 8; and the double locks and excluded locks that the checker cannot see, because they need
   another file or a call through a pointer. */
void check_order(struct ir_unit *unit, finding_list *findings);

/* Rule 10, on the functions that have bodies, and accesses in their summaries. */
struct race_report {
    finding_list likely, weaker; /* Each with the likeliest first. */
};
struct race_report check_races(struct ir_unit *unit);

/* The lock-order graph, for drawing: one arc for each pair of locks that are ever nested. A class
 * with many locks at constant addresses is drawn as one. */
struct order_lock {
    const char *name;
    site_id site;
};

enum arc_verdict {
    ARC_DECLARED, /* By an annotation, and not seen in the code. */
    ARC_SOUND,
    ARC_ECHOED, /* On a cycle that is only a note of some finding. */
    ARC_REPORTED,
};

struct order_arc {
    uint32_t from, to; /* Places in LOCKS. */
    site_id site;      /* Of one nesting; of a reported one, if there is any. */
    enum arc_verdict verdict;
};

struct order_graph {
    LIST(struct order_lock) locks;
    LIST(struct order_arc) arcs;
};

/* Like check_order, but it also follows the nestings that can be in no cycle. */
struct order_graph map_order(struct ir_unit *unit, finding_list *findings);

#endif
