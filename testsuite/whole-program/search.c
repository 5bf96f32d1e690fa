/* Sets the cycle search against plain enumeration, on small random graphs whose edges have threads
   and gates; and shows that dense graphs end. Usage: search SEED ROUNDS */
#include "cycles.h"

#include <stdio.h>
#include <stdlib.h>

enum { NODES = 6, EDGES = 12, DENSE = 60 };

struct label {
    uint32_t from, to, thread, gates;
    bool holds_shared, wants_shared;
};

static struct label labels[EDGES];
static bool is_cycle[1 << EDGES]; /* By set of edges. */

static bool can_coincide(const void *first, const void *second, void *unused)
{
    const struct label *a = first, *b = second;
    (void)unused;
    return (!a->thread || a->thread != b->thread) && !(a->gates & b->gates);
}

static bool must_wait(const void *first, const void *second, void *unused)
{
    const struct label *a = first, *b = second;
    (void)unused;
    return !(a->wants_shared && b->holds_shared);
}

static void require(bool condition, const char *what)
{
    if (!condition) {
        printf("wrong: %s\n", what);
        exit(1);
    }
}

/* Whether SET is one ring that can close, judged with no search. */
static bool closes(unsigned set)
{
    const struct label *leaving[NODES] = {0}, *start = NULL;
    for (int i = 0; i < EDGES; i++) {
        if (!(set >> i & 1))
            continue;
        if (leaving[labels[i].from])
            return false;
        start = leaving[labels[i].from] = &labels[i];
        for (int j = 0; j < i; j++)
            if (set >> j & 1 && !can_coincide(&labels[i], &labels[j], NULL))
                return false;
    }
    const struct label *at = start;
    for (int left = __builtin_popcount(set); left--; at = leaving[at->to])
        if (!leaving[at->to] || !must_wait(at, leaving[at->to], NULL) ||
            (leaving[at->to] == start) != !left)
            return false;
    return __builtin_popcount(set) > 1;
}

static unsigned set_of(const struct cycle *cycle)
{
    unsigned set = 0;
    for (uint32_t i = 0; i < cycle->length; i++)
        set |= 1U << ((const struct label *)cycle->witnesses[i] - labels);
    return set;
}

static uint64_t steps_of(unsigned set)
{
    uint64_t steps = 0;
    for (int i = 0; i < EDGES; i++)
        steps |= (uint64_t)(set >> i & 1) << (labels[i].from * NODES + labels[i].to);
    return steps;
}

static void check_cover(struct cycles cover)
{
    uint64_t steps_by_length[NODES + 1] = {0};
    list_each (cycle, cover.found) {
        require(is_cycle[set_of(cycle)], "a false cycle in the cover");
        require(!(steps_by_length[NODES] & steps_of(set_of(cycle))), "a step is used twice");
        for (uint32_t length = cycle->length; length <= NODES; length++)
            steps_by_length[length] |= steps_of(set_of(cycle));
    }
    for (unsigned set = 1; set < COUNT_OF(is_cycle); set++)
        require(!is_cycle[set] || steps_by_length[__builtin_popcount(set)] & steps_of(set),
                "a cycle is not covered");
}

static uint32_t try_graph(struct arena *arena)
{
    struct cycle_edge edges[EDGES];
    uint32_t count = 0, length = 0;
    for (int i = 0; i < EDGES; i++) {
        labels[i] = (struct label){random() % NODES,  random() % NODES,
                                   random() % 6,      random() % 4 == 0 ? 1 + random() % 3 : 0,
                                   random() % 4 == 0, random() % 4 == 0};
        edges[i] = (struct cycle_edge){labels[i].from, labels[i].to, &labels[i]};
    }
    for (unsigned set = 1; set < COUNT_OF(is_cycle); set++)
        count += is_cycle[set] = closes(set);
    struct cycle_query query = {.node_count = NODES,
                                .edge_count = EDGES,
                                .edges = edges,
                                .can_coincide = can_coincide,
                                .must_wait = must_wait};
    check_cover(find_cycles(arena, &query));
    query.finds_all = true;
    struct cycles all = find_cycles(arena, &query);
    require(all.found.count == count && !all.unfinished.count, "a cycle is missed");
    list_each (cycle, all.found) {
        require(is_cycle[set_of(cycle)], "a false or repeated cycle");
        require(cycle->length >= length, "not shortest first");
        is_cycle[set_of(cycle)] = false;
        length = cycle->length;
    }
    return count;
}

static struct cycles search_dense(struct arena *arena, const struct label *label, bool finds_all)
{
    static struct cycle_edge edges[DENSE * DENSE];
    for (uint32_t i = 0; i < COUNT_OF(edges); i++)
        edges[i] = (struct cycle_edge){i / DENSE, i % DENSE, label};
    return find_cycles(arena, &(struct cycle_query){.node_count = DENSE,
                                                    .edge_count = COUNT_OF(edges),
                                                    .edges = edges,
                                                    .can_coincide = can_coincide,
                                                    .must_wait = must_wait,
                                                    .finds_all = finds_all});
}

int main(int argc, char **argv)
{
    struct arena *arena = arena_new();
    uint32_t total = 0;
    require(argc == 3, "usage");
    srandom(strtoul(argv[1], NULL, 10));
    for (long rounds = strtol(argv[2], NULL, 10); rounds--; arena_clear(arena))
        total += try_graph(arena);

    struct cycles gated = search_dense(arena, &(struct label){.gates = 1}, true);
    require(!gated.found.count && !gated.unfinished.count, "a gated dense graph");
    struct cycles cover = search_dense(arena, &(struct label){0}, false);
    require(cover.found.count == DENSE * (DENSE - 1) / 2 && !cover.unfinished.count,
            "a dense cover");
    require(search_dense(arena, &(struct label){0}, true).unfinished.count == 1, "no limit");
    printf("%u cycles agreed on\n", total);
    arena_free(arena);
    return 0;
}
