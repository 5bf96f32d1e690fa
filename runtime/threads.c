/* Threads: their names, their creation and joining, and fork.

   A thread's end is not hooked, since its last destructor may still take locks. Its state is used
   again when glibc gives its handle to a new thread, which shows that it is gone. */
#include "runtime.h"

static struct hold no_hold;
static struct thread unknown_thread = {.top = &no_hold, .base = &no_hold, .tid = -1};

_Thread_local struct thread *self = &unknown_thread;
_Atomic(struct thread *) newest_thread;

/* The lock guards the two below it. Nothing that is done under it can call the program. */
static atomic_flag registry_lock = ATOMIC_FLAG_INIT;
static table threads_by_handle;
static struct thread *spare_threads;

static void lock_registry(void)
{
    /* Sleeping, unlike yielding, lets a holder of lower priority go on. */
    while (atomic_flag_test_and_set(&registry_lock)) {
        KEEP_ERRNO;
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, 1000}, NULL);
    }
}

static void unlock_registry(void)
{
    atomic_flag_clear(&registry_lock);
}

static struct thread **thread_with(pthread_t handle)
{
    return table_entry(&threads_by_handle, handle, sizeof(struct thread *));
}

static void make_spare(struct thread *thread)
{
    thread->next_spare = spare_threads;
    spare_threads = thread;
}

static struct thread *take_spare(void)
{
    struct thread *thread = spare_threads;
    if (thread) {
        spare_threads = thread->next_spare;
        return thread;
    }
    thread = allocate(sizeof *thread);
    thread->older = newest_thread;
    thread->number = thread->older ? thread->older->number + 1 : 0;
    newest_thread = thread;
    return thread;
}

static void rename_thread(struct thread *thread, thread_name name)
{
    thread->name = name;
    thread->children = thread->tags = thread->turn = thread->random = 0;
    thread->tallies = thread->first_touches = thread->ordinals = thread->callers = NULL;
    thread->unrecorded = NULL;
    thread->role = find_role(name);
}

static struct thread *new_thread(thread_name name)
{
    lock_registry();
    struct thread *thread = take_spare();
    rename_thread(thread, name);
    thread->is_registered = false;
    unlock_registry();
    reset_holds(thread);
    return thread;
}

/* Creator and created both do this, since either may be first to pass the handle on. For the
   second, the thread may be long gone. */
static void register_thread(struct thread *thread, thread_name name, const pthread_t *handle)
{
    lock_registry();
    if (thread->name == name && !thread->is_registered) {
        struct thread **known = thread_with(*handle);
        /* One that ended with a lock held is kept, to explain why others hang. */
        if (*known && (*known)->top == (*known)->base)
            make_spare(*known);
        *known = thread;
        thread->is_registered = true;
    }
    unlock_registry();
}

static void become(struct thread *thread)
{
    thread->tid = gettid();
    thread->is_recording = true;
    self = thread;
    register_thread(thread, thread->name, &(pthread_t){pthread_self()});
    thread->is_recording = false;
}

/* The first thread, and those that glibc starts by itself, for timers and the like. */
struct thread *adopt_thread(void)
{
    static _Atomic uint64_t adopted;
    start_library();
    if (!trace)
        return NULL;
    uint64_t number = adopted++;
    thread_name name = number ? trace_mix(~process_name, number) : process_name;
    become(new_thread(name));
    RECORD(RECORD_THREAD, struct thread_record, .thread = name, .process = process_name);
    return self;
}

/* Creating */

static struct thread *prepare_child(struct thread *parent, const void *routine, void *argument,
                                    const void *site)
{
    struct thread *child = new_thread(trace_mix(parent->name, ++parent->children));
    child->argument = argument;
    RECORD(RECORD_THREAD, struct thread_record, .thread = child->name, .parent = parent->name,
           .process = process_name, .routine = locate_address(routine),
           .site = locate_address(site));
    start_segment(parent);
    return child;
}

static void finish_creating(struct thread *child, thread_name name, const pthread_t *handle)
{
    if (handle) {
        register_thread(child, name, handle);
        return;
    }
    lock_registry();
    make_spare(child);
    unlock_registry();
}

static void *run_thread(void *thread)
{
    become(thread);
    return self->routine(self->argument);
}

static int run_c11_thread(void *thread)
{
    become(thread);
    return self->c11_routine(self->argument);
}

