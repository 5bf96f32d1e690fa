/* The life of a lock of any kind.

   A lock is its address and a tag. The tag is kept in a word of the lock that glibc does not use,
   so whatever makes a new lock there, be it an init function, an initialiser or calloc, wipes it:
   no allocator needs to be hooked. Locks with no such word cannot be made without an init function,
   and have their tags in a table. */
#include "runtime.h"

struct annex *annex_of(const void *address)
{
    static table annexes;
    struct annex *annex = table_entry(&annexes, (uintptr_t)address, sizeof *annex);
    annex->address = address;
    return annex;
}

static uint64_t fresh_tag(struct thread *thread)
{
    return trace_mix(~thread->name, ++thread->tags) << 2 | 2;
}

static struct lock identify(struct thread *thread, struct request request)
{
    uint64_t tag = __atomic_load_n(request.tag, __ATOMIC_RELAXED);
    if (UNLIKELY(tag == NO_TAG)) {
        uint64_t fresh = fresh_tag(thread);
        if (__atomic_compare_exchange_n(request.tag, &tag, fresh, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            tag = fresh;
    }
    return (struct lock){request.address, tag};
}

static void forget_holds(struct thread *thread, const void *address)
{
    for (struct hold *hold; (hold = find_hold(thread, address));)
        drop_hold(thread, hold);
}

/* A lock that is made again while it is held, as after a fork, is no longer held. */
void begin_life(struct request request)
{
    struct thread *thread = watched_thread();
    if (!thread)
        return;
    forget_holds(thread, request.address);
    *request.tag =
        trace->counts_events ? name_new_lock(thread, request.site) | 3 : fresh_tag(thread);
}

void end_life(struct request request)
{
    struct thread *thread = watched_thread();
    if (!thread)
        return;
    forget_holds(thread, request.address);
    *request.tag = NO_TAG;
}

/* Yields whether the lock is watched. */
static bool approach(struct thread *thread, struct request request, struct hold *hold)
{
    *hold = (struct hold){identify(thread, request), request.site, .traits = request.traits};
    if (hold->lock.tag == HANDED_OVER)
        return false;
    announce_hold(thread, hold);
    if (plan)
        hold_back(thread, hold);
    return true;
}

int take_lock_slowly(void *address, uint64_t *tag, uint32_t traits, const void *site,
                     const struct lock_calls *calls)
{
    struct request request = {address, tag, traits, site};
    struct thread *thread = watched_thread();
    struct hold hold;
    if (!thread || !approach(thread, request, &hold))
        return calls->block(request.address);
    /* glibc's trylock leaves a robust mutex locked when it finds it beyond recovery. */
    int result = request.traits & TRAIT_ROBUST ? EBUSY : calls->attempt(request.address);
    if (result == EBUSY)
        result = wait_for_lock(thread, &hold, calls);
    if (!is_acquired(result))
        return result;
    /* The release that let us in may have shown it to be a signal. */
    if (__atomic_load_n(request.tag, __ATOMIC_RELAXED) != HANDED_OVER)
        add_hold(thread, &hold);
    return result;
}

struct hold before_attempt(struct request request)
{
    struct thread *thread = watched_thread();
    struct hold hold;
    request.traits |= TRAIT_BOUNDED;
    return thread && approach(thread, request, &hold) ? hold : (struct hold){0};
}

int after_attempt(const struct hold *hold, int result)
{
    if (hold->lock.address && is_acquired(result))
        add_hold(self, hold);
    return result;
}

/* Whoever took the lock still lists it, but under a tag that nobody will ask for again. */
static void hand_over(const struct thread *thread, struct request request)
{
    uint64_t tag = __atomic_exchange_n(request.tag, HANDED_OVER, __ATOMIC_RELAXED);
    if (tag != NO_TAG && tag != HANDED_OVER)
        RECORD(RECORD_HANDOVER, struct handover_record, .thread = thread->name,
               .lock = describe_lock((struct lock){request.address, tag}));
}

void give_up_lock(struct request request, bool anyone_may)
{
    struct thread *thread = watched_thread();
    if (!thread)
        return;
    struct hold *hold = find_hold(thread, request.address);
    if (hold)
        drop_hold(thread, hold);
    else if (anyone_may)
        hand_over(thread, request);
}
