/* Puts the solver's findings into words: a headline that names the access and the lock, and
   notes that tell how it came to that. */
#include "solver.h"

#include <string.h>

enum { MOST_CHAIN_NOTES = 6, MOST_PATH_NOTES = 2, MOST_NOTES = 8 };

struct finding *verdict_add(struct verdict *verdict, struct finding *finding, struct event *cause)
{
    list_push(lasting(), &verdict->findings, finding);
    list_push(lasting(), &verdict->causes, cause);
    return finding;
}

/* Paths reach a place many times; the first to go wrong there speaks for all. */
static bool is_first_at(struct solver *solver, enum tag tag, site_id site)
{
    const uint64_t key[] = {site, tag};
    if (solver->is_muted)
        return false;
    if (!solver->reported)
        solver->reported = map_new_by_bytes(solver->arena, sizeof key);
    void **slot = map_slot(solver->reported, key);
    bool is_first = !*slot;
    *slot = solver;
    return is_first;
}

static PRINTF_LIKE(4, 5) struct finding *make(const struct ir_function *function, enum tag tag,
                                              site_id site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding finding = {.tag = tag,
                              .site = site,
                              .text = text_vformat(format, arguments),
                              .function = function->decl->name};
    va_end(arguments);
    return arena_copy(lasting(), &finding, sizeof finding);
}

struct finding *report(struct solver *solver, enum tag tag, site_id site, const char *format, ...)
{
    if (!is_first_at(solver, tag, site))
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding =
        make(solver->function, tag, site, "%s", text_vformat(format, arguments));
    va_end(arguments);
    return verdict_add(solver->verdict, finding, NULL);
}

static const char *name_of(const struct ir_decl *callee)
{
    /* The front end turns some calls into built-in ones. */
    return callee ? text_format("'%s'", without_start(callee->name, "__builtin_"))
                  : "a function pointer";
}

void tell_hold(struct finding *finding, const struct hold *hold, const char *verb)
{
    const char *lock = spell_lock(hold->lock);
    if (hold->from_caller) {
        finding_add_note(finding, hold->site, "'%s' is held on entry, as declared here", lock);
        return;
    }
    for (unsigned notes = 0; hold->inner && notes < MOST_CHAIN_NOTES; notes++, hold = hold->inner)
        finding_add_note(finding, hold->site, "'%s' %s in this call to %s", spell_lock(hold->lock),
                         verb, name_of(hold->callee));
    finding_add_note(finding, hold->site, "'%s' %s here", spell_lock(hold->lock),
                     hold->is_asserted ? "was asserted" : verb);
}

/* The front end may have turned the test round, so it is told by what it says and not by its truth.
 */
static const char *fact_in_words(const struct fact *fact)
{
    term test = fact->test;
    bool truth = fact->test_held;
    for (; term_is_operator(test, OP_NOT); test = test->left)
        truth = !truth;
    if (term_is_operator(test, OP_EQUAL) && test->right->kind == TERM_CONSTANT)
        return text_format("'%s' is %s%s", spell_value(test->left), truth ? "" : "not ",
                           spell_value(test->right));
    return text_format("'%s' is %s", spell_value(test), truth ? "true" : "false");
}

void tell_path(struct finding *finding, fact_list facts)
{
    site_id told = 0;
    for (uint32_t i = facts.count, notes = 0; i-- > 0 && notes < MOST_PATH_NOTES;) {
        const struct fact *fact = &facts.at[i];
        if (fact->is_decisive && fact->site && fact->site != told) {
            finding_add_note(finding, told = fact->site, "on a path where %s", fact_in_words(fact));
            notes++;
        }
    }
}

static const char *what_happens(const struct event *event)
{
    if (event->kind == EVENT_TAKE)
        return text_format("takes '%s'", spell_lock(event->subject));
    if (event->kind == EVENT_EXCLUDE && event->purpose == FOR_DESTROY)
        return text_format("destroys '%s'", spell_lock(event->subject));
    if (event->kind == EVENT_NEED && (event->purpose == FOR_RELEASE || event->purpose == FOR_WAIT))
        return text_format("%s '%s'", event->purpose == FOR_WAIT ? "waits on" : "releases",
                           spell_lock(event->subject));
    if (event->kind == EVENT_TOUCH || (event->kind == EVENT_NEED && event->data))
        return text_format("%s '%s'", event->purpose == FOR_WRITE ? "writes" : "reads",
                           spell_object(event->data ? event->data : event->as_written));
    return text_format("calls %s", name_of(event->callee));
}

