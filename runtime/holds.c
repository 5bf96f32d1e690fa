/* The locks that a thread holds, and the edges that it records.

   Each hold carries a hash of the whole stack up to it, as in Linux's lockdep. A thread remembers
   the hashes that it has recorded, so an edge costs a stack and a record the first time, and one
   compare after that. */
#include "quick.h"

#include <string.h>

enum { CHAIN_BITS = 64 };

static size_t seen_size(const struct thread *thread)
{
    return (size_t)1 << (CHAIN_BITS - thread->seen_shift);
}

static void release_seen(const struct thread *thread, uint64_t *seen, size_t size)
{
    if (seen != thread->first_seen)
        unmap(seen, size * sizeof *seen);
}

static void grow_seen(struct thread *thread)
{
    uint64_t *old = thread->seen;
    size_t size = seen_size(thread);
    thread->seen = map_zeros(4 * size * sizeof *old);
    atomic_signal_fence(memory_order_seq_cst);
    thread->seen_shift -= 2;
    for (size_t i = 0; i < size; i++)
        if (old[i])
            *seen_slot(thread, old[i]) = old[i];
    release_seen(thread, old, size);
}

static void add_seen(struct thread *thread, uint64_t chain)
{
    if (2 * (size_t)++thread->seen_count > seen_size(thread))
        grow_seen(thread);
    *seen_slot(thread, chain) = chain;
}

static void clear_seen(struct thread *thread)
{
    uint64_t *old = thread->seen;
    size_t size = old ? seen_size(thread) : 0;
    thread->seen_shift = CHAIN_BITS - FIRST_SEEN_BITS;
    atomic_signal_fence(memory_order_seq_cst);
    thread->seen = memset(thread->first_seen, 0, sizeof thread->first_seen);
    thread->seen_count = 0;
    if (old)
        release_seen(thread, old, size);
}

/* Holds */

static void place_holds(struct thread *thread, struct hold *base, size_t count, size_t capacity)
{
    thread->base = base;
    thread->top = base + count;
    thread->end = base + capacity - 1;
    thread->limit = is_next_to_glibc && !trace->counts_events ? thread->end : NULL;
}

void reset_holds(struct thread *thread)
{
    if (!thread->base)
        place_holds(thread, thread->first_holds, 0, FIRST_HOLDS);
    clear_seen(thread);
}

void start_segment(struct thread *thread)
{
    for (struct hold *hold = thread->top; hold > thread->base; hold--)
        hold->record = 0;
    if (thread->seen_count)
        clear_seen(thread);
}

/* The old array is left as it is, since a walker may be reading it. */
static void grow_holds(struct thread *thread)
{
    size_t used = (size_t)(thread->top - thread->base) + 1;
    struct hold *base = allocate(2 * used * sizeof *base);
    memcpy(base, thread->base, used * sizeof *base);
    place_holds(thread, base, used - 1, 2 * used);
}

void add_hold(struct thread *thread, const struct hold *hold)
{
    if (thread->top == thread->end)
        grow_holds(thread);
    *++thread->top = *hold;
    if (hold->event.count) {
        count_event(thread, hold);
        pass_mark(thread, hold);
    }
}

struct hold *find_hold(const struct thread *thread, const void *address)
{
    for (struct hold *hold = thread->top; hold > thread->base; hold--)
        if (hold->lock.address == address)
            return hold;
    return NULL;
}

void drop_hold(struct thread *thread, struct hold *hold)
{
    for (; hold < thread->top; hold++) {
        *hold = hold[1];
        hold->chain = extend_chain(hold[-1].chain, hold->lock, hold->site, hold->traits);
        hold->record = 0;
    }
    thread->top--;
}

/* Edges */

struct trace_lock describe_lock(struct lock lock)
{
    return (struct trace_lock){(uintptr_t)lock.address, lock.tag, locate_address(lock.address)};
}

static void record_hold(const struct thread *thread, struct hold *hold, uint32_t outer,
                        uint32_t stack)
{
    struct trace_lock lock = describe_lock(hold->lock);
    location site = locate_address(hold->site);
    struct hold_record *record = record_begin(
        sizeof *record + (trace->counts_events ? sizeof *record->timing : 0), &hold->record);
    record->thread = thread->name;
    record->lock = lock;
    record->site = site;
    record->outer = outer;
    record->stack = stack;
    record->traits = hold->traits;
    if (trace->counts_events)
        record->timing[0] = (struct hold_timing){hold->event, thread->start, process_age_ns(),
                                                 trace_clock_ns(CLOCK_PROCESS_CPUTIME_ID)};
    record_finish(&record->head, RECORD_HOLD);
}

static void record_edge(struct thread *thread, struct hold *hold)
{
    struct hold *outer = thread->top;
    while (outer > thread->base && !outer->record)
        outer--;
    for (; outer < thread->top; outer++)
        record_hold(thread, outer + 1, outer->record, 0);
    record_uses(thread);
    struct stack stack;
    capture_stack(&stack, hold->site);
    record_hold(thread, hold, outer->record, record_stack(&stack));
}

void announce_hold(struct thread *thread, struct hold *hold)
{
    thread->is_recording = true;
    hold->chain = extend_chain(thread->top->chain, hold->lock, hold->site, hold->traits);
    if (trace->counts_events)
        hold->event = name_event(thread, hold);
    if (!plan && !(hold->traits & TRAIT_BOUNDED) && is_new_edge(thread, hold->chain)) {
        record_edge(thread, hold);
        add_seen(thread, hold->chain);
    }
    thread->is_recording = false;
}
