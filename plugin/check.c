/* The checker's table of contents: read the annotations, solve the functions callees first, and
   then blame the functions whose addresses went where their needs are not met. */
#include "schedule.h"
#include "typing/typing.h"

static void recognize(struct ir_function *function)
{
    if (function->is_recognized)
        return;
    function->is_recognized = true;
    function->known = find_known(function->decl);
    function->known_effects = function->known ? known_effects(function->known) : NULL;
    if (!function->body || function->known)
        note_omissions(function);
}

static void order_functions(struct checker *checker)
{
    const struct ir_unit *unit = checker->unit;
    uint32_t count = unit->functions.count, *first = NEW_ARRAY(checker->arena, uint32_t, count + 1);
    index_list targets = {0};
    for (uint32_t i = 0; i < count; i++)
        unit->functions.at[i]->index = i;
    for (uint32_t i = 0; i < count; i++) {
        recognize(unit->functions.at[i]);
        list_each (routine, unit->functions.at[i]->mentions) {
            recognize((*routine)->function);
            if ((*routine)->function->body)
                list_push(checker->arena, &targets, (*routine)->function->index);
        }
        first[i + 1] = targets.count;
    }
    checker->components =
        find_components(checker->arena, &(struct digraph){count, first, targets.at});
    checker->order = NEW_ARRAY(checker->arena, struct ir_function *, count);
    for (uint32_t i = 0; i < count; i++)
        checker->order[i] = unit->functions.at[checker->components.nodes[i]];
}

static bool is_entered(const struct ir_function *function)
{
    return function->has_unseen_callers || function->runs_unseen || function->is_address_taken;
}

/* A public function that nothing in view leads to has no caller to answer for what it needs. */
static void find_entries(struct checker *checker)
{
    const struct components *components = &checker->components;
    bool *is_reached = NEW_ARRAY(checker->arena, bool, components->count);
    for (uint32_t c = components->count; c-- > 0;) {
        member_list members = members_of(checker, c);
        bool is_called = is_reached[c];
        list_each (each, members) {
            (*each)->has_unseen_callers |= !is_called && (*each)->decl->is_public;
            is_reached[c] |= is_entered(*each);
        }
        if (!is_reached[c])
            continue;
        list_each (each, members)
            list_each (routine, (*each)->mentions)
                if ((*routine)->function->body)
                    is_reached[components->of_node[(*routine)->function->index]] = true;
    }
}

static void check_stored_functions(struct checker *checker, struct verdict *verdict)
{
    list_each (initializer, checker->unit->initializers) {
        struct ir_function *function = term_function(initializer->value);
        if (!function)
            continue;
        recognize(function);
        struct event escape = {
            .kind = EVENT_ESCAPE,
            .data = initializer->address,
            .site = initializer->site,
            .contract = contract_of_pointer(term_load(initializer->address, NULL), NULL)};
        check_function_fits(verdict, initializer->value, &escape);
    }
    /* An address that was never seen to arrive anywhere could be called from anywhere. */
    list_each (each, checker->unit->functions) {
        struct ir_function *function = *each;
        if (function->is_address_taken && function->effects->is_inferred &&
            !function->effects->use_is_accounted)
            check_function_fits(verdict, term_address(function->decl),
                                &(struct event){.kind = EVENT_ESCAPE});
    }
}

static bool cause_is_reported(const struct event *cause)
{
    for (; cause; cause = cause->is_inherited ? cause->inner : NULL)
        if (cause->is_reported)
            return true;
    return false;
}

/* If no caller at all holds what a helper needs, that is one fault, however many calls there are.
 */
static void add_finding(finding_list *findings, struct finding *finding, struct event *cause)
{
    enum { MOST_NOTES = 12 };
    while (cause && cause->is_inherited && !cause->inner->is_met)
        cause = cause->inner;
    if (cause && !cause->is_met && cause->report) {
        if (cause->report->notes.count < MOST_NOTES)
            finding_add_note(cause->report, finding->site, "no caller holds it; here is another %s",
                             finding->text);
        return;
    }
    if (cause)
        cause->report = finding;
    list_push(lasting(), findings, finding);
}

/* One report for each lock that a function lacks. */
static void blame_origin(struct event *need, finding_list *findings)
{
    if (need->is_reported)
        return;
    struct finding *finding = word_need(need);
    if (!need->is_inherited || !cause_is_reported(need->inner))
        add_finding(findings, finding, need->is_inherited ? need->inner : NULL);
    need->is_reported = true;
    list_each (each, need->function->effects->events) {
        struct event *other = *each;
        if (other->kind == EVENT_NEED && other->function && !other->is_reported &&
            !need->is_readonly && !other->is_readonly &&
            same_or_absent(other->subject, need->subject) &&
            other->released_at == need->released_at) {
            add_to_report(finding, other);
            other->is_reported = true;
        }
    }
}

static void blame_leak(const struct escaped_leak *leak, finding_list *findings)
{
    if (leak->function->effects->leak_is_reported)
        return;
    struct finding *finding = word_leak(leak->function, leak->outcome, leak->hold);
    if (leak->site)
        finding_add_note(finding, leak->site, "'%s' %s here", leak->function->decl->name,
                         leak->escape);
    leak->function->effects->leak_is_reported = true;
    list_push(lasting(), findings, finding);
}

/* A need that no lock could meet was passed on in case its object was private; with no caller to
   say so, it is a fault. */
static void blame_uncalled(struct checker *checker, struct verdict *verdict)
{
    bool *is_called = NEW_ARRAY(checker->arena, bool, checker->unit->functions.count);
    list_each (function, checker->unit->functions)
        list_each (routine, (*function)->mentions)
            if ((*routine)->function->body && (*routine)->function != *function)
                is_called[(*routine)->function->index] = true;
    list_each (function, checker->unit->functions)
        list_each (event, (*function)->effects->events)
            if (!is_called[(*function)->index] && (*event)->released_at &&
                !lock_is_reentrant((*event)->subject))
                list_push(lasting(), &verdict->at_origin, *event);
}

static void collect(struct checker *checker, finding_list *findings)
{
    struct verdict *verdicts = checker->verdicts,
                   *end = verdicts + checker->unit->functions.count + 1;
    for (struct verdict *verdict = verdicts; verdict < end; verdict++) {
        list_each (need, verdict->at_origin)
            blame_origin(*need, findings);
        list_each (leak, verdict->leaks)
            blame_leak(leak, findings);
    }
    for (struct verdict *verdict = verdicts; verdict < end; verdict++)
        for (uint32_t i = 0; i < verdict->findings.count; i++)
            if (!cause_is_reported(verdict->causes.at[i]))
                add_finding(findings, verdict->findings.at[i], verdict->causes.at[i]);
}

void check_unit(struct ir_unit *unit, const struct check_options *options, finding_list *findings)
{
    uint32_t count = unit->functions.count;
    struct checker checker = {
        .unit = unit, .options = options, .arena = arena_new(), .scratch = arena_new()};
    checker.verdicts = NEW_ARRAY(checker.arena, struct verdict, count + 1);
    read_annotations(unit, findings);
    start_typing(unit, options, findings);
    order_functions(&checker);
    if (options->whole_program && !options->infers_entries)
        find_entries(&checker);
    find_lock_kinds(unit, checker.order, count);
    solve_all(&checker);
    check_stored_functions(&checker, &checker.verdicts[count]);
    blame_uncalled(&checker, &checker.verdicts[count]);
    collect(&checker, findings);
    finish_typing(checker.scratch);
    check_usual_locks(checker.arena, checker.verdicts, count, findings);

    arena_free(checker.scratch);
    arena_free(checker.arena);
}
