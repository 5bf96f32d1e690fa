/* Small sets of facts, and how they cross a call. */
#include "facts.h"

#include <string.h>

/* Beyond this many, facts are forgotten. */
enum { MOST_FACTS = 48 };

bool facts_contain(fact_list facts, struct fact fact)
{
    list_each (known, facts)
        if (known->kind == fact.kind && known->mode == fact.mode &&
            term_same(known->subject, fact.subject) &&
            (!fact.other || term_same(known->other, fact.other)))
            return true;
    return false;
}

void facts_add(struct arena *arena, fact_list *facts, struct fact fact)
{
    if (facts->count < MOST_FACTS && !facts_contain(*facts, fact))
        list_push(arena, facts, fact);
}

bool facts_include(fact_list whole, fact_list part)
{
    if (part.count > whole.count)
        return false;
    list_each (fact, part)
        if (!facts_contain(whole, *fact))
            return false;
    return true;
}

bool facts_identical(fact_list a, fact_list b)
{
    return a.count == b.count && (!a.count || memcmp(a.at, b.at, a.count * sizeof *a.at) == 0);
}

fact_list facts_in_common(struct arena *arena, fact_list a, fact_list b)
{
    fact_list common = {0};
    list_each (fact, a)
        if (facts_contain(b, *fact))
            list_push(arena, &common, *fact);
    return common;
}

fact_list facts_copy(struct arena *arena, fact_list facts)
{
    return (fact_list){arena_copy(arena, facts.at, facts.count * sizeof *facts.at), facts.count,
                       facts.count};
}

bool facts_cover(fact_list facts, enum fact_kind kind, term lock)
{
    list_each (fact, facts)
        if (lock && fact->kind == kind && term_covers(fact->subject, lock))
            return true;
    return false;
}

bool facts_exclude(fact_list a, enum fact_kind a_kind, fact_list b, enum fact_kind b_kind)
{
    list_each (mine, a) {
        if (mine->kind != a_kind)
            continue;
        list_each (theirs, b)
            if (theirs->kind == b_kind &&
                (mine->mode == MODE_EXCLUSIVE || theirs->mode == MODE_EXCLUSIVE) &&
                term_same(mine->subject, theirs->subject))
                return true;
    }
    return false;
}

void facts_add_step(struct arena *arena, fact_list *facts, const struct step *step)
{
    list_each (held, step->held)
        if (!is_being_swept(held, step) && !facts_cover(*facts, FACT_RELEASED, held->lock))
            facts_add(arena, facts, (struct fact){FACT_HELD, held->mode, held->lock, NULL});
    list_each (lock, step->released)
        facts_add(arena, facts, (struct fact){.kind = FACT_RELEASED, .subject = *lock});
    list_each (known, step->orderings)
        facts_add(
            arena, facts,
            (struct fact){.kind = FACT_ORDERED, .subject = known->lesser, .other = known->greater});
}

void facts_add_translated(struct arena *arena, fact_list *facts, fact_list inner,
                          const struct call *call)
{
    list_each (fact, inner) {
        struct fact outer = {fact->kind, fact->mode, call_translate(call, fact->subject),
                             call_translate(call, fact->other)};
        if (outer.subject && (outer.other || !fact->other))
            facts_add(arena, facts, outer);
    }
}