/* Follows EVENT down the calls to where it happens, and on to the annotation behind it. */
void tell_event(struct finding *finding, const struct event *event)
{
    const struct event *last = event;
    for (unsigned notes = 0; last->inner && last->inner->function; notes++) {
        last = last->inner;
        const char *function = last->function->decl->name;
        if (!last->inner || !last->inner->function)
            finding_add_note(finding, last->site, "'%s' %s here", function, what_happens(last));
        else if (notes < MOST_CHAIN_NOTES)
            finding_add_note(finding, last->site, "'%s' calls %s here", function,
                             name_of(last->callee));
    }
    if (!event->declared || event->kind == EVENT_TAKE)
        return;
    if (event->guarded)
        finding_add_note(finding, event->declared,
                         event->is_readonly ? "'%s' is declared read-only here"
                                            : "the guard of '%s' is declared here",
                         event->guarded->name ? event->guarded->name : "it");
    else
        finding_add_note(finding, event->declared, "the contract is declared here");
}

void suggest_annotation(struct finding *finding, const struct ir_function *function,
                        const char *macro, term lock)
{
    if (lock->traits & HAS_EACH || strstr(spell_lock(lock), "(...)"))
        return;
    const char *annotation = text_format("%s(%s)", macro, spell_lock(lock));
    finding_add_note(finding, function->decl->site, "if that is meant, declare '%s' %s",
                     function->decl->name, annotation)
        ->insertion = text_format("%s ", annotation);
}

static const char *wanted_locks(const struct event *need)
{
    if (!need->subject)
        return "any lock";
    const char *locks = text_format("'%s'", spell_lock(need->subject));
    list_each (other, need->alternatives)
        locks = text_format("%s or '%s'", locks, spell_lock(*other));
    return locks;
}

static struct finding *headline(const struct event *need, const struct hold *held)
{
    const struct ir_function *function = need->function;
    const char *lack = need->is_readonly ? "once other threads may see it"
                       : held ? text_format("while %s is held only for reading", wanted_locks(need))
                              : text_format("without holding %s", wanted_locks(need));
    if (need->purpose == FOR_RELEASE || need->purpose == FOR_WAIT) {
        const char *state = !held                       ? "not held"
                            : held->mode == MODE_SHARED ? "held for reading"
                                                        : "held exclusively";
        if (need->is_inherited)
            return make(function, TAG_NOT_HELD, need->site, "call to %s %s, which is %s",
                        name_of(need->callee), what_happens(need), state);
        return make(function, TAG_NOT_HELD, need->site, "%s '%s', which is %s",
                    need->purpose == FOR_WAIT ? "wait on" : "release of", spell_lock(need->subject),
                    state);
    }
    if (need->purpose == FOR_CALL || (need->is_inherited && !need->is_readonly))
        return make(function, TAG_REQUIRES, need->site, "call to %s %s", name_of(need->callee),
                    lack);
    const char *data =
        text_format("%s'%s'", need->is_readonly ? "read-only " : "", spell_object(need->data));
    bool writes = need->purpose == FOR_WRITE;
    if (need->callee || need->inner)
        return make(function, TAG_UNGUARDED, need->site, "call to %s %s %s %s",
                    name_of(need->callee), writes ? "writes" : "reads", data, lack);
    return make(function, TAG_UNGUARDED, need->site, "%s %s %s", writes ? "write to" : "read of",
                data, lack);
}

static void tell_other_holds(struct finding *finding, const struct event *need, hold_list holds)
{
    const struct hold *closest = NULL;
    list_each (hold, holds)
        if (!closest || term_decl(closest->lock) != term_decl(need->subject))
            closest = hold;
    if (!closest)
        return;
    const char *lock = spell_lock(closest->lock);
    if (strcmp(lock, spell_lock(need->subject)) == 0)
        finding_add_note(finding, closest->site, "'%s' was taken here, but names another lock now",
                         lock);
    else
        finding_add_note(finding, closest->site, "'%s' is held instead", lock);
}

static struct finding *word_need_under(const struct event *need, hold_list holds)
{
    int index = need->subject ? find_hold(NULL, holds, need->subject) : -1;
    struct finding *finding = headline(need, index < 0 ? NULL : &holds.at[index]);
    tell_event(finding, need);
    if (index >= 0)
        tell_hold(finding, &holds.at[index], "was taken");
    else if (need->released_at)
        finding_add_note(finding, need->released_at, "'%s' was released here",
                         spell_lock(need->subject));
    else if (need->subject)
        tell_other_holds(finding, need, holds);
    return finding;
}

struct finding *word_need(const struct event *need)
{
    struct finding *finding = word_need_under(need, need->holds);
    if (need->escapes_at)
        finding_add_note(finding, need->escapes_at, "'%s' %s here", need->function->decl->name,
                         need->escape);
    return finding;
}

