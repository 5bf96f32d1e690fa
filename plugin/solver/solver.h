/* The solver: follows the paths of one function, with its callees already solved.

   It runs the body on states. At a join, states with the same locks are merged, and the others
   stay apart with the facts that tell them apart (property simulation). */
#ifndef RACETYPE_SOLVER_H
#define RACETYPE_SOLVER_H

#include "../annotations/annotation.h"
#include "effects.h"
#include "../annotations/known.h"
#include "summary.h"

/* The stated bounds: see docs/limits.md. */
enum { MOST_STATES = 256, MOST_HOLDS = 1024, MOST_LOAD_DEPTH = 3 };
/* Past these, the oldest knowledge is forgotten. */
enum { MOST_CELLS = 24, MOST_OWNED = 32, MOST_LAPSES = 12 };

/* ---- flow.c: what can be told of a body without running it ---- */

struct var_flow {
    uint32_t last_use;
    bool is_read, is_tested, is_returned;
    bool passes_guarded;     /* The call that defines it is given something that must be judged. */
    bool is_followed;        /* It may point at an object that the callers ask about, */
    bool holds_followed;     /* or at one in which such a pointer is kept. */
    bool is_key;             /* It helps to name a lock, so its values are kept apart. */
    term walks_from;         /* The parameter at which this pointer starts to walk over an array. */
    bool is_changed_in_loop; /* When it optimises, GCC may put any PHI at a loop's header. */
    bool counts;             /* It is computed by arithmetic, and so may take endless values. */
};

struct block_flow {
    uint32_t predecessors;
    uint32_t position;  /* Of its first instruction. */
    uint32_t loop;      /* The header of the innermost loop that it is in, or 0. */
    uint32_t loop_end;  /* Of a header: the last block of its loop, */
    uint32_t outer;     /* and the header of the loop around that. */
    uint32_t outermost; /* As LOOP. */
    uint32_t next_header;
    uint32_t retested_until;
    bool is_test_skipped; /* Either way is taken, and nothing is learned. */
};

struct flow {
    struct var_flow *vars;
    struct block_flow *blocks;
    uint32_t size;
    uint64_t moved_locks; /* As in ir_body, here or in a callee. */
    uint32_t attempts;    /* As a term's VARS: the results that tell which locks a call took. */
    bool concerns_locks, tears_down;
    bool chooses; /* It may return either of two objects with locks that it is given. */
    bool has_forks, skips_tests;
    bool may_branch_locks; /* Paths may differ in their locks, or in what they know. */
};

/* ---- The solver's own state ---- */

/* A need that is not met, unless its object turns out to be set up or torn down here. */
struct pending {
    const struct ir_insn *insn;
    struct event event;
    struct state *state;
    bool is_settled, is_excused;
};

enum sweep_kind { SWEEP_TAKES, SWEEP_GIVES_UP, SWEEP_DRAINS, SWEEP_JOINS };

/* A loop that does something to every element of a collection. */
struct sweep {
    enum sweep_kind kind;
    uint32_t loop;
    struct hold hold; /* Its lock is the pattern. */
    term example;     /* As one round names it. */
    bool is_known;    /* It was found by an earlier run, and so is in force. */
    bool is_accounted;
};

typedef LIST(uint32_t) index_list;

/* What an attempt to solve a function lacked. */
struct shortfall {
    enum detail detail;
    LIST(struct ir_function *) callees; /* The effects of these are wanted first. */
    bool is_too_abridged;               /* The outline must be made again. */
};

struct solver {
    const struct check_options *options;
    struct ir_function *function;
    const struct ir_body *body;
    struct contract *contract;
    struct arena *arena;
    struct flow flow;
    enum detail detail;
    struct shortfall *shortfall;
    bool infers; /* Unmet needs go to the callers. */
    bool is_main;
    bool is_careful; /* Keeps more states apart: used once a quick run has found a fault. */
    bool is_muted;
    bool keeps_summary; /* It is solved again only for its effects. */
    term_list params;
    LIST(struct sweep) sweeps;

