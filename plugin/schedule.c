/* The order in which functions are solved: callees first, those that call each other together, and
   any of them again when a caller needs it in more detail. */
#include "schedule.h"
#include "typing/typing.h"

#include <sys/param.h>

enum { MOST_ROUNDS = 64 };
/* Each new question that one function of a recursion asks another starts them all again. */
enum { MOST_ASKED_SINGLY = 8 };

struct task {
    uint32_t component;
    enum detail detail;
};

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

static void solve(struct checker *checker, struct ir_function *function)
{
    solve_function(function, checker->options, checker->scratch,
                   &checker->verdicts[function->index], &checker->shortfall);
    arena_clear(checker->scratch);
}

/* True if callers could notice a change. */
static bool solve_again(struct checker *checker, struct ir_function *function)
{
    uint64_t before = function->effects ? fingerprint(function->effects) : 0;
    solve(checker, function);
    return !falls_short(&checker->shortfall) && fingerprint(function->effects) != before;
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
         round < MOST_ROUNDS && (unsettled || !round) && !falls_short(&checker->shortfall);
         round++) {
        unsettled = NULL;
        for (uint32_t i = 0; i < count && !falls_short(&checker->shortfall); i++) {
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
    if (unsettled && !falls_short(&checker->shortfall) && unsettled->effects->concerns_locks)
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

static void lower_for(struct checker *checker, struct ir_function *function, enum detail detail)
{
    if (!function->body->blocks.count || (detail > DETAIL_OUTLINE && function->body->is_outline))
        checker->unit->lower(function, detail == DETAIL_OUTLINE);
}

static void finish(struct checker *checker, struct ir_function *function)
{
    if (checker->options->records_accesses || checker->options->whole_program)
        find_merges(checker->scratch, function);
    else if (!function->summary->is_trimmed)
        trim_summary(checker->scratch, function);
    note_omissions(function);
}

static void attempt(struct checker *checker, struct task task)
{
    const struct components *components = &checker->components;
    struct ir_function **functions = checker->order + components->first[task.component];
    uint32_t count = components->first[task.component + 1] - components->first[task.component];
    bool is_recursive = count > 1 || mentions_itself(*functions);
    checker->shortfall.detail = DETAIL_NONE;
    checker->shortfall.callees.count = 0;
    checker->shortfall.is_too_abridged = false;
    for (uint32_t i = 0; i < count; i++) {
        functions[i]->omissions = (struct omissions){0};
        functions[i]->solved_in = task.detail;
        functions[i]->question_has_grown = false;
        if (checker->least == DETAIL_CALLEES || count > MOST_ASKED_SINGLY)
            functions[i]->question = both_questions(functions[i]->question, EVERY_QUESTION);
    }
    for (uint32_t i = 0; i < count; i++)
        lower_for(checker, functions[i], task.detail);
    if (is_recursive)
        solve_recursive(checker, functions, count);
    else
        solve(checker, *functions);
    for (uint32_t i = 0; i < count; i++) {
        if (checker->shortfall.is_too_abridged)
            functions[i]->body->blocks.count = 0;
        if (falls_short(&checker->shortfall))
            functions[i]->solved_in = DETAIL_NONE;
        else
            finish(checker, functions[i]);
    }
}

static bool has_new_question(const struct checker *checker, uint32_t component)
{
    const uint32_t *first = &checker->components.first[component];
    for (uint32_t i = first[0]; i < first[1]; i++)
        if (checker->order[i]->question_has_grown)
            return true;
    return false;
}

/* With a stack of its own, since call chains can be very deep. */
static void solve_component(struct checker *checker, struct task first)
{
    const struct components *components = &checker->components;
    LIST(struct task) tasks = {&first, 1, 1};
    while (tasks.count) {
        uint32_t top = tasks.count - 1;
        struct task task = tasks.at[top];
        const struct ir_function *function = checker->order[components->first[task.component]];
        if (function->solved_in >= task.detail && !has_new_question(checker, task.component)) {
            tasks.count--;
            continue;
        }
        task.detail = tasks.at[top].detail = MAX(task.detail, function->solved_in);
        attempt(checker, task);
        if (checker->shortfall.detail)
            tasks.at[top].detail = checker->shortfall.detail;
        list_each (callee, checker->shortfall.callees) {
            uint32_t component = components->of_node[(*callee)->index];
            if (component == task.component)
                tasks.at[top].detail = MAX(tasks.at[top].detail, DETAIL_EFFECTS);
            else
                list_push(checker->arena, &tasks, {component, DETAIL_EFFECTS});
        }
    }
}

/* Inference checks a unit again, with the functions that new annotations bear on marked unsolved.
 */
static void unsolve_callers(struct checker *checker)
{
    const struct components *components = &checker->components;
    for (uint32_t c = 0; c < components->count; c++) {
        struct ir_function **first = checker->order + components->first[c],
                           **end = checker->order + components->first[c + 1];
        bool is_stale = false;
        for (struct ir_function **each = first; each < end && !is_stale; each++) {
            is_stale = !(*each)->solved_in;
            list_each (routine, (*each)->mentions)
                is_stale |= (*routine)->function->body && !(*routine)->function->solved_in;
        }
        for (struct ir_function **each = first; each < end && is_stale; each++)
            (*each)->solved_in = DETAIL_NONE;
    }
}

void solve_all(struct checker *checker)
{
    const struct components *components = &checker->components;
    uint32_t count = checker->unit->functions.count;
    checker->least = checker->unit->lower && !typing.is_used ? DETAIL_OUTLINE : DETAIL_CALLEES;
    checker->changed_at = NEW_ARRAY(checker->arena, uint32_t, count);
    if (checker->options->whole_program)
        unsolve_callers(checker);
    for (uint32_t c = 0; c < components->count; c++) {
        solve_component(checker, (struct task){c, checker->least});
        if (checker->options->show_progress)
            checker->options->show_progress(components->first[c + 1], count);
    }
}
