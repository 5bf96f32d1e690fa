/* The order in which functions are solved: callees first, those that call each other together, and
   any of them again when a caller needs it in more detail. */
#include "schedule.h"
#include "typing/typing.h"

#include <sys/param.h>

enum { MOST_ROUNDS = 64 };
/* Whatever one function of a recursion lacks starts them all again. So in a large one, after a few
   attempts, all get the most that any has wanted. */
enum { LARGE_RECURSION = 8, MOST_SPARING_ATTEMPTS = 8 };

/* Changes when a round of solving has learnt something that callers could notice. */
static uint64_t fingerprint(const struct effects *effects)
{
    uint64_t print =
        effects->events.count + (effects->bound ? effects->bound->agreements.count : 0);
    list_each (event, effects->events)
        print += (*event)->conditions.count << 8;
    list_each (outcome, effects->outcomes)
        print += (uint64_t)(1 + 3 * (*outcome)->holds.count + 7 * (*outcome)->released.count +
                            11 * (*outcome)->facts.count +
                            13 * ((*outcome)->result && is_nameable((*outcome)->result)) +
                            17 * !!(*outcome)->threads.count)
                 << 24;
    return print;
}

static bool solve(struct checker *checker, struct ir_function *function)
{
    const uint32_t *component_of = checker->components.of_node;
    struct shortfall shortfall = {0};
    solve_function(function, checker->options, checker->scratch,
                   &checker->verdicts[function->index], &shortfall);
    list_each (callee, shortfall.callees)
        if (component_of[(*callee)->index] != component_of[function->index])
            list_push(checker->arena, &checker->tasks, component_of[(*callee)->index]);
    arena_clear(checker->scratch);
    function->wanted_in = MAX(function->wanted_in, shortfall.detail);
    if (shortfall.is_too_abridged)
        function->body->blocks.count = 0;
    checker->has_fallen_short |= falls_short(&shortfall);
    return !falls_short(&shortfall);
}

/* True if callers could notice a change. */
static bool solve_again(struct checker *checker, struct ir_function *function)
{
    uint64_t before = function->effects ? fingerprint(function->effects) : 0;
    return solve(checker, function) && fingerprint(function->effects) != before;
}

static bool mentions_any(const struct ir_function *function, const uint32_t *changed_at,
                         uint32_t since)
{
    list_each (routine, function->mentions)
        if ((*routine)->function->body && changed_at[(*routine)->function->index] >= since)
            return true;
    return false;
}

/* Functions that call each other start as if they never returned, and grow from there. */
static void solve_recursive(struct checker *checker, struct ir_function **functions, uint32_t count)
{
    uint32_t *changed_at = checker->changed_at;
    uint32_t *solved_at = NEW_ARRAY(checker->arena, uint32_t, count), clock = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!contract_is_complete(contract_of(functions[i]->decl)))
            functions[i]->effects = arena_copy(
                lasting(), &(struct effects){.is_from_body = true, .describes_memory = true},
                sizeof(struct effects));
    struct ir_function *unsettled = NULL;
    for (unsigned round = 0;
         round < MOST_ROUNDS && (unsettled || !round) && !checker->has_fallen_short; round++) {
        unsettled = NULL;
        for (uint32_t i = 0; i < count; i++) {
            if (round && !mentions_any(functions[i], changed_at, solved_at[i]))
                continue;
            solved_at[i] = ++clock;
            if (solve_again(checker, functions[i]) || !round) {
                changed_at[functions[i]->index] = clock;
                unsettled = functions[i];
            }
        }
    }
    for (uint32_t i = 0; i < count; i++)
        changed_at[functions[i]->index] = 0;
    finding_list made = {0};
    if (unsettled && !checker->has_fallen_short && unsettled->effects->concerns_locks)
        verdict_add(&checker->verdicts[unsettled->index],
                    finding_add(&made, TAG_LIMIT, unsettled->decl->site,
                                "the contract of the recursive '%s' could not be inferred",
                                unsettled->decl->name),
                    NULL);
}

static bool mentions_itself(const struct ir_function *function)
{
    list_each (routine, function->mentions)
        if ((*routine)->function == function)
            return true;
    return false;
}