    /* One run. */
    state_list *waiting; /* At each block. */
    uint32_t block, resume;
    const struct ir_insn *insn;
    uint32_t position, epoch;
    struct fact origin; /* What the facts being learned come from. */
    int64_t fuel;
    const char *limit; /* The bound that was passed. */
    unsigned callback_depth;
    term watched_pointer;     /* The last that callees were asked about. */
    uint64_t watched_locks;   /* Kinds, as in ir_body, whose moves are being followed. */
    uint64_t watched_indices; /* As in a question. */
    bool has_diverged, is_ambiguous, has_side_effects;
    state_list exits;
    LIST(struct pending *) pending;
    term_list torn_down;
    LIST(site_id) released_holds; /* Where the holds that were released had been taken. */
    struct map *events_by_subject, *reported;
    uint32_t *last_steps;          /* By position; counted from 1. */
    const uint32_t *last_mentions; /* Null until a very long block needs it. */
    struct effects *effects;
    struct routine_summary *summary;
    struct verdict *verdict;
};

/* A function that returns holding a lock is put in a pointer that does not say so. */
struct escaped_leak {
    struct ir_function *function;
    const struct state *outcome;
    const struct hold *hold;
    site_id site;
    const char *escape;
};

/* An access to RT_GUARDED data, with some lock held. */
struct guarded_use {
    struct ir_decl *guarded;
    site_id site;
    term data;
    hold_list holds;
    const struct ir_function *function;
    bool writes, callers_may_hold_more;
};

/* What one run found. Findings at calls are dropped if their cause is reported itself. */
struct verdict {
    finding_list findings;
    event_list causes;    /* One for each finding, or null. */
    event_list at_origin; /* Callees' events, to be reported where they happen. */
    LIST(struct escaped_leak) leaks;
    LIST(struct guarded_use) uses;
};

/* Only the positions and loops. */
void study_blocks(struct solver *solver);
void study_flow(struct solver *solver);
static inline struct ir_function *direct_callee(const struct ir_insn *call)
{
    return call->address->kind == TERM_GLOBAL ? call->address->decl->function : NULL;
}
/* For a careful run: which tests are made again later. */
void study_retests(struct solver *solver);

/* contract.c: the contract of the variable, field or type that POINTER comes from, or null. */
struct contract *contract_of_pointer(term pointer, struct ir_type *signature);
const struct effects *known_effects(const struct known_function *known);
static inline const struct effects *effects_of_function(struct ir_function *function)
{
    if (function->known_effects)
        return function->known_effects;
    return function->effects ? function->effects : contract_effects(contract_of(function->decl));
}
/* The effects of calling what POINTER points at; never null. */
static inline const struct effects *effects_of_callee(term pointer, struct ir_type *signature)
{
    struct ir_function *function = term_function(pointer);
    return function ? effects_of_function(function)
                    : contract_effects(contract_of_pointer(pointer, signature));
}

/* solve.c */
void solve_function(struct ir_function *function, const struct check_options *options,
                    struct arena *arena, struct verdict *verdict, struct shortfall *shortfall);
void hit_limit(struct solver *solver, const char *limit);
static inline bool is_muted(const struct solver *solver, const struct state *state)
{
    return solver->is_muted || state->doubt == DOUBT_UNNOTICED ||
           (solver->insn && solver->insn->is_unchecked);
}

/* ---- detail.c ---- */

void need_detail(struct solver *solver, enum detail detail);
/* Gives up this run, for another at the same level. */
void start_again(struct solver *solver);
void study_detail(struct solver *solver, const struct ir_insn *call, const struct effects *effects);
/* For an event about a lock, short of full detail. */
void check_detail_for(struct solver *solver, const struct state *state, const struct event *event);
void review_detail(struct solver *solver);
/* What tells callers whether it is worth asking for more than brief EFFECTS. */
void note_habits(const struct solver *solver, struct effects *effects);
/* What the outlines of FUNCTION's callers can do without, by what is known of it now. */
void note_omissions(struct ir_function *function);
/* Asks for the whole of each abridged call whose result turns out to name a lock. */
void restore_calls(struct solver *solver);
static inline bool falls_short(const struct shortfall *shortfall)
{
    return shortfall->detail || shortfall->callees.count || shortfall->is_too_abridged;
}
static inline bool follows_memory(const struct solver *solver, const struct state *state)
{
    return solver->detail > DETAIL_OUTLINE && (solver->flow.concerns_locks || state->cells.count);
}

/* ---- quiet.c ---- */

bool is_quiet_outline(const struct solver *solver);
void solve_quietly(struct solver *solver);

