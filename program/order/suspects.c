/* A coarse graph that tells which waits could be in a cycle at all.

   Its vertices are the routines, and two for each lock: held, and wanted. A held lock leads to what
   is called or wanted under it, a routine to what it calls or wants, and a wanted lock to whoever
   holds it. It is as large as the program, whereas the set of locks that each routine may take is
   not. Only what lies in one strongly connected component needs a closer look. */
#include "loops.h"
#include "order.h"

enum { FEW_HELD = 4 };

struct link {
    uint32_t from, to;
};

struct sketch {
    struct order *order;
    LIST(struct link) links;
    /* Under many locks, vertex N of NEST stands for the first N + 1 that PREVIOUS holds. Until the
       other vertices have been counted, these are numbered down from the largest number. */
    uint32_t nest_vertices;
    LIST(uint32_t) nest;
    const struct step *previous;
};

static uint32_t held_vertex(const struct order *order, const struct lock_node *node)
{
    return order->graph->routines.count + 2 * node->index;
}

uint32_t wanted_vertex(const struct order *order, const struct lock_node *node)
{
    return held_vertex(order, node) + 1;
}

struct lock_node *node_wanted_at(const struct order *order, uint32_t vertex)
{
    uint32_t first = order->graph->routines.count, index = (vertex - first) / 2;
    bool is_wanted = vertex >= first && (vertex - first) % 2 && index < order->classes->nodes.count;
    return is_wanted ? order->classes->nodes.at[index] : NULL;
}

static void add_link(struct sketch *sketch, uint32_t from, uint32_t to)
{
    list_push(sketch->order->arena, &sketch->links, (struct link){from, to});
}

static void link_held(struct sketch *sketch, const struct routine *routine, term lock, uint32_t to)
{
    node_list nodes = lock_nodes(sketch->order->classes, routine, lock);
    list_each (node, nodes)
        add_link(sketch, held_vertex(sketch->order, *node), to);
}

/* A vertex that all the locks of STEP lead to. */
static uint32_t nest_of(struct sketch *sketch, const struct routine *routine,
                        const struct step *step)
{
    sketch->nest.count = sketch->previous ? common_holds(step, sketch->previous) : 0;
    sketch->previous = step;
    for (uint32_t i = sketch->nest.count; i < step->held.count; i++) {
        uint32_t vertex = ~sketch->nest_vertices++;
        link_held(sketch, routine, step->held.at[i].lock, vertex);
        if (i)
            add_link(sketch, sketch->nest.at[i - 1], vertex);
        list_push(sketch->order->arena, &sketch->nest, vertex);
    }
    return sketch->nest.at[step->held.count - 1];
}

static void link_step(struct sketch *sketch, const struct routine *routine, const struct step *step,
                      uint32_t to)
{
    add_link(sketch, routine->index, to);
    if (step->held.count > FEW_HELD)
        add_link(sketch, nest_of(sketch, routine, step), to);
    else
        list_each (held, step->held)
            link_held(sketch, routine, held->lock, to);
}

static void link_wait(struct sketch *sketch, const struct routine *routine, const struct step *step,
                      term lock)
{
    node_list nodes = lock_nodes(sketch->order->classes, routine, lock);
    list_each (node, nodes)
        link_step(sketch, routine, step, wanted_vertex(sketch->order, *node));
}

/* A failed assertion logs under whatever locks are held, and would tie them all to the logger's.
   By then the program is lost anyway. */
bool call_may_wait(const struct call *call)
{
    return call->step->kind != STEP_SPAWN && !call->step->is_unchecked && !call->step->is_fatal &&
           !call->callee->implements_lock;
}

static void link_routine(struct sketch *sketch, const struct routine *routine)
{
    const struct contract *contract = routine->function->decl->contract;
    if (routine->implements_lock)
        return;
    sketch->previous = NULL;
    if (contract)
        list_each (clause, contract->clauses)
            if (clause->kind == CLAUSE_EXCLUDES)
                link_wait(sketch, routine, &(struct step){0}, clause->subject);
    list_each (step, routine->function->summary->steps)
        if (step->kind == STEP_BLOCK || step->kind == STEP_EXCLUDE)
            link_wait(sketch, routine, step, step->target);
    list_each (call, routine->calls)
        if (call_may_wait(call))
            link_step(sketch, routine, call->step, call->callee->index);
}

