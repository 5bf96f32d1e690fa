/* Lock classes, and the nodes of the order graph. */
#ifndef RACETYPE_CLASSES_H
#define RACETYPE_CLASSES_H

#include "calls.h"

typedef LIST(struct lock_node *) node_list;

/* The variable or field that holds some locks. */
struct lock_class {
    struct ir_decl *decl;
    uint32_t index;
    node_list nodes;
    bool is_reentrant;
    bool prefers_readers; /* A reader never waits while only readers hold it. */
};

/* One lock of a class that has a constant address, or any lock of that class. */
struct lock_node {
    struct lock_class *class;
    term address; /* Null for any. */
    uint32_t index;
    node_list alone;   /* Just this one. */
    bool is_set_aside; /* See tangles.c. */
};

struct classes {
    struct call_graph *graph;
    struct map *by_decl, *by_address, *by_home;
    LIST(struct lock_class *) all;
    node_list nodes;
};

struct classes *classes_new(struct call_graph *graph);
/* The nodes that LOCK may be, in ROUTINE; or in an annotation, if that is null. */
node_list lock_nodes(struct classes *classes, const struct routine *routine, term lock);
/* The node for the locks that DECL holds. */
node_list decl_nodes(struct classes *classes, struct ir_decl *decl);

static inline bool nodes_may_alias(const struct lock_node *a, const struct lock_node *b)
{
    return a == b || (a->class == b->class && !(a->address && b->address));
}
/* `account.lock`, or the name of a global. */
const char *spell_class(const struct lock_class *class);
const char *spell_node(const struct lock_node *node);
/* Where it is declared. */
site_id node_site(const struct lock_node *node);

#endif
