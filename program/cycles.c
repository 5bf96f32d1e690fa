/* The search for cycles that can close.

   First, edges that no neighbour can close up with are retired. Then each strongly connected part
   is searched by itself, for cycles of one length at a time, from the lowest node of each. A path
   is dropped as soon as two of its edges cannot coincide, or its end is too far from its start to
   get back in time, so a dense graph behind one gate costs little. Choosing edges that all coincide
   is NP-hard, so each part has a budget. */
#include "cycles.h"

#include <stdlib.h>

#define NEVER UINT32_MAX

enum { BASE_WORK = 40000000, WORK_PER_EDGE = 400, BASE_CYCLES = 1000 };

/* The edges within parts, grouped by one of their ends. */
struct edge_index {
    uint32_t *first, *edges;
};

struct search {
    const struct cycle_query *query;
    struct arena *arena, *scratch;
    struct cycles result;
    struct components parts;
    struct edge_index out, in;
    bool *is_retired; /* By edge. */

    /* By node. DISTANCE is to START, and is valid where MEASURED equals ROUND. */
    uint32_t *next_length, *distance, *measured, *queue;
    bool *on_path;
    uint32_t round, start, beyond; /* BEYOND is the least distance of an unmeasured node. */

    uint32_t *path, *cursor, depth; /* Edges, and where in OUT each node of the path has got to. */
    const void **witnesses;
    int64_t work_left, cycles_left;
};

static const struct cycle_edge *edge_at(const struct search *search, uint32_t edge)
{
    return &search->query->edges[edge];
}

/* Leaves out retired edges; and with PARTS, those that join two of them. */
static struct edge_index index_edges(const struct search *search, const struct components *parts,
                                     bool by_target)
{
    const struct cycle_query *query = search->query;
    struct arena *arena = search->scratch;
    struct edge_index index = {NEW_ARRAY(arena, uint32_t, query->node_count + 2),
                               NEW_ARRAY(arena, uint32_t, query->edge_count)};
    for (int placing = 0; placing < 2; placing++) {
        for (uint32_t i = 0; i < query->edge_count; i++) {
            const struct cycle_edge *edge = &query->edges[i];
            uint32_t node = by_target ? edge->to : edge->from;
            if (edge->from == edge->to || search->is_retired[i] ||
                (parts && parts->of_node[edge->from] != parts->of_node[edge->to]))
                continue;
            if (placing)
                index.edges[index.first[node + 1]++] = i;
            else
                index.first[node + 2]++;
        }
        for (uint32_t node = 0; !placing && node < query->node_count; node++)
            index.first[node + 2] += index.first[node + 1];
    }
    return index;
}

static void find_parts(struct search *search)
{
    uint32_t count = search->query->node_count;
    struct edge_index out = index_edges(search, NULL, false);
    for (uint32_t i = 0; i < out.first[count]; i++)
        out.edges[i] = edge_at(search, out.edges[i])->to;
    search->parts =
        find_components(search->scratch, &(struct digraph){count, out.first, out.edges});
    search->out = index_edges(search, &search->parts, false);
    search->in = index_edges(search, &search->parts, true);
}

static bool can_follow(const struct cycle_query *query, const struct cycle_edge *first,
                       const struct cycle_edge *next)
{
    return query->must_wait(first->witness, next->witness, query->context) &&
           query->can_coincide(first->witness, next->witness, query->context);
}

/* Whether some edge can come just after EDGE in a cycle; or just before. */
static bool has_neighbour(struct search *search, const struct cycle_edge *edge, bool is_after)
{
    const struct edge_index *index = is_after ? &search->out : &search->in;
    uint32_t node = is_after ? edge->to : edge->from;
    for (uint32_t i = index->first[node]; i < index->first[node + 1]; i++) {
        const struct cycle_edge *other = edge_at(search, index->edges[i]);
        search->work_left--;
        if (!search->is_retired[index->edges[i]] &&
            can_follow(search->query, is_after ? edge : other, is_after ? other : edge))
            return true;
    }
    return false;
}

/* One harmless edge against the order, such as a nesting before any thread starts, would have every
   path to it tried in vain. Yields whether there was any. Running out of work here loses nothing.
 */
