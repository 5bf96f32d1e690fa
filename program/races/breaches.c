/* Breaches of the code's own discipline: a field that is usually used under one lock, and the
   places where it is not. This needs no pointers and hardly any threads, so it is the evidence that
   still counts in a program too large to unfold.

   Functions vote, not places, since one forgotten lock leaves many places bare. The lock has a vote
   too: one that guards the rest of its data without fail is likely meant to guard this. */
#include "../../plugin/annotations/known.h"
#include "../evidence/evidence.h"
#include "races.h"

enum tally { KEEPERS, TAKERS, BREAKERS };
/* A lock is there by chance if it is another object's and fewer functions hold it than this; */
enum { FEWEST_FOR_CLASS = 3 };
/* or if fewer than one place in this many does. */
enum { SMALLEST_SHARE = 4 };

/* How many of the data that a lock seems to guard are always used under it, and how many not. */
struct record {
    uint32_t kept, broken;
};

struct inquiry {
    struct races *races;
    struct map *instances; /* By function: a list of them. */
    struct map *voters, *records;
};

typedef LIST(struct instance *) instance_list;

static void index_instances(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->races->arena;
    list_each (instance, inquiry->races->unfolding->instances) {
        void **slot = map_slot(inquiry->instances, function_of(*instance));
        if (!*slot)
            *slot = NEW(arena, instance_list);
        list_push(arena, (instance_list *)*slot, *instance);
    }
}

/* Whether other threads may exist at STEP; if it can be one of those, THREAD gets the likeliest.
   Code that nothing calls may be called at any time. */
static bool may_have_company(struct inquiry *inquiry, struct ir_function *function,
                             const struct step *step, const struct visit **thread)
{
    const instance_list *instances = map_get(inquiry->instances, function);
    bool has_company = !instances;
    for (uint32_t i = 0; instances && i < instances->count; i++)
        list_each (each, instances->at[i]->visits) {
            const struct visit *visit = *each;
            has_company = has_company || !is_alone(inquiry->races, visit, step);
            if (visit->spawn && (!*thread || visit->doubt < (*thread)->doubt))
                *thread = visit;
        }
    return has_company;
}

static bool share_a_lock(const struct use *a, const struct use *b)
{
    list_each (cover, a->covers) {
        const struct cover *other = cover->lapse ? NULL : use_cover(b, cover->guard);
        if (other && (cover->mode != MODE_SHARED || other->mode != MODE_SHARED))
            return true;
    }
    return false;
}

static bool keeps(const struct use *use, const struct guard *guard)
{
    return use_counts(use) && use_is_protected(use, guard);
}

/* Code that makes or ends an object has it to itself, in ways that no analysis sees. */
static bool is_lifecycle(const struct ir_function *function)
{
    static const char *const words[] = {"construct", "create", "new",     "alloc",   "destroy",
                                        "destruct",  "free",   "unref",   "dealloc", "deinit",
                                        "uninit",    "fini",   "cleanup", NULL};
    return is_named_as_initializer(function->decl) || name_has_word(function->decl->name, words);
}

typedef LIST(const struct use *) use_list;

/* The first few uses under GUARD: writes to an object in use, then other writes, then reads. */
static use_list find_rivals(struct inquiry *inquiry, const struct datum *datum,
                            const struct guard *guard)
{
    enum { MOST_OF_EACH = 16 };
    use_list rivals = {0};
    for (int rank = 2; rank >= 0; rank--) {
        uint32_t room = MOST_OF_EACH;
        list_each (use, datum->uses)
            if (room && keeps(*use, guard) &&
                ((*use)->is_write ? 2 - is_lifecycle((*use)->function) : 0) == rank) {
                list_push(inquiry->races->arena, &rivals, *use);
                room--;
            }
    }
    return rivals;
}

static const struct use *rival_of(const struct use *use, use_list rivals)
{
    list_each (rival, rivals)
        if ((use->is_write || (*rival)->is_write) && !share_a_lock(use, *rival))
            return *rival;
    return NULL;
}

