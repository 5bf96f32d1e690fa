/* Comparing the accesses of each location, and keeping the likeliest race on each variable or
   field. Sorted by offset, each access meets only those that it may overlap. */
#include "races.h"

#include <stdlib.h>

enum { FUEL = 200000, FUEL_PER_ACCESS = 2000 }; /* In comparisons, for each location. */
enum { NO_RACE = INT32_MAX };

/* Whether only the pointers' vagueness could make the two the same memory. */
static bool are_apart(const struct access *a, const struct access *b,
                      const struct location *location)
{
    if (a->origin.is_homemade && b->origin.is_homemade)
        return true;
    return location->object ? !offsets_overlap(a->spot.at, a->size, b->spot.at, b->size)
                            : a->spot.object && b->spot.object;
}

/* Where pointers are vague, so is whose lock is held; and a new object has no owner to trace. */
static bool has_vague_owner(const struct access *access)
{
    return !access->spot.object || access->doubt ||
           (access->origin.is_homemade && !access->spot.object->decl);
}

static uint32_t doubt_of(struct races *races, const struct access *a, const struct access *b,
                         uint32_t to_beat)
{
    uint32_t doubt = a->doubt + b->doubt;
    bool is_open = a->visit->is_from_outside || b->visit->is_from_outside;
    if (doubt >= to_beat)
        return NO_RACE;
    bool overlap = moments_overlap(a->moment, b->moment);
    bool is_timed = a->moment.frame && b->moment.frame;
    if (!overlap && !is_open)
        return NO_RACE;
    if (!overlap || (is_open && !is_timed) || (!a->visit->spawn && !b->visit->spawn))
        doubt += DOUBT_OUTSIDE;
    if (doubt >= to_beat || are_surely_ordered(races, a, b) || have_common_lock(races, a, b))
        return NO_RACE;
    bool is_vague = has_vague_owner(a) || has_vague_owner(b);
    if ((is_vague && hold_alike_locks(a, b)) || are_likely_ordered(races, a, b) ||
        are_each_own(races, a, b))
        doubt += DOUBT_EXCUSED;
    return doubt;
}

static struct race *race_on(struct races *races, const struct location *location,
                            struct ir_decl *decl)
{
    const struct object *object = location->object;
    if (object && (!decl || decl->kind != IR_FIELD || decl->parent->kind == IR_UNION))
        decl = object->decl;
    const void *whole = object && !object->maker ? object : NULL;
    const void *key[] = {whole, decl || !object ? (const void *)decl : object->allocation};
    void **slot = map_slot(races->races_by_subject, key);
    if (!*slot) {
        struct race *race = *slot = NEW(races->arena, struct race);
        *race = (struct race){.decl = decl, .doubt = NO_RACE};
    }
    return *slot;
}

/* The one with no lock; else the write; else the thread's; else the first. */
static bool is_more_to_blame(const struct access *a, const struct access *b)
{
    if (!a->guards.count != !b->guards.count)
        return !a->guards.count;
    if (a->is_write != b->is_write)
        return a->is_write;
    if (!a->visit->spawn != !b->visit->spawn)
        return a->visit->spawn;
    return a->step->site <= b->step->site;
}

/* The variable or field that the two share; a call that touches many is one fault. */
static struct ir_decl *subject_of(const struct access *first, const struct access *second)
{
    struct ir_decl *decl = term_decl(first->step->target);
    bool is_narrower = second->size < first->size && first->step->insn->opcode != IR_CALL;
    if ((is_narrower || (!decl && second->size == first->size)) && term_decl(second->step->target))
        return term_decl(second->step->target);
    return decl;
}

static void compare(struct races *races, const struct location *location, const struct access *a,
                    const struct access *b)
{
    if ((!a->is_write && !b->is_write) || (a->step->is_atomic && b->step->is_atomic) ||
        are_apart(a, b, location))
        return;
    const struct access *first = is_more_to_blame(a, b) ? a : b, *second = first == a ? b : a;
    struct race *race = race_on(races, location, subject_of(first, second));
    /* Of two that are as likely, two writes tell more than a write and a read. */
    bool may_tie = race->first && a->is_write && b->is_write &&
                   !(race->first->is_write && race->second->is_write);
    uint32_t doubt = doubt_of(races, a, b, race->doubt + may_tie);
    if (doubt >= race->doubt + may_tie)
        return;
    if (!race->first)
        list_push(races->arena, &races->found, race);
    race->first = first;
    race->second = second;
    race->doubt = doubt;
}

static int compare_offsets(const void *left, const void *right)
{
    const struct access *a = *(struct access *const *)left, *b = *(struct access *const *)right;
    if (a->spot.at.first != b->spot.at.first)
        return a->spot.at.first < b->spot.at.first ? -1 : 1;
    return (a->step->site > b->step->site) - (a->step->site < b->step->site);
}

static bool is_main_thread(const struct access *access)
{
    return !access->visit->spawn && !access->visit->is_from_outside;
}

static void search(struct races *races, struct location *location)
{
    struct access **accesses = location->accesses.at;
    uint32_t count = location->accesses.count;
    int64_t fuel = FUEL + (int64_t)FUEL_PER_ACCESS * count;
    bool has_write = false;
    for (uint32_t i = 0; i < count; i++)
        has_write |= accesses[i]->is_write;
    if (!has_write)
        return;
    qsort(accesses, count, sizeof *accesses, compare_offsets);
    /* By access: the next that is not the main thread's, which never races with itself. */
    uint32_t *next_other = NEW_ARRAY(races->arena, uint32_t, count + 1);
    for (uint32_t i = count + 1; i-- > 0;)
        next_other[i] = i < count && is_main_thread(accesses[i]) ? next_other[i + 1] : i;
    for (uint32_t i = 0; i < count && fuel >= 0; i++) {
        const struct access *a = accesses[i];
        int64_t end = offsets_end(a->spot.at, a->size);
        bool is_main = is_main_thread(a);
        for (uint32_t j = is_main ? next_other[i] : i;
             j < count && accesses[j]->spot.at.first < end;
             j = is_main ? next_other[j + 1] : j + 1, fuel--)
            compare(races, location, a, accesses[j]);
    }
    if (fuel < 0 && !races->overflow)
        races->overflow = location;
}

void find_pairs(struct races *races)
{
    list_each (location, races->locations)
        search(races, *location);
}
