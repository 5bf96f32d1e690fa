/* What the solver knows at one point of a function, on some set of paths.

   A state is a handful of short lists, searched from end to end: real code holds few locks at
   once, and every list has a bound. Copies share their lists until one of them writes. */
#ifndef RACETYPE_STATE_H
#define RACETYPE_STATE_H

#include "ir.h"

struct hold {
    term lock;
    enum lock_mode mode;
    uint8_t depth;
    bool from_caller; /* The contract says that it is held on entry. */
    bool is_asserted; /* Held by somebody's word, and so not ours to release. */
    bool is_forgiven; /* A fault about it has been reported. */

    term gap;         /* The one lock that an EACH leaves out, or null. */
    uint32_t sweeper; /* The header of the loop that takes each of them, or 0. */
    site_id site;
    struct ir_decl *callee;   /* Whose call at SITE took it, */
    const struct hold *inner; /* and where in there. */
};

struct fact {
    term value;
    struct range range;
    site_id site; /* The test that it comes from, */
    term test;
    bool test_held;          /* and which way that went. */
    bool is_decisive;        /* It tells this state from one with other locks. */
    bool is_under_lock;      /* It may not have been so before we took our locks. */
    uint32_t retested_until; /* The last block that tests the same thing again. */
    uint32_t epoch;          /* Of the state, when this was learned. */
};

struct binding {
    uint32_t var;
    term value;
};

enum cell_kind {
    CELL_VALUE,  /* ADDRESS holds VALUE. */
    CELL_FILLED, /* Each part of the region holds the constant VALUE, or a part of that variable. */
    CELL_COPIED, /* The region holds what the one at VALUE held. */
};

struct cell {
    term address, value;
    int64_t size; /* Of a region; 0 for the whole object. */
    enum cell_kind kind : 8;
    bool is_decisive;
    bool is_number;      /* And no index or thread handle, so that callers are seldom told. */
    bool is_exposed;     /* Other code may have written it since. */
    uint32_t stepped_in; /* The block in which a callee made it from what it was; or 0. */
};

enum ownership {
    OWNED_PRIVATE,   /* No other thread can reach the object. */
    OWNED_LOCK,      /* SUBJECT is a lock that nobody else can be using. */
    OWNED_LENT,      /* Given to code out of view. */
    OWNED_GIVEN,     /* Private but for the threads that were given it. */
    OWNED_PUBLISHED, /* Stored where other threads can see it. */
};

struct owned {
    term subject;
    enum ownership status;
    bool is_allocated;   /* It did not exist before SUBJECT was defined. */
    bool is_handed_back; /* Published only through the out-parameter HOLDER. */
    bool is_dying;       /* Its lock has been destroyed, so nobody will keep it. */
    bool is_in_sight;    /* A thread that is started could find it, though none is using it yet. */
    term lock;           /* The shape of an OWNED_LOCK. */
    /* A loop that hands out an array one element a round: the element that it has just given, or
     * the one that it is yet to give. */
    term element;
    bool element_is_given;
    term holder; /* A private object in which a pointer to it is kept, or null. */
    site_id site;
};

struct thread {
    uint32_t position;
    term handle;  /* Null once it stands for many. */
    term kept_at; /* Where the handle was stored, or null. */
    term argument;
};

/* Why a lock is not held: it was released, or its lack has been reported already. */
struct lapse {
    term lock; /* Null for "any lock". */
    site_id site;
    struct finding *report;
    bool was_asserted; /* Taking it again only gives it back. */
};

/* Whether a plain lock call has failed on these paths. */
enum doubt { DOUBT_NONE, DOUBT_TESTED, DOUBT_UNNOTICED };

/* The last lock call that could fail, did. */
struct failure {
    term result;
    struct hold hold; /* What success would have given. */
    bool is_noticed;  /* A test has parted it from success. */
    int64_t usual;    /* The error that is to be expected, or 0. */
};

typedef LIST(struct event *) event_list;

/* The lock that the lock parameter at POSITION stands for in OBJECT. See typing.h. */
struct ghost {
    term object, lock;
    uint32_t position;
    site_id site;     /* Where it was chosen. */
    term rivals[2];   /* If it has been lost: what it was. */
    event_list needs; /* Of a guard: what writing the object takes. */
};

typedef LIST(struct ghost) ghost_list;
typedef LIST(struct hold) hold_list;
typedef LIST(struct fact) fact_list;

struct state {
    hold_list holds;
    hold_list released; /* Locks of the caller, where the contract is being inferred. */
    fact_list facts;
    LIST(struct binding) bindings;
    LIST(struct cell) cells;
    LIST(struct owned) owned;
    LIST(struct thread) threads;
    term_list joined; /* Handles of threads that the caller started. */
    LIST(struct lapse) lapses;
    LIST(struct pending *) pending;
    ghost_list ghosts;

    uint32_t bound_vars; /* As in struct term_node. */
    enum doubt doubt;
    const struct failure *failure;
    uint32_t epoch;           /* Changes whenever memory may have. */
    uint32_t synchronized_at; /* The position at which it last did. */
    bool may_have_spawned, has_synchronized;
    bool forgot_locals; /* OWNED overflowed, so no local counts as private by default. */
    bool is_dead;       /* These paths cannot be taken. */
    bool is_done;       /* The block that it waits at has been run with it. */
    site_id left_at;    /* The early return that was taken. */
    term result;
};

typedef LIST(struct state *) state_list;

/* A list with no capacity is shared. These make it the state's own before changing it. */
#define list_own(arena, list)                                                                      \
    ((list)->capacity ? (void)0                                                                    \
                      : (void)((list)->at = list_grow(arena, (list)->at, (list)->count,            \
                                                      &(list)->capacity, sizeof *(list)->at)))
#define list_edit(arena, list, index) (list_own(arena, list), &(list)->at[index])
#define list_remove(arena, list, index)                                                            \
    do {                                                                                           \
        uint32_t gap_ = (index);                                                                   \
        list_own(arena, list);                                                                     \
        (list)->count--;                                                                           \
        __builtin_memmove(&(list)->at[gap_], &(list)->at[gap_ + 1],                                \
                          ((list)->count - gap_) * sizeof *(list)->at);                            \
    } while (0)
/* Moves a list to the lasting arena, shared. */
#define list_keep(list)                                                                            \
    ((list)->at = (list)->count                                                                    \
                      ? arena_copy(lasting(), (list)->at, (list)->count * sizeof *(list)->at)      \
                      : NULL,                                                                      \
     (list)->capacity = 0)
/* Removes each ITEM for which CONDITION holds. */
#define list_remove_if(arena, list, item, condition)                                               \
    for (uint32_t index_ = (list)->count; index_-- > 0;) {                                         \
        const __typeof__(*(list)->at) *item = &(list)->at[index_];                                 \
        if (condition)                                                                             \
            list_remove(arena, list, index_);                                                      \
    }

struct state *state_copy(struct arena *arena, struct state *state);
/* Only what says which value a term has, so that the other lists need not be shared. */
struct state *state_copy_names(struct arena *arena, struct state *state);
bool state_shares_lists(const struct state *a, const struct state *b);
/* A copy that shares nothing, in the lasting arena. */
struct state *state_keep(const struct state *state);

#endif