/* A wanted lock leads to each held lock that it may be. */
static void link_class(struct sketch *sketch, const struct lock_class *class)
{
    const struct order *order = sketch->order;
    const struct lock_node *any = NULL;
    list_each (node, class->nodes)
        if (!(*node)->address)
            any = *node;
    list_each (node, class->nodes) {
        add_link(sketch, wanted_vertex(order, *node), held_vertex(order, *node));
        if (any) {
            add_link(sketch, wanted_vertex(order, *node), held_vertex(order, any));
            add_link(sketch, wanted_vertex(order, any), held_vertex(order, *node));
        }
    }
}

static void link_declared(struct sketch *sketch, uint32_t first_class_vertex)
{
    const struct order *order = sketch->order;
    bool *is_linked = NEW_ARRAY(order->arena, bool, order->classes->all.count);
    list_each (step, order->declared) {
        add_link(sketch, first_class_vertex + (*step)->earlier->index,
                 first_class_vertex + (*step)->later->index);
        is_linked[(*step)->earlier->index] = is_linked[(*step)->later->index] = true;
    }
    list_each (node, order->classes->nodes)
        if (is_linked[(*node)->class->index]) {
            add_link(sketch, wanted_vertex(order, *node),
                     first_class_vertex + (*node)->class->index);
            add_link(sketch, first_class_vertex + (*node)->class->index, held_vertex(order, *node));
        }
}

static struct digraph index_links(struct sketch *sketch, uint32_t others)
{
    uint32_t count = others + sketch->nest_vertices;
    list_each (link, sketch->links) {
        link->from = link->from < others ? link->from : others + ~link->from;
        link->to = link->to < others ? link->to : others + ~link->to;
    }
    uint32_t *first = NEW_ARRAY(sketch->order->arena, uint32_t, count + 2);
    uint32_t *targets = NEW_ARRAY(sketch->order->arena, uint32_t, sketch->links.count);
    list_each (link, sketch->links)
        first[link->from + 2]++;
    for (uint32_t vertex = 0; vertex < count; vertex++)
        first[vertex + 2] += first[vertex + 1];
    list_each (link, sketch->links)
        targets[first[link->from + 1]++] = link->to;
    return (struct digraph){count, first, targets};
}

void find_suspects(struct order *order, bool keeps_all)
{
    struct sketch sketch = {.order = order};
    list_each (routine, order->graph->routines)
        link_routine(&sketch, *routine);
    list_each (class, order->classes->all)
        link_class(&sketch, *class);
    uint32_t first_class_vertex = order->graph->routines.count + 2 * order->classes->nodes.count;
    uint32_t hub = first_class_vertex + order->classes->all.count;
    link_declared(&sketch, first_class_vertex);
    if (keeps_all)
        list_each (node, order->classes->nodes) {
            add_link(&sketch, wanted_vertex(order, *node), hub);
            add_link(&sketch, hub, held_vertex(order, *node));
        }
    struct digraph graph = index_links(&sketch, hub + 1);
    order->suspects = find_components(order->arena, &graph);
    if (!keeps_all)
        set_tangles_aside(order, graph);
}

bool is_suspect_lock(const struct order *order, const struct lock_node *wanted)
{
    return is_on_loop(&order->suspects, wanted_vertex(order, wanted));
}

bool is_suspect_wait(const struct order *order, const struct routine *routine,
                     const struct lock_node *wanted)
{
    return !wanted->is_set_aside && order->suspects.of_node[routine->index] ==
                                        order->suspects.of_node[wanted_vertex(order, wanted)];
}

bool is_suspect_nesting(const struct order *order, const struct lock_node *held,
                        const struct lock_node *wanted)
{
    return order->suspects.of_node[held_vertex(order, held)] ==
           order->suspects.of_node[wanted_vertex(order, wanted)];
}
