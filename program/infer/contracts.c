/* Which of the clauses that the checker inferred are written down.

   The checker takes a function's word: one that forgets to lock "requires", and one that forgets to
   unlock "acquires". Writing that down would bless the fault, or move its report far away. So a
   clause is kept only if the callers bear it out. */
#include "../evidence/touches.h"
#include "infer.h"

enum { DEEPEST_WRAPPING = 8 };

static const struct habit *habit_in(const struct inference *inference,
                                    const struct ir_function *function)
{
    return habit_of(inference->evidence.habits, function);
}

static bool is_usually_held(const struct habit *habit, term lock)
{
    list_each (usual, habit->locks)
        if (usual->lock && term_same(usual->lock, lock))
            return true;
    return false;
}

static bool holds_from(const struct step *step, site_id site)
{
    list_each (held, step->held)
        if (held->site == site)
            return true;
    return false;
}

/* Whether FUNCTION can return with a lock that its call at SITE took. */
static bool passes_on(const struct ir_function *function, site_id site)
{
    list_each (step, function->summary->steps)
        if (step->kind == STEP_RETURN && holds_from(step, site))
            return true;
    return false;
}

/* Whether neither FUNCTION, nor those that take its locks for it, touch guarded data. */
static bool only_locks(const struct inference *inference, const struct ir_function *function,
                       unsigned depth)
{
    if (map_get(inference->users, function) || depth == DEEPEST_WRAPPING)
        return false;
    list_each (step, function->summary->steps) {
        struct ir_function *callee = step->kind == STEP_CALL ? term_function(step->target) : NULL;
        if (callee && callee->body && passes_on(function, step->site) &&
            !only_locks(inference, callee, depth + 1))
            return false;
    }
    return true;
}

/* With no caller to ask, a function that does nothing else is taken for a lock's wrapper. */
static bool is_bare_wrapper(const struct inference *inference, const struct ir_function *function)
{
    return !habit_in(inference, function)->callers.count && function->decl->is_public &&
           !function->is_address_taken && only_locks(inference, function, 0);
}

/* Whether some caller, perhaps through further wrappers, releases what FUNCTION takes. */
static bool is_released_later(const struct inference *inference, const struct ir_function *function,
                              struct map *seen)
{
    list_each (call, habit_in(inference, function)->callers) {
        const struct ir_function *caller = (*call)->caller->function;
        if ((*call)->step->kind != STEP_CALL || !caller->body)
            continue;
        if (!passes_on(caller, (*call)->step->site))
            return true;
        bool is_new = !map_get(seen, caller);
        *map_slot(seen, caller) = seen;
        if (is_new && is_released_later(inference, caller, seen))
            return true;
    }
    return is_bare_wrapper(inference, function);
}

/* Whether FUNCTION uses guarded data without a lock because it has the object to itself; or calls
   one that does. */
static bool relies_on_privacy(const struct inference *inference, const struct ir_function *function)
{
    list_each (step, function->summary->steps) {
        struct ir_function *callee = step->kind == STEP_CALL ? term_function(step->target) : NULL;
        if (callee && callee->body && !step->held.count && map_get(inference->users, callee) &&
            habit_in(inference, callee)->locks.count)
            return true;
    }
    return map_get(inference->loners, function);
}

/* That a lock is new, or done with, matters only to a caller that then goes without it. */
static bool is_relied_on(const struct inference *inference, const struct ir_function *function)
{
    list_each (call, habit_in(inference, function)->callers) {
        const struct ir_function *caller = (*call)->caller->function;
        if (caller->body && caller->file != function->file && relies_on_privacy(inference, caller))
            return true;
    }
    return false;
}

