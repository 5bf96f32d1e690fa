/* The part of the type system that goes beyond locksets: lock parameters, thread-confined types
   and strict mode. It rides on the solver's paths, and is never entered for a file that uses none
   of the three. docs/guarantee.md has its rules. */
#ifndef RACETYPE_TYPING_H
#define RACETYPE_TYPING_H

#include "../solver/solver.h"

/* What the unit uses. */
extern struct typing {
    bool is_used; /* Any of the rest. */
    bool is_strict, has_confined, binds_through_locals;
    uint32_t arity;               /* The most lock parameters that any struct has. */
    LIST(struct ir_type *) types; /* Those that have lock parameters, or are shared or confined. */
    decl_list globals;            /* Those that are defined here. */
    struct ir_unit *unit;
    finding_list *findings;
    /* Of the function that is being solved. */
    term_list params;
    struct map *merges; /* By variable: see bindings_needs.c. */
} typing IN_THIS_MODULE;

/* What a function's callers must see to, and what they learn, over its parameters. */
struct bound_signature {
    LIST(struct agreement) agreements;
    ghost_list result; /* The ghosts are those of `return`. */
    /* In strict mode: the parameters that may be returned, and those from which a pointer that
       gets away can be reached. */
    uint32_t returned, leaked;
};

/* Two locks that must be one. */
struct agreement {
    term given, wanted;
    struct ir_type *type; /* Whose lock it is, or null. */
    site_id site;
};

/* ---- typing.c: where the solver comes in ---- */

/* These two stand before and after the solving of every function. */
void start_typing(struct ir_unit *unit, const struct check_options *options,
                  finding_list *findings);
void finish_typing(struct arena *arena);
void type_function(struct solver *solver);
void type_insn(struct solver *solver, struct state *state);
/* NAMED is a new value of an annotated variable. */
void type_assignment(struct solver *solver, struct state *state, term named);
void type_call(struct solver *solver, struct state *state, const struct call *call);
void type_result(struct solver *solver, struct state *state, const struct call *call);
void type_return(struct solver *solver, struct state *state);
void type_escape(struct solver *solver, struct state *state, const struct event *escape);
/* The parameters and result of what CALL calls, or null. */
struct ir_type *signature_called(const struct call *call);
struct bound_signature *own_signature(struct solver *solver);

/* ---- bindings.c: which lock a ghost stands for ---- */

/* Ghosts are told apart by position. After the lock parameters come those that strict mode gives to
   any pointer. */
enum {
    MOST_LOCK_PARAMS = 16,
    GUARD_POSITION = MOST_LOCK_PARAMS, /* The locks that guard its data. */
    INNER_POSITION,                    /* If that is a pointer too: those that guard its data. */
    ORIGIN_POSITION,                   /* The set of parameters that it may be. */
};
enum placeholder {
    PLACEHOLDER_FRESH = 1, /* The binding is still to be chosen. */
    PLACEHOLDER_OWN,       /* Likewise, and until then all that has it is this thread's alone. */
    PLACEHOLDER_LOST,      /* It differs from path to path. */
};

struct ir_decl *ghost_at(uint32_t position);
term placeholder(uint32_t var, enum placeholder kind, struct ir_decl *parameter);
bool is_placeholder(term lock, enum placeholder kind);
bool is_any_placeholder(term lock);
const struct ghost *find_ghost(const struct state *state, term object, uint32_t position);
void set_ghost(struct solver *solver, struct state *state, struct ghost ghost);
/* The lock that PARAMETER stands for in what POINTER leads to; a ghost if that is not known. */
term resolve_ghost(const struct state *state, term pointer, struct ir_decl *parameter);
/* As that, by position, and null if POINTER is null or has no such binding. */
term bound_lock(const struct state *state, term pointer, uint32_t position);
/* LOCK, with what has been chosen since it was resolved. */
term current_lock(const struct state *state, term lock);
/* Whether LOCK is a ghost that will take the first binding it is given. */
bool is_unbound(const struct solver *solver, term lock);
/* Whether LOCK is a ghost of a parameter, in a function all of whose calls are in view. */
bool is_left_to_callers(const struct solver *solver, term lock);
bool has_only_seen_calls(const struct solver *solver);
/* Whether LOCK is a ghost of the null pointer. */
bool is_of_null(term lock);
/* The unbound ghost OPEN becomes LOCK. */
void choose_binding(struct solver *solver, struct state *state, term open, term lock, site_id site);
/* A lock of a field's or a variable's annotation, as that would name it. */
const char *spell_declared_lock(term lock);
/* `struct node<l->lock>`. */
const char *spell_bound_type(struct ir_type *type, term_list locks);

