/* `racetype graph`: the lock-order graph as DOT.

   In a real program nearly every lock comes before the logger's, and drawing each such arc hides
   the rest. So an arc is left out if a longer path says the same, unless it is reported. */
#include "commands.h"
#include "program.h"
#include "progress.h"
#include "report.h"
#include "whole.h"

#include <argp.h>
#include <ctype.h>
#include <libiberty/libiberty.h>
#include <string.h>

enum { KEY_ALL = 256, KEY_AROUND, KEY_CYCLES };

struct graph_request {
    struct inputs inputs;
    bool shows_implied, shows_only_cycles;
    const char *around;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct graph_request *request = state->input;
    switch (key) {
    case KEY_ALL:
        request->shows_implied = true;
        return 0;
    case KEY_CYCLES:
        request->shows_only_cycles = true;
        return 0;
    case KEY_AROUND:
        request->around = value;
        return 0;
    default:
        return parse_inputs(key, state, &request->inputs);
    }
}

static const struct argp_option options[] = {
    {"all", KEY_ALL, NULL, 0,
     "Also draw the arcs that a longer path implies, and further cycles through reported places",
     0},
    {"around", KEY_AROUND, "LOCK", 0, "Draw only the arcs to and from LOCK", 0},
    {"cycles", KEY_CYCLES, NULL, 0, "Draw only the arcs that 'racetype check' reports", 0},
    {0},
};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "FILE...",
    .doc = "Writes the lock-order graph as DOT. An arc leads from a held lock to one that is taken "
           "under it, and names such a place. Red arcs can deadlock; dashed ones are only declared."
           "\vracetype graph program | dot -Tsvg > locks.svg",
};

struct reduction {
    const struct order_graph *graph;
    LIST(uint32_t) *leaving; /* The arcs that are still drawn, by lock. */
    uint32_t *reached_in, *queue;
};

/* Whether the drawn arcs, but for number SKIPPED, lead between its ends. Reported arcs do not
   count: the order should still read right once they are mended. */
static bool is_implied(struct reduction *reduction, uint32_t skipped)
{
    const struct order_arc *arcs = reduction->graph->arcs.at;
    uint32_t count = 0;
    reduction->queue[count++] = arcs[skipped].from;
    reduction->reached_in[arcs[skipped].from] = skipped + 1;
    for (uint32_t head = 0; head < count; head++)
        list_each (arc, reduction->leaving[reduction->queue[head]]) {
            uint32_t to = arcs[*arc].to;
            if (*arc == skipped || reduction->reached_in[to] == skipped + 1)
                continue;
            if (to == arcs[skipped].to)
                return true;
            reduction->reached_in[to] = skipped + 1;
            reduction->queue[count++] = to;
        }
    return false;
}

static void hide_implied(const struct order_graph *graph, bool *is_hidden)
{
    struct reduction reduction = {
        graph, arena_alloc(lasting(), graph->locks.count * sizeof *reduction.leaving),
        NEW_ARRAY(lasting(), uint32_t, graph->locks.count),
        NEW_ARRAY(lasting(), uint32_t, graph->locks.count)};
    for (uint32_t i = 0; i < graph->arcs.count; i++)
        if (graph->arcs.at[i].verdict <= ARC_SOUND)
            list_push(lasting(), &reduction.leaving[graph->arcs.at[i].from], i);
        else
            is_hidden[i] = graph->arcs.at[i].verdict == ARC_ECHOED;
    for (uint32_t lock = 0; lock < graph->locks.count; lock++) {
        __typeof__(reduction.leaving) leaving = &reduction.leaving[lock];
        for (uint32_t i = leaving->count; i-- > 0;)
            if ((is_hidden[leaving->at[i]] = is_implied(&reduction, leaving->at[i])))
                leaving->at[i] = leaving->at[--leaving->count];
    }
}