static bool is_borne_out(const struct inference *inference, const struct ir_function *function,
                         const struct clause *clause)
{
    const struct habit *habit = habit_in(inference, function);
    switch (clause->kind) {
    case CLAUSE_REQUIRES:
        return clause->tested || is_usually_held(habit, clause->subject);
    case CLAUSE_RELEASES:
        return clause->tested || is_usually_held(habit, clause->subject) ||
               is_bare_wrapper(inference, function);
    case CLAUSE_ACQUIRES:
        return is_released_later(inference, function, map_new(inference->arena));
    case CLAUSE_INITIALIZES:
    case CLAUSE_DESTROYS:
        return is_relied_on(inference, function);
    case CLAUSE_UNSHARED:
        return habit->private_params & param_bit(clause->subject);
    default:
        return true;
    }
}

static bool is_declared(const struct contract *contract, const struct clause *clause)
{
    if (contract)
        list_each (other, contract->clauses)
            if (other->site && other->kind == clause->kind &&
                term_same(other->subject, clause->subject))
                return true;
    return false;
}

/* May recast CLAUSE in the form that the macro has. */
static const char *macro_for(struct clause *clause)
{
    bool is_shared = clause->mode == MODE_SHARED && lock_has_readers(clause->subject);
    if (clause->kind == CLAUSE_ACQUIRES && clause->tested && clause->tested->kind == TERM_RESULT &&
        !clause->when.low)
        clause->kind = CLAUSE_TRIES;
    switch (clause->kind) {
    case CLAUSE_REQUIRES:
        return clause->tested ? "RT_REQUIRES_IF" : is_shared ? "RT_REQUIRES_SHARED" : "RT_REQUIRES";
    case CLAUSE_ACQUIRES:
        return clause->tested ? "RT_ACQUIRES_IF" : is_shared ? "RT_ACQUIRES_SHARED" : "RT_ACQUIRES";
    case CLAUSE_TRIES:
        return is_shared ? "RT_TRY_ACQUIRES_SHARED" : "RT_TRY_ACQUIRES";
    case CLAUSE_RELEASES:
        return clause->tested ? "RT_RELEASES_IF" : "RT_RELEASES";
    case CLAUSE_ASSERTS:
        return is_shared ? "RT_ASSERTS_SHARED" : "RT_ASSERTS";
    case CLAUSE_RETURNS:
        return "RT_RETURNS_LOCK";
    case CLAUSE_INITIALIZES:
        return "RT_INITIALIZES";
    case CLAUSE_DESTROYS:
        return "RT_DESTROYS";
    default:
        return "RT_UNSHARED";
    }
}

/* A function that casts its parameter to the struct around it may come back by the first field. */
static term undo_cast(term shape, void *signature)
{
    decl_list params = type_members(signature);
    term object = shape->kind == TERM_FIELD ? term_value(shape->left) : NULL;
    if (!object || object->kind != TERM_PARAM || object->number >= params.count)
        return NULL;
    struct ir_type *type = params.at[object->number]->type;
    return type->kind == IR_POINTER && type_target(type) == shape->decl->parent
               ? term_field(object, shape->decl)
               : NULL;
}

/* CLAUSE is FUNCTION's, and goes on DECL, or on its PARAM if that is not null. */
static bool propose_clause(struct inference *inference, struct ir_decl *decl,
                           const struct ir_decl *param, const struct ir_function *function,
                           struct clause clause)
{
    struct proposal proposal = {decl, decl->site, param, NULL, clause, function->decl->type};
    bool is_inexpressible = clause.tested == clause.subject;
    proposal.clause.subject = term_rewrite(clause.subject, undo_cast, proposal.signature);
    if (is_inexpressible)
        proposal.clause.tested = NULL;
    proposal.macro = macro_for(&proposal.clause);
    if (is_inexpressible)
        inference->scribe->leave_out(
            inference->scribe, &proposal,
            "it holds on only some paths, and no annotation can say which");
    return !is_inexpressible && propose(inference, proposal);
}

static bool has_lock_clause(const struct contract *contract)
{
    if (contract)
        list_each (clause, contract->clauses)
            if (clause->site && clause->kind <= CLAUSE_EXCLUDES)
                return true;
    return false;
}

