/* The hooks on spinlocks. Destroying one does nothing in glibc, and the next at its address has to
   be initialised, so that needs no hook. */
#include "quick.h"

enum { SPINS_PER_LOOK_AT_CLOCK = 64, RECENT_BITS = 10 };

/* The quick way changes the lock's word itself. What the word holds differs between processors. */
static int free_value, taken_value;

void study_spinlocks(void)
{
    pthread_spinlock_t lock;
    real.pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    free_value = lock;
    real.pthread_spin_trylock(&lock);
    taken_value = lock;
}

/* In front of the table of annexes, which would cost more than the lock. */
static _Atomic(struct annex *) recent[1 << RECENT_BITS];

QUICK _Atomic(struct annex *) *recent_slot(const void *lock)
{
    return &recent[(uintptr_t)lock * GOLDEN_RATIO >> (64 - RECENT_BITS)];
}

static struct request spinlock_request(pthread_spinlock_t *lock, const void *site)
{
    if (!watched_thread())
        return (struct request){.address = (void *)lock};
    struct annex *annex = annex_of((void *)lock);
    *recent_slot((void *)lock) = annex;
    return (struct request){(void *)lock, &annex->tag, annex->traits, site};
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

static const struct lock_calls calls = {attempt, until, block};

__attribute__((noinline)) static int lock_slowly(pthread_spinlock_t *lock, const void *site)
{
    struct request request = spinlock_request(lock, site);
    return take_lock_slowly(request.address, request.tag, request.traits, site, &calls);
}

HOOK int pthread_spin_lock(pthread_spinlock_t *lock)
{
    struct thread *thread = self;
    struct annex *annex = *recent_slot((void *)lock);
    struct hold hold;
    int expected = free_value;
    if (UNLIKELY(!annex || annex->address != lock ||
                 !is_usual(thread,
                           (struct request){(void *)lock, &annex->tag, annex->traits, CALLER},
                           &hold) ||
                 !__atomic_compare_exchange_n(lock, &expected, taken_value, false, __ATOMIC_ACQUIRE,
                                              __ATOMIC_RELAXED)))
        return lock_slowly(lock, CALLER);
    push_hold(thread, &hold);
    return 0;
}

HOOK int pthread_spin_trylock(pthread_spinlock_t *lock)
{
    struct hold hold = before_attempt(spinlock_request(lock, CALLER));
    return after_attempt(&hold, real.pthread_spin_trylock(lock));
}

__attribute__((noinline)) static int unlock_slowly(pthread_spinlock_t *lock)
{
    give_up_lock(spinlock_request(lock, NULL), true);
    return real.pthread_spin_unlock(lock);
}

HOOK int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    if (UNLIKELY(!pop_hold((void *)lock)))
        return unlock_slowly(lock);
    __atomic_store_n(lock, free_value, __ATOMIC_RELEASE);
    return 0;
}

HOOK int pthread_spin_init(pthread_spinlock_t *lock, int sharing)
{
    if (watched_thread())
        annex_of((void *)lock)->traits = sharing == PTHREAD_PROCESS_SHARED ? TRAIT_INTERPROCESS : 0;
    begin_life(spinlock_request(lock, CALLER));
    return real.pthread_spin_init(lock, sharing);
}
