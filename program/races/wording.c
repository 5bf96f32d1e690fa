/* Wording a race: the access to mend, the other one, their threads and their locks. */
#include "../calls/classes.h"
#include "../evidence/evidence.h"
#include "races.h"

#include <string.h>

/* The user's own code: the access, or the call of the header's wrapper that it is in. */
static const struct link *wrapper_call(const struct access *access)
{
    const struct link *link = NULL;
    for (const struct instance *at = access->visit->instance;
         function_of(at)->decl->in_system_header && at->parent; at = link->caller)
        link = at->parent;
    return link;
}

static site_id site_of(const struct access *access)
{
    return wrapper_call(access) ? wrapper_call(access)->call->step->site : access->step->site;
}

const char *spell_access(const struct access *access)
{
    const struct step *step = access->step;
    if (step->kind == STEP_CALL)
        return text_format("the static data of '%s'",
                           term_function(step->insn->address)->decl->name);
    term address = wrapper_call(access) ? ground(access->visit->instance, step->target)
                                        : written_address(step);
    const struct ir_decl *variable = access->spot.object ? access->spot.object->decl : NULL;
    term base = base_shape(address);
    if (!variable || !variable->name || base->kind == TERM_GLOBAL || base->kind == TERM_LOCAL)
        return text_format("'%s'", spell_object(address));
    return text_format("'%s' (in '%s')", spell_object(address), variable->name);
}

static const char *spell_action(const struct access *access)
{
    const struct ir_insn *insn =
        (wrapper_call(access) ? wrapper_call(access)->call->step : access->step)->insn;
    const struct ir_function *callee = callee_of(insn);
    const char *verb = access->is_write ? "writes" : "reads";
    if (library_role(insn) == LIBRARY_FREE)
        return "frees it";
    if (access->step->is_atomic)
        return text_format("%s it atomically", verb);
    return callee ? text_format("%s it through '%s'", verb, callee->decl->name)
                  : text_format("%s it", verb);
}

/* A lock that a function requires is held under its name, and under its caller's. */
static bool is_named_before(const struct access *access, const struct protection *guard)
{
    for (const struct protection *other = access->guards.at; other < guard; other++)
        if (other->hold.source->from_caller &&
            class_of_lock(other->hold.source->lock) == class_of_lock(guard->hold.source->lock))
            return true;
    return false;
}

static const char *spell_guards(const struct access *access)
{
    const char *text = access->guards.count ? "holding" : "with no lock";
    list_each (guard, access->guards) {
        if (is_named_before(access, guard))
            continue;
        const struct held_lock *held = guard->hold.source;
        term lock = guard->hold.lock && term_decl(guard->hold.lock) && !term_decl(held->lock)
                        ? guard->hold.lock
                        : held->lock;
        text = text_format("%s%s '%s'%s", text, guard == access->guards.at ? "" : " and",
                           spell_lock(lock), held->mode == MODE_SHARED ? " for reading" : "");
    }
    return text;
}

static const char *spell_thread(const struct access *access, const struct access *before)
{
    const struct visit *visit = access->visit;
    if (!visit->spawn && visit->is_from_outside && visit->thread)
        return text_format("a caller of '%s'", function_of(visit->thread)->decl->name);
    if (!visit->spawn)
        return visit->is_from_outside ? "a thread from outside" : "the main thread";
    const struct ir_function *routine = function_of(visit->spawn->callee);
    const struct link *other = before ? before->visit->spawn : NULL;
    return text_format("%sthread '%s'",
                       other && function_of(other->callee) == routine ? "another " : "",
                       routine->decl->name);
}

static void tell_start(struct finding *finding, const struct access *access,
                       const struct access *before, uint32_t story)
{
    const struct link *spawn = access->visit->spawn;
    const struct link *other = before ? before->visit->spawn : NULL;
    if (!spawn || (other && other->call->step->site == spawn->call->step->site))
        return;
    finding_add_note(finding, spawn->call->step->site, "%s is started here%s",
                     spell_thread(access, before), spawn->call->step->in_loop ? ", in a loop" : "")
        ->story = story;
}

