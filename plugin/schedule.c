/* The order in which functions are solved: callees first, those that call each other together, and
   any of them again when a caller needs it in more detail. */
#include "schedule.h"
#include "typing/typing.h"

#include <sys/param.h>

enum { MOST_ROUNDS = 64 };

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

static bool falls_short(const struct checker *checker)
{
    return checker->shortfall.detail || checker->shortfall.callees.count;
}

/* True if callers could notice a change. */
static bool solve(struct checker *checker, struct ir_function *function)
{
    uint64_t before = function->effects ? fingerprint(function->effects) : 0;
    solve_function(function, checker->options, checker->scratch,
                   &checker->verdicts[function->index], &checker->shortfall);
    arena_clear(checker->scratch);
    return !falls_short(checker) && fingerprint(function->effects) != before;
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
    for (unsigned round = 0; round < MOST_ROUNDS && (unsettled || !round) && !falls_short(checker);
         round++) {
        unsettled = NULL;
        for (uint32_t i = 0; i < count && !falls_short(checker); i++) {
            if (round && !mentions_any(functions[i], changed_at, solved_at[i]))
                continue;
            solved_at[i] = ++clock;
            if (solve(checker, functions[i]) || !round) {
                changed_at[functions[i]->index] = clock;
                unsettled = functions[i];
            }
        }
    }
    for (uint32_t i = 0; i < count; i++)
        changed_at[functions[i]->index] = 0;
    finding_list made = {0};
    if (unsettled && !falls_short(checker) && unsettled->effects->concerns_locks)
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

static void attempt(struct checker *checker, struct task task)
{
    const struct components *components = &checker->components;
    struct ir_function **functions = checker->order + components->first[task.component];
    uint32_t count = components->first[task.component + 1] - components->first[task.component];
    checker->shortfall.detail = DETAIL_NONE;
    checker->shortfall.callees.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (task.detail > DETAIL_OUTLINE && functions[i]->body->is_outline)
            checker->unit->lower_in_full(functions[i]);
        functions[i]->solved_in = task.detail;
    }
    if (count > 1 || mentions_itself(*functions))
        solve_recursive(checker, functions, count);
    else
        solve(checker, *functions);
    for (uint32_t i = 0; i < count; i++)
        if (falls_short(checker))
            functions[i]->solved_in = DETAIL_NONE;
        else if (checker->options->records_accesses || checker->options->whole_program)
            find_merges(checker->scratch, functions[i]);
        else
            trim_summary(checker->scratch, functions[i]);
}

/* With a stack of its own, since call chains can be very deep. */
static void solve_component(struct checker *checker, struct task first)
{
    const struct components *components = &checker->components;
    LIST(struct task) tasks = {&first, 1, 1};
    while (tasks.count) {
        uint32_t top = tasks.count - 1;
        struct task task = tasks.at[top];
        if (checker->order[components->first[task.component]]->solved_in >= task.detail) {
            tasks.count--;
            continue;
        }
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
    enum detail least =
        checker->unit->lower_in_full && !typing.is_used ? DETAIL_OUTLINE : DETAIL_CALLEES;
    checker->changed_at = NEW_ARRAY(checker->arena, uint32_t, count);
    if (checker->options->whole_program)
        unsolve_callers(checker);
    for (uint32_t c = 0; c < components->count; c++) {
        solve_component(checker, (struct task){c, least});
        if (checker->options->show_progress)
            checker->options->show_progress(components->first[c + 1], count);
    }
}