HOOK int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                        void *(*routine)(void *), void *argument)
{
    struct thread *parent = watched_thread();
    if (!parent)
        return real.pthread_create(handle, attributes, routine, argument);
    struct thread *child = prepare_child(parent, (const void *)routine, argument, CALLER);
    thread_name name = child->name;
    child->routine = routine;
    int result = real.pthread_create(handle, attributes, run_thread, child);
    finish_creating(child, name, result ? NULL : handle);
    return result;
}

int create_c11_thread(thrd_t *handle, thrd_start_t routine, void *argument, const void *site)
{
    struct thread *parent = watched_thread();
    if (!parent)
        return real.thrd_create(handle, routine, argument);
    struct thread *child = prepare_child(parent, (const void *)routine, argument, site);
    thread_name name = child->name;
    child->c11_routine = routine;
    int result = real.thrd_create(handle, run_c11_thread, child);
    finish_creating(child, name, result == thrd_success ? handle : NULL);
    return result;
}

/* Joining */

/* To be asked before the join, after which the handle may be another's. Zero if unknown. */
static thread_name name_of(pthread_t handle)
{
    if (!watched_thread())
        return 0;
    lock_registry();
    struct thread *thread = *thread_with(handle);
    thread_name name = thread ? thread->name : 0;
    unlock_registry();
    return name;
}

static int after_join(thread_name joined, int result)
{
    if (joined && !result) {
        RECORD(RECORD_JOIN, struct join_record, .thread = self->name, .joined = joined);
        start_segment(self);
    }
    return result;
}

static void stop_waiting(void *thread)
{
    end_wait(thread);
}

/* Whether glibc sees the deadlock itself, and refuses the join. */
static bool is_joining_back(pthread_t handle)
{
    lock_registry();
    const struct thread *other = *thread_with(handle);
    bool is_so =
        other == self || (other && other->wait_serial % 2 && other->wait.kind == WAIT_JOIN &&
                          other->wait.joined == self->name);
    unlock_registry();
    return is_so;
}

int join_thread(pthread_t handle, void **result, const void *site)
{
    thread_name joined = name_of(handle);
    if (!joined)
        return real.pthread_join(handle, result);
    int outcome;
    capture_stack(&self->wait_stack, site);
    begin_wait(self, (struct wait){.kind = WAIT_JOIN, .joined = joined});
    /* One look is enough: a cycle that closes later is closed by another, who looks then. */
    if (!is_joining_back(handle))
        look_for_deadlock(self);
    pthread_cleanup_push(stop_waiting, self);
    outcome = real.pthread_join(handle, result);
    pthread_cleanup_pop(true);
    return after_join(joined, outcome);
}

HOOK int pthread_join(pthread_t handle, void **result)
{
    return join_thread(handle, result, CALLER);
}

HOOK int pthread_tryjoin_np(pthread_t handle, void **result)
{
    thread_name joined = name_of(handle);
    return after_join(joined, real.pthread_tryjoin_np(handle, result));
}

HOOK int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *deadline)
{
    thread_name joined = name_of(handle);
    return after_join(joined, real.pthread_timedjoin_np(handle, result, deadline));
}

HOOK int pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
                              const struct timespec *deadline)
{
    thread_name joined = name_of(handle);
    return after_join(joined, real.pthread_clockjoin_np(handle, result, clock, deadline));
}

/* Forking */

static void before_fork(void)
{
    if (watched_thread())
        self->children++;
}

/* The other threads stay in the list, as threads that have ended with their locks held. */
static void in_forked_child(void)
{
    struct thread *thread = watched_thread();
    if (!thread)
        return;
    unlock_registry();
    threads_by_handle = NULL;
    spare_threads = NULL;
    reset_monitor();
    process_name = trace_mix(thread->name, thread->children);
    rename_thread(thread, process_name);
    thread->is_registered = false;
    become(thread);
    RECORD(RECORD_THREAD, struct thread_record, .thread = process_name, .process = process_name);
    for (struct hold *hold = thread->top; hold > thread->base; hold--)
        if (hold->traits & TRAIT_INTERPROCESS)
            drop_hold(thread, hold); /* The parent goes on holding it. */
    start_segment(thread);
}

void follow_forks(void)
{
    KEEP_ERRNO;
    pthread_atfork(before_fork, NULL, in_forked_child);
}