/* ---- bindings_declared.c ---- */

/* What is under all of TYPE's pointers and arrays. */
struct ir_type *innermost_type(struct ir_type *type);
/* The struct that TYPE is or leads to, if bindings apply to it; or null. */
struct ir_type *bound_record(struct ir_type *type);
/* Whether RECORD has no lock parameters, but passes on those of its holder, as a list head does. */
bool is_carrier(struct ir_type *record);
term_list declared_binding(struct ir_decl *decl);
site_id binding_site(const struct ir_decl *decl);
/* Reports DECL, once, if it lacks a binding that it must have. */
bool lacks_binding(struct ir_decl *decl);
/* Whether TYPE is a struct with lock parameters, or points at one without binding it. */
bool leads_to_lock_params(struct ir_type *type);
/* A declaration whose binding names its lock through the value of DECL, or null. */
struct ir_decl *bound_through(struct ir_decl *decl);
void check_member_bindings(struct ir_type *record);
void study_bindings(void);
void check_declared_bindings(void);
/* Calls VISIT for each variable or field whose value LOCK depends on. */
void each_load(term lock, void (*visit)(struct ir_decl *loaded, struct ir_decl *user),
               struct ir_decl *user);

/* ---- bindings_locals.c ---- */

void resolve_locals(struct solver *solver);

/* ---- bindings_flow.c ---- */

/* Where a pointer goes. */
struct target {
    term locks[MOST_LOCK_PARAMS];
    struct ir_type *type;
    const char *(*spell)(const struct target *target);
    term address;
    struct ir_decl *decl, *callee;
};

struct target place_at(const struct state *state, term address, struct ir_type *type);
/* What DECL is declared to take, in CALL's terms. */
struct target declared_target(struct state *state, const struct call *call, struct ir_decl *decl);
/* Those at the start of LOCKS that are not null. */
term_list known_locks(term *locks);
/* Makes the two locks one, if they can be. */
bool agree(struct solver *solver, struct state *state, struct agreement agreement);
bool leave_to_callers(struct solver *solver, struct agreement agreement);
void check_binding(struct solver *solver, struct state *state, term value, struct target *target,
                   site_id site);
void make_fresh(struct solver *solver, struct state *state, term pointer, uint32_t var,
                enum placeholder kind);
void bind_store(struct solver *solver, struct state *state, term address, term value, site_id site);
void bind_variable(struct solver *solver, struct state *state, term named);
void rebind(struct solver *solver, struct state *state, term pointer);
void check_lock_is_kept(struct solver *solver, struct state *state, term address, term value);

/* ---- bindings_calls.c ---- */

void bind_arguments(struct solver *solver, struct state *state, const struct call *call);
void bind_result(struct solver *solver, struct state *state, const struct call *call);
void bind_return(struct solver *solver, struct state *state);
/* If VALUE is a function, it is put in POINTER. */
void bind_function(struct solver *solver, term value, struct ir_decl *pointer, site_id site);

/* ---- bindings_needs.c ---- */

/* The variable of MOVE comes along EDGE with LOCK as its first binding. */
void note_merge(const struct solver *solver, const struct ir_edge *edge, const struct ir_move *move,
                term lock);
/* NEED is not met. True if bindings explain that, and it has been dealt with. */
bool settle_by_binding(struct solver *solver, struct state *state, const struct event *need);

/* ---- bindings_paths.c ---- */

/* VALUES are about to become those of EDGE's PHIs. */
void carry_ghosts(struct solver *solver, struct state *state, const struct ir_edge *edge,
                  const term *values);
void drop_dead_ghosts(struct solver *solver, struct state *state, uint32_t block);
bool ghosts_conflict(const struct solver *solver, const struct state *a, const struct state *b);
/* True if INTO has changed. */
bool merge_ghosts(struct solver *solver, struct state *into, const struct state *from,
                  uint32_t block);
/* GHOST is found to be RIVAL too, at VAR. */
struct ghost lost_ghost(struct ghost ghost, term rival, uint32_t var);
const char *how_it_was_lost(const struct ghost *ghost);

