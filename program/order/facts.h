/* Facts that hold where a thread waits. Each can only rule a deadlock out, so of two sets the
   smaller says all that the larger does, and forgetting one is safe. */
#ifndef RACETYPE_FACTS_H
#define RACETYPE_FACTS_H

#include "../calls/calls.h"

enum fact_kind {
    FACT_HELD,           /* SUBJECT is held in MODE. */
    FACT_RELEASED,       /* SUBJECT, a caller's lock, has been let go. */
    FACT_ORDERED,        /* SUBJECT <= OTHER. */
    FACT_BEYOND,         /* The wanted lock is reached by following the link SUBJECT. */
    FACT_HELD_BY_HELD,   /* SUBJECT is held, where `return` stands for the held lock. */
    FACT_HELD_BY_WANTED, /* The same, of the wanted lock. */
    FACT_RANK,           /* The wanted lock comes after the held one by the key SUBJECT; */
    FACT_REVERSE_RANK,   /* or before it. */
};

struct fact {
    enum fact_kind kind;
    enum lock_mode mode;
    term subject, other;
};

/* A handful at most, so a plain list. */
typedef LIST(struct fact) fact_list;

bool facts_contain(fact_list facts, struct fact fact);
void facts_add(struct arena *arena, fact_list *facts, struct fact fact);
bool facts_include(fact_list whole, fact_list part);
/* Whether one can stand for the other: the same facts, in the same words and order. */
bool facts_identical(fact_list a, fact_list b);
fact_list facts_in_common(struct arena *arena, fact_list a, fact_list b);
fact_list facts_copy(struct arena *arena, fact_list facts);
/* Whether a fact of KIND is about LOCK, which may be null. */
bool facts_cover(fact_list facts, enum fact_kind kind, term lock);
/* Whether A's locks of one kind and B's of another cannot all be held at once. */
bool facts_exclude(fact_list a, enum fact_kind a_kind, fact_list b, enum fact_kind b_kind);

/* Whether SHAPE, which may be null, has a part that means nothing outside its function. */
static inline bool is_local_term(term shape)
{
    return shape && shape->traits & (HAS_VAR | HAS_LOCAL);
}

/* Whether SHAPE, which may be null, is one that its function's callers choose. */
static inline bool is_given(term shape)
{
    return shape && shape->traits & HAS_PARAM && !is_local_term(shape);
}

/* Whether STEP is in a loop that takes each lock of a range, and HELD is those taken so far. */
static inline bool is_being_swept(const struct held_lock *held, const struct step *step)
{
    return held->lock->traits & HAS_EACH && held->site == step->site && step->in_loop;
}

/* Adds what STEP knows, but for the locks that FACTS already say are released. */
void facts_add_step(struct arena *arena, fact_list *facts, const struct step *step);
/* Adds those of the callee's facts that the caller can say. */
void facts_add_translated(struct arena *arena, fact_list *facts, fact_list inner,
                          const struct call *call);

#endif
