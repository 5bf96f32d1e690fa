/* Which fields and globals get a guard, and which lock.

   A guard is a claim that the places without the lock are wrong, so it takes a write under the lock
   and a majority of the places. A lock of the same struct, or a global lock for a global, is seldom
   held by chance. A global lock over a field often is, and needs more. */
#include "../evidence/bit_fields.h"
#include "infer.h"

enum { LEAST_SHARE = WHOLE_SHARE / 2, SHARE_AGAINST_CHANCE = 2 * WHOLE_SHARE / 3 };

struct verdict {
    struct guard *guard; /* Null if it gets none. */
    bool is_decided, is_guarded;
};

struct judge {
    struct inference *inference;
    struct map *verdicts; /* By datum. */
    struct map *data;     /* By declaration, but for pointees. */
};

static bool has_guard(const struct datum *datum)
{
    const struct discipline *discipline = datum->decl->discipline;
    if (!discipline)
        return false;
    return datum->is_pointee
               ? discipline->pointee_guards.locks.count
               : discipline->guards.locks.count || discipline->any_lock || discipline->readonly;
}

/* Such a struct looks after itself, or has parts that are meant to be used without the lock. */
static bool synchronizes(struct ir_type *type)
{
    type = type_element(type);
    decl_list members = type_is_record(type) && !type->lock ? type_members(type) : (decl_list){0};
    list_each (member, members)
        if ((*member)->is_atomic || synchronizes((*member)->type))
            return true;
    return type->lock != LOCK_NONE;
}

static bool is_used_atomically(const struct datum *datum)
{
    list_each (use, datum->uses)
        if ((*use)->excuse == EXCUSE_ATOMIC)
            return true;
    return false;
}

/* The fields of a struct behind a pointer have guards of their own, unless the pointer is only
   another name for one object. */
static bool may_be_guarded(const struct datum *datum)
{
    const struct ir_decl *decl = datum->decl;
    struct ir_type *type = type_element(decl->type);
    if (!decl->name || is_used_atomically(datum))
        return false;
    if (!datum->is_pointee)
        return !decl->is_const && !decl->is_atomic && !synchronizes(type);
    return decl->type->kind == IR_POINTER && !synchronizes(type_target(type)) &&
           (!type_is_record(type_target(type)) || (decl->kind == IR_GLOBAL && decl->is_const));
}

/* Whether the lock of some other object explains the uses better, though it cannot be named. */
static bool is_outdone(const struct datum *datum, const struct guard *guard)
{
    list_each (each, datum->guards) {
        const struct guard *rival = *each;
        if (rival->class != guard->class && rival->kind == GUARD_CLASS &&
            (rival->places > guard->places ||
             (rival->places == guard->places && guard->kind == GUARD_GLOBAL &&
              rival->innermost > guard->innermost)))
            return true;
    }
    return false;
}

static bool is_convincing(const struct datum *datum, const struct guard *guard)
{
    uint64_t shares = 0, writes = 0;
    list_each (each, datum->uses) {
        const struct use *use = *each;
        if (!use_counts(use))
            continue;
        bool is_protected = use_is_protected(use, guard);
        /* A struct with a part that is only read, and without the lock, is guarded part by part. */
        if (!is_protected && use->inner && !use->inner->writes)
            return false;
        shares += is_protected ? use_cover(use, guard)->share : 0;
        writes += is_protected && use->is_write;
    }
    bool may_be_chance = guard->kind == GUARD_GLOBAL && datum->decl->kind == IR_FIELD;
    if (!writes || 2 * writes < datum->writes || is_of_once_flag(guard) || is_outdone(datum, guard))
        return false;
    return shares >= (uint64_t)datum->places * (may_be_chance ? SHARE_AGAINST_CHANCE : LEAST_SHARE);
}

static struct proposal proposal_for(const struct datum *datum, const struct guard *guard)
{
    return (struct proposal){.decl = datum->decl,
                             .site = datum->decl->site,
                             .macro = datum->is_pointee ? "RT_PT_GUARDED_BY" : "RT_GUARDED_BY",
                             .clause.subject = guard->lock};
}

/* A global lock that the users' own file does not define is most likely held by chance, far up. */
static bool is_near_uses(const struct inference *inference, const struct datum *datum,
                         const struct guard *guard)
{
    term root = term_object(guard->lock);
    if (root->kind == TERM_GLOBAL)
        list_each (use, datum->uses)
            if (use_counts(*use) && inference->unit->locate((*use)->step->site).file !=
                                        inference->unit->locate(root->decl->site).file)
                return false;
    return true;
}

