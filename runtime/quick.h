/* The usual way through a lock call: the lock is free and has its tag, the edge is recorded
   already, and locks are released innermost first. It is inlined into each hook. */
#ifndef RACETYPE_QUICK_H
#define RACETYPE_QUICK_H

#include "runtime.h"

#include <sys/single_threaded.h>

#define QUICK static inline __attribute__((always_inline))

QUICK uint64_t extend_chain(uint64_t chain, struct lock lock, const void *site, uint32_t traits)
{
    uint64_t where = ((uintptr_t)site << 16) + (uintptr_t)lock.address;
    return ((chain << 29 | chain >> 35) + traits + (lock.tag ^ where)) * GOLDEN_RATIO;
}

/* Where CHAIN is, or would be put. */
QUICK uint64_t *seen_slot(const struct thread *thread, uint64_t chain)
{
    size_t index = chain >> thread->seen_shift;
    while (UNLIKELY(thread->seen[index] != chain) && thread->seen[index])
        index = (index + 1) & UINT64_MAX >> thread->seen_shift;
    return &thread->seen[index];
}

/* While a process has one thread it records no edges: they come before any other thread's. */
QUICK bool is_new_edge(const struct thread *thread, uint64_t chain)
{
    return !__libc_single_threaded && thread->top != thread->base &&
           *seen_slot(thread, chain) != chain;
}

/* Fills in all of HOLD but its event, and yields whether push_hold is all that it needs. */
QUICK bool is_usual(const struct thread *thread, struct request request, struct hold *hold)
{
    const struct hold *top = thread->top;
    if (UNLIKELY(top >= thread->limit))
        return false;
    hold->lock = (struct lock){request.address, __atomic_load_n(request.tag, __ATOMIC_RELAXED)};
    hold->site = request.site;
    hold->traits = request.traits;
    hold->chain = extend_chain(top->chain, hold->lock, request.site, request.traits);
    return !UNLIKELY(hold->lock.tag <= HANDED_OVER || is_new_edge(thread, hold->chain));
}

QUICK void push_hold(struct thread *thread, const struct hold *hold)
{
    struct hold *top = ++thread->top;
    top->lock = hold->lock;
    top->site = hold->site;
    top->chain = hold->chain;
    top->traits = hold->traits;
    top->record = 0;
}

/* Yields whether the lock was the innermost. */
QUICK bool pop_hold(const void *address)
{
    struct thread *thread = self;
    if (UNLIKELY(thread->top->lock.address != address || !thread->limit))
        return false;
    thread->top--;
    return true;
}

#endif
