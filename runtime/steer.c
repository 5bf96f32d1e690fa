/* Follows the command's plan: holds a thread back before an acquisition until what should happen
   before it has happened. It only ever delays, so the schedule is one that the program could have
   had by itself. Whether a delay is in vain is for the command to judge. */
#include "runtime.h"

struct plan *plan;

struct plan_role *find_role(thread_name name)
{
    for (uint32_t i = 0; plan && plan->manner < MANNER_ANY_THREAD && i < plan->role_count; i++)
        if (plan->roles[i].thread == name)
            return &plan->roles[i];
    return NULL;
}

static void make_step(void)
{
    KEEP_ERRNO;
    plan->pid = getpid();
    plan->steps++;
    trace_wake(&plan->changes);
}

void open_plan(void)
{
    if (!atomic_exchange(&plan->is_open, true))
        make_step();
}

void count_polling(int change)
{
    if (plan)
        plan->polling += change;
}

/* Until the plan is opened, or CONDITION holds. */
#define STAY_UNTIL(condition)                                                                      \
    do {                                                                                           \
        KEEP_ERRNO;                                                                                \
        plan->held_back++;                                                                         \
        for (uint32_t seen; seen = plan->changes, !plan->is_open && !(condition);)                 \
            trace_sleep(&plan->changes, seen);                                                     \
        plan->held_back--;                                                                         \
    } while (0)

/* Threads that play roles */

static const struct plan_mark *marks_of(const struct plan_role *role)
{
    return (const struct plan_mark *)trace_at(plan->marks) + role->first_mark;
}

static bool is_last(const struct plan_role *role, const struct plan_mark *mark)
{
    return mark == &marks_of(role)[role->mark_count - 1];
}

/* A thread that strays a little from the recording may skip marks. */
static const struct plan_mark *find_mark(const struct plan_role *role, const struct hold *hold)
{
    if (!role)
        return NULL;
    const struct plan_mark *marks = marks_of(role);
    for (uint32_t i = role->passed; i < role->mark_count; i++)
        if (marks[i].key == hold->event.key &&
            (marks[i].count == hold->event.count || plan->manner == MANNER_ANY_THREAD))
            return &marks[i];
    return NULL;
}

static struct plan_role *take_role(const struct hold *hold)
{
    for (struct plan_role *role = plan->roles; role < plan->roles + plan->role_count; role++)
        if (marks_of(role)->key == hold->event.key && !atomic_exchange(&role->is_taken, true))
            return role;
    return NULL;
}

static bool are_needs_met(const struct plan_role *role, const struct plan_mark *mark)
{
    if (mark->is_start && plan->started < plan->role_count)
        return false;
    const struct plan_need *needs = (const struct plan_need *)trace_at(plan->needs);
    for (uint32_t i = mark->first_need; i < mark->first_need + mark->need_count; i++) {
        const struct plan_role *other = &plan->roles[needs[i].role];
        if (other->passed <= needs[i].mark)
            return false;
    }
    /* The lock to hang on must be held just now. */
    uint32_t next = (uint32_t)(role + 1 - plan->roles) % plan->role_count;
    return !is_last(role, mark) || !plan->roles[next].has_let_go;
}

static void wait_at_mark(struct plan_role *role, const struct plan_mark *mark)
{
    role->passed = (uint32_t)(mark - marks_of(role));
    if (!atomic_exchange(&role->has_started, true))
        plan->started++;
    make_step();
    STAY_UNTIL(are_needs_met(role, mark));
}

void pass_mark(struct thread *thread, const struct hold *hold)
{
    struct plan_role *role = thread->role;
    const struct plan_mark *mark = find_mark(role, hold);
    if (!mark)
        return;
    role->passed = (uint32_t)(mark - marks_of(role)) + 1;
    make_step();
    if (is_last(role, mark)) {
        plan->is_missed = true;
        alert_command();
    }
}

void set_let_go(struct thread *thread, bool has_let_go)
{
    struct plan_role *role = thread->role;
    if (role && role->passed && atomic_exchange(&role->has_let_go, has_let_go) && !has_let_go) {
        KEEP_ERRNO;
        trace_wake(&plan->changes);
    }
}

/* Any thread that comes to one of the cycle's edges */

static bool is_at(const struct hold *hold, location site, location variable)
{
    return locate_address(hold->site) == site && locate_address(hold->lock.address) == variable;
}

static bool holds_as(const struct thread *thread, const struct plan_role *role)
{
    for (const struct hold *hold = thread->top; hold > thread->base; hold--)
        if (is_at(hold, role->held_site, role->held_variable))
            return true;
    return false;
}

static bool is_at_an_edge(const struct thread *thread, const struct hold *hold)
{
    struct stack stack = {0};
    if (thread->top == thread->base || hold->traits & TRAIT_BOUNDED)
        return false;
    for (const struct plan_role *role = plan->roles; role < plan->roles + plan->role_count;
         role++) {
        if (!is_at(hold, role->wanted_site, role->wanted_variable) || !holds_as(thread, role))
            continue;
        if (!stack.depth)
            capture_stack(&stack, hold->site);
        if (hash_stack(&stack) == role->stack_hash)
            return true;
    }
    return false;
}

static bool take_pass(void)
{
    uint32_t passes = plan->passes;
    while (passes && !atomic_compare_exchange_weak(&plan->passes, &passes, passes - 1))
        continue;
    return passes;
}

/* The thread shows in the map as if it waited already. The walk that finds a cycle through such
   threads lets them all go, into the real thing. */
static void wait_at_edge(struct thread *thread, const struct hold *hold)
{
    begin_wait(thread, (struct wait){.kind = WAIT_LOCK, .wanted = *hold, .is_held_back = true});
    make_step();
    look_for_deadlock(thread);
    STAY_UNTIL(take_pass());
    end_wait(thread);
}

bool is_steered(const struct thread *thread, const struct hold *hold)
{
    if (plan->manner == MANNER_EDGES_ONLY)
        return !plan->is_open && is_at_an_edge(thread, hold);
    return find_mark(thread->role, hold);
}

void hold_back(struct thread *thread, const struct hold *hold)
{
    if (plan->manner == MANNER_ANY_THREAD && !thread->role)
        thread->role = take_role(hold);
    if (!is_steered(thread, hold))
        return;
    if (plan->manner == MANNER_EDGES_ONLY)
        wait_at_edge(thread, hold);
    else
        wait_at_mark(thread->role, find_mark(thread->role, hold));
}
