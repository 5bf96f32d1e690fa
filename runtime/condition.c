/* The hooks on condition waits. A wait gives its mutex up, and cannot return, time out or even be
   cancelled without taking it again, after all the other locks that the thread holds. glibc does
   that out of our sight, so the thread counts as wanting the mutex for the whole wait. */
#include "runtime.h"

enum { CONDITION_INTERPROCESS = 1 }; /* A bit of __wrefs, from glibc's pthreadP.h. */

struct retaking {
    struct thread *thread;
    struct hold hold;
    bool is_event; /* Of its own, and not the old hold come back. */
};

static int wait_really(const struct condition_wait *call)
{
    if (call->clock)
        return real.pthread_cond_clockwait(call->condition, call->mutex, *call->clock,
                                           call->deadline);
    if (call->deadline)
        return real.pthread_cond_timedwait(call->condition, call->mutex, call->deadline);
    return real.pthread_cond_wait(call->condition, call->mutex);
}

/* The innermost hold comes back as it was. Any other makes an edge from those that were above. */
static struct retaking let_go(struct thread *thread, struct hold *held, const void *site)
{
    struct hold hold = *held;
    bool was_innermost = held == thread->top;
    drop_hold(thread, held);
    if (was_innermost) {
        set_let_go(thread, true);
        return (struct retaking){thread, hold, false};
    }
    hold = (struct hold){hold.lock, site, .traits = (hold.traits & ~TRAIT_BOUNDED) | TRAIT_RETAKEN};
    announce_hold(thread, &hold);
    return (struct retaking){thread, hold, true};
}

static void retake(void *data)
{
    struct retaking *retaking = data;
    end_wait(retaking->thread);
    add_hold(retaking->thread, &retaking->hold);
    set_let_go(retaking->thread, false);
}

/* To the program, this is as if the thread had been slow to wake. */
static void retake_as_planned(struct thread *thread, const struct hold *hold)
{
    end_wait(thread);
    real.pthread_mutex_unlock(hold->lock.address);
    hold_back(thread, hold);
    wait_for_lock(thread, hold, &mutex_calls);
}

/* A function of its own, since a cleanup handler is a setjmp. */
__attribute__((noinline)) static int wait_and_retake(const struct condition_wait *call,
                                                     struct retaking *retaking)
{
    int result;
    pthread_cleanup_push(retake, retaking);
    result = wait_really(call);
    if (plan && retaking->is_event && (!result || result == ETIMEDOUT) &&
        is_steered(retaking->thread, &retaking->hold))
        retake_as_planned(retaking->thread, &retaking->hold);
    pthread_cleanup_pop(true);
    return result;
}

int wait_on_condition(struct condition_wait call)
{
    struct thread *thread = watched_thread();
    struct hold *held = thread ? find_hold(thread, call.mutex) : NULL;
    if (!held || is_held_again(call.mutex))
        return wait_really(&call);

    struct retaking retaking = let_go(thread, held, call.site);
    sketch_stack(thread, call.site);
    bool is_private = !(__atomic_load_n(&call.condition->__data.__wrefs, __ATOMIC_RELAXED) &
                        CONDITION_INTERPROCESS);
    begin_wait(thread, (struct wait){.kind = WAIT_CONDITION,
                                     .wanted = retaking.hold,
                                     .needs_waking = is_private && !call.deadline});
    int result = wait_and_retake(&call, &retaking);
    if (result == ENOTRECOVERABLE)
        drop_hold(thread, thread->top);
    return result;
}

HOOK int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return wait_on_condition((struct condition_wait){condition, mutex, NULL, NULL, CALLER});
}

HOOK int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                const struct timespec *deadline)
{
    return wait_on_condition((struct condition_wait){condition, mutex, deadline, NULL, CALLER});
}

HOOK int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                const struct timespec *deadline)
{
    return wait_on_condition((struct condition_wait){condition, mutex, deadline, &clock, CALLER});
}