/* ---- questions.c ---- */

enum { MOST_PARAMS = 32 };

static inline uint32_t param_bit(uint32_t index)
{
    return index < MOST_PARAMS ? UINT32_C(1) << index : UINT32_MAX;
}

#define EVERY_QUESTION                                                                             \
    ((struct question){.params = UINT32_MAX,                                                       \
                       .links = true,                                                              \
                       .result = true,                                                             \
                       .teardowns = true,                                                          \
                       .everything = true,                                                         \
                       .moves = UINT64_MAX})

struct call;

struct question both_questions(struct question a, struct question b);
/* The attempt falls short unless CALLEE, which may be null, has been solved for QUESTION. */
void want_callee(struct solver *solver, struct ir_function *callee, struct question question);
/* OBJECT needs no lock if it is private, which may depend on the callees that are given it. */
void doubt_object(struct solver *solver, term object);
/* CALL, of a function in view, may be given a struct that holds a pointer to guarded data. */
void ask_about_callback(struct solver *solver, const struct state *state, const struct call *call);
void ask_about_contents(struct solver *solver, const struct state *state, const struct call *call);
/* The pointer at ADDRESS names a lock, and its stores are not counted among the moves. */
void ask_about_pointer(struct solver *solver, term address);
/* Callees may change the numbers in memory that pick LOCK from an array. */
void ask_about_indices(struct solver *solver, term lock);
/* Wants of the callees what it takes to answer the question about this function, and to judge it.
 */
void pass_question_on(struct solver *solver);

/* ---- values.c: variables and memory ---- */

/* Beyond the body's own variables, there is one for what is merged at each block. */
static inline uint32_t merge_var(const struct solver *solver, uint32_t block)
{
    return solver->body->vars.count + block;
}
static inline uint32_t result_var(const struct solver *solver)
{
    return merge_var(solver, solver->body->blocks.count);
}
uint32_t block_of_var(const struct solver *solver, uint32_t var);
bool is_live(const struct solver *solver, uint32_t var, uint32_t block);
static inline bool same_or_absent(term a, term b)
{
    return a && b ? term_same(a, b) : a == b;
}
term evaluate_bound(struct state *state, term shape);
static inline term evaluate(struct state *state, term shape)
{
    return shape && shape->vars & state->bound_vars ? evaluate_bound(state, shape) : shape;
}
/* Whether anything can lead to OBJECT from BLOCK on. */
bool is_in_use(const struct solver *solver, const struct state *state, term object, uint32_t block);
void drop_dead_bindings(struct solver *solver, struct state *state, uint32_t block);
void drop_passed_bindings(struct solver *solver, struct state *state);
static inline term binding_of(const struct state *state, uint32_t var)
{
    if (state->bound_vars & UINT32_C(1) << var % 32)
        list_each (binding, state->bindings)
            if (binding->var == var)
                return binding->value;
    return NULL;
}
void bind(struct solver *solver, struct state *state, uint32_t var, term value);
/* Whether SHAPE means something to a caller. */
bool is_nameable(term shape);
/* Whether it matters which of several values a pointer has, though no lock is named by it. */
bool is_significant(const struct state *state, term value);

/* memory.c */
/* What is known to be at ADDRESS, or null. */
term memory_at(const struct state *state, term address);
term memory_load(const struct state *state, term address);
/* ADDRESS is read anew: forgets what may no longer be true of it, and yields as memory_at. */
term memory_refresh(struct solver *solver, struct state *state, term address);
void memory_read(struct solver *solver, struct state *state, term address, uint32_t var);
void memory_write(struct solver *solver, struct state *state, term address, term value,
                  bool matters);
void memory_write_region(struct solver *solver, struct state *state, term address, int64_t size,
                         term value);
/* Other code writes through POINTER: we know which pointers it stores, or we do not. */
void memory_disturb(struct solver *solver, struct state *state, term pointer);
void memory_clobber(struct solver *solver, struct state *state, term pointer, bool keeps_pointers);
/* Code out of view runs, or another thread has its turn. */
void memory_expose(struct solver *solver, struct state *state);
void memory_put(struct solver *solver, struct state *state, struct cell cell);

/* ---- facts.c ---- */

