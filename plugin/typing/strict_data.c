/* Strict mode's rule for declarations: whatever can be reached from a global or from a thread's
   argument has a discipline, and every pointer by which an annotation names a lock is unchanging.
   Reach is by type, so each struct is looked at once. */
#include "typing.h"

#include <string.h>

/* Something that other threads can reach. If IS_COVERED, a guard further out takes care of it, and
   only the pointers in it matter. */
struct reach {
    struct ir_type *type;
    bool is_covered;
    struct finding_note why;
};

static LIST(struct reach) reaches;
static decl_list globals;

/* POSIX has each function lock the stream that it is given. */
static bool is_stream(const struct ir_type *type)
{
    return type->name && (strcmp(type->name, "_IO_FILE") == 0 || strcmp(type->name, "FILE") == 0);
}

bool may_be_shared(struct ir_type *type)
{
    type = type_element(type);
    return type->kind == IR_VOID || is_stream(type) || type->is_confined ||
           is_self_disciplined(type) || has_some_discipline(type);
}

static void reach(struct ir_type *type, bool is_covered, struct finding_note why)
{
    static struct map *reached[2];
    type = type_element(type);
    if (type_is_record(type) && type->lock == LOCK_NONE && !is_stream(type) && !type->is_confined &&
        is_first_time(&reached[is_covered], type))
        list_push(lasting(), &reaches, {type, is_covered, why});
}

static void refuse_pointee(struct ir_decl *decl, struct ir_type *target, bool is_direct,
                           struct finding_note why)
{
    struct finding *finding = finding_add(
        typing.findings, TAG_SHARING, decl->site,
        "what '%s' %s is shared between threads, but is not guarded, read-only or atomic",
        decl->name, is_direct ? "points at" : "leads to");
    if (why.site != decl->site)
        finding_add_note(finding, why.site, "%s", why.text);
    if (type_is_record(target))
        finding_add_note(finding, target->site,
                         target->size ? "annotate each field of %s, or guard it as a whole"
                                      : "if %s guards itself, declare it RT_SHARED",
                         spell_type(target));
    else if (!is_direct)
        finding_add_note(finding, decl->site, "make it const, or put it in a struct with a guard");
    if (is_direct)
        advise_pointee(finding, decl);
}

static void follow_pointers(struct ir_decl *decl, struct finding_note why)
{
    static struct map *followed;
    const struct discipline *discipline = discipline_of(decl);
    struct ir_type *type = type_element(decl->type);
    bool is_guarded = is_link(decl) || (discipline && discipline->pointee_guards.locks.count);
    if (!is_first_time(&followed, decl))
        return;
    reach(type, true, why);
    for (bool is_direct = true; type->kind == IR_POINTER; is_direct = false) {
        struct ir_type *target = type_element(type_target(type));
        bool is_covered = type->target_is_const || type->target_is_atomic ||
                          (is_guarded && (is_direct || is_link(decl)));
        /* Whoever has a const pointer to a struct that guards itself is not its only user. */
        bool guards_itself = type_is_record(target) && has_some_discipline(target) && !is_guarded;
        if (!is_covered && !may_be_shared(target)) {
            refuse_pointee(decl, target, is_direct, why);
            return;
        }
        reach(target, is_covered && !guards_itself,
              (struct finding_note){
                  .site = decl->site,
                  .text = text_format("other threads reach it through '%s'", decl->name)});
        type = target;
    }
}

static bool overlap(const struct ir_decl *a, const struct ir_decl *b)
{
    return a->parent->kind == IR_UNION ||
           (a->is_bit_field && b->is_bit_field && a->bit_size && b->bit_size);
}

static bool is_unchanging(struct ir_decl *decl)
{
    return decl->is_const || (discipline_of(decl) && decl->discipline->readonly);
}

/* The members of a union, and neighbouring bit-fields, are one memory location. */
static void check_overlaps(struct ir_type *record)
{
    struct ir_decl *previous = NULL;
    decl_list members = type_members(record);
    list_each (member, members) {
        struct ir_decl *field = *member;
        if (field->is_bit_field && !field->name && field->bit_size)
            continue;
        bool is_alike = previous && is_unchanging(previous) == is_unchanging(field) &&
                        previous->is_atomic == field->is_atomic &&
                        (record->kind != IR_UNION || is_unchanging(field) || field->is_atomic ||
                         (is_guarded(discipline_of(field)) && same_guard(previous, field)));
        if (previous && overlap(previous, field) && !is_alike && is_self_disciplined(record)) {
            finding_add_note(finding_add(typing.findings, TAG_SHARING, field->site,
                                         "this member shares its memory with another that has "
                                         "another discipline"),
                             previous->site, "give both the same, or guard them as a whole");
            return;
        }
        previous = field;
    }
}

static void check_reach(struct reach reached)
{
    decl_list members = type_members(reached.type);
    if (!reached.is_covered) {
        check_members(reached.type, &reached.why);
        check_overlaps(reached.type);
    }
    list_each (member, members) {
        if (!reached.is_covered && !is_guarded(discipline_of(*member)) && !(*member)->is_const &&
            has_some_discipline((*member)->type))
            reach((*member)->type, false, reached.why);
        follow_pointers(*member, reached.why);
    }
}

void note_shared_type(struct ir_type *type, bool is_covered, site_id site, const char *how)
{
    reach(type, is_covered, (struct finding_note){.site = site, .text = how});
}

void note_global(struct ir_decl *global)
{
    static struct map *noted;
    if (global->kind == IR_GLOBAL && global->name && !global->is_thread_local &&
        !global->in_system_header && is_first_time(&noted, global))
        list_push(lasting(), &globals, global);
}

static void check_global(struct ir_decl *global)
{
    struct finding_note why = {.site = global->site,
                               .text = text_format("every thread can use '%s'", global->name)};
    check_storage(global, &why);
    if (!is_guarded(discipline_of(global)) && !global->is_const &&
        has_some_discipline(global->type))
        reach(global->type, false, why);
    follow_pointers(global, why);
}

static void check_unchanging(struct ir_decl *loaded, struct ir_decl *user)
{
    static struct map *checked;
    if (is_unchanging(loaded) || !is_first_time(&checked, loaded))
        return;
    struct finding *finding =
        finding_add(typing.findings, TAG_SHARING, loaded->site,
                    "'%s' is used to name a lock, so it must not change", loaded->name);
    finding_add_note(finding, user->site, "an annotation of '%s' uses it",
                     user->name ? user->name : "this");
    advise(finding, loaded, "RT_READONLY", "to say so");
}

static void check_lock_expressions(struct ir_decl *decl)
{
    const struct discipline *discipline = discipline_of(decl);
    if (discipline) {
        const struct lock_set *sets[] = {&discipline->guards, &discipline->pointee_guards,
                                         &discipline->binding};
        for (size_t i = 0; i < COUNT_OF(sets); i++)
            list_each (lock, sets[i]->locks)
                each_load(*lock, check_unchanging, decl);
    }
    if (decl->contract)
        list_each (clause, decl->contract->clauses)
            if (clause->kind != CLAUSE_UNSHARED && clause->kind != CLAUSE_EXCLUDES)
                each_load(clause->subject, check_unchanging, decl);
}

void check_strict_declarations(void)
{
    list_each (global, typing.globals)
        note_global(*global);
    list_each (global, globals)
        check_global(*global);
    for (uint32_t i = 0; i < reaches.count; i++)
        check_reach(reaches.at[i]);
    list_each (decl, typing.unit->annotated)
        check_lock_expressions(*decl);
}
