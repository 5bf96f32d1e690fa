/* Once-routines that come back to their own flag, and so wait for themselves.

   In a graph of the routines and the flags, a routine leads to what it calls and to the flags that
   it waits on, and a flag leads to its routines. A flag that lies on a loop is a fault. Only flags
   at constant addresses are known: a once-routine has no argument by which to find any other. */
#include "loops.h"
#include "order.h"

/* The vertices are the routines, and then the flags. */
struct once_graph {
    struct arena *arena;
    uint32_t routine_count;
    struct map *flags;             /* From an address to its flag. */
    LIST(struct flag *) by_vertex; /* Less ROUTINE_COUNT. */
    LIST(uint32_t) targets;        /* By edge, */
    LIST(struct once_link) links;  /* as these are. */
};

struct flag {
    uint32_t vertex;
    LIST(const struct call *) runs;
};

/* Null unless STEP waits on a flag that is known. */
static term flag_address(const struct routine *routine, const struct step *step)
{
    if (step->kind != STEP_ONCE || !step->arguments.count || !step->arguments.at[0])
        return NULL;
    term address = routine_bind(routine, step->arguments.at[0]);
    return term_is_fixed(address) ? term_value(address) : NULL;
}

static void note_run(struct once_graph *graph, const struct call *call)
{
    term address = flag_address(call->caller, call->step);
    if (!address)
        return;
    struct flag **slot = (struct flag **)map_slot(graph->flags, address);
    if (!*slot) {
        *slot = NEW(graph->arena, struct flag);
        (*slot)->vertex = graph->routine_count + graph->by_vertex.count;
        list_push(graph->arena, &graph->by_vertex, *slot);
    }
    list_push(graph->arena, &(*slot)->runs, call);
}

static void add_edge(struct once_graph *graph, uint32_t target, struct once_link link)
{
    list_push(graph->arena, &graph->targets, target);
    list_push(graph->arena, &graph->links, link);
}

static void add_edges_from(struct once_graph *graph, const struct routine *routine)
{
    list_each (step, routine->function->summary->steps) {
        term address = flag_address(routine, step);
        const struct flag *flag = address ? map_get(graph->flags, address) : NULL;
        if (flag && !step->is_unchecked && routine_reaches(routine, step) && !is_unchecked(routine))
            add_edge(graph, flag->vertex, (struct once_link){routine, step, NULL});
    }
    list_each (call, routine->calls)
        if (call_may_wait(call) && !flag_address(routine, call->step))
            add_edge(graph, call->callee->index, (struct once_link){routine, call->step, call});
}

static struct digraph add_edges(struct once_graph *graph, const struct call_graph *calls)
{
    uint32_t count = graph->routine_count + graph->by_vertex.count;
    uint32_t *first = NEW_ARRAY(graph->arena, uint32_t, count + 1);
    list_each (routine, calls->routines) {
        add_edges_from(graph, *routine);
        first[(*routine)->index + 1] = graph->targets.count;
    }
    list_each (flag, graph->by_vertex) {
        list_each (run, (*flag)->runs)
            add_edge(graph, (*run)->callee->index,
                     (struct once_link){(*run)->caller, (*run)->step, *run});
        first[(*flag)->vertex + 1] = graph->targets.count;
    }
    return (struct digraph){count, first, graph->targets.at};
}

static void report_loops(struct order *order, struct once_graph *graph)
{
    struct digraph digraph = add_edges(graph, order->graph);
    struct components parts = find_components(graph->arena, &digraph);
    struct loop_finder *finder = loop_finder_new(graph->arena, &digraph);
    bool *is_reported = NEW_ARRAY(graph->arena, bool, parts.count);
    for (uint32_t flag = graph->routine_count; flag < digraph.node_count; flag++) {
        if (!is_on_loop(&parts, flag) || is_reported[parts.of_node[flag]])
            continue;
        is_reported[parts.of_node[flag]] = true;
        loop edges = shortest_loop(finder, &parts, flag);
        once_path path = {0};
        list_each (edge, edges)
            list_push(graph->arena, &path, graph->links.at[*edge]);
        report_reentry(order, path);
    }
}

void check_once_routines(struct order *order)
{
    struct once_graph graph = {.arena = order->arena,
                               .routine_count = order->graph->routines.count,
                               .flags = map_new(order->arena)};
    list_each (routine, order->graph->routines)
        list_each (call, (*routine)->calls)
            note_run(&graph, call);
    if (graph.by_vertex.count)
        report_loops(order, &graph);
}
