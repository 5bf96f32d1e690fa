/* The monitor: the map of who holds and who wants what, and the walk that finds a real deadlock.

   The map is the threads themselves. One that has to block shows what it wants and what it holds,
   and after a short while looks whether those that it waits for lead back to itself. It reads each
   wait under its serial number, and all the numbers again at the end: if none has changed, there
   was a moment when all were blocked, and from that moment none could go on. So time decides when
   to look, and never what is found. */
#include "runtime.h"

#include <signal.h>

enum {
    FIRST_PATIENCE_MS = 50,
    LATER_PATIENCE_MS = 275,
    HURRIED_PATIENCE_MS = 10, /* When deadlocks are expected. */
    /* A thread may wait for its own lock, or a dead thread's, meaning another to release it. POSIX
       forbids that but it works, so these get this long to show it. */
    GRACE_MS = 600,
};

/* A waiting thread, as the walk found it. */
struct visit {
    struct thread *thread;
    uint32_t serial;
    struct wait wait;
    struct visit *waiter, *next_in_queue;
    const struct hold *obstacle; /* The hold that WAITER waits for, if it waits for one. */
};

static atomic_flag has_reported = ATOMIC_FLAG_INIT;
static table recovered_deadlocks;

/* A thread that holds nothing is seldom part of a deadlock, and often in a hurry. */
void sketch_stack(struct thread *thread, const void *site)
{
    thread->wait_stack.frames[0] = site;
    thread->wait_stack.depth = 1;
    if (thread->top != thread->base)
        capture_stack(&thread->wait_stack, site);
}

void begin_wait(struct thread *thread, struct wait wait)
{
    end_wait(thread); /* This may be a signal handler. */
    wait.base = thread->base;
    wait.top = thread->top;
    thread->wait = wait;
    atomic_store_explicit(&thread->timeouts, 0, memory_order_relaxed);
    thread->wait_serial++;
}

void end_wait(struct thread *thread)
{
    if (thread->wait_serial % 2)
        thread->wait_serial++;
}

void reset_monitor(void)
{
    for (struct thread *thread = newest_thread; thread; thread = thread->older)
        end_wait(thread);
    atomic_flag_clear(&has_reported);
}

static uint32_t patience_ms(uint32_t timeouts)
{
    if (trace->recovers || plan)
        return HURRIED_PATIENCE_MS;
    return timeouts ? LATER_PATIENCE_MS : FIRST_PATIENCE_MS;
}

static bool is_past_grace(const struct thread *thread)
{
    uint32_t timeouts = thread->timeouts;
    return timeouts && patience_ms(0) + (uint64_t)(timeouts - 1) * patience_ms(1) >= GRACE_MS &&
           !(thread->wait.wanted.traits & (TRAIT_ROBUST | TRAIT_INTERPROCESS));
}

/* The walk */

static bool read_wait(struct thread *thread, struct visit *visit)
{
    uint32_t serial = thread->wait_serial;
    if (serial % 2 == 0)
        return false;
    *visit = (struct visit){.thread = thread, .serial = serial, .wait = thread->wait};
    atomic_thread_fence(memory_order_acquire);
    return thread->wait_serial == serial;
}

static const struct hold *find_obstacle(const struct hold *wanted, const struct wait *holder)
{
    for (const struct hold *hold = holder->top; hold > holder->base; hold--)
        if (same_lock(hold->lock, wanted->lock) && !(hold->traits & wanted->traits & TRAIT_SHARED))
            return hold;
    return NULL;
}

/* Only a reader that has been refused for a while is surely behind the writer. */
static bool is_queued_behind(const struct visit *reader, const struct visit *writer)
{
    const struct hold *wanted = &reader->wait.wanted, *other = &writer->wait.wanted;
    return wanted->traits & TRAIT_WRITERS_FIRST && wanted->traits & TRAIT_SHARED &&
           same_lock(wanted->lock, other->lock) && !(other->traits & TRAIT_SHARED) &&
           !writer->wait.is_held_back && reader->thread->timeouts > 1;
}

static bool waits_for(const struct visit *waiter, struct visit *other)
{
    if (waiter->wait.kind == WAIT_BARRIER)
        return false;
    if (waiter->wait.kind == WAIT_JOIN)
        return waiter->wait.joined == other->thread->name;
    other->obstacle = find_obstacle(&waiter->wait.wanted, &other->wait);
    return other->obstacle || is_queued_behind(waiter, other);
}