static bool retire_lone_edges(struct search *search)
{
    uint32_t count = search->out.first[search->query->node_count];
    bool is_any = false;
    search->work_left = BASE_WORK + (int64_t)WORK_PER_EDGE * count;
    for (uint32_t i = 0; i < count && search->work_left >= 0; i++) {
        uint32_t number = search->out.edges[i];
        const struct cycle_edge *edge = edge_at(search, number);
        if (!has_neighbour(search, edge, true) || !has_neighbour(search, edge, false))
            is_any = search->is_retired[number] = true;
    }
    return is_any;
}

/* Breadth first, backwards from the start, over higher nodes, and no further than RADIUS. */
static void measure_distances(struct search *search, uint32_t radius)
{
    uint32_t count = 0;
    search->queue[count++] = search->start;
    search->measured[search->start] = ++search->round;
    search->distance[search->start] = 0;
    search->beyond = NEVER;
    for (uint32_t head = 0; head < count; head++) {
        uint32_t node = search->queue[head];
        if (search->distance[node] == radius) {
            search->beyond = radius + 1;
            return;
        }
        for (uint32_t i = search->in.first[node]; i < search->in.first[node + 1]; i++) {
            uint32_t edge = search->in.edges[i], from = edge_at(search, edge)->from;
            search->work_left--;
            if (from < search->start || search->measured[from] == search->round ||
                search->is_retired[edge])
                continue;
            search->measured[from] = search->round;
            search->distance[from] = search->distance[node] + 1;
            search->queue[count++] = from;
        }
    }
}

static bool fits_path(struct search *search, const struct cycle_edge *edge)
{
    const struct cycle_query *query = search->query;
    for (uint32_t i = search->depth; i-- > 0;) {
        const void *earlier = edge_at(search, search->path[i])->witness;
        search->work_left--;
        if (i + 1 == search->depth && !query->must_wait(earlier, edge->witness, query->context))
            return false;
        if (!query->can_coincide(earlier, edge->witness, query->context))
            return false;
    }
    return edge->to != search->start ||
           query->must_wait(edge->witness, edge_at(search, search->path[0])->witness,
                            query->context);
}

static void retire_parallels(struct search *search, const struct cycle_edge *step)
{
    for (uint32_t i = search->out.first[step->from]; i < search->out.first[step->from + 1]; i++)
        if (edge_at(search, search->out.edges[i])->to == step->to)
            search->is_retired[search->out.edges[i]] = true;
}

static void step_back(struct search *search)
{
    search->on_path[edge_at(search, search->path[--search->depth])->to] = false;
}

static void close_cycle(struct search *search, uint32_t last)
{
    const struct cycle_query *query = search->query;
    struct cycle cycle = {search->depth + 1, search->witnesses};
    search->path[search->depth] = last;
    for (uint32_t i = 0; i < cycle.length; i++)
        cycle.witnesses[i] = edge_at(search, search->path[i])->witness;
    if (query->can_close && !query->can_close(&cycle, query->context))
        return;
    cycle.witnesses = arena_copy(search->arena, cycle.witnesses, cycle.length * sizeof(void *));
    list_push(search->arena, &search->result.found, cycle);
    search->cycles_left--;
    if (query->finds_all)
        return;
    for (uint32_t i = 0; i < cycle.length; i++)
        retire_parallels(search, edge_at(search, search->path[i]));
    while (search->depth)
        step_back(search);
}

/* Follows EDGE if it can be the next of a cycle of LENGTH, and notes if it needs a longer one. */
static void try_edge(struct search *search, uint32_t number, uint32_t length)
{
    const struct cycle_edge *edge = edge_at(search, number);
    uint32_t to = edge->to, *next_length = &search->next_length[search->start];
    if (search->is_retired[number] || to < search->start || search->on_path[to])
        return;
    uint32_t rest = search->measured[to] == search->round ? search->distance[to] : search->beyond;
    uint32_t shortest = rest == NEVER ? NEVER : search->depth + 1 + rest;
    bool was_found_before = to == search->start && shortest < length;
    if (was_found_before || shortest >= *next_length || !fits_path(search, edge))
        return;
    if (shortest > length) {
        *next_length = shortest;
    } else if (to == search->start) {
        close_cycle(search, number);
    } else {
        search->path[search->depth++] = number;
        search->cursor[search->depth] = search->out.first[to];
        search->on_path[to] = true;
    }
}

