/* Which annotation would settle a report of undisciplined data. The answer comes from how this file
   uses the data: whether it is written once shared, and which lock is held then. */
#include "typing.h"

struct usage {
    bool is_written;
    const char *lock; /* As an annotation of the data would name it. */
};

static struct map *usages;

static struct usage *usage_of(struct ir_decl *decl)
{
    if (!usages)
        usages = map_new(lasting());
    void **slot = map_slot(usages, decl);
    return *slot ? *slot : (*slot = NEW(lasting(), struct usage));
}

/* A lock beside the data is better than a global one. */
static const char *lock_for(const struct state *state, term data)
{
    const char *global = NULL;
    list_each (hold, state->holds) {
        term lock = term_bare(hold->lock);
        if (lock->kind == TERM_FIELD && data->kind == TERM_FIELD &&
            lock->decl->parent == data->decl->parent && term_same(lock->left, data->left))
            return lock->decl->name;
        if (term_value(lock)->traits == HAS_GLOBAL)
            global = spell_lock(lock);
    }
    return global;
}

void note_usage(struct solver *solver, struct state *state, const struct event *touch)
{
    struct event need = {.purpose = FOR_WRITE, .data = touch->subject, .owner = touch->subject};
    bool is_set_up =
        needs_no_lock(solver, state, &need) || (solver->flow.tears_down && !state->holds.count);
    for (term at = touch->subject;; at = at->left) {
        if (at->kind == TERM_GLOBAL)
            note_global(at->decl);
        if ((at->kind == TERM_FIELD || at->kind == TERM_GLOBAL) && !at->decl->discipline &&
            !is_set_up) {
            struct usage *usage = usage_of(at->decl);
            usage->is_written |= touch->purpose == FOR_WRITE;
            if (!usage->lock)
                usage->lock = lock_for(state, at);
        }
        if (at->kind != TERM_NAMED && at->kind != TERM_FIELD && at->kind != TERM_INDEX)
            return;
    }
}

static const char *line_of(const struct ir_decl *decl)
{
    struct place place = typing.unit->locate(decl->site);
    return text_format("%s:%u:%d", place.file ? place.file : "", place.line, decl->kind);
}

/* In `int a, b;` a word before either name would be wrong. */
static bool is_alone_on_line(struct ir_decl *decl)
{
    static struct map *studied, *by_line;
    bool is_field = decl->kind == IR_FIELD;
    if (!by_line)
        by_line = map_new_by_text(lasting());
    if (is_first_time(&studied, is_field ? (void *)decl->parent : typing.unit)) {
        decl_list neighbours = is_field ? type_members(decl->parent) : typing.globals;
        list_each (each, neighbours) {
            void **slot = map_slot(by_line, line_of(*each));
            *slot = *slot ? (void *)&by_line : *each;
        }
    }
    return map_get(by_line, line_of(decl)) != &by_line;
}

void advise(struct finding *finding, struct ir_decl *decl, const char *annotation, const char *how)
{
    if (decl->name)
        finding_add_note(finding, decl->site, "%s, declare '%s' %s", how, decl->name, annotation)
            ->insertion = is_alone_on_line(decl) ? text_format("%s ", annotation) : NULL;
}

/* The lock that DECL is seen to be used under, or else the only one that it could well have. */
static const char *likely_lock(struct ir_decl *decl)
{
    struct ir_decl *only = NULL;
    if (usage_of(decl)->lock)
        return usage_of(decl)->lock;
    if (decl->kind == IR_FIELD)
        only = decl->parent->lock_params.count ? decl->parent->lock_params.at[0]
                                               : type_only_lock(decl->parent);
    return only ? only->name : NULL;
}

void advise_storage(struct finding *finding, struct ir_decl *decl)
{
    const struct usage *usage = usage_of(decl);
    const char *lock = likely_lock(decl);
    bool is_all_in_view = decl->kind == IR_GLOBAL && !decl->is_public;
    if (typing.is_strict && !usage->is_written && !decl->discipline &&
        (is_all_in_view || !usage->lock))
        advise(finding, decl, "RT_READONLY", "since this file does not change it once shared");
    else if (lock)
        advise(finding, decl, text_format("RT_GUARDED_BY(%s)", lock), "if that is its lock");
    else if (!type_is_record(type_element(decl->type)) && !decl->is_bit_field)
        advise(finding, decl, "_Atomic", "if no lock is meant to guard it");
    else
        finding_add_note(finding, decl->site, "give it a lock, and name that in RT_GUARDED_BY");
}

void advise_pointee(struct finding *finding, struct ir_decl *decl)
{
    const struct discipline *discipline = discipline_of(decl);
    const char *lock = discipline && discipline->guards.locks.count
                           ? spell_declared_lock(discipline->guards.locks.at[0])
                           : likely_lock(decl);
    if (lock)
        advise(finding, decl, text_format("RT_PT_GUARDED_BY(%s)", lock), "if that is its lock");
    else
        finding_add_note(finding, decl->site,
                         "make it a pointer to const, or name a lock in RT_PT_GUARDED_BY");
}
