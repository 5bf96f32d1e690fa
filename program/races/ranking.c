/* From races and breaches to one list, with a finding for each location and the likeliest first.

   Where the program was unfolded whole, the search for pairs has the last word, and a breach can
   only speak for a race that it found. Elsewhere a breach stands by itself. */
#include "../evidence/evidence.h"
#include "races.h"

#include <stdlib.h>

struct candidate {
    struct race *race; /* One of these two. */
    const struct breach *breach;
    double likelihood;
    bool is_shown;
    uint32_t arrival;
};

struct ranking {
    struct races *races;
    LIST(struct candidate) candidates;
    struct map *races_by_decl; /* The likeliest that touches it. */
    struct map *by_datum, *by_culprit, *told;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->is_shown != b->is_shown)
        return b->is_shown - a->is_shown;
    if (a->likelihood != b->likelihood)
        return a->likelihood > b->likelihood ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void index_race(struct ranking *ranking, struct race *race, term address)
{
    for (; address; address = address->kind == TERM_VAR ? NULL : address->left) {
        if (address->kind != TERM_FIELD && address->kind != TERM_GLOBAL)
            continue;
        struct race **known = (struct race **)map_slot(ranking->races_by_decl, address->decl);
        if (!*known || race->doubt < (*known)->doubt)
            *known = race;
        if (!ranking->races->unfolding->is_whole)
            return;
    }
}

static bool is_by_name(const struct access *access)
{
    return base_shape(access->step->target)->kind == TERM_GLOBAL;
}

/* Among shared instances, pointers lead to more than they really do. */
static bool is_convincing(const struct ranking *ranking, const struct race *race)
{
    if (ranking->races->unfolding->is_whole)
        return race->doubt <= DOUBT_SHOWN;
    return is_by_name(race->first) && is_by_name(race->second) &&
           race->doubt <= DOUBT_SHOWN_WHEN_LARGE;
}

static void add_race(struct ranking *ranking, struct race *race)
{
    double best = ranking->races->unfolding->is_whole ? 1 : (1 + EVEN) / 2;
    index_race(ranking, race, ground(race->first->visit->instance, race->first->step->target));
    index_race(ranking, race, ground(race->second->visit->instance, race->second->step->target));
    list_push(ranking->races->arena, &ranking->candidates,
              {race, NULL, best * DOUBT_SHOWN / (DOUBT_SHOWN + race->doubt),
               is_convincing(ranking, race), ranking->candidates.count});
}

static void add_breach(struct ranking *ranking, const struct breach *breach)
{
    struct race *race = map_get(ranking->races_by_decl, breach->datum->decl);
    if (race && is_convincing(ranking, race)) {
        if (!race->breach && race->decl == breach->datum->decl && !breach->is_weak)
            race->breach = breach;
        return;
    }
    if (ranking->races->unfolding->is_whole && (!race || race->doubt >= DOUBT_EXCUSED))
        return;
    if (race && race->decl == breach->datum->decl)
        race->is_replaced = true;
    list_push(ranking->races->arena, &ranking->candidates,
              {NULL, breach, breach->likelihood, !breach->is_weak, ranking->candidates.count});
}

/* A function that lacks one lock has one fault, however many data it uses. Null if an earlier
   finding has taken CANDIDATE in. */
static struct finding *fold_breach(struct ranking *ranking, const struct candidate *candidate)
{
    const struct breach *breach = candidate->breach;
    const char *class = (const char *)breach->guard->class + candidate->is_shown;
    void **of_datum =
        map_slot(ranking->by_datum, (const char *)breach->datum->decl + candidate->is_shown);
    void **of_culprit = map_slot(ranking->by_culprit, (const void *[]){breach->culprit, class});
    void **told = map_slot(ranking->told, (const void *[]){breach->culprit, breach->datum->decl});
    if (*told)
        return NULL;
    struct finding *earlier = *of_culprit ? *of_culprit : *of_datum;
    struct finding *finding = *told = earlier ? earlier : word_breach(breach);
    if (earlier)
        add_breach_note(earlier, breach);
    *of_culprit = finding;
    if (!*of_datum)
        *of_datum = finding;
    return earlier ? NULL : finding;
}

struct race_report rank_findings(struct races *races)
{
    struct arena *arena = races->arena;
    struct ranking ranking = {races, .races_by_decl = map_new(arena), .by_datum = map_new(arena),
                              .by_culprit = map_new_by_bytes(arena, 2 * sizeof(void *)),
                              .told = map_new_by_bytes(arena, 2 * sizeof(void *))};
    struct race_report report = {0};

    list_each (race, races->found)
        add_race(&ranking, *race);
    list_each (breach, races->breaches)
        add_breach(&ranking, *breach);
    if (ranking.candidates.count)
        qsort(ranking.candidates.at, ranking.candidates.count, sizeof(struct candidate),
              compare_candidates);
    list_each (candidate, ranking.candidates) {
        struct finding *finding = candidate->breach              ? fold_breach(&ranking, candidate)
                                  : candidate->race->is_replaced ? NULL
                                                                 : word_race(candidate->race);
        finding_list *list = candidate->is_shown ? &report.likely : &report.weaker;
        if (finding)
            list_push(lasting(), list, finding);
    }
    return report;
}