/* Whether FUNCTION has not been counted yet for the TALLY of GUARD. */
static bool votes(struct inquiry *inquiry, const struct guard *guard, enum tally tally,
                  const struct ir_function *function)
{
    void **slot =
        map_slot(inquiry->voters, (const void *[]){(const char *)guard + tally, function});
    bool is_new = !*slot;
    *slot = inquiry;
    return is_new;
}

static bool takes_itself(const struct use *use, const struct guard *guard)
{
    list_each (held, use->step->held)
        if (held->site == use_cover(use, guard)->site)
            return true;
    return false;
}

static const char *file_of(const struct inquiry *inquiry, site_id site)
{
    return inquiry->races->unfolding->graph->unit->locate(site).file;
}

/* What speaks for GUARD being the lock of a datum. */
struct support {
    const struct guard *guard;
    uint32_t keepers; /* Functions that use the datum under it, near where it is taken; */
    uint32_t takers;  /* and those of them that take or require it themselves. */
    uint32_t writes;
    const char *file; /* Of a taker. */
};

/* A lock that some distant caller happens to hold says nothing of the data. */
static struct support support_for(struct inquiry *inquiry, const struct datum *datum,
                                  const struct guard *guard)
{
    struct support support = {.guard = guard};
    if (!guard->class || is_of_once_flag(guard))
        return support;
    list_each (each, datum->uses) {
        const struct use *use = *each;
        const char *file = file_of(inquiry, use->step->site);
        if (!keeps(use, guard) ||
            (guard->kind != GUARD_OWN && file != file_of(inquiry, use_cover(use, guard)->site)))
            continue;
        support.writes += use->is_write;
        support.keepers += votes(inquiry, guard, KEEPERS, use->function);
        if (takes_itself(use, guard) && votes(inquiry, guard, TAKERS, use->function)) {
            support.takers++;
            support.file = file;
        }
    }
    return support;
}

/* Where any lock will do, the checker asks only that some lock be held. */
static bool is_checked_already(const struct use *use)
{
    const struct ir_decl *decl = term_decl(use->address);
    bool takes_any = decl && decl->discipline && decl->discipline->any_lock;
    return takes_any ? !use->covers.count : is_exempt(use->address);
}

static struct record *record_of(struct inquiry *inquiry, const struct guard *guard)
{
    void **slot = map_slot(inquiry->records, guard->class);
    if (!*slot)
        *slot = NEW(inquiry->races->arena, struct record);
    return *slot;
}

static bool is_reached_through(term lock, const struct ir_decl *pointer)
{
    for (; lock && lock->kind != TERM_VAR; lock = lock->left)
        if (lock->kind == TERM_LOAD && term_decl(lock->left) == pointer)
            return true;
    return false;
}

static bool is_weak(const struct datum *datum, struct support support, const struct use *use)
{
    const struct guard *guard = support.guard;
    return (!support.writes && (!use->is_write || guard->kind == GUARD_CLASS)) ||
           (guard->kind == GUARD_CLASS && support.keepers < FEWEST_FOR_CLASS) ||
           guard->places * SMALLEST_SHARE < datum->places ||
           /* A pointer that leads to a lock has to be read before the lock is taken. */
           is_reached_through(guard->lock, datum->decl);
}

/* A call that comes to USE without GUARD, or null. For a class, any lock of it will do. */
static const struct call *lapse_of(const struct use *use, const struct guard *guard)
{
    const struct call *lapse = keeps(use, guard) ? use_cover(use, guard)->lapse : NULL;
    if (lapse && guard->kind == GUARD_CLASS)
        list_each (held, lapse->step->held)
            if (class_of_lock(held->lock) == guard->class)
                return NULL;
    return lapse;
}