static const char *spell_guard(const struct guard *guard)
{
    return guard->kind == GUARD_GLOBAL ? spell_lock(guard->lock)
                                       : spell_class(&(struct lock_class){.decl = guard->class});
}

static const char *spell_count(const struct breach *breach)
{
    return text_format("%u of its %u uses", breach->guard->places, breach->datum->places);
}

struct finding *word_race(const struct race *race)
{
    const struct access *first = race->first, *second = race->second;
    finding_list made = {0};
    struct finding *finding = finding_add(
        &made, TAG_RACE, site_of(first), "data race on %s: %s %s %s", spell_access(first),
        spell_thread(first, NULL), spell_action(first), spell_guards(first));
    finding->function = function_of(first->visit->instance)->decl->name;
    const char *name = spell_access(second);
    finding_add_note(finding, site_of(second), "meanwhile %s %s%s %s", spell_thread(second, first),
                     spell_action(second),
                     strcmp(name, spell_access(first)) ? text_format(", as %s,", name) : "",
                     spell_guards(second))
        ->story = 2;
    if (hold_alike_locks(first, second))
        finding_add_note(finding, first->guards.at[0].hold.source->site,
                         "the lock that is taken here need not be the one that the other holds");
    if (race->breach && !race->breach->lapse)
        finding_add_note(finding, race->breach->rival->step->site,
                         "'%s' is held at %s, such as this", spell_guard(race->breach->guard),
                         spell_count(race->breach));
    tell_start(finding, first, NULL, 1);
    tell_start(finding, second, first, 2);
    return finding;
}

static const char *spell_datum(const struct breach *breach)
{
    const struct use *use = breach->use;
    const char *name = spell_object(use->address);
    return strstr(name, "(...)") && breach->datum->decl->name
               ? text_format("%s%s", breach->datum->is_pointee ? "*" : "",
                             spell_class(&(struct lock_class){.decl = breach->datum->decl}))
               : name;
}

static const char *spell_deed(const struct breach *breach, const char *what)
{
    const struct ir_function *callee =
        breach->lapse ? breach->lapse->callee->function : callee_of(breach->step->insn);
    return text_format("'%s' %s %s%s", breach->culprit->decl->name,
                       breach->use->is_write ? "writes" : "reads", what,
                       callee ? text_format(" through '%s'", callee->decl->name) : "");
}

struct finding *word_breach(const struct breach *breach)
{
    const struct use *rival = breach->rival;
    const char *lock = spell_guard(breach->guard);
    finding_list made = {0};
    struct finding *finding = finding_add(
        &made, TAG_RACE, breach->step->site, "data race on '%s': %s %s '%s'", spell_datum(breach),
        spell_deed(breach, "it"),
        !breach->lapse && use_cover(breach->use, breach->guard) ? "with only a reader's hold on"
                                                                : "without",
        lock);
    finding->function = breach->culprit->decl->name;
    if (breach->lapse)
        finding_add_note(finding, breach->use->step->site,
                         "the use is here; other callers of '%s' hold the lock",
                         breach->use->function->decl->name);
    finding_add_note(finding, rival->step->site, "meanwhile '%s' may %s it holding '%s', as %s do",
                     rival->function->decl->name, rival->is_write ? "write" : "read", lock,
                     spell_count(breach));
    if (breach->thread && breach->thread->doubt <= DOUBT_SHOWN)
        finding_add_note(finding, breach->thread->spawn->call->step->site,
                         "'%s' runs in thread '%s', started here", breach->culprit->decl->name,
                         function_of(breach->thread->spawn->callee)->decl->name);
    return finding;
}

void add_breach_note(struct finding *finding, const struct breach *breach)
{
    finding_add_note(finding, breach->step->site, "%s without '%s' too",
                     spell_deed(breach, text_format("'%s'", spell_datum(breach))),
                     spell_guard(breach->guard));
}