struct finding *report_need(struct solver *solver, const struct state *state, struct event *need)
{
    bool is_about_data = need->purpose != FOR_RELEASE && need->purpose != FOR_WAIT;
    if (!is_first_at(solver, is_about_data ? TAG_UNGUARDED : TAG_NOT_HELD, need->site))
        return NULL;
    struct finding *finding = word_need_under(need, state->holds);
    const struct owned *owned = need->owner ? find_owned(state, term_object(need->owner)) : NULL;
    if (owned && owned->status > OWNED_LOCK && owned->site && owned->site != need->site &&
        owned->subject->kind != TERM_PARAM)
        finding_add_note(finding, owned->site, "other threads may reach it from here on");
    bool has_failed = state->failure && same_or_absent(state->failure->hold.lock, need->subject) &&
                      !need->released_at;
    if (has_failed)
        finding_add_note(finding, state->failure->hold.site,
                         "this attempt to take '%s' may have failed", spell_lock(need->subject));
    tell_path(finding, state->facts);
    if (need->subject && !has_failed && is_nameable(need->subject) && !need->released_at &&
        !state->holds.count && !state->has_synchronized && !solver->is_main &&
        !solver->has_diverged)
        suggest_annotation(finding, solver->function,
                           need->purpose == FOR_RELEASE ? "RT_RELEASES"
                           : need->mode == MODE_SHARED && lock_has_readers(need->subject)
                               ? "RT_REQUIRES_SHARED"
                               : "RT_REQUIRES",
                           need->subject);
    return verdict_add(solver->verdict, finding, need->is_inherited ? need->inner : NULL);
}

void add_to_report(struct finding *finding, const struct event *need)
{
    if (finding->notes.count >= MOST_NOTES || finding->site == need->site)
        return;
    const char *text = text_format(
        "it is also needed here, where '%s' %s", need->function->decl->name,
        need->is_inherited ? text_format("calls %s", name_of(need->callee)) : what_happens(need));
    list_each (note, finding->notes)
        if (note->site == need->site || strcmp(note->text, text) == 0)
            return;
    finding_add_note(finding, need->site, "%s", text);
}

void report_held(struct solver *solver, const struct state *state, struct event *event,
                 const struct hold *hold)
{
    const char *lock = spell_lock(event->subject);
    bool is_direct = !event->inner->function;
    struct finding *finding;
    if (event->kind == EVENT_EXCLUDE && event->purpose != FOR_DESTROY)
        finding = report(solver, TAG_EXCLUDES, event->site,
                         "call to %s while holding '%s', which it excludes", name_of(event->callee),
                         lock);
    else if (event->kind == EVENT_EXCLUDE)
        finding = report(solver, TAG_EXCLUDES, event->site,
                         "call to %s destroys '%s' while it is held", name_of(event->callee), lock);
    else if (is_direct)
        finding = report(solver, TAG_DOUBLE_LOCK, event->site,
                         "'%s' is taken while it is already held", lock);
    else
        finding =
            report(solver, TAG_DOUBLE_LOCK, event->site,
                   "call to %s takes '%s', which is already held", name_of(event->callee), lock);
    if (!finding)
        return;
    tell_hold(finding, hold, "was taken");
    if (!is_direct || event->kind == EVENT_EXCLUDE)
        tell_event(finding, event);
    tell_path(finding, state->facts);
}

void report_end(struct solver *solver, const struct event *end, const struct hold *hold)
{
    struct finding *finding =
        end->inner ? report(solver, TAG_LEAK, end->site,
                            "call to %s may end the thread with '%s' still held",
                            name_of(end->callee), spell_lock(hold->lock))
                   : report(solver, TAG_LEAK, end->site, "the thread ends with '%s' still held",
                            spell_lock(hold->lock));
    if (!finding)
        return;
    tell_hold(finding, hold, "was taken");
    tell_event(finding, end);
}

struct finding *word_leak(const struct ir_function *function, const struct state *state,
                          const struct hold *hold)
{
    struct finding *finding =
        make(function, TAG_LEAK, state->left_at, "'%s' returns with '%s' still held",
             function->decl->name, spell_lock(hold->lock));
    if (hold->from_caller)
        finding_add_note(finding, hold->site, "its contract says that it is released");
    else
        tell_hold(finding, hold, "was taken");
    tell_path(finding, state->facts);
    return finding;
}

struct finding *report_leak(struct solver *solver, const struct state *state,
                            const struct hold *hold)
{
    /* Once for the place that took it, under a key that no report at that place can have. */
    if (!is_first_at(solver, TAG_COUNT, hold->site))
        return NULL;
    return verdict_add(solver->verdict, word_leak(solver->function, state, hold), NULL);
}
