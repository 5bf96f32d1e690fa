/* The circumstances in which each routine is entered: by which thread, when, and under which
   global locks. */
#ifndef RACETYPE_CONTEXTS_H
#define RACETYPE_CONTEXTS_H

#include "facts.h"
#include "../calls/threads.h"

struct context {
    const struct routine *routine;
    struct moment moment;
    fact_list gates;             /* FACT_HELD, of global terms. */
    const struct call *call;     /* One way to get here; null at an entry. */
    const struct context *outer; /* The caller's. */
    bool is_replaced;
};

typedef LIST(struct context *) context_list;

/* Gives a few contexts for each routine, by index, that cover all ways into it: none if it never
   runs. Only routines marked in IS_WANTED get any, and their callers, which become marked. */
context_list *find_contexts(struct call_graph *graph, struct threads *threads, bool *is_wanted);

/* Adds the global locks that are held in CONTEXT at a place of which FACTS are known. */
void add_gates(struct arena *arena, fact_list *gates, const struct context *context,
               fact_list facts);

#endif