static bool is_unchanged(const struct visit *last)
{
    atomic_thread_fence(memory_order_acquire);
    for (; last; last = last->waiter)
        if (last->thread->wait_serial != last->serial)
            return false;
    return true;
}

/* Breadth first from START; VISITS has room for each thread up to NEWEST. Yields the last of a
   cycle, whose waiters lead back to START. */
static struct visit *find_cycle(struct visit *start, struct thread *newest, struct visit *visits)
{
    struct visit *tail = start, other;
    for (struct visit *visit = start; visit; visit = visit->next_in_queue) {
        for (struct thread *thread = newest; thread; thread = thread->older) {
            if (visits[thread->number].thread || !read_wait(thread, &other) ||
                !waits_for(visit, &other))
                continue;
            if (thread != start->thread) {
                other.waiter = visit;
                visits[thread->number] = other;
                tail = tail->next_in_queue = &visits[thread->number];
            } else if (visit != start || is_past_grace(thread)) {
                start->obstacle = other.obstacle;
                return is_unchanged(visit) ? visit : NULL;
            }
        }
    }
    return NULL;
}

/* After a walk that found no cycle: the nearest thread that only waits to be woken. */
static struct visit *find_sleeper(struct visit *start)
{
    struct visit *visit = start;
    while (visit && !visit->wait.needs_waking)
        visit = visit->next_in_queue;
    return visit;
}

static bool has_ended(const struct thread *thread)
{
    KEEP_ERRNO;
    return tgkill(getpid(), thread->tid, 0) && errno == ESRCH;
}

static struct visit *find_dead_holder(struct visit *start, struct visit *holder)
{
    for (struct thread *thread = newest_thread; thread; thread = thread->older) {
        pid_t tid = thread->tid;
        if (thread->top == thread->base || thread->wait_serial % 2 || !has_ended(thread))
            continue;
        /* The state of one that ended with no lock may have passed to a new thread by now. */
        struct wait wait = {.kind = WAIT_ENDED, .base = thread->base, .top = thread->top};
        atomic_thread_fence(memory_order_seq_cst);
        if (thread->tid != tid)
            continue;
        *holder = (struct visit){.thread = thread, .wait = wait, .waiter = start};
        if (waits_for(start, holder))
            return holder;
    }
    return NULL;
}

/* The verdict */

static struct stuck_thread describe(const struct visit *visit)
{
    const struct thread *thread = visit->thread;
    struct stuck_thread stuck = {.thread = thread->name,
                                 .tid = thread->tid,
                                 .kind = visit->wait.kind,
                                 .wanted = describe_lock(visit->wait.wanted.lock),
                                 .wanted_traits = visit->wait.wanted.traits};
    if (visit->wait.kind != WAIT_ENDED)
        stuck.stack = record_stack(&thread->wait_stack);
    if (visit->obstacle) {
        stuck.held = describe_lock(visit->obstacle->lock);
        stuck.held_traits = visit->obstacle->traits;
        stuck.held_site = locate_address(visit->obstacle->site);
    }
    return stuck;
}

static struct deadlock_record *report(const struct visit *last, enum deadlock_kind kind)
{
    uint32_t length = 0;
    for (const struct visit *visit = last; visit; visit = visit->waiter)
        length++;
    struct deadlock_record *record =
        record_begin(sizeof *record + length * sizeof *record->threads, NULL);
    record->pid = getpid();
    record->kind = kind;
    record->length = length;
    for (const struct visit *visit = last; visit; visit = visit->waiter)
        record->threads[--length] = describe(visit);
    record_finish(&record->head, RECORD_DEADLOCK);
    alert_command();
    return record;
}

static void end_process(const struct visit *last, enum deadlock_kind kind)
{
    if (atomic_flag_test_and_set(&has_reported))
        return;
    struct deadlock_record *record = report(last, kind);
    if (trace->stops)
        return;
    while (!record->is_told)
        trace_sleep(&record->is_told, 0);
    abandon(trace->failure);
}

/* A program that retries may meet the same deadlock without end. */
static void report_recovery(const struct visit *last)
{
    uint64_t key = 0;
    for (const struct visit *visit = last; visit; visit = visit->waiter)
        key += trace_mix((uintptr_t)visit->wait.wanted.lock.address,
                         (uintptr_t)visit->wait.wanted.site);
    _Atomic bool *is_known = table_entry(&recovered_deadlocks, key, sizeof *is_known);
    if (!atomic_exchange(is_known, true))
        report(last, DEADLOCK_RECOVERED);
}