#define ZERO ((struct range){0, 0, false})
#define NOT_ZERO ((struct range){0, 0, true})
static inline struct range range_negated(struct range range)
{
    return (struct range){range.low, range.high, !range.outside};
}
bool facts_allow(const struct state *state, term value, struct range range);
static inline bool facts_imply(const struct state *state, term value, struct range range)
{
    return !facts_allow(state, value, range_negated(range));
}
/* The narrowest interval known to hold VALUE. */
struct range facts_bounds(const struct state *state, term value);
/* Adds a fact. False if it cannot be so. */
bool learn(struct solver *solver, struct state *state, term value, struct range range);
/* As learn, but a disjunction gives a state for each way. STATE is used up. */
void learn_each_way(struct solver *solver, struct state *state, term value, struct range range,
                    state_list *ways);
void forget_facts_on(struct solver *solver, struct state *state, term value);

/* ---- holds.c ---- */

/* The index of the hold that is, or includes, LOCK; or -1. */
int find_hold(const struct state *state, hold_list holds, term lock);
bool mode_satisfies(enum lock_mode held, enum lock_mode needed);
bool same_holds(hold_list a, hold_list b);
static inline bool same_locks(const struct state *a, const struct state *b)
{
    return (!(a->holds.count | b->holds.count) || same_holds(a->holds, b->holds)) &&
           (!(a->released.count | b->released.count) || same_holds(a->released, b->released));
}
void acquire(struct solver *solver, struct state *state, struct hold hold);
void release(struct solver *solver, struct state *state, struct hold hold);
const struct lapse *find_lapse(const struct state *state, term lock);
void note_lapse(struct solver *solver, struct state *state, struct lapse lapse);

/* ---- failures.c ---- */

/* STATE is one outcome of CALL, a known lock call that has a result. */
void note_failure(struct solver *solver, struct state *state, const struct call *call);
/* STATE, which has a failure, takes the edge on which TESTED is in WHEN. */
void notice_failure(struct solver *solver, struct state *state, term tested, struct range when);
/* Whether STATE returns from a rare failure as if from success. */
bool hides_failure(struct solver *solver, struct state *state);

/* ---- ownership.c: rule 6 ---- */

const struct owned *find_owned(const struct state *state, term subject);
bool is_private(const struct state *state, term address);
void set_ownership(struct solver *solver, struct state *state, struct owned owned);
/* POINTER is stored at DESTINATION, or goes where STATUS says if that is null. */
void publish(struct solver *solver, struct state *state, term pointer, term destination,
             enum ownership status, site_id site);
/* This thread initialises or destroys LOCK, so nobody else is using it or its object. */
void own_lock(struct solver *solver, struct state *state, term lock, bool is_dying);
void forget_local(struct solver *solver, struct state *state, term local);
void own_object(struct solver *solver, struct state *state, term pointer, bool is_dying);
void own(struct solver *solver, struct state *state, struct owned owned);
bool needs_no_lock(const struct solver *solver, const struct state *state,
                   const struct event *need);
void defer_need(struct solver *solver, struct state *state, const struct event *need);
void synchronize(struct solver *solver, struct state *state);
void settle_pending(struct solver *solver, struct state *state);
/* Those whose objects LOOP is about to forget. */
void settle_stale(struct solver *solver, struct state *state, uint32_t loop);
void settle_remaining(struct solver *solver);

/* ---- threads.c ---- */

void start_thread(struct solver *solver, struct state *state, struct thread thread);
/* GIFT is the escape of guarded data to a new thread. */
void judge_threads_touches(struct solver *solver, struct state *state, struct event *gift);
/* Returns where the thread was started, or 0. */
uint32_t join_thread(struct solver *solver, struct state *state, term handle);
/* HANDLES is a load from a range of addresses. */
void join_every_thread(struct solver *solver, struct state *state, term handles);
bool same_thread(const struct thread *a, const struct thread *b);
bool is_given_to_running_thread(const struct state *state, term object);
void note_possible_spawn(struct solver *solver, struct state *state);

/* ---- join.c ---- */

/* Adds STATE to those at BLOCK, or merges it into one. True if that is news. */
bool join(struct solver *solver, state_list *states, struct state *state, uint32_t block);

/* ---- loops.c, sweeps.c ---- */

