/* Pointers that get away: objects are published (rule 6), and functions must fit the contract of
   the pointer that receives them (rule 7).

   A function with a declared contract that does not fit is refused where it is stored. One whose
   contract was inferred is simply wrong for the job, so its unmet needs are reported inside it. */
#include "../typing/typing.h"

static const char *describe_destination(const struct event *escape)
{
    if (escape->kind == EVENT_CALLBACK)
        return "is used as a callback";
    if (escape->purpose == FOR_THREAD)
        return "is started as a thread, which holds no locks";
    if (escape->data && !escape->inner)
        return text_format("is stored in '%s'", spell_object(escape->data));
    if (escape->callee)
        return text_format("is passed to '%s'", escape->callee->name);
    return "is put in a pointer";
}

static struct finding *refuse(struct verdict *verdict, term value, const struct event *escape,
                              const char *why)
{
    finding_list made = {0};
    const char *destination = describe_destination(escape);
    struct finding *finding =
        finding_add(&made, TAG_CONTRACT, escape->site, "'%s' %s, but %s%s", spell_value(value), why,
                    destination,
                    escape->purpose == FOR_THREAD || escape->kind == EVENT_CALLBACK
                        ? ""
                        : ", whose contract does not say so");
    finding->function = escape->function ? escape->function->decl->name : NULL;
    return verdict_add(verdict, finding, NULL);
}

/* A contract's lock, in the words of the function or pointer VALUE. */
static const char *spell_for(term value, term lock)
{
    struct ir_function *function = term_function(value);
    struct ir_type *signature = function ? function->decl->type : term_pointee(value);
    decl_list params = function && function->body ? function->body->params
                       : signature                ? type_members(signature)
                                                  : (decl_list){0};
    term_list named = {0};
    list_each (param, params)
        list_push(lasting(), &named, term_named(term_param(named.count), *param));
    term spelt = lock ? term_substitute(lock, named.at, named.count) : NULL;
    return lock ? spell_lock(spelt ? spelt : lock) : "a lock";
}

/* The locks that callers of a pointer with these EFFECTS are sure to hold. */
static hold_list promised_holds(const struct effects *effects, const struct event *escape)
{
    hold_list holds = {0};
    term field = escape->data ? term_bare(escape->data) : NULL;
    list_each (each, effects->events) {
        const struct event *event = *each;
        if (event->kind != EVENT_NEED)
            continue;
        struct hold hold = {.lock = event->subject, .mode = event->mode, .depth = 1};
        if (field && field->kind == TERM_FIELD && type_signature(field->decl->type))
            hold.lock = term_replace(
                hold.lock,
                term_value(term_param(type_members(type_signature(field->decl->type)).count)),
                field->left);
        list_push(lasting(), &holds, hold);
    }
    return holds;
}

static void check_needs(struct verdict *verdict, term value, const struct effects *effects,
                        const struct effects *promised, const struct event *escape)
{
    hold_list holds = promised_holds(promised, escape);
    list_each (each, effects->events) {
        struct event *event = *each;
        bool is_unmet =
            event->kind == EVENT_NEED && (event->released_at || !need_is_met(NULL, holds, event));
        bool is_held = (event->kind == EVENT_TAKE || event->kind == EVENT_EXCLUDE) &&
                       find_hold(NULL, holds, event->subject) >= 0 &&
                       !(event->kind == EVENT_TAKE && lock_is_reentrant(event->subject));
        if (is_unmet && event->function) {
            event->escapes_at = escape->site;
            event->escape = describe_destination(escape);
            list_push(lasting(), &verdict->at_origin, event);
        } else if (is_unmet || is_held) {
            const char *verb = is_held ? (event->kind == EVENT_TAKE ? "takes" : "excludes")
                               : event->purpose == FOR_RELEASE ? "releases"
                                                               : "requires";
            const char *mode =
                is_unmet && find_hold(NULL, holds, event->subject) >= 0 ? " exclusively" : "";
            tell_event(
                refuse(verdict, value, escape,
                       text_format("%s '%s'%s", verb, spell_for(value, event->subject), mode)),
                event);
            return;
        }
    }
}

static const struct hold *first_missing(hold_list holds, const struct effects *other, bool released)
{
    list_each (hold, holds) {
        bool found = hold->from_caller || hold->is_asserted || hold->is_forgiven;
        list_each (outcome, other->outcomes)
            found |= find_hold(NULL, released ? (*outcome)->released : (*outcome)->holds,
                               hold->lock) >= 0 ||
                     (hold->lock->traits & HAS_VAR && (*outcome)->holds.count);
        if (!found)
            return hold;
    }
    return NULL;
}

static bool takes_result_lock(const struct effects *effects, const struct hold *hold)
{
    list_each (outcome, effects->outcomes)
        if (hold->lock->traits & HAS_RESULT && (*outcome)->holds.count)
            return true;
    return !effects->outcomes.count;
}

static void check_balance(struct verdict *verdict, term value, const struct effects *effects,
                          const struct effects *promised, const struct event *escape)
{
    const struct hold *hold;
    list_each (outcome, effects->outcomes) {
        if (!(hold = first_missing((*outcome)->holds, promised, false)))
            continue;
        if (effects->is_inferred)
            list_push(
                lasting(), &verdict->leaks,
                {term_function(value), *outcome, hold, escape->site, describe_destination(escape)});
        else
            refuse(verdict, value, escape,
                   text_format("acquires '%s'", spell_for(value, hold->lock)));
        return;
    }
    list_each (outcome, effects->outcomes)
        if ((hold = first_missing((*outcome)->released, promised, true)) &&
            find_hold(NULL, promised_holds(promised, escape), hold->lock) >= 0) {
            refuse(verdict, value, escape,
                   text_format("releases '%s'", spell_for(value, hold->lock)));
            return;
        }
    list_each (outcome, promised->outcomes) {
        bool acquires = (hold = first_missing((*outcome)->holds, effects, false)) != NULL;
        if ((acquires || (hold = first_missing((*outcome)->released, effects, true))) &&
            !takes_result_lock(effects, hold)) {
            refuse(verdict, value, escape,
                   text_format("does not %s '%s'", acquires ? "acquire" : "release",
                               spell_for(value, hold->lock)));
            return;
        }
    }
}

