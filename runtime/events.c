/* Names acquisitions so that another run of the program gives them the same names. Only `confirm`
   needs this.

   No name has an address in it, or depends on how the threads interleave. A lock is named by its
   variable, or else by the call that initialised it, or else, for each thread by itself, by where
   that thread first met it. An event is counted apart from those on other locks, at other places,
   or under other locks, so a loop that polls elsewhere does not shift it. */
#include "runtime.h"

/* The events with one key. */
struct tally {
    struct event latest;
    struct lock lock;
    uint32_t traits;
    bool is_unrecorded;
    struct tally *next_unrecorded;
};

/* Another each time that the thread asks. */
static uint64_t name_after(struct thread *thread, uint64_t call)
{
    uint64_t *count = table_entry(&thread->ordinals, call, sizeof *count);
    return trace_mix(call, ++*count);
}

uint64_t name_new_lock(struct thread *thread, const void *site)
{
    return trace_mix(thread->name, name_after(thread, name_call(thread, site)));
}

static uint64_t name_lock(struct thread *thread, const struct hold *hold, uint64_t call)
{
    location variable = locate_address(hold->lock.address);
    if (variable)
        return variable;
    if (hold->lock.tag % 2)
        return hold->lock.tag;
    uint64_t *name = table_entry(&thread->first_touches, hold->lock.tag, sizeof *name);
    if (!*name)
        *name = name_after(thread, call);
    return *name;
}

static struct tally *tally_of(struct thread *thread, uint64_t key)
{
    return table_entry(&thread->tallies, key, sizeof(struct tally));
}

/* The innermost hold's key stands for all the others. */
struct event name_event(struct thread *thread, const struct hold *hold)
{
    uint64_t outer = thread->top->event.key, call = name_call(thread, hold->site);
    uint64_t key = trace_mix(trace_mix(outer, name_lock(thread, hold, call)), call);
    struct event event = {key, tally_of(thread, key)->latest.count + 1, ++thread->turn};
    if (thread->top == thread->base)
        thread->start = event;
    return event;
}

void count_event(struct thread *thread, const struct hold *hold)
{
    struct tally *tally = tally_of(thread, hold->event.key);
    tally->latest = hold->event;
    tally->lock = hold->lock;
    tally->traits = hold->traits;
    if (!tally->is_unrecorded) {
        tally->is_unrecorded = true;
        tally->next_unrecorded = thread->unrecorded;
        thread->unrecorded = tally;
    }
}

/* Constraints need only a thread's last use of each lock before an edge, so the uses between two
   edges cost one record for each key, however many they are. */
void record_uses(struct thread *thread)
{
    for (struct tally *tally = thread->unrecorded; tally; tally = tally->next_unrecorded) {
        RECORD(RECORD_USE, struct use_record, .thread = thread->name,
               .lock = describe_lock(tally->lock), .event = tally->latest, .traits = tally->traits);
        tally->is_unrecorded = false;
    }
    thread->unrecorded = NULL;
}
