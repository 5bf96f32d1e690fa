/* The hooks on mutexes.

   Nearly every call is for a plain mutex that is free, on an edge that is already recorded. That
   case is done here in full, on the fields of <bits/struct_mutex.h> and just as glibc does it,
   because calling glibc as well would cost more than all our bookkeeping. */
#include "quick.h"

/* The bits of __kind, from glibc's pthreadP.h. Mutexes in shared files fix them for good. */
enum {
    KIND_TYPE = 3,
    KIND_ROBUST = 16,
    KIND_INHERITS_PRIORITY = 32,
    KIND_INTERPROCESS = 128,
    KIND_NOT_ELIDED = 512,
};

/* The values of __lock. */
enum { FREE, TAKEN };

static int kind_of(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED);
}

/* Of any type, but private, and with no protocol. */
static bool is_plain(const pthread_mutex_t *mutex)
{
    return !(kind_of(mutex) & ~(KIND_TYPE | KIND_NOT_ELIDED));
}

/* Only robust mutexes are ever on a list. */
static uint64_t *tag_inside(pthread_mutex_t *mutex)
{
    return (uint64_t *)&mutex->__data.__list.__next;
}

struct request mutex_request(pthread_mutex_t *mutex, const void *site)
{
    int kind = kind_of(mutex);
    uint32_t traits = (kind & KIND_ROBUST ? TRAIT_ROBUST : 0) |
                      (kind & KIND_INTERPROCESS ? TRAIT_INTERPROCESS : 0);
    watched_thread();
    return (struct request){mutex, traits && trace ? &annex_of(mutex)->tag : tag_inside(mutex),
                            traits, site};
}

static bool is_mine(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED) == self->tid;
}

static bool is_recursive_and_mine(const pthread_mutex_t *mutex)
{
    return (kind_of(mutex) & KIND_TYPE) == PTHREAD_MUTEX_RECURSIVE && is_mine(mutex);
}

bool is_held_again(const pthread_mutex_t *mutex)
{
    return is_recursive_and_mine(mutex) && mutex->__data.__count > 1;
}

/* Taking */

static int attempt(void *mutex)
{
    return real.pthread_mutex_trylock(mutex);
}

static int until(void *mutex, const struct timespec *deadline)
{
    return real.pthread_mutex_timedlock(mutex, deadline);
}

static int block(void *mutex)
{
    return real.pthread_mutex_lock(mutex);
}

const struct lock_calls mutex_calls = {attempt, until, block};

__attribute__((noinline)) static int lock_slowly(pthread_mutex_t *mutex, const void *site)
{
    if (is_recursive_and_mine(mutex))
        return block(mutex);
    struct request request = mutex_request(mutex, site);
    return take_lock_slowly(mutex, request.tag, request.traits, site, &mutex_calls);
}

QUICK bool seize(pthread_mutex_t *mutex)
{
    int *word = &mutex->__data.__lock, expected = FREE;
    if (!__libc_single_threaded)
        return __atomic_compare_exchange_n(word, &expected, TAKEN, false, __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED);
    if (*word != FREE)
        return false;
    *word = TAKEN;
    return true;
}

QUICK int lock_quickly(pthread_mutex_t *mutex, const void *site)
{
    struct thread *thread = self;
    struct request request = {mutex, tag_inside(mutex), 0, site};
    struct hold hold;
    if (UNLIKELY(!is_plain(mutex) || !is_usual(thread, request, &hold) || !seize(mutex)))
        return lock_slowly(mutex, site);
    push_hold(thread, &hold);
    mutex->__data.__owner = thread->tid;
    mutex->__data.__count = (kind_of(mutex) & KIND_TYPE) == PTHREAD_MUTEX_RECURSIVE;
    mutex->__data.__nusers++;
    return 0;
}

int lock_mutex(pthread_mutex_t *mutex, const void *site)
{
    return lock_quickly(mutex, site);
}

HOOK int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return lock_quickly(mutex, CALLER);
}

static struct hold before_mutex_attempt(pthread_mutex_t *mutex, const void *site)
{
    return is_recursive_and_mine(mutex) ? (struct hold){0}
                                        : before_attempt(mutex_request(mutex, site));
}

int try_mutex(pthread_mutex_t *mutex, const void *site)
{
    struct hold hold = before_mutex_attempt(mutex, site);
    return after_attempt(&hold, attempt(mutex));
}

int lock_mutex_until(pthread_mutex_t *mutex, const struct timespec *deadline, const void *site)
{
    struct hold hold = before_mutex_attempt(mutex, site);
    return after_attempt(&hold, until(mutex, deadline));
}

HOOK int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return try_mutex(mutex, CALLER);
}

HOOK int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    return lock_mutex_until(mutex, deadline, CALLER);
}

HOOK int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                 const struct timespec *deadline)
{
    struct hold hold = before_mutex_attempt(mutex, CALLER);
    return after_attempt(&hold, real.pthread_mutex_clocklock(mutex, clock, deadline));
}

/* Releasing */

static bool checks_owner(const pthread_mutex_t *mutex)
{
    int kind = kind_of(mutex), type = kind & KIND_TYPE;
    return type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK ||
           kind & (KIND_ROBUST | KIND_INHERITS_PRIORITY);
}

__attribute__((noinline)) static int unlock_slowly(pthread_mutex_t *mutex)
{
    if (!is_held_again(mutex))
        give_up_lock(mutex_request(mutex, NULL), !checks_owner(mutex));
    return real.pthread_mutex_unlock(mutex);
}

/* The mutex may be gone by now, so the call may fail. */
__attribute__((noinline)) static int wake_waiter(pthread_mutex_t *mutex)
{
    KEEP_ERRNO;
    syscall(SYS_futex, &mutex->__data.__lock, FUTEX_WAKE_PRIVATE, 1);
    return 0;
}

HOOK int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (UNLIKELY(!is_plain(mutex) || !is_mine(mutex) || mutex->__data.__count > 1 ||
                 !pop_hold(mutex)))
        return unlock_slowly(mutex);
    mutex->__data.__count = mutex->__data.__owner = 0;
    mutex->__data.__nusers--;
    if (__libc_single_threaded)
        mutex->__data.__lock = FREE;
    else if (UNLIKELY(__atomic_exchange_n(&mutex->__data.__lock, FREE, __ATOMIC_RELEASE) > TAKEN))
        return wake_waiter(mutex);
    return 0;
}

/* Making and destroying */

HOOK int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
    watched_thread();
    int result = real.pthread_mutex_init(mutex, attributes);
    if (!result)
        begin_life(mutex_request(mutex, CALLER));
    return result;
}

HOOK int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
    struct request request = mutex_request(mutex, CALLER);
    int result = real.pthread_mutex_destroy(mutex);
    if (!result)
        end_life(request);
    return result;
}
