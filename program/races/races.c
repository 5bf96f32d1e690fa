/* The race pass, rule 10: which accesses to one location can happen at once with no lock between
   them. docs/races.md tells what it knows and what it assumes. */
#include "races.h"

#include <stdlib.h>

static int compare_races(const void *left, const void *right)
{
    const struct race *a = *(struct race *const *)left, *b = *(struct race *const *)right;
    if (a->doubt != b->doubt)
        return a->doubt < b->doubt ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

struct race_report check_races(struct ir_unit *unit)
{
    struct arena *arena = arena_new();
    struct call_graph *graph = build_call_graph(arena, unit);
    struct races races = {.arena = arena,
                          .unfolding = unfold(graph),
                          .threads = threads_new(graph),
                          .alone = map_new_by_bytes(arena, 2 * sizeof(void *)),
                          .races_by_subject = map_new_by_bytes(arena, 2 * sizeof(void *))};
    races.signals = find_channels(races.unfolding);
    find_timelines(races.signals);
    find_visits(&races);
    count_senders(&races);
    find_accesses(&races);
    find_pairs(&races);

    struct race_report report = {0};
    for (uint32_t i = 0; i < races.found.count; i++)
        races.found.at[i]->arrival = i;
    qsort(races.found.at, races.found.count, sizeof *races.found.at, compare_races);
    list_each (race, races.found)
        list_push(lasting(), (*race)->doubt <= DOUBT_SHOWN ? &report.likely : &report.weaker,
                  word_race(*race));
    if (races.overflow)
        finding_add(&report.likely, TAG_LIMIT, races.overflow->accesses.at[0]->step->site,
                    "%s is used in too many different ways to compare them all",
                    spell_access(races.overflow->accesses.at[0]));
    arena_free(arena);
    return report;
}
