/* What a call does, as its caller sees it: events, then one of several outcomes.

   Declared contracts, the table of known functions and what is inferred from a body all come out
   in this one form, and an access is an event too. So one piece of code judges an event, whether
   it happens here or three calls down. Terms are over the callee's parameters. */
#ifndef RACETYPE_EFFECTS_H
#define RACETYPE_EFFECTS_H

#include "../annotations/known.h"
#include "state.h"

enum event_kind {
    EVENT_NEED,     /* SUBJECT, or one of ALTERNATIVES, must be held in MODE. */
    EVENT_TAKE,     /* Takes the lock SUBJECT. */
    EVENT_END,      /* Ends the thread, so no lock may be held. */
    EVENT_EXCLUDE,  /* SUBJECT must not be held. */
    EVENT_UNSHARED, /* No other thread may be able to reach the object at SUBJECT. */
    EVENT_TOUCH,    /* Reads or writes at the address SUBJECT. */
    EVENT_ESCAPE,   /* Stores the pointer SUBJECT at DATA, or hands it on if that is null. */
    EVENT_CALLBACK, /* Calls SUBJECT with ALTERNATIVES as its arguments. */
};

enum purpose {
    FOR_READ,
    FOR_WRITE,
    FOR_CALL,
    FOR_RELEASE,
    FOR_WAIT,
    FOR_TRY,     /* Of a take that does not block. */
    FOR_DESTROY, /* Of an exclusion. */
    FOR_THREAD,  /* Of an escape. */
};

struct event {
    enum event_kind kind;
    enum purpose purpose;
    enum lock_mode mode;
    term subject;           /* Of a need: null if any lock will do, or none can. */
    term_list alternatives; /* Of an escape to a thread: its routine. */
    term data;              /* The address that is accessed. */
    term owner;             /* The object whose annotation asks for the lock. */

    struct ir_decl *guarded; /* The field or variable that bears that annotation. */
    site_id declared;        /* The annotation. */
    bool is_readonly;

    /* Of a touch: the struct as which it is accessed, or with IS_RAW, SIZE bytes (0: all). */
    term as_written; /* SUBJECT may have been cut down to the parameter that it starts from. */
    struct ir_type *type;
    int64_t size;
    bool is_raw, is_atomic;
    const struct contract *contract; /* Of an escape: what the receiving pointer promises. */

    struct ir_function *function; /* Where it happens; null for a contract's own. */
    site_id site;
    struct ir_decl *callee; /* What is called at SITE, */
    struct event *inner;    /* and the event in there. */
    bool is_inherited;      /* INNER is a need too. */

    /* How things stood in the callee. */
    hold_list holds, released;
    fact_list conditions;
    site_id released_at;
    bool after_spawn, after_sync, is_published;
    site_id escapes_at;     /* Where its function is put in a pointer that does not meet it, */
    const char *escape;     /* and how. */
    bool is_met;            /* Some caller does hold the lock. */
    struct finding *report; /* If none does: the one report for all the calls. */
    bool is_reported;       /* At its own site, so that callers need not be blamed. */
};

struct effects {
    event_list events;
    struct bound_signature *bound;          /* See typing.h; or null. */
    state_list outcomes;                    /* None if it never returns. */
    uint32_t lock_params;                   /* Bit N: parameter N helps to name a lock. */
    bool concerns_locks;                    /* It takes, needs or excludes one. */
    bool has_demands;                       /* Of its arguments, other than for locks. */
    bool hands_out_guarded;                 /* It returns or stores a pointer into guarded data. */
    bool may_tear_down, may_store_pointers; /* Here or in a callee, even if IS_BRIEF. */
    bool is_brief;                        /* Its body is in view, but was not looked at closely. */
    uint64_t moved_locks, stored_numbers; /* As in ir_body, here or in a callee. */
    bool tears_down;                      /* It sets up or destroys one. */
    bool is_from_body;                    /* Its touches and escapes are known. */
    bool describes_memory; /* Its outcomes come from the body too, and not from a contract. */
    bool is_pure;          /* It changes nothing. */
    bool is_inferred;      /* Its needs are its callers' to meet. */
    bool use_is_accounted; /* Its address has been followed to a call or a pointer. */
    bool leak_is_reported;
};

static inline bool keeps_locks(const struct state *exit)
{
    list_each (hold, exit->holds)
        if (!hold->from_caller)
            return false;
    return !exit->released.count;
}

/* Whether it surely returns, with the locks that it was called with. */
static inline bool is_neutral(const struct effects *effects)
{
    return effects->outcomes.count == 1 && keeps_locks(effects->outcomes.at[0]);
}

/* contract.c */
extern IN_THIS_MODULE struct contract no_contract;
const struct effects *make_contract_effects(struct contract *contract);
static inline const struct effects *contract_effects(struct contract *contract)
{
    contract = contract ? contract : &no_contract;
    return contract->effects ? contract->effects : make_contract_effects(contract);
}
/* Whether CONTRACT says which locks are held on entry and on return. */
bool contract_is_complete(const struct contract *contract);
/* What is wrong if CONTRACT has too many outcomes to list; or null. */
const char *check_conditions(const struct contract *contract);
void effects_note_event(struct effects *effects, struct event *event);

#endif