/* Whether USUAL is the own lock of an object that FUNCTION changes, and is held at every call. */
static bool serializes_changes(const struct inference *inference,
                               const struct ir_function *function, const struct usual_lock *usual)
{
    const struct touches *touches = map_get(inference->evidence.touches, function);
    if (usual->lapse || usual->mode == MODE_SHARED || !(touches->changes & param_bit(usual->lock)))
        return false;
    term object = term_object(usual->lock);
    decl_list params = type_members(function->decl->type);
    struct ir_type *type = object->number < params.count ? params.at[object->number]->type : NULL;
    list_each (step, function->summary->steps)
        if (step->released.count)
            return false;
    return type && type->kind == IR_POINTER && usual->class &&
           usual->class->parent == type_target(type);
}

/* The writers of a structure that is read without locks touch no guarded data, and still have to
   take turns. */
void seed_contract(struct inference *inference, struct ir_function *function)
{
    struct ir_decl *decl = function->decl;
    if (!decl->is_public || function->is_address_taken || has_lock_clause(decl->contract))
        return;
    list_each (usual, habit_in(inference, function)->locks) {
        if (!serializes_changes(inference, function, usual))
            continue;
        if (!decl->contract)
            decl->contract = NEW(lasting(), struct contract);
        decl->contract->is_partial = true;
        decl->contract->effects = NULL;
        list_push(lasting(), &decl->contract->clauses,
                  {.kind = CLAUSE_REQUIRES, .mode = MODE_EXCLUSIVE, .subject = usual->lock});
    }
}

/* The field, global or parameter that CALL goes through, if it has no contract yet. Within one
   file, the checker follows a callback without one. */
static struct ir_decl *bare_pointer_of(const struct call *call)
{
    const struct ir_function *caller = call->caller->function;
    term pointer = term_bare(call->step->target);
    struct ir_decl *decl = pointer->kind == TERM_LOAD ? term_decl(pointer->left) : NULL;
    if (decl && decl->kind != IR_FIELD && decl->kind != IR_GLOBAL)
        return NULL;
    if (pointer->kind == TERM_PARAM && caller->body &&
        pointer->number < caller->body->params.count && caller->decl->is_public &&
        caller->file != call->callee->function->file)
        decl = caller->body->params.at[pointer->number];
    return call->step->kind == STEP_CALL && decl && decl->name && !decl->contract &&
                   !type_element(decl->type)->alias
               ? decl
               : NULL;
}

static bool may_go_on_pointer(const struct inference *inference, const struct ir_function *function,
                              const struct clause *clause)
{
    return clause->kind == CLAUSE_REQUIRES && !clause->tested &&
           is_borne_out(inference, function, clause);
}

bool infer_pointer_contracts(struct inference *inference, struct ir_function *function,
                             struct contract inferred)
{
    bool is_news = false;
    list_each (call, habit_in(inference, function)->callers) {
        struct ir_decl *pointer = inferred.clauses.count ? bare_pointer_of(*call) : NULL;
        if (!pointer || !is_in_sources(inference, pointer->site))
            continue;
        struct ir_decl *param = pointer->kind == IR_PARAM ? pointer : NULL;
        list_each (clause, inferred.clauses) {
            if (!may_go_on_pointer(inference, function, clause) ||
                !propose_clause(inference, param ? (*call)->caller->function->decl : pointer, param,
                                function, *clause))
                continue;
            if (!pointer->contract)
                pointer->contract = NEW(lasting(), struct contract);
            struct clause promised = *clause;
            promised.mode = lock_has_readers(clause->subject) ? clause->mode : MODE_EXCLUSIVE;
            list_push(lasting(), &pointer->contract->clauses, promised);
            is_news = true;
        }
    }
    if (is_news)
        list_each (call, habit_in(inference, function)->callers)
            (*call)->caller->function->solved_in = DETAIL_NONE;
    return is_news;
}

void infer_contract(struct inference *inference, struct ir_function *function,
                    struct contract inferred)
{
    struct ir_decl *decl = function->decl;
    if (!decl->is_public || function->is_inline_only)
        return;
    list_each (clause, inferred.clauses)
        if (!is_declared(decl->contract, clause) && is_borne_out(inference, function, clause))
            propose_clause(inference, decl, NULL, function, *clause);
}
