/* Declared contracts and known functions, as effects. Each distinct condition in a contract
   doubles its outcomes: one in which it holds, and one in which it does not. */
#include "solver.h"

enum { MOST_CONDITIONS = 6 };

typedef LIST(struct fact) condition_list;

void effects_note_event(struct effects *effects, struct event *event)
{
    list_push(lasting(), &effects->events, event);
    effects->has_demands |= event->kind == EVENT_UNSHARED;
    if (event->kind <= EVENT_EXCLUDE) {
        effects->concerns_locks = true;
        effects->lock_params |= term_params(event->subject);
    }
}

bool contract_is_complete(const struct contract *contract)
{
    if (contract && !contract->is_partial)
        list_each (clause, contract->clauses)
            if (clause->kind <= CLAUSE_WAITS)
                return true;
    return false;
}

static void add_event(struct effects *effects, const struct clause *clause, enum event_kind kind,
                      enum purpose purpose)
{
    struct event *event = NEW(lasting(), struct event);
    *event = (struct event){.kind = kind,
                            .purpose = purpose,
                            .mode = clause->mode,
                            .subject = clause->subject,
                            .declared = clause->site};
    if (purpose == FOR_CALL && kind == EVENT_NEED)
        event->owner = clause->subject;
    if (clause->tested && !(clause->tested->traits & HAS_RESULT))
        list_push(lasting(), &event->conditions,
                  {.value = term_value(clause->tested), .range = clause->when});
    effects_note_event(effects, event);
}

static bool also_releases(const struct contract *contract, term lock)
{
    list_each (clause, contract->clauses)
        if (clause->kind == CLAUSE_RELEASES && term_same(clause->subject, lock))
            return true;
    return false;
}

/* `return->lock` and `(*out)->lock` are named as of the return, and mean nothing before it. */
static bool is_found_by_call(term lock)
{
    term at = lock;
    while (at->kind == TERM_FIELD)
        at = at->left;
    return lock->traits & HAS_RESULT ||
           (at != lock && at->kind == TERM_LOAD && at->left->kind == TERM_PARAM);
}

static void add_events(struct effects *effects, const struct contract *contract,
                       const struct clause *clause)
{
    switch (clause->kind) {
    case CLAUSE_REQUIRES:
        add_event(effects, clause, EVENT_NEED, FOR_CALL);
        break;
    case CLAUSE_RELEASES:
        add_event(effects, clause, EVENT_NEED, FOR_RELEASE);
        break;
    case CLAUSE_WAITS:
        add_event(effects, clause, EVENT_NEED, FOR_WAIT);
        break;
    case CLAUSE_ACQUIRES:
    case CLAUSE_TRIES:
        effects->concerns_locks = true;
        if (!is_found_by_call(clause->subject) && !also_releases(contract, clause->subject))
            add_event(effects, clause, EVENT_TAKE,
                      clause->kind == CLAUSE_TRIES ? FOR_TRY : FOR_CALL);
        break;
    case CLAUSE_EXCLUDES:
        add_event(effects, clause, EVENT_EXCLUDE, FOR_CALL);
        break;
    case CLAUSE_DESTROYS:
        add_event(effects, clause, EVENT_EXCLUDE, FOR_DESTROY);
        effects->tears_down = true;
        break;
    case CLAUSE_INITIALIZES:
        effects->tears_down = true;
        break;
    case CLAUSE_UNSHARED:
        add_event(effects, clause, EVENT_UNSHARED, FOR_CALL);
        break;
    case CLAUSE_ASSERTS:
        effects->concerns_locks = true;
        effects->lock_params |= term_params(clause->subject);
        break;
    case CLAUSE_RETURNS:
        break;
    }
}

/* A lock inside the result is held only if there is a result. */
static struct fact condition_of(const struct clause *clause)
{
    if (clause->tested)
        return (struct fact){.value = term_value(clause->tested), .range = clause->when};
    bool is_in_result = clause->kind == CLAUSE_ACQUIRES && clause->subject->traits & HAS_RESULT;
    return (struct fact){.value = is_in_result ? term_value(term_result()) : NULL,
                         .range = NOT_ZERO};
}

static uint32_t index_of(condition_list *conditions, struct fact condition)
{
    for (uint32_t i = 0; i < conditions->count; i++) {
        const struct fact *known = &conditions->at[i];
        if (known->value == condition.value && known->range.low == condition.range.low &&
            known->range.outside == condition.range.outside)
            return i;
    }
    list_push(lasting(), conditions, condition);
    return conditions->count - 1;
}

const char *check_conditions(const struct contract *contract)
{
    condition_list conditions = {0};
    list_each (clause, contract->clauses)
        if (condition_of(clause).value &&
            index_of(&conditions, condition_of(clause)) == MOST_CONDITIONS)
            return text_format("a contract may have at most %d different conditions",
                               MOST_CONDITIONS);
    return NULL;
}

static void add_to_outcome(struct state *outcome, const struct clause *clause, bool applies)
{
    struct hold hold = {
        .lock = clause->subject, .mode = clause->mode, .depth = 1, .site = clause->site};
    bool is_kept =
        clause->kind == CLAUSE_RELEASES && !applies && clause->tested->traits & HAS_RESULT;
    if (!applies && !clause->tested)
        outcome->doubt = DOUBT_TESTED;
    if (!applies && !is_kept)
        return;
    hold.is_asserted = clause->kind == CLAUSE_ASSERTS;
    hold.from_caller = is_kept || clause->kind == CLAUSE_REQUIRES || clause->kind == CLAUSE_WAITS;
    outcome->has_synchronized |= clause->kind > CLAUSE_REQUIRES && clause->kind <= CLAUSE_WAITS;
    if (clause->kind == CLAUSE_RELEASES && !is_kept)
        list_push(lasting(), &outcome->released, hold);
    else if (clause->kind <= CLAUSE_WAITS || hold.is_asserted)
        list_push(lasting(), &outcome->holds, hold);
    else if (clause->kind == CLAUSE_RETURNS)
        outcome->result = clause->subject;
    else if (clause->kind == CLAUSE_INITIALIZES || clause->kind == CLAUSE_DESTROYS)
        list_push(lasting(), &outcome->owned,
                  {.subject = clause->subject,
                   .status = OWNED_LOCK,
                   .is_dying = clause->kind == CLAUSE_DESTROYS,
                   .lock = clause->subject});
}

