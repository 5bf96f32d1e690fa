/* RT_GUARDED asks only for some lock, but two accesses under different locks race all the same.
   So where most of the functions that use a field hold one lock, an access without it is a fault,
   if it has no lock in common with some access that it conflicts with. Locks are compared by the
   field or variable that they are. */
#include "solver.h"

enum { FEWEST_WITNESSES = 2, WITNESSES_PER_EXCEPTION = 2, MOST_KINDS = 32 };

/* Functions are counted, not accesses, which GCC merges at some levels of optimisation. */
struct tally {
    const struct ir_function *last;
    uint32_t functions;
};

struct habit {
    const struct ir_decl *lock;
    const struct hold *example;
    struct tally tally;
};

struct field_uses {
    LIST(const struct guarded_use *) uses, kinds; /* KINDS has one use for each set of locks. */
    LIST(struct habit) habits;
};

void note_guarded_use(struct solver *solver, struct state *state, const struct event *need)
{
    struct verdict *verdict = solver->verdict;
    for (uint32_t i = verdict->uses.count; i-- > 0 && verdict->uses.at[i].site == need->site;)
        if (verdict->uses.at[i].guarded == need->guarded &&
            verdict->uses.at[i].writes == (need->purpose == FOR_WRITE))
            return;
    struct guarded_use use = {need->guarded,
                              need->site,
                              need->data,
                              state->holds,
                              solver->function,
                              .writes = need->purpose == FOR_WRITE,
                              .callers_may_hold_more = solver->infers || is_muted(solver, state)};
    list_keep(&use.holds);
    list_push(lasting(), &verdict->uses, use);
}

static void count_function(struct tally *tally, const struct guarded_use *use)
{
    tally->functions += tally->last != use->function;
    tally->last = use->function;
}

static const struct ir_decl *class_of(const struct hold *hold)
{
    return term_decl(lock_unwrapped(hold->lock));
}

/* A lock reached through a pointer could be any. */
static bool may_hold(const struct guarded_use *use, const struct ir_decl *lock)
{
    list_each (hold, use->holds)
        if (!lock || !class_of(hold) || class_of(hold) == lock)
            return true;
    return use->callers_may_hold_more;
}

static uint32_t locks_in_common(const struct guarded_use *a, const struct guarded_use *b)
{
    uint32_t count = 0;
    list_each (hold, a->holds)
        count += may_hold(b, class_of(hold));
    return count;
}

static const struct guarded_use *find_rival(const struct field_uses *field,
                                            const struct guarded_use *use)
{
    list_each (kind, field->kinds)
        if ((use->writes || (*kind)->writes) && !locks_in_common(use, *kind))
            return *kind;
    return NULL;
}

static void count_use(struct arena *arena, struct field_uses *field, const struct guarded_use *use)
{
    bool is_new = !use->callers_may_hold_more && field->kinds.count < MOST_KINDS;
    list_each (kind, field->kinds)
        is_new &= (*kind)->writes != use->writes ||
                  locks_in_common(*kind, use) != (*kind)->holds.count ||
                  (*kind)->holds.count != use->holds.count;
    if (is_new)
        list_push(arena, &field->kinds, use);
    list_push(arena, &field->uses, use);
    list_each (hold, use->holds) {
        uint32_t i = 0;
        while (i < field->habits.count && field->habits.at[i].lock != class_of(hold))
            i++;
        if (i == field->habits.count)
            list_push(arena, &field->habits, {class_of(hold), hold, {0}});
        count_function(&field->habits.at[i].tally, use);
    }
}

static void report_exceptions(const struct field_uses *field, finding_list *findings)
{
    const struct habit *usual = field->habits.at;
    struct tally exceptions = {0};
    list_each (habit, field->habits)
        usual = habit->tally.functions > usual->tally.functions ? habit : usual;
    list_each (use, field->uses)
        if (!may_hold(*use, usual->lock))
            count_function(&exceptions, *use);
    if (!usual->lock || usual->tally.functions < FEWEST_WITNESSES ||
        usual->tally.functions < WITNESSES_PER_EXCEPTION * exceptions.functions)
        return;
    const struct ir_function *reported = NULL;
    list_each (each, field->uses) {
        const struct guarded_use *use = *each;
        const struct guarded_use *rival =
            may_hold(use, usual->lock) ? NULL : find_rival(field, use);
        if (!rival || use->function == reported)
            continue;
        struct finding *finding = finding_add(
            findings, TAG_UNGUARDED, use->site,
            "access to '%s' under '%s', though most others hold '%s'", spell_object(use->data),
            spell_lock(use->holds.at[0].lock), spell_lock(usual->example->lock));
        finding->function = (reported = use->function)->decl->name;
        finding_add_note(finding, rival->site, "this %s has no lock in common with it",
                         rival->writes ? "write" : "read");
        finding_add_note(finding, use->guarded->discipline->guards.site,
                         "'%s' is declared RT_GUARDED here", use->guarded->name);
    }
}

void check_usual_locks(struct arena *arena, const struct verdict *verdicts, uint32_t count,
                       finding_list *findings)
{
    struct map *by_field = map_new(arena);
    LIST(struct field_uses *) fields = {0};
    for (uint32_t i = 0; i < count; i++)
        list_each (use, verdicts[i].uses) {
            void **slot = map_slot(by_field, use->guarded);
            if (!*slot)
                list_push(arena, &fields, *slot = NEW(arena, struct field_uses));
            count_use(arena, *slot, use);
        }
    list_each (field, fields)
        report_exceptions(*field, findings);
}
