/* Between the files of the race pass. races.c has the table of contents. */
#ifndef RACETYPE_RACES_H
#define RACETYPE_RACES_H

#include "../calls/threads.h"
#include "../evidence/params.h"
#include "program.h"
#include "signals.h"

/* How far a finding is from being a proof. Each weak link in the reasoning adds to it. */
enum doubt_cost {
    DOUBT_SHARED_CALL = 1, /* The callee is not told apart from its other uses. */
    DOUBT_MERGED = 2,
    DOUBT_GUESSED_CALL = 4,
    DOUBT_WILD_POINTER = 3,
    DOUBT_SHOWN = 8, /* Up to here, a race is shown without other evidence. */
    DOUBT_SHOWN_WHEN_LARGE = 6,
    DOUBT_OUTSIDE = 20,  /* Only callers out of view could run the two at once. */
    DOUBT_EXCUSED = 100, /* They follow a pattern that is usually safe. */
};

/* A lock that is held, wherever up the calls it was taken. */
struct hold {
    const struct held_lock *source;
    term lock; /* Grounded; null once a shared instance has lost the name. */
    struct pointer pointer;
    /* Bit N: it is inside, or is the lock of what leads to, the object that was passed as parameter
       N of the nearest shared instance. */
    uint32_t inside_params, over_params;
    const struct instance *lender; /* It is not this thread but its creator that holds it. */
};

typedef LIST(struct hold) hold_list;

/* One way in which an instance is entered, or several that have been merged. */
struct visit {
    struct instance *instance;
    struct moment moment;
    struct instance *thread;  /* Where its thread began; null if in several places. */
    const struct link *spawn; /* What started that, if anything in view. */
    hold_list holds;
    struct progress progress;
    uint32_t private_params; /* Bit N: no other thread can reach what parameter N points at. */
    uint32_t doubt;
    bool is_from_outside; /* It comes of an entry other than `main`. */
    bool is_replaced;
};

enum relation {
    RELATION_NONE,
    RELATION_INSIDE,  /* The lock and the data are parts of one object. */
    RELATION_LINKED,  /* Pointers lead from one object to both. */
    RELATION_INDEXED, /* The lock is picked by the index of the data. */
};

/* A hold, as it stands to the data of one access. */
struct protection {
    struct hold hold;
    enum relation relation;
    term formula; /* What leads from the data to the lock, if that is known. */
};

typedef LIST(struct protection) protection_list;

enum origin_kind {
    ORIGIN_NONE,
    ORIGIN_FRESH,   /* An allocation or a local. */
    ORIGIN_COUNTER, /* It is another in each round of a loop. */
    ORIGIN_TAKEN,   /* Removed from shared memory, or drawn like a ticket. */
};

/* What may make an address one thread's own. */
struct origin {
    enum origin_kind kind;
    const struct link *spawn; /* It came through this thread's argument. */
    const struct instance *instance;
    term key;          /* The allocation or the counter, in INSTANCE; */
    uint32_t position; /* and where it is used there. */
    bool is_homemade;  /* The object is a local or an allocation of this very thread. */
    bool is_pointer;   /* KEY is one, and not an index. */
    bool is_last_user; /* It comes of a test of a count, which this thread has taken one from. */
    const struct link *through; /* As SPAWN, whatever the kind. */
    /* An index is read from what this thread was given, and its creator stored GIVEN there. */
    const struct link *indexed_by;
    term given;
};

struct access {
    const struct visit *visit;
    const struct step *step;
    struct moment moment;
    struct spot spot; /* Without an object, if through a wild pointer. */
    int32_t size;
    bool is_write;
    bool is_sole_spot; /* Its pointer leads nowhere else. */
    protection_list guards;
    struct progress progress;
    struct origin origin;
    uint32_t doubt;
};

/* An object; or a field, in whichever object a wild pointer leads to. */
struct location {
    struct object *object;
    LIST(struct access *) accesses;
};

struct race {
    const struct access *first, *second;
    struct ir_decl *decl; /* The field or variable, if there is one. */
    uint32_t doubt;
    const struct breach *breach; /* That bears it out, if any. */
    bool is_replaced;            /* By a breach, which says it better. */
};

/* A use of a field or variable without the lock that it usually has. */
struct breach {
    const struct datum *datum;
    const struct guard *guard;
    const struct use *use, *rival; /* RIVAL has the lock. */
    const struct call *lapse;      /* If USE's function usually has it: a call that does not. */
    struct ir_function *culprit;   /* Whose STEP that use or that call is. */
    const struct step *step;
    const struct visit *thread; /* One that can get there, other than the first; or null. */
    uint32_t keepers, breakers; /* Functions that use the datum with the lock, and without. */
    double likelihood;
    bool is_weak;
};

/* As likely as not. */
#define EVEN 0.5

struct races {
    struct arena *arena;
    struct unfolding *unfolding;
    struct threads *threads;
    struct signals *signals;
    LIST(const struct visit *) starts; /* Of threads. */
    LIST(struct location *) locations;
    LIST(struct race *) found;
    LIST(struct breach *) breaches;
    struct map *optional_locks, *alone, *races_by_subject;
    const struct location *overflow; /* One with too many accesses to compare them all. */
};

/* visits.c */
void find_visits(struct races *races);
hold_list holds_at(struct races *races, struct arena *arena, const struct visit *visit,
                   const struct step *step);
/* Whether ADDRESS lies in what VISIT's caller had to itself, and it still does at STEP. */
bool is_privately_lent(const struct visit *visit, const struct step *step, term address);
/* Whether no other thread exists at STEP. */
bool is_alone(struct races *races, const struct visit *visit, const struct step *step);
/* Whether several threads may be making VISIT at once. */
bool is_one_of_many(const struct visit *visit);
/* Whether OBJECT may stand for more than one at a time. */
bool is_many(const struct object *object);

/* optional.c */
void find_optional_locks(struct races *races);
/* Whether STEP differs from another of its instruction only by locks that are switched off. */
bool lacks_optional_lock(const struct races *races, const struct instance *instance,
                         const struct step *step);

/* guards.c */
struct protection relate(struct races *races, struct instance *instance, struct hold hold,
                         term address);
bool is_same_hold(const struct hold *a, const struct hold *b);
bool have_common_lock(struct races *races, const struct access *a, const struct access *b);
/* Whether some lock of A may be one of B's. */
bool hold_alike_locks(const struct access *a, const struct access *b);

/* origins.c */
struct origin find_origin(struct races *races, struct instance *instance, const struct step *step);

/* owners.c */
bool are_each_own(struct races *races, const struct access *a, const struct access *b);

/* orderings.c */
void count_senders(struct races *races);
bool are_surely_ordered(struct races *races, const struct access *a, const struct access *b);
bool are_likely_ordered(struct races *races, const struct access *a, const struct access *b);

/* accesses.c */
void find_accesses(struct races *races);
/* Locks, streams and annotated data look after themselves, or the checker does. */
bool is_exempt(term address);
/* The address that STEP reads or writes, as the body says it and on all paths. */
term written_address(const struct step *step);

/* pairs.c */
void find_pairs(struct races *races);

/* breaches.c */
void find_breaches(struct races *races);

/* ranking.c */
struct race_report rank_findings(struct races *races);

/* wording.c */
struct finding *word_race(const struct race *race);
struct finding *word_breach(const struct breach *breach);
void add_breach_note(struct finding *finding, const struct breach *breach);
const char *spell_access(const struct access *access);

#endif
