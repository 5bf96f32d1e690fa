/* The race pass, rule 10: which accesses to one location can happen at once with no lock between
   them. docs/races.md tells what it knows and what it assumes. */
#include "races.h"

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
    find_optional_locks(&races);
    find_visits(&races);
    count_senders(&races);
    find_accesses(&races);
    find_pairs(&races);
    find_breaches(&races);

    struct race_report report = rank_findings(&races);
    if (races.overflow)
        finding_add(&report.likely, TAG_LIMIT, races.overflow->accesses.at[0]->step->site,
                    "%s is used in too many different ways to compare them all",
                    spell_access(races.overflow->accesses.at[0]));
    arena_free(arena);
    return report;
}