/* Every thread of a cycle comes to the same choice, and the victim acts on it. */
static const struct thread *choose_victim(const struct visit *last)
{
    const struct visit *victim = NULL;
    for (const struct visit *visit = last; visit; visit = visit->waiter)
        if (visit->wait.priority && (!victim || visit->wait.priority < victim->wait.priority))
            victim = visit;
    return victim ? victim->thread : NULL;
}

/* A thread takes its stack when its patience first runs out. The last to do so finds the cycle. */
static bool have_stacks(const struct visit *last)
{
    for (const struct visit *visit = last; visit; visit = visit->waiter)
        if (visit->wait.kind == WAIT_LOCK && !visit->thread->timeouts)
            return false;
    return true;
}

static bool settle(const struct thread *thread, const struct visit *last)
{
    for (const struct visit *visit = last; visit; visit = visit->waiter)
        if (visit->wait.is_held_back) {
            open_plan();
            return false;
        }
    if (!have_stacks(last))
        return false;
    const struct thread *victim = choose_victim(last);
    if (!victim)
        end_process(last, DEADLOCK_CYCLE);
    else if (victim == thread)
        report_recovery(last);
    return victim == thread;
}

/* Most waits are for a thread that is running, and need no memory to tell. */
static bool waits_for_waiter(const struct visit *start)
{
    struct visit other;
    for (struct thread *thread = newest_thread; thread; thread = thread->older)
        if (read_wait(thread, &other) && waits_for(start, &other))
            return true;
    return false;
}

bool look_for_deadlock(struct thread *thread)
{
    struct visit start, dead;
    if (!read_wait(thread, &start))
        return false;
    if (is_past_grace(thread) && find_dead_holder(&start, &dead))
        end_process(&dead, DEADLOCK_ORPHANED);
    if (!waits_for_waiter(&start))
        return false;
    struct thread *newest = newest_thread;
    size_t size = (newest->number + 1) * sizeof(struct visit);
    struct visit *visits = map_zeros(size), *last = find_cycle(&start, newest, visits);
    bool is_victim = last && settle(thread, last);
    const struct visit *sleeper = last || !thread->timeouts ? NULL : find_sleeper(&start);
    if (sleeper && is_at_standstill(thread) && have_stacks(sleeper))
        end_process(sleeper, DEADLOCK_STANDSTILL);
    unmap(visits, size);
    return is_victim;
}

/* Waiting */

static uint32_t draw_priority(struct thread *thread)
{
    thread->random = trace_mix(thread->random ^ thread->name, trace_clock_ns(CLOCK_MONOTONIC));
    return (uint32_t)thread->random | 1;
}

static bool lose_patience(struct thread *thread)
{
    if (!thread->timeouts)
        capture_stack(&thread->wait_stack, thread->wait.wanted.site);
    thread->timeouts++;
    return look_for_deadlock(thread);
}

static int wait_and_look(struct thread *thread, const struct hold *wanted,
                         const struct lock_calls *calls)
{
    for (;;) {
        struct timespec deadline =
            trace_deadline(CLOCK_REALTIME, patience_ms(thread->timeouts) * NS_PER_MS);
        int result = calls->until(wanted->lock.address, &deadline);
        if (result != ETIMEDOUT)
            return result;
        if (lose_patience(thread))
            return EDEADLK;
    }
}

/* A writer that timed out would let in the readers that it should keep out, and hide a deadlock. */
static bool must_keep_place(const struct thread *thread, const struct hold *wanted)
{
    return (wanted->traits & (TRAIT_WRITERS_FIRST | TRAIT_SHARED)) == TRAIT_WRITERS_FIRST &&
           !trace->recovers && !find_hold(thread, wanted->lock.address);
}

int wait_for_lock(struct thread *thread, const struct hold *wanted, const struct lock_calls *calls)
{
    struct wait wait = {.kind = WAIT_LOCK, .wanted = *wanted};
    if (trace->recovers)
        wait.priority = draw_priority(thread);
    begin_wait(thread, wait);
    int result;
    if (must_keep_place(thread, wanted)) {
        lose_patience(thread);
        result = calls->block(wanted->lock.address);
    } else {
        count_polling(1);
        result = wait_and_look(thread, wanted, calls);
        count_polling(-1);
    }
    end_wait(thread);
    return result;
}