/* The likeliest that the declaration can name; else the likeliest, so that the user hears of it. */
static struct guard *choose_guard(struct inference *inference, const struct datum *datum)
{
    struct guard *best = NULL;
    list_each (each, datum->guards) {
        struct guard *guard = *each;
        if (guard->kind == GUARD_CLASS || (best && guard->places < best->places) ||
            !is_convincing(datum, guard))
            continue;
        struct proposal proposal = proposal_for(datum, guard);
        if (!why_unnameable(inference, &proposal))
            return guard;
        if (!best && is_near_uses(inference, datum, guard))
            best = guard;
    }
    return best;
}

static void adopt(const struct datum *datum, const struct guard *guard)
{
    struct ir_decl *decl = datum->decl;
    if (!decl->discipline)
        decl->discipline = NEW(lasting(), struct discipline);
    struct lock_set *set =
        datum->is_pointee ? &decl->discipline->pointee_guards : &decl->discipline->guards;
    list_push(lasting(), &set->locks, guard->lock);
    set->site = decl->site;
}

static bool decide(struct judge *judge, struct datum *datum);

/* Whether each use lies in something that is guarded as a whole. */
static bool is_covered_from_outside(struct judge *judge, const struct datum *datum)
{
    list_each (use, datum->uses)
        if (use_counts(*use) && !((*use)->outer && decide(judge, (*use)->outer)))
            return false;
    return datum->places;
}

static struct verdict *verdict_on(struct judge *judge, const struct datum *datum)
{
    void **slot = map_slot(judge->verdicts, datum);
    return *slot ? *slot : (*slot = NEW(judge->inference->arena, struct verdict));
}

/* True if DATUM is guarded, or is to be. */
static bool decide(struct judge *judge, struct datum *datum)
{
    struct verdict *verdict = verdict_on(judge, datum);
    if (verdict->is_decided)
        return verdict->is_guarded;
    verdict->is_decided = true;
    struct datum *pointer = datum->is_pointee ? map_get(judge->data, datum->decl) : NULL;
    if (has_guard(datum) || is_covered_from_outside(judge, datum))
        return verdict->is_guarded = true;
    /* Reaching the pointee means reading the pointer, so a guard on that says enough. */
    if (!may_be_guarded(datum) || !is_in_sources(judge->inference, datum->decl->site) ||
        (pointer && decide(judge, pointer)))
        return false;
    verdict->guard = choose_guard(judge->inference, datum);
    return verdict->is_guarded = verdict->guard;
}

/* Neighbouring bit-fields are one memory location, so they get one guard or none. */
static void guard_bit_fields(struct judge *judge, struct datum *datum, struct guard *guard)
{
    decl_list members = run_around(datum->decl), run = {0};
    list_each (member, members)
        if ((*member)->name && !(*member)->is_const)
            list_push(judge->inference->arena, &run, *member);
    struct scribe *scribe = judge->inference->scribe;
    list_each (member, run) {
        struct proposal proposal = proposal_for(&(struct datum){.decl = *member}, guard);
        const char *reason = scribe->write(scribe, &proposal, false);
        if (reason)
            scribe->leave_out(scribe, &proposal, reason);
        if (reason || (*member)->discipline)
            return;
    }
    list_each (member, run) {
        const struct datum neighbour = {.decl = *member};
        if (propose(judge->inference, proposal_for(&neighbour, guard)))
            adopt(&neighbour, guard);
    }
}

static void note_user(struct inference *inference, struct use *use)
{
    *map_slot(inference->users, use->function) = use;
    if (!use->covers.count && term_decl(use->address) &&
        term_decl(use->address)->kind == IR_FIELD &&
        (use->excuse == EXCUSE_ALONE || use->excuse == EXCUSE_PRIVATE))
        *map_slot(inference->loners, use->function) = use;
}

void infer_guards(struct inference *inference)
{
    struct judge judge = {inference, map_new(inference->arena), map_new(inference->arena)};
    list_each (datum, inference->evidence.data)
        if (!(*datum)->is_pointee)
            *map_slot(judge.data, (*datum)->decl) = *datum;
    list_each (each, inference->evidence.data) {
        struct datum *datum = *each;
        if (!decide(&judge, datum))
            continue;
        struct guard *guard = verdict_on(&judge, datum)->guard;
        if (guard && is_in_run(datum->decl) && datum->decl->parent->kind == IR_STRUCT)
            guard_bit_fields(&judge, datum, guard);
        else if (guard && propose(inference, proposal_for(datum, guard)))
            adopt(datum, guard);
        list_each (use, datum->uses)
            note_user(inference, *use);
    }
    /* The checker remembers which structs have no guards. */
    list_each (record, inference->recorded->records)
        (*record)->guards_within = 0;
}