static bool *choose_hidden(const struct graph_request *request, const struct order_graph *graph)
{
    bool *is_hidden = NEW_ARRAY(lasting(), bool, graph->arcs.count), is_known = !request->around;
    if (!request->shows_implied && !request->around && !request->shows_only_cycles)
        hide_implied(graph, is_hidden);
    for (uint32_t i = 0; i < graph->arcs.count; i++) {
        const struct order_arc *arc = &graph->arcs.at[i];
        bool is_near = !request->around ||
                       !strcmp(graph->locks.at[arc->from].name, request->around) ||
                       !strcmp(graph->locks.at[arc->to].name, request->around);
        is_hidden[i] |= !is_near || (request->shows_only_cycles && arc->verdict <= ARC_SOUND);
        is_known |= is_near;
    }
    if (!is_known)
        give_up("no lock called '%s' is nested with another", request->around);
    return is_hidden;
}

/* Graphviz reads backslashes and HTML entities even in a quoted label. */
static void print_escaped(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at == '&')
            fputs("&amp;", stdout);
        else
            printf(*at == '"' || *at == '\\' ? "\\%c" : "%c", iscntrl(*at) ? '?' : *at);
}

static void print_place(site_id site, bool is_brief)
{
    struct place place = locate(site);
    if (place.file)
        print_escaped(
            text_format("%s:%u", is_brief ? lbasename(place.file) : place.file, place.line));
}

static void print_lock(uint32_t number, const struct order_lock *lock, bool is_reported)
{
    printf("    n%u [label=\"", number);
    print_escaped(lock->name);
    fputs("\\n", stdout);
    print_place(lock->site, true);
    printf("\"%s];\n", is_reported ? ", color=red, fillcolor=mistyrose" : "");
}

static void print_arc(const struct order_arc *arc)
{
    static const char *const styles[] = {
        [ARC_DECLARED] = ", style=dashed",
        [ARC_SOUND] = "",
        [ARC_ECHOED] = ", color=darkorange, fontcolor=darkorange",
        [ARC_REPORTED] = ", color=red, fontcolor=red, penwidth=2",
    };
    printf("    n%u -> n%u [label=\"", arc->from, arc->to);
    print_place(arc->site, true);
    fputs("\", tooltip=\"", stdout);
    print_place(arc->site, false);
    printf("\"%s];\n", styles[arc->verdict]);
}

static void print_graph(const struct order_graph *graph, const bool *is_hidden)
{
    enum { DRAWN = 1, REPORTED = 2 };
    uint8_t *marks = NEW_ARRAY(lasting(), uint8_t, graph->locks.count);
    puts("digraph lock_order {\n"
         "    rankdir=LR;\n"
         "    node [shape=box, style=\"rounded,filled\", fillcolor=whitesmoke, "
         "fontname=Helvetica];\n"
         "    edge [color=gray40, fontcolor=gray30, fontname=Helvetica, fontsize=10];");
    for (uint32_t i = 0; i < graph->arcs.count; i++) {
        const struct order_arc *arc = &graph->arcs.at[i];
        uint8_t mark = is_hidden[i] ? 0 : arc->verdict == ARC_REPORTED ? REPORTED : DRAWN;
        marks[arc->from] |= mark;
        marks[arc->to] |= mark;
    }
    for (uint32_t i = 0; i < graph->locks.count; i++)
        if (marks[i])
            print_lock(i, &graph->locks.at[i], marks[i] & REPORTED);
    for (uint32_t i = 0; i < graph->arcs.count; i++)
        if (!is_hidden[i])
            print_arc(&graph->arcs.at[i]);
    puts("}");
}

int run_graph(int argc, char **argv)
{
    struct graph_request request = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    finding_list findings = {0};
    struct order_graph graph =
        map_order(solve_program(request.inputs, FOR_LOCKS, &(finding_list){0}).unit, &findings);
    hide_progress();
    print_graph(&graph, choose_hidden(&request, &graph));
    list_each (finding, findings)
        if ((*finding)->tag == TAG_LIMIT)
            print_finding(*finding, SEVERITY_WARNING);
    return EXIT_CLEAN;
}
