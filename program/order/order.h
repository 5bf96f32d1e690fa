/* Between the files of the order pass. order.c has the table of contents. */
#ifndef RACETYPE_ORDER_H
#define RACETYPE_ORDER_H

#include "../calls/classes.h"
#include "contexts.h"
#include "cycles.h"
#include "program.h"

/* ROUTINE may block on NODE at STEP: there and then, or in what it calls. */
struct wait {
    const struct routine *routine;
    const struct step *step; /* Null if the routine's own contract excludes the lock. */
    const struct call *call; /* With INNER, how it goes on; null if STEP itself blocks. */
    const struct wait *inner;
    struct lock_node *node;
    term lock; /* Null if ROUTINE has no name for it. */
    fact_list facts;
    struct wait *next; /* Of the same routine and node. */
    enum lock_mode mode;
    bool is_exclusion; /* It does not block, but the lock must not be held. */
    bool is_local;     /* Every call on the way is local. */
    bool is_in_once, is_in_join;
    bool is_replaced;
};

/* Whether a lock in mode A blocks, and is blocked by, all that it would be in mode B. */
static inline bool mode_covers(enum lock_mode a, enum lock_mode b)
{
    return a == MODE_EXCLUSIVE || a == b;
}

/* A wait, under one of the locks that are held at its step. */
struct nesting {
    const struct held_lock *held;
    struct lock_node *from;
    const struct wait *wait;
    bool breaks_declared_order;
};

/* The calls that lead down to a nesting, outermost first. */
struct descent {
    const struct call *call;
    const struct descent *next;
};

/* A nesting, as one thread comes to it. */
struct order_edge {
    const struct nesting *nesting;
    const struct context *context;
    const struct descent *descent;
    struct moment moment;
    fact_list facts; /* Gates and ranks. */
    struct arc *arc;
    enum lock_mode held_mode, wanted_mode; /* The nesting's, kept at hand for comparing. */
    bool is_reported;
};

typedef LIST(struct order_edge *) edge_list;

/* All that leads from one node to another. */
struct arc {
    struct lock_node *from, *to;
    edge_list edges; /* None is covered by an earlier one. */
    uint32_t nesting_count;
    const struct nesting *example;
    enum arc_verdict verdict;
    struct finding *finding; /* If it is reported or echoed. */
    bool is_in_cycle;
};

struct declared_step {
    struct lock_class *earlier, *later;
    site_id site;
};
typedef LIST(const struct declared_step *) declared_list;

/* ROUTINE makes CALL at STEP; or, if that is null, waits there on a once flag. */
struct once_link {
    const struct routine *routine;
    const struct step *step;
    const struct call *call;
};
typedef LIST(struct once_link) once_path;

struct order {
    struct arena *arena;
    struct call_graph *graph;
    struct classes *classes;
    struct threads *threads;    /* Null until edges are looked for. */
    uint32_t checkers_findings; /* How many of FINDINGS were there before this pass. */
    finding_list *findings;
    struct map *reported; /* From a place to its finding. */
    struct map *causes;   /* From a tag and a cause to its first finding. */
    struct map *names;    /* From a name to its node; to something else if several have it. */

    declared_list declared;
    struct components suspects;
    struct tangles *tangles; /* Null if there are none. */
    LIST(struct nesting *) nestings;
    LIST(struct arc *) arcs;
    struct map *arcs_by_ends;
    edge_list within_classes; /* Those whose two locks may be any two of one class. */
};

static inline bool is_unchecked(const struct routine *routine)
{
    const struct contract *contract = routine->function->decl->contract;
    return contract && contract->no_analysis;
}

/* once.c */
void check_once_routines(struct order *order);

/* declared.c */
void collect_declared_order(struct order *order);
void check_declared_order(struct order *order);

/* suspects.c. With KEEPS_ALL, every nesting is a suspect. */
void find_suspects(struct order *order, bool keeps_all);
/* Whether a cycle could pass through a wait for WANTED in ROUTINE, or under HELD. */
bool is_suspect_lock(const struct order *order, const struct lock_node *wanted);
bool is_suspect_wait(const struct order *order, const struct routine *routine,
                     const struct lock_node *wanted);
bool is_suspect_nesting(const struct order *order, const struct lock_node *held,
                        const struct lock_node *wanted);

/* Whether waits in the callee count at CALL. */
bool call_may_wait(const struct call *call);

uint32_t wanted_vertex(const struct order *order, const struct lock_node *node);
/* The other way round; null for a vertex of another kind. */
struct lock_node *node_wanted_at(const struct order *order, uint32_t vertex);

/* tangles.c. GRAPH is the coarse one, and lives in the order's arena. */
void set_tangles_aside(struct order *order, struct digraph graph);
/* Brings back the rest of each tangle that has given no finding. Yields whether there was any. */
bool take_up_tangles(struct order *order);
void report_tangles(struct order *order);

/* refine.c: the components of the COARSE graph, once the arcs to the CARRIED locks are known. */
struct components refine_suspects(struct order *order, struct arena *arena, struct digraph coarse,
                                  node_list carried);

/* waits.c */
void find_nestings(struct order *order);

/* The two locks of a nesting, as FUNCTION names them. Either may be null. */
struct lock_pair {
    const struct ir_function *function;
    term held, wanted;
    bool is_one_class;
};

/* ranks.c: adds to FOUND the ranks that FACTS give to PAIR. */
void add_ranks(struct arena *arena, fact_list *found, struct lock_pair pair, fact_list facts);
/* The first pointer that is read on the way from a parameter to LOCK, or null. */
term first_link_to(const struct ir_function *function, term lock);

/* gates.c: adds to FOUND those of the locks in FACTS that are reached from PAIR. */
void add_relative_gates(struct arena *arena, fact_list *found, struct lock_pair pair,
                        fact_list facts);

/* edges.c */
void find_edges(struct order *order);
struct arc *arc_between(struct order *order, struct lock_node *from, struct lock_node *to);

/* deadlocks.c */
void find_deadlocks(struct order *order);
bool is_ranked(const struct order_edge *edge);

/* drawing.c */
struct order_graph draw_order(const struct order *order);

/* reports.c */
void report_retaking(struct order *order, const struct nesting *nesting);
void report_declared_order(struct order *order, const struct nesting *nesting, declared_list path);
void report_contradiction(struct order *order, declared_list path);
/* PATH begins with the call of a once-routine, and ends with a wait on its flag. */
void report_reentry(struct order *order, once_path path);
void report_cycle(struct order *order, const struct cycle *cycle);
void report_nested_class(struct order *order, const struct order_edge *edge,
                         const struct order_edge *other);

#endif
