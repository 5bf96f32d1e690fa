/* Wording a race: the access to mend, the other one, their threads and their locks. */
#include "races.h"

#include <string.h>

const char *spell_access(const struct access *access)
{
    const struct step *step = access->step;
    if (step->kind == STEP_CALL)
        return text_format("the static data of '%s'",
                           term_function(step->insn->address)->decl->name);
    return text_format("'%s'", spell_object(written_address(step)));
}

static const char *spell_action(const struct access *access)
{
    const struct ir_insn *insn = access->step->insn;
    const struct ir_function *callee =
        insn->opcode == IR_CALL ? term_function(insn->address) : NULL;
    const char *verb = access->is_write ? "writes" : "reads";
    if (library_role(insn) == LIBRARY_FREE)
        return "frees it";
    if (access->step->is_atomic)
        return text_format("%s it atomically", verb);
    return callee ? text_format("%s it through '%s'", verb, callee->decl->name)
                  : text_format("%s it", verb);
}

static const char *spell_guards(const struct access *access)
{
    const char *text = access->guards.count ? "holding" : "with no lock";
    list_each (guard, access->guards) {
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

struct finding *word_race(const struct race *race)
{
    const struct access *first = race->first, *second = race->second;
    finding_list made = {0};
    struct finding *finding = finding_add(
        &made, TAG_RACE, first->step->site, "data race on %s: %s %s %s", spell_access(first),
        spell_thread(first, NULL), spell_action(first), spell_guards(first));
    finding->function = function_of(first->visit->instance)->decl->name;
    const char *name = spell_access(second);
    finding_add_note(finding, second->step->site, "meanwhile %s %s%s %s",
                     spell_thread(second, first), spell_action(second),
                     strcmp(name, spell_access(first)) ? text_format(", as %s,", name) : "",
                     spell_guards(second))
        ->story = 2;
    if (hold_alike_locks(first, second))
        finding_add_note(finding, first->guards.at[0].hold.source->site,
                         "the lock that is taken here need not be the one that the other holds");
    tell_start(finding, first, NULL, 1);
    tell_start(finding, second, first, 2);
    return finding;
}
