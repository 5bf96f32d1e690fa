/* The hooks on read-write locks. */
#include "quick.h"

QUICK struct request rwlock_request(pthread_rwlock_t *lock, uint32_t traits, const void *site)
{
    /* glibc takes PTHREAD_RWLOCK_PREFER_WRITER_NP to mean readers first. */
    if (lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP)
        traits |= TRAIT_WRITERS_FIRST;
    watched_thread();
    if (lock->__data.__shared && trace)
        return (struct request){lock, &annex_of(lock)->tag, traits | TRAIT_INTERPROCESS, site};
    return (struct request){lock, &lock->__data.__pad2, traits, site};
}

/* The hold is pushed first, so that little has to be kept across the call. Nobody sees it early:
   others read only the holds of a thread that waits. */
QUICK int take_lock(struct request request, const struct lock_calls *calls)
{
    struct thread *thread = self;
    struct hold hold;
    if (UNLIKELY(!is_usual(thread, request, &hold)))
        return take_lock_slowly(request.address, request.tag, request.traits, request.site, calls);
    push_hold(thread, &hold);
    if (!UNLIKELY(calls->attempt(request.address)))
        return 0;
    const struct hold *refused = self->top--;
    return take_lock_slowly(refused->lock.address, request.tag, refused->traits, refused->site,
                            calls);
}

/* The four ways to take a lock in one MODE, rd or wr. */
#define DEFINE_TAKING(mode, traits)                                                                \
    static int attempt_##mode(void *lock)                                                          \
    {                                                                                              \
        return real.pthread_rwlock_try##mode##lock(lock);                                          \
    }                                                                                              \
    static int until_##mode(void *lock, const struct timespec *deadline)                           \
    {                                                                                              \
        return real.pthread_rwlock_timed##mode##lock(lock, deadline);                              \
    }                                                                                              \
    static int block_##mode(void *lock)                                                            \
    {                                                                                              \
        return real.pthread_rwlock_##mode##lock(lock);                                             \
    }                                                                                              \
    HOOK int pthread_rwlock_##mode##lock(pthread_rwlock_t *lock)                                   \
    {                                                                                              \
        static const struct lock_calls calls = {attempt_##mode, until_##mode, block_##mode};       \
        return take_lock(rwlock_request(lock, traits, CALLER), &calls);                            \
    }                                                                                              \
    HOOK int pthread_rwlock_try##mode##lock(pthread_rwlock_t *lock)                                \
    {                                                                                              \
        struct hold hold = before_attempt(rwlock_request(lock, traits, CALLER));                   \
        return after_attempt(&hold, attempt_##mode(lock));                                         \
    }                                                                                              \
    HOOK int pthread_rwlock_timed##mode##lock(pthread_rwlock_t *lock,                              \
                                              const struct timespec *deadline)                     \
    {                                                                                              \
        struct hold hold = before_attempt(rwlock_request(lock, traits, CALLER));                   \
        return after_attempt(&hold, until_##mode(lock, deadline));                                 \
    }                                                                                              \
    HOOK int pthread_rwlock_clock##mode##lock(pthread_rwlock_t *lock, clockid_t clock,             \
                                              const struct timespec *deadline)                     \
    {                                                                                              \
        struct hold hold = before_attempt(rwlock_request(lock, traits, CALLER));                   \
        return after_attempt(&hold, real.pthread_rwlock_clock##mode##lock(lock, clock, deadline)); \
    }

DEFINE_TAKING(rd, TRAIT_SHARED)
DEFINE_TAKING(wr, 0)

HOOK int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    if (!pop_hold(lock))
        give_up_lock(rwlock_request(lock, 0, NULL), true);
    return real.pthread_rwlock_unlock(lock);
}

HOOK int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes)
{
    watched_thread();
    int result = real.pthread_rwlock_init(lock, attributes);
    if (!result)
        begin_life(rwlock_request(lock, 0, CALLER));
    return result;
}

HOOK int pthread_rwlock_destroy(pthread_rwlock_t *lock)
{
    end_life(rwlock_request(lock, 0, CALLER));
    return real.pthread_rwlock_destroy(lock);
}