static void lower(struct checker *checker, struct ir_function *function)
{
    bool is_outline_enough = function->solved_in == DETAIL_OUTLINE;
    if (!function->body->blocks.count || (!is_outline_enough && function->body->is_outline))
        checker->unit->lower(function, is_outline_enough);
}

static void finish(struct checker *checker, struct ir_function *function)
{
    if (checker->options->records_accesses || checker->options->whole_program)
        find_merges(checker->scratch, function);
    else if (!function->summary->is_trimmed)
        trim_summary(checker->scratch, function);
    note_omissions(function);
}

/* The paths of a function that may or may not acquire are sure to differ in their locks. */
static enum detail first_detail(const struct ir_function *function)
{
    struct contract *contract = function->decl->contract;
    return contract && contract_effects(contract)->outcomes.count > 1 ? DETAIL_BODY
                                                                      : DETAIL_OUTLINE;
}

static void spare_nothing(member_list members, enum detail least)
{
    list_each (each, members)
        least = MAX(least, (*each)->wanted_in);
    list_each (each, members) {
        (*each)->wanted_in = least;
        (*each)->question = both_questions((*each)->question, EVERY_QUESTION);
    }
}

static void attempt(struct checker *checker, uint32_t component)
{
    member_list members = members_of(checker, component);
    checker->has_fallen_short = false;
    if (checker->least == DETAIL_CALLEES ||
        (members.count > LARGE_RECURSION && ++checker->attempts[component] > MOST_SPARING_ATTEMPTS))
        spare_nothing(members, checker->least);
    list_each (each, members) {
        (*each)->omissions = (struct omissions){0};
        (*each)->solved_in = MAX((*each)->wanted_in, first_detail(*each));
        (*each)->question_has_grown = false;
    }
    list_each (each, members)
        lower(checker, *each);
    if (members.count > 1 || mentions_itself(members.at[0]))
        solve_recursive(checker, members.at, members.count);
    else
        solve(checker, members.at[0]);
    list_each (each, members)
        if (checker->has_fallen_short)
            (*each)->solved_in = DETAIL_NONE;
        else
            finish(checker, *each);
}

static bool is_solved_as_wanted(member_list members)
{
    list_each (each, members)
        if (!(*each)->solved_in || (*each)->solved_in < (*each)->wanted_in ||
            (*each)->question_has_grown)
            return false;
    return true;
}

/* With a stack of its own, since call chains can be very deep. */
static void solve_component(struct checker *checker, uint32_t first)
{
    list_push(checker->arena, &checker->tasks, first);
    while (checker->tasks.count) {
        uint32_t component = checker->tasks.at[checker->tasks.count - 1];
        if (is_solved_as_wanted(members_of(checker, component)))
            checker->tasks.count--;
        else
            attempt(checker, component);
    }
}

/* Inference checks a unit again, with the functions that new annotations bear on marked unsolved.
 */
static void unsolve_callers(struct checker *checker)
{
    for (uint32_t c = 0; c < checker->components.count; c++) {
        member_list members = members_of(checker, c);
        bool is_stale = false;
        list_each (each, members) {
            is_stale |= !(*each)->solved_in;
            list_each (routine, (*each)->mentions)
                is_stale |= (*routine)->function->body && !(*routine)->function->solved_in;
        }
        list_each (each, members)
            (*each)->solved_in = is_stale ? DETAIL_NONE : (*each)->solved_in;
    }
}

void solve_all(struct checker *checker)
{
    const struct components *components = &checker->components;
    uint32_t count = checker->unit->functions.count;
    checker->least = checker->unit->lower && !typing.is_used ? DETAIL_OUTLINE : DETAIL_CALLEES;
    checker->changed_at = NEW_ARRAY(checker->arena, uint32_t, count);
    checker->attempts = NEW_ARRAY(checker->arena, uint32_t, components->count);
    if (checker->options->whole_program)
        unsolve_callers(checker);
    for (uint32_t c = 0; c < components->count; c++) {
        solve_component(checker, c);
        if (checker->options->show_progress)
            checker->options->show_progress(components->first[c + 1], count);
    }
}