/* Takes STATE along EDGE: gives the PHIs their values, and enters, leaves or goes round loops. */
void take_edge(struct solver *solver, struct state *state, const struct ir_edge *edge);
/* Whether the next round of LOOP will know VALUE, a value, only as the variable of MOVE. */
bool phi_advances(const struct solver *solver, const struct state *state,
                  const struct ir_move *move, term value, uint32_t loop);
/* Whether VALUE was computed in the loop whose header is LOOP. */
bool varies_in(const struct solver *solver, term value, uint32_t loop);
/* SHAPE with each index that varies in LOOP made a range; with ANY_OBJECT, each pointer too. */
term generalize(struct solver *solver, struct state *state, term shape, uint32_t loop,
                bool any_object);
/* Which way a sweep that takes locks goes: its range of indexes, against that of one round. */
bool sweep_ordering(const struct solver *solver, const struct sweep *sweep,
                    struct ordering *ordering);
void note_sweep(struct solver *solver, struct sweep sweep);
/* Notes that the loop we are in does this to each lock or handle like SUBJECT. */
void note_drain(struct solver *solver, struct state *state, enum sweep_kind kind, term subject);
/* Whether the value ELEMENT is another element of one array in each round of LOOP. */
bool steps_through(const struct solver *solver, term element, uint32_t loop);
bool loop_sweeps(const struct solver *solver, uint32_t loop);
/* STATE leaves LOOP by its test, so a counter that goes in ones has just reached its bound. */
void end_count(struct solver *solver, struct state *state, uint32_t loop);
/* Whether we are in the loop that takes each of HOLD's locks. */
static inline bool is_sweeping(const struct solver *solver, const struct hold *hold)
{
    return hold->sweeper && solver->block >= hold->sweeper &&
           solver->block <= solver->flow.blocks[hold->sweeper].loop_end;
}
void enter_loop(struct solver *solver, struct state *state, uint32_t loop);
void leave_loop(struct solver *solver, struct state *state, uint32_t loop);
/* True if a sweep was found that needs another run. */
bool confirm_sweeps(struct solver *solver);
void check_sweeps_end(struct solver *solver);
/* Removes hold INDEX, or only the part of its range that RELEASED covers. */
void release_range(struct solver *solver, struct state *state, uint32_t index,
                   const struct hold *released);

/* ---- events.c, access.c, call.c, library.c, pointers.c ---- */

/* Judges EVENT in STATE: it is in order, or a finding, or the callers' concern. */
void judge(struct solver *solver, struct state *state, struct event *event);
void fail_need(struct solver *solver, struct state *state, struct event *need);
void export_event(struct solver *solver, struct state *state, const struct event *event);
bool need_is_met(const struct state *state, hold_list holds, const struct event *need);
void judge_touch(struct solver *solver, struct state *state, struct event *touch);
/* The lock that the store INSN to ADDRESS sets up, or null. */
term lock_overwritten(const struct ir_insn *insn, term address);
void run_access(struct solver *solver, struct state *state);
/* Whether ADDRESS lies in guarded data. */
bool lies_in_guarded_data(term address);
event_list needs_of_write(struct solver *solver, struct state *state, term address);

struct call {
    term callee;
    struct ir_decl *routine; /* If it is known. */
    struct ir_type *signature;
    term_list arguments;
    uint32_t var;
    site_id site;
    term result;          /* What `return` stands for, if not VAR. */
    struct state *before; /* The state in which the callee's terms are read. */
};
void run_call(struct solver *solver, struct state *state, state_list *after);
void make_call(struct solver *solver, struct state *state, struct call *call, state_list *after);
void judge_callback(struct solver *solver, struct state *state, struct event *callback);
/* A callee's term, in the caller's terms. */
term import_local_term(const struct call *call, const struct state *state, term shape);
static inline term import_term(const struct call *call, const struct state *state, term shape)
{
    return shape && shape->traits & ~HAS_GLOBAL ? import_local_term(call, state, shape) : shape;
}
void apply_events(struct solver *solver, struct state *state, const struct call *call,
                  const struct effects *effects);
void apply_outcomes(struct solver *solver, struct state *state, const struct call *call,
                    const struct effects *effects, state_list *after);
struct event call_event(const struct solver *solver, const struct call *call, enum event_kind kind,
                        term subject);
void call_known(struct solver *solver, struct state *state, struct call *call,
                const struct known_function *known, state_list *after);
