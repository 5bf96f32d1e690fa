/* The hooks on <threads.h>. In glibc its objects are the POSIX ones under other names, but its
   functions reach the POSIX ones directly, past our hooks. */
#include "runtime.h"

static int c11_result(int error)
{
    switch (error) {
    case 0:
        return thrd_success;
    case ENOMEM:
        return thrd_nomem;
    case ETIMEDOUT:
        return thrd_timedout;
    case EBUSY:
        return thrd_busy;
    default:
        return thrd_error;
    }
}

static pthread_mutex_t *as_posix(mtx_t *mutex)
{
    return (pthread_mutex_t *)mutex;
}

HOOK int mtx_init(mtx_t *mutex, int type)
{
    watched_thread();
    int result = real.mtx_init(mutex, type);
    if (result == thrd_success)
        begin_life(mutex_request(as_posix(mutex), CALLER));
    return result;
}

HOOK void mtx_destroy(mtx_t *mutex)
{
    pthread_mutex_destroy(as_posix(mutex));
}

HOOK int mtx_lock(mtx_t *mutex)
{
    return c11_result(lock_mutex(as_posix(mutex), CALLER));
}

HOOK int mtx_trylock(mtx_t *mutex)
{
    return c11_result(try_mutex(as_posix(mutex), CALLER));
}

HOOK int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline)
{
    return c11_result(lock_mutex_until(as_posix(mutex), deadline, CALLER));
}

HOOK int mtx_unlock(mtx_t *mutex)
{
    return c11_result(pthread_mutex_unlock(as_posix(mutex)));
}

static int wait_until(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline,
                      const void *site)
{
    return c11_result(wait_on_condition((struct condition_wait){
        (pthread_cond_t *)condition, as_posix(mutex), deadline, NULL, site}));
}

HOOK int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return wait_until(condition, mutex, NULL, CALLER);
}

HOOK int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    return wait_until(condition, mutex, deadline, CALLER);
}

HOOK int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    return create_c11_thread(handle, routine, argument, CALLER);
}

HOOK int thrd_join(thrd_t handle, int *result)
{
    void *value;
    int error = join_thread(handle, &value, CALLER);
    if (!error && result)
        *result = (int)(uintptr_t)value;
    return c11_result(error);
}