void check_function_fits(struct verdict *verdict, term value, const struct event *escape)
{
    struct ir_function *function = term_function(value);
    const struct contract *own = function ? NULL : contract_of_pointer(value, NULL);
    if (value->kind == TERM_CONSTANT || (!function && (!own || own == escape->contract)))
        return;
    const struct effects *effects = effects_of_callee(value, NULL);
    const struct effects *promised = contract_effects((struct contract *)escape->contract);
    if (function && function->effects)
        function->effects->use_is_accounted = true;
    uint32_t before = verdict->findings.count;
    check_needs(verdict, value, effects, promised, escape);
    if (verdict->findings.count == before)
        check_balance(verdict, value, effects, promised, escape);
}

void check_callback_balance(struct verdict *verdict, term value, const struct event *callback)
{
    const struct effects *effects = effects_of_callee(value, NULL);
    list_each (outcome, effects->outcomes)
        if ((*outcome)->released.count && !(*outcome)->holds.count) {
            refuse(verdict, value, callback,
                   text_format("releases '%s'", spell_for(value, (*outcome)->released.at[0].lock)));
            return;
        }
    check_balance(verdict, value, effects, contract_effects(NULL), callback);
}

/* A function kept in a local variable is followed from there. */
static bool stays_in_view(term destination)
{
    destination = term_bare(destination);
    if (destination->kind == TERM_FIELD && destination->decl->parent->lock == LOCK_OTHER_SYNC)
        return true;
    return destination->kind == TERM_LOCAL && !contract_of(destination->decl);
}

bool may_be_function(term value)
{
    struct ir_type *pointee = term_pointee(value);
    return term_function(value) || (pointee && pointee->kind == IR_FUNCTION);
}

static const struct clause *unshared_clause(const struct solver *solver, term object)
{
    if (solver->contract)
        list_each (clause, solver->contract->clauses)
            if (clause->kind == CLAUSE_UNSHARED && term_value(clause->subject) == object)
                return clause;
    return NULL;
}

static void break_promise(struct solver *solver, const struct clause *clause,
                          const struct event *escape)
{
    struct finding *finding = report(solver, TAG_SHARING, escape->site,
                                     "'%s' is published, though it is declared RT_UNSHARED",
                                     spell_object(escape->subject));
    if (finding)
        finding_add_note(finding, clause->site, "it is declared so here");
}

bool escapes_unnoticed(const struct state *state, term pointer)
{
    term root = pointer;
    while (root->kind == TERM_NAMED || root->kind == TERM_FIELD || root->kind == TERM_INDEX)
        root = root->left;
    bool is_anybodys = root->kind == TERM_VAR || (root->kind == TERM_LOAD && !root->right);
    return is_anybodys && !typing.is_used && !may_be_function(pointer) &&
           !(state->owned.count && find_owned(state, term_object(root)));
}

void judge_escape(struct solver *solver, struct state *state, struct event *escape)
{
    term value = escape->subject, object = term_object(value);
    if (typing.is_used)
        type_escape(solver, state, escape);
    if (may_be_function(value)) {
        if (escape->data && stays_in_view(escape->data))
            return;
        if (escape->data && !escape->inner)
            escape->contract = contract_of_pointer(term_load(escape->data, NULL), NULL);
        if (!is_muted(solver, state))
            check_function_fits(solver->verdict, value, escape);
        if (contract_of_pointer(value, NULL))
            return;
    } else {
        enum ownership status = escape->purpose == FOR_THREAD ? OWNED_GIVEN
                                : escape->purpose == FOR_CALL ? OWNED_LENT
                                                              : OWNED_PUBLISHED;
        const struct clause *promise = unshared_clause(solver, object);
        /* Code out of view is trusted to keep the promise too. */
        if (promise && status == OWNED_LENT)
            return;
        publish(solver, state, value, escape->data, status, escape->site);
        if (promise && !is_private(state, object) && !is_muted(solver, state))
            break_promise(solver, promise, escape);
        if (escape->alternatives.count && lies_in_guarded_data(value))
            judge_threads_touches(solver, state, escape);
    }
    if (object->kind != TERM_PARAM ||
        (escape->data &&
         (term_object(escape->data) == object || term_object(escape->data)->kind == TERM_LOCAL)))
        return;
    struct event exported = *escape;
    exported.subject = object;
    if (escape->data && !is_nameable(term_object(escape->data)))
        exported.data = NULL;
    /* Inside `init (&p->list)`, a pointer to the list may be passed on, but not P. */
    if (escape->purpose != FOR_CALL || !is_named_as_initializer(solver->function->decl) ||
        may_be_function(value) || typing.is_strict)
        export_event(solver, state, &exported);
}

void lose_track(struct solver *solver, struct state *state, term value)
{
    if (term_function(value) && !solver->is_muted)
        check_function_fits(solver->verdict, value,
                            &(struct event){.kind = EVENT_ESCAPE,
                                            .function = solver->function,
                                            .site = solver->function->decl->site});
    else if (state->owned.count && value->kind != TERM_CONSTANT &&
             find_owned(state, term_object(value)))
        publish(solver, state, value, NULL, OWNED_LENT, 0);
}