static bool is_exhausted(const struct search *search)
{
    return search->work_left < 0 || search->cycles_left < 0;
}

static void search_from(struct search *search, uint32_t start, uint32_t length)
{
    search->start = start;
    search->next_length[start] = NEVER;
    search->cursor[0] = search->out.first[start];
    /* Looking twice as far as needed lets a long ring skip most lengths. */
    measure_distances(search, 2 * length - 3);
    for (;;) {
        uint32_t node =
            search->depth ? edge_at(search, search->path[search->depth - 1])->to : start;
        uint32_t *cursor = &search->cursor[search->depth];
        search->work_left--;
        if (*cursor < search->out.first[node + 1] && !is_exhausted(search))
            try_edge(search, search->out.edges[(*cursor)++], length);
        else if (search->depth)
            step_back(search);
        else
            return;
    }
}

static int compare_nodes(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void search_part(struct search *search, uint32_t *nodes, uint32_t count)
{
    int64_t edges = 0;
    qsort(nodes, count, sizeof *nodes, compare_nodes);
    for (uint32_t i = 0; i < count; i++) {
        edges += search->out.first[nodes[i] + 1] - search->out.first[nodes[i]];
        search->next_length[nodes[i]] = 2;
    }
    search->work_left = BASE_WORK + WORK_PER_EDGE * edges;
    search->cycles_left = BASE_CYCLES + edges;
    for (uint32_t length = 2; length <= count && !is_exhausted(search);) {
        uint32_t next = NEVER;
        search->work_left -= count;
        for (uint32_t i = 0; i < count; i++) {
            if (search->next_length[nodes[i]] == length && !is_exhausted(search))
                search_from(search, nodes[i], length);
            if (search->next_length[nodes[i]] < next)
                next = search->next_length[nodes[i]];
        }
        length = next;
    }
    if (is_exhausted(search))
        list_push(search->arena, &search->result.unfinished,
                  edge_at(search, search->out.edges[search->out.first[search->start]])->witness);
}

/* A counting sort, which keeps cycles of one length in the order they were found. */
static void sort_by_length(struct search *search)
{
    uint32_t *place = NEW_ARRAY(search->scratch, uint32_t, search->query->node_count + 2);
    struct cycle *sorted = NEW_ARRAY(search->arena, struct cycle, search->result.found.capacity);
    list_each (cycle, search->result.found)
        place[cycle->length + 1]++;
    for (uint32_t length = 0; length <= search->query->node_count; length++)
        place[length + 1] += place[length];
    list_each (cycle, search->result.found)
        sorted[place[cycle->length]++] = *cycle;
    search->result.found.at = sorted;
}

struct cycles find_cycles(struct arena *arena, const struct cycle_query *query)
{
    struct arena *scratch = arena_new();
    size_t count = query->node_count;
    struct search search = {
        .query = query,
        .arena = arena,
        .scratch = scratch,
        .is_retired = NEW_ARRAY(scratch, bool, query->edge_count),
        .next_length = NEW_ARRAY(scratch, uint32_t, count),
        .distance = NEW_ARRAY(scratch, uint32_t, count),
        .measured = NEW_ARRAY(scratch, uint32_t, count),
        .queue = NEW_ARRAY(scratch, uint32_t, count),
        .on_path = NEW_ARRAY(scratch, bool, count),
        .path = NEW_ARRAY(scratch, uint32_t, count + 1),
        .witnesses = NEW_ARRAY(scratch, const void *, count + 1),
        .cursor = NEW_ARRAY(scratch, uint32_t, count + 1),
    };
    find_parts(&search);
    if (retire_lone_edges(&search))
        find_parts(&search);
    const struct components *parts = &search.parts;
    for (uint32_t part = 0; part < parts->count; part++) {
        uint32_t size = parts->first[part + 1] - parts->first[part];
        if (size > 1)
            search_part(&search, &parts->nodes[parts->first[part]], size);
    }
    sort_by_length(&search);
    arena_free(scratch);
    return search.result;
}