static struct state *make_outcome(const struct contract *contract, condition_list *conditions,
                                  unsigned failing)
{
    struct state *outcome = NEW(lasting(), struct state);
    for (uint32_t i = 0; i < conditions->count && i < MOST_CONDITIONS; i++) {
        struct fact fact = conditions->at[i];
        fact.range.outside ^= failing >> i & 1;
        list_push(lasting(), &outcome->facts, fact);
    }
    list_each (clause, contract->clauses) {
        struct fact condition = condition_of(clause);
        add_to_outcome(outcome, clause,
                       !condition.value || !(failing >> index_of(conditions, condition) % 32 & 1));
    }
    /* What is required, and released if some condition holds, is then not held on return. */
    list_remove_if(lasting(), &outcome->holds, hold,
                   hold->from_caller && find_hold(NULL, outcome->released, hold->lock) >= 0);
    return outcome;
}

struct contract no_contract;

const struct effects *make_contract_effects(struct contract *contract)
{
    struct effects *effects = NEW(lasting(), struct effects);
    condition_list conditions = {0};
    list_each (clause, contract->clauses) {
        add_events(effects, contract, clause);
        if (condition_of(clause).value)
            index_of(&conditions, condition_of(clause));
    }
    unsigned cases =
        1u << (conditions.count < MOST_CONDITIONS ? conditions.count : MOST_CONDITIONS);
    for (unsigned failing = 0; failing < cases; failing++)
        list_push(lasting(), &effects->outcomes, make_outcome(contract, &conditions, failing));
    return contract->effects = effects;
}

static bool gives_truth(const struct known_function *known)
{
    return known->role == KNOWN_LOCK_TRUE || known->role == KNOWN_TIMED_TRUE ||
           known->role == KNOWN_TRY_TRUE;
}

static struct clause clause_of_known(const struct known_function *known)
{
    struct clause clause = {.mode = known->mode};
    for (uint32_t i = 0; known->arguments[i]; i++)
        if (known->arguments[i] == 'l')
            clause.subject = term_param(i);
    switch (known->role) {
    case KNOWN_LOCK_0:
    case KNOWN_LOCK_TRUE:
    case KNOWN_TIMED_TRUE:
    case KNOWN_TIMED_0:
    case KNOWN_TRY_0:
    case KNOWN_TRY_TRUE:
        clause.tested = term_result();
        clause.when = gives_truth(known) ? NOT_ZERO : ZERO;
        /* fall through */
    case KNOWN_LOCK:
        clause.kind = known->role >= KNOWN_TRY_0 ? CLAUSE_TRIES : CLAUSE_ACQUIRES;
        return clause;
    case KNOWN_UNLOCK:
        clause.kind = CLAUSE_RELEASES;
        return clause;
    case KNOWN_WAIT:
        clause.kind = CLAUSE_WAITS;
        return clause;
    case KNOWN_INIT:
    case KNOWN_INIT_RECURSIVE:
        clause.kind = CLAUSE_INITIALIZES;
        return clause;
    case KNOWN_DESTROY:
        clause.kind = CLAUSE_DESTROYS;
        return clause;
    default:
        return (struct clause){0};
    }
}

const struct effects *known_effects(const struct known_function *known)
{
    struct contract *contract = NEW(lasting(), struct contract);
    struct clause clause = clause_of_known(known);
    if (clause.subject)
        list_push(lasting(), &contract->clauses, clause);
    struct effects *effects = (struct effects *)contract_effects(contract);
    /* So that a test against TRUE tells as much as one against zero. */
    if (gives_truth(known))
        effects->outcomes.at[0]->facts.at[0].range = (struct range){1, 1, false};
    if (known->role == KNOWN_LOCK_0 || known->role == KNOWN_LOCK_TRUE)
        effects->outcomes.at[1]->doubt = DOUBT_TESTED;
    effects->concerns_locks |= (known->role >= KNOWN_SPAWN && known->role <= KNOWN_ONCE) ||
                               known->role == KNOWN_CLEANUP_FRAME ||
                               known->role == KNOWN_END_THREAD;
    return effects;
}

struct contract *contract_of_pointer(term pointer, struct ir_type *signature)
{
    struct contract *contract = NULL;
    while (pointer && !contract) {
        struct ir_decl *decl = pointer->kind == TERM_NAMED  ? pointer->decl
                               : pointer->kind == TERM_LOAD ? term_decl(pointer->left)
                                                            : NULL;
        struct ir_type *type = pointer->kind == TERM_LOAD ? term_pointee(pointer->left) : NULL;
        if (decl && decl->kind == IR_ROUTINE)
            type = type_target(decl->type);
        else if (decl)
            contract = contract_of(decl);
        if (!contract && type)
            contract = contract_of_type(type);
        pointer = pointer->kind == TERM_NAMED  ? pointer->left
                  : pointer->kind == TERM_LOAD ? pointer->right
                                               : NULL;
    }
    return contract || !signature ? contract : contract_of_type(signature);
}