void own_allocation(struct solver *solver, struct state *state, const struct call *call);
void pass_to_unseen(struct solver *solver, struct state *state, const struct call *call,
                    const struct effects *effects);

bool may_be_function(term value);
/* Whether POINTER is to an object that is not followed, so that it may go anywhere. */
bool escapes_unnoticed(const struct state *state, term pointer);
void judge_escape(struct solver *solver, struct state *state, struct event *escape);
/* Rule 7: the function or pointer VALUE is put where CONTRACT, perhaps null, is promised. */
void check_function_fits(struct verdict *verdict, term value, const struct event *escape);
void check_callback_balance(struct verdict *verdict, term value, const struct event *callback);
/* VALUE is merged with others, and can be followed no further. */
void lose_track(struct solver *solver, struct state *state, term value);

/* ---- usual.c ---- */

void note_guarded_use(struct solver *solver, struct state *state, const struct event *need);
void check_usual_locks(struct arena *arena, const struct verdict *verdicts, uint32_t count,
                       finding_list *findings);

/* ---- entry and exit ---- */

void make_entry_states(struct solver *solver, state_list *states);
void run_return(struct solver *solver, struct state *state, const struct ir_block *block);
void check_exits(struct solver *solver);
/* Whether a caller could name SHAPE after the return: through the result, too. */
bool is_visible_to_caller(const struct state *state, term shape);
/* Whether a caller could know FACT before the call. */
bool fact_is_visible(const struct fact *fact);
void make_outcomes(struct solver *solver);
/* Short of full detail, a function is known to keep its caller's locks, and no more. */
state_list brief_outcomes(bool returns, bool synchronizes);

/* ---- steps.c ---- */

void record_step(struct solver *solver, struct state *state, struct step step);
void record_call(struct solver *solver, struct state *state, const struct call *call,
                 const struct effects *effects);
/* Just the call, without the locks that its contract says it takes. */
void record_plain_call(struct solver *solver, struct state *state, const struct call *call);
/* The call that is being run, where no lock is held and nothing is known. */
void record_quiet_call(struct solver *solver);
void record_store(struct solver *solver, struct state *state, term address, term value);
void record_access(struct solver *solver, struct state *state, const struct event *touch);
void finish_summary(struct solver *solver);
/* merges.c, trim.c: for a solved function, after its callees. Trimming finds the merges too. */
void find_merges(struct arena *scratch, struct ir_function *function);
/* Whether a call of FUNCTION can be left out of a summary. */
bool does_nothing(const struct ir_function *function);
void trim_summary(struct arena *scratch, struct ir_function *function);
/* Whether KEY, a value, is computed from a parameter, a variable or a global that SHAPE is too. */
bool shares_root(term key, term shape);
/* Whether FACT says that one thing is at most another; then ORDERING has the two. */
bool ordering_of(const struct fact *fact, struct ordering *ordering);
/* conditions.c: for the first path to STEP, and for each further one. */
void note_conditions(const struct solver *solver, const struct state *state, struct step *step);
void weaken_conditions(const struct state *state, struct step *step);

/* ---- wording.c ---- */

/* Null if this place has had its report. */
struct finding *report(struct solver *solver, enum tag tag, site_id site, const char *format, ...)
    PRINTF_LIKE(4, 5);
struct finding *verdict_add(struct verdict *verdict, struct finding *finding, struct event *cause);
struct finding *word_need(const struct event *need);
/* NEED is one more symptom of the fault that FINDING reports. */
void add_to_report(struct finding *finding, const struct event *need);
struct finding *report_need(struct solver *solver, const struct state *state, struct event *need);
void report_held(struct solver *solver, const struct state *state, struct event *event,
                 const struct hold *hold);
struct finding *word_leak(const struct ir_function *function, const struct state *state,
                          const struct hold *hold);
void report_end(struct solver *solver, const struct event *end, const struct hold *hold);
struct finding *report_leak(struct solver *solver, const struct state *state,
                            const struct hold *hold);
void tell_hold(struct finding *finding, const struct hold *hold, const char *verb);
void tell_path(struct finding *finding, fact_list facts);
void tell_event(struct finding *finding, const struct event *event);
void suggest_annotation(struct finding *finding, const struct ir_function *function,
                        const char *macro, term lock);

#endif