/* Yields how many functions use DATUM without SUPPORT's lock. */
static uint32_t collect(struct inquiry *inquiry, const struct datum *datum, struct support support)
{
    struct races *races = inquiry->races;
    const struct guard *guard = support.guard;
    uint32_t first = races->breaches.count, breakers = 0;
    use_list rivals = find_rivals(inquiry, datum, guard);
    list_each (each, datum->uses) {
        const struct use *use = *each;
        const struct call *lapse = lapse_of(use, guard);
        if (!use_counts(use) || is_checked_already(use) || (keeps(use, guard) && !lapse))
            continue;
        struct breach breach = {datum,
                                guard,
                                use,
                                rival_of(use, rivals),
                                lapse,
                                lapse ? lapse->caller->function : use->function,
                                .step = lapse ? lapse->step : use->step,
                                .keepers = support.keepers};
        if (!breach.rival || is_lifecycle(breach.culprit) ||
            !may_have_company(inquiry, breach.culprit, breach.step, &breach.thread))
            continue;
        breach.is_weak =
            is_weak(datum, support, use) || file_of(inquiry, breach.step->site) != support.file;
        breakers += votes(inquiry, guard, BREAKERS, breach.culprit);
        list_push(races->arena, &races->breaches, arena_copy(races->arena, &breach, sizeof breach));
    }
    for (uint32_t i = first; i < races->breaches.count; i++)
        races->breaches.at[i]->breakers = breakers;
    return breakers;
}

static uint32_t weight_of(struct support support)
{
    return support.takers ? support.keepers + support.takers : 0;
}

/* A datum may have two locks: both to write it, and either to read it. */
static void inquire(struct inquiry *inquiry, const struct datum *datum)
{
    struct support best = {0}, second = {0};
    list_each (guard, datum->guards) {
        struct support support = support_for(inquiry, datum, *guard);
        bool is_other_lock = best.guard && best.guard->class != (*guard)->class;
        if (weight_of(support) > weight_of(best)) {
            second = is_other_lock ? best : second;
            best = support;
        } else if (weight_of(support) > weight_of(second) && is_other_lock) {
            second = support;
        }
    }
    if (!best.guard)
        return;
    uint32_t breakers = collect(inquiry, datum, best);
    if (best.writes && !is_exempt(datum->uses.at[0]->address))
        ++*(breakers ? &record_of(inquiry, best.guard)->broken
                     : &record_of(inquiry, best.guard)->kept);
    if (second.guard)
        collect(inquiry, datum, second);
}

/* The share of the votes that are for the lock. */
static double agreement(struct inquiry *inquiry, const struct breach *breach)
{
    const struct record *record = record_of(inquiry, breach->guard);
    uint32_t broken_elsewhere = record->broken - (record->broken > 0);
    double trust = (record->kept + 1.0) / (record->kept + broken_elsewhere + 2.0);
    return (breach->keepers + trust) / (breach->keepers + breach->breakers + 1.0);
}

/* Signs that a breach does no harm; they move it down the list, and no more. */
static unsigned count_comforts(struct inquiry *inquiry, const struct breach *breach)
{
    const struct use *rival = breach->rival;
    const struct visit *thread = breach->thread;
    may_have_company(inquiry, rival->function, rival->step, &thread);
    return !thread + (breach->lapse != NULL) + breach->datum->is_pointee +
           (breach->guard->kind == GUARD_CLASS) +
           (!breach->use->is_write && breach->datum->writes == 1) +
           2 * (!rival->is_write || is_lifecycle(rival->function));
}

void find_breaches(struct races *races)
{
    static const double per_comfort = 0.08;
    struct evidence evidence = gather_evidence(races->unfolding->graph);
    struct inquiry inquiry = {races, map_new(races->arena),
                              map_new_by_bytes(races->arena, 2 * sizeof(void *)),
                              map_new(races->arena)};
    index_instances(&inquiry);
    list_each (datum, evidence.data)
        inquire(&inquiry, *datum);
    list_each (each, races->breaches) {
        struct breach *breach = *each;
        double share = agreement(&inquiry, breach);
        breach->is_weak |= share < EVEN;
        breach->likelihood = share - per_comfort * count_comforts(&inquiry, breach);
    }
}