/* ---- sharing.c ---- */

/* Adds KEY to *SET, which is made if null. */
bool is_first_time(struct map **set, const void *key);
/* Reports DECL, or the fields in it, if what it holds has no discipline. WHY says that it is
 * shared. */
void check_storage(struct ir_decl *decl, const struct finding_note *why);
void check_members(struct ir_type *record, const struct finding_note *why);
/* Whether all of TYPE is safe to share, whatever holds it; and whether any of it is meant to be. */
bool is_self_disciplined(struct ir_type *type);
bool has_some_discipline(struct ir_type *type);
void check_shared_type(struct ir_type *type);
void check_confined_global(struct ir_decl *global);
void check_confined_escape(struct solver *solver, struct state *state, const struct event *escape);
bool lies_in_confined_data(term address);
/* Whether ADDRESS is, by the look of it, memory for other threads to use too. */
bool is_shared_place(const struct state *state, term address);
/* Where ESCAPE stores its pointer, if need be in a callee's terms; or null. */
term destination_of(const struct event *escape);

/* ---- strict_data.c ---- */

/* Whether a plain pointer to TYPE may be shared, if its fields turn out to be in order. */
bool may_be_shared(struct ir_type *type);
void note_global(struct ir_decl *global);
/* Other threads can reach a TYPE, as HOW tells of SITE. With IS_COVERED, it has a guard already. */
void note_shared_type(struct ir_type *type, bool is_covered, site_id site, const char *how);
void check_strict_declarations(void);

/* ---- strict_advice.c ---- */

void note_usage(struct solver *solver, struct state *state, const struct event *touch);
/* Adds the annotation that would give DECL a discipline, or its pointee one. */
void advise_storage(struct finding *finding, struct ir_decl *decl);
void advise_pointee(struct finding *finding, struct ir_decl *decl);
void advise(struct finding *finding, struct ir_decl *decl, const char *annotation, const char *how);

/* ---- strict_pointers.c ---- */

/* What guards the data at POINTER; without a lock if nothing does. */
struct ghost guard_of(struct solver *solver, struct state *state, term pointer);
/* What guards the data at *POINTER. */
struct ghost inner_guard_of(struct solver *solver, struct state *state, term pointer);
/* The part of guard_of that cannot be read off the way POINTER was reached. */
struct ghost carried_guard(struct solver *solver, struct state *state, term pointer);
/* Whether FIELD points from one link of an intrusive list to another. */
bool is_link(struct ir_decl *field);
void check_kept_pointer(struct solver *solver, struct state *state, const struct event *escape);
/* VALUE goes into VARIABLE, whose annotations are over ARGUMENTS. */
void check_guarded_variable(struct solver *solver, struct state *state, struct ir_decl *variable,
                            term value, term_list arguments);
void check_guarded_arguments(struct solver *solver, struct state *state, const struct call *call);
void check_returned_pointer(struct solver *solver, struct state *state);
void import_guard(struct solver *solver, struct state *state, const struct call *call);

/* ---- strict_origins.c ---- */

/* For OBJECT, which is given the value of POINTER. */
struct ghost origin_of(const struct state *state, term object, term pointer);
/* Judges the touch or escape EVENT of each parameter that its subject may be. */
void judge_origins(struct solver *solver, struct state *state, const struct event *event);
void note_result_origin(struct solver *solver, const struct state *state);
void import_origin(struct solver *solver, struct state *state, const struct call *call);
void check_leak(struct solver *solver, struct state *state, const struct event *escape);
void check_leaked_arguments(struct solver *solver, struct state *state, const struct call *call);

/* ---- strict_access.c: where the solver's hopes are not good enough ---- */

void check_strict_touch(struct solver *solver, struct state *state, const struct event *touch);
void check_proven_unshared(struct solver *solver, struct state *state, const struct event *event);
/* True if the read that is being run has been given a value of its own. */
bool read_anew(struct solver *solver, struct state *state, term address);
/* Whether a thread that starts in ROUTINE may leave its argument where others can find it. */
bool may_keep_argument(term routine);

/* ---- strict_escapes.c ---- */

void note_escape(enum escape_kind kind, site_id site, const char *text);
bool points_at_const(term pointer);
void find_escapes(void);

#endif
