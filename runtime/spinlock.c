/* The hooks on spinlocks. Destroying one does nothing in glibc, and the next at its address has to
   be initialised, so that needs no hook. */
#include "runtime.h"

enum { SPINS_PER_LOOK_AT_CLOCK = 64 };

/* A spinlock does not show whether other processes use it. */
static bool *is_interprocess(const void *lock)
{
    static table locks;
    return table_entry(&locks, (uintptr_t)lock, sizeof(bool));
}

static bool has_interprocess_locks;

static struct request spinlock_request(pthread_spinlock_t *spinlock, const void *site)
{
    void *lock = (void *)spinlock;
    if (!watched_thread())
        return (struct request){.address = lock};
    uint32_t traits = has_interprocess_locks && *is_interprocess(lock) ? TRAIT_INTERPROCESS : 0;
    return (struct request){lock, tag_beside(lock), traits, site};
}

static int attempt(void *lock)
{
    return real.pthread_spin_trylock(lock);
}

static int until(void *lock, const struct timespec *deadline)
{
    uint64_t end = (uint64_t)deadline->tv_sec * NS_PER_SECOND + (uint64_t)deadline->tv_nsec;
    do {
        for (int i = 0; i < SPINS_PER_LOOK_AT_CLOCK; i++)
            if (!attempt(lock))
                return 0;
    } while (trace_clock_ns(CLOCK_REALTIME) < end);
    return ETIMEDOUT;
}

static int block(void *lock)
{
    return real.pthread_spin_lock(lock);
}

HOOK int pthread_spin_lock(pthread_spinlock_t *lock)
{
    static const struct lock_calls calls = {attempt, until, block};
    return take_lock(spinlock_request(lock, CALLER), &calls);
}

HOOK int pthread_spin_trylock(pthread_spinlock_t *lock)
{
    struct hold hold = before_attempt(spinlock_request(lock, CALLER));
    return after_attempt(&hold, real.pthread_spin_trylock(lock));
}

HOOK int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    give_up_lock(spinlock_request(lock, NULL), true);
    return real.pthread_spin_unlock(lock);
}

HOOK int pthread_spin_init(pthread_spinlock_t *lock, int sharing)
{
    if (watched_thread() && (sharing == PTHREAD_PROCESS_SHARED || has_interprocess_locks)) {
        *is_interprocess((void *)lock) = sharing == PTHREAD_PROCESS_SHARED;
        has_interprocess_locks = true;
    }
    begin_life(spinlock_request(lock, CALLER));
    return real.pthread_spin_init(lock, sharing);
}
