/* The inside of the preloaded library.

   It is a guest in any program, and runs inside that program's allocator too. So it never calls
   malloc or stdio, takes no lock that the program can, passes no cancellation point, keeps no
   descriptor, starts no thread, handles no signal, and leaves errno alone. */
#ifndef RACETYPE_RUNTIME_H
#define RACETYPE_RUNTIME_H

#include "trace.h"

#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stddef.h>
#include <threads.h>

#define HOOK __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Restores errno at the end of the block. */
#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) int kept_errno = errno
static inline void restore_errno(const int *kept)
{
    errno = *kept;
}

#pragma GCC visibility push(hidden)

/* start.c: the functions that ours stand in front of. */

/* clang-format off */
#define EACH_REAL_FUNCTION(X)                                                                      \
    X(pthread_mutex_init) X(pthread_mutex_destroy) X(pthread_mutex_lock)                           \
    X(pthread_mutex_trylock) X(pthread_mutex_timedlock) X(pthread_mutex_clocklock)                 \
    X(pthread_mutex_unlock) X(pthread_rwlock_init) X(pthread_rwlock_destroy)                       \
    X(pthread_rwlock_unlock) X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock)                  \
    X(pthread_rwlock_timedrdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock)             \
    X(pthread_rwlock_timedwrlock) X(pthread_rwlock_clockrdlock) X(pthread_rwlock_clockwrlock)      \
    X(pthread_spin_init) X(pthread_spin_lock) X(pthread_spin_trylock) X(pthread_spin_unlock)       \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) X(pthread_create)     \
    X(pthread_join) X(pthread_tryjoin_np) X(pthread_timedjoin_np) X(pthread_clockjoin_np)          \
    X(thrd_create) X(mtx_init) X(pthread_barrier_init) X(pthread_barrier_wait)                     \
    X(execve) X(execvpe) X(posix_spawn) X(posix_spawnp)
/* clang-format on */

extern struct real_functions {
#define DECLARE(name) __typeof__(name) *(name);
    EACH_REAL_FUNCTION(DECLARE)
#undef DECLARE
} real;

/* Null outside `racetype run`, when every hook just passes its call on. */
extern struct trace_header *trace;
extern thread_name process_name;
/* No other library, such as a sanitizer, stands between us and glibc. */
extern bool is_next_to_glibc;

/* Any hook may be the first of our code to run: other libraries' constructors take locks. */
void start_library(void);
uint64_t process_age_ns(void);

/* memory.c */

void *map_zeros(size_t size);
void unmap(void *memory, size_t size);
/* Zeroed, and never given back. */
void *allocate(size_t size);

/* A map from numbers that any thread may use without a lock. Null is the empty one. */
typedef _Atomic(struct table_node *) table;
/* The SIZE bytes kept for KEY; zeros at first. They never move. */
void *table_entry(table *root, uint64_t key, size_t size);

/* trace.c */

void open_trace(void);
void *trace_at(uint32_t offset);
/* Zeroed, but for its size. */
void *record_begin(size_t size, uint32_t *offset);
/* Likewise, but with PATH at START, and under the current directory if it IS_RELATIVE. */
void *record_with_path(size_t start, const char *path, bool is_relative);
void record_finish(struct record *record, enum record_kind kind);
/* Appends a copy of a record of fixed size. */
#define RECORD(kind, type, ...) record_copy(kind, &(type){__VA_ARGS__}.head, sizeof(type))
void record_copy(enum record_kind kind, const struct record *record, size_t size);
void alert_command(void);
/* Ends the process; the command says why. */
_Noreturn void abandon(enum trace_failure failure);

/* places.c */

/* Yields a hash of the program's path. */
uint64_t find_program(void);
location locate_address(const void *address);

/* stacks.c */

struct stack {
    uint32_t depth;
    const void *frames[TRACE_FRAMES];
    const void *const *ends[TRACE_FRAMES]; /* Of the stack that each of these calls took up. */
};

/* From SITE, the return address of a hook that is running, outwards. */
void capture_stack(struct stack *stack, const void *site);
uint64_t hash_stack(const struct stack *stack);
/* The offset of its record. */
uint32_t record_stack(const struct stack *stack);

/* Locks and threads */

/* A tag is odd if an init function gave it, and then is the same in every run. */
enum { NO_TAG = 0, HANDED_OVER = 1 };

struct lock {
    void *address;
    uint64_t tag;
};

static inline bool same_lock(struct lock a, struct lock b)
{
    return a.address == b.address && a.tag == b.tag;
}

struct hold {
    struct lock lock;
    const void *site;
    uint64_t chain; /* A hash of this hold, those under it, and the thread's segment. */
    uint32_t traits;
    uint32_t record; /* Zero until an edge needs it. */
    struct event event;
};

/* What a blocked thread shows the others. Its holds cannot change meanwhile. */
struct wait {
    enum wait_kind kind;
    struct hold wanted;
    thread_name joined;
    const struct hold *base, *top;
    uint32_t priority; /* If it can be refused its lock, a random number above zero. */
    bool needs_waking; /* Nothing but another thread of the process can end it. */
    bool is_held_back; /* By the plan, on its way to the lock. */
};

enum { FIRST_HOLDS = 16, FIRST_SEEN_BITS = 7 };

/* Never freed, since others read it without a lock, but used again for a later thread. */
struct thread {
    /* The holds are BASE[1] to *TOP. The quick way is open while TOP < LIMIT. */
    struct hold *top, *limit, *base, *end;
    /* The chains whose edges are recorded: an open hash table, indexed by their high bits. */
    uint64_t *seen;
    uint32_t seen_shift, seen_count;
    pid_t tid;
    bool is_recording; /* A signal handler's locks are ignored meanwhile. */

    thread_name name;
    uint64_t children, tags, random;

    /* Only if events are counted. */
    table tallies, first_touches, ordinals, callers;
    struct tally *unrecorded;
    struct event start;
    uint64_t turn;
    struct plan_role *role;

    _Atomic uint32_t wait_serial; /* Odd while WAIT is valid. */
    _Atomic uint32_t timeouts;
    struct wait wait;
    struct stack wait_stack;
    uint64_t waits_hash; /* Of all the threads, when this one last looked. */

    void *(*routine)(void *);
    thrd_start_t c11_routine;
    void *argument;
    bool is_registered;

    uint32_t number;
    struct thread *older, *next_spare;
    struct hold first_holds[FIRST_HOLDS];
    uint64_t first_seen[1 << FIRST_SEEN_BITS];
};

/* threads.c */

/* Never null: until the thread is known, one that holds nothing and has no room to. */
extern _Thread_local struct thread *self __attribute__((tls_model("initial-exec")));
/* Through OLDER, every thread there is or was; their numbers fall to zero. */
extern _Atomic(struct thread *) newest_thread;

struct thread *adopt_thread(void);
/* Null if the call should only be passed on. Makes REAL usable. */
static inline struct thread *watched_thread(void)
{
    struct thread *thread = self;
    if (UNLIKELY(!thread->name))
        return adopt_thread();
    return thread->is_recording ? NULL : thread;
}
void follow_forks(void);
int join_thread(pthread_t handle, void **result, const void *site);
int create_c11_thread(thrd_t *handle, thrd_start_t routine, void *argument, const void *site);

/* holds.c */

void reset_holds(struct thread *thread);
/* After a create or a join, every edge is new again. */
void start_segment(struct thread *thread);
/* Before the thread tries for HOLD's lock: completes HOLD, and records its edge if that is new. */
void announce_hold(struct thread *thread, struct hold *hold);
void add_hold(struct thread *thread, const struct hold *hold);
/* The innermost, or null. */
struct hold *find_hold(const struct thread *thread, const void *address);
void drop_hold(struct thread *thread, struct hold *hold);
struct trace_lock describe_lock(struct lock lock);

/* locks.c: what all kinds of lock have in common. */

/* Each yields zero or an error number. UNTIL's deadline is on CLOCK_REALTIME. */
struct lock_calls {
    int (*attempt)(void *lock);
    int (*until)(void *lock, const struct timespec *deadline);
    int (*block)(void *lock);
};

/* A call on a lock, and where that lock's tag is kept. */
struct request {
    void *address;
    uint64_t *tag;
    uint32_t traits;
    const void *site;
};

/* For a lock that has no room for a tag. */
struct annex {
    const void *address;
    uint64_t tag;
    uint32_t traits; /* Those that the lock itself does not show. */
    bool is_private_barrier;
};
struct annex *annex_of(const void *address);
void begin_life(struct request request);
void end_life(struct request request);
/* The request comes in pieces, which stay in registers on the way past this call. */
int take_lock_slowly(void *address, uint64_t *tag, uint32_t traits, const void *site,
                     const struct lock_calls *calls);
/* These two stand around a call that cannot block for ever. The second yields RESULT. */
struct hold before_attempt(struct request request);
int after_attempt(const struct hold *hold, int result);
/* Before the lock is released. */
void give_up_lock(struct request request, bool anyone_may);

static inline bool is_acquired(int result)
{
    return result == 0 || result == EOWNERDEAD;
}

/* mutex.c and condition.c: the hooks, for a caller at SITE. */

extern const struct lock_calls mutex_calls;
struct request mutex_request(pthread_mutex_t *mutex, const void *site);
int lock_mutex(pthread_mutex_t *mutex, const void *site);
int try_mutex(pthread_mutex_t *mutex, const void *site);
int lock_mutex_until(pthread_mutex_t *mutex, const struct timespec *deadline, const void *site);
/* Whether it is recursive, and one release would leave it held. */
bool is_held_again(const pthread_mutex_t *mutex);

struct condition_wait {
    pthread_cond_t *condition;
    pthread_mutex_t *mutex;
    const struct timespec *deadline; /* Or null. */
    const clockid_t *clock;          /* Null for the condition's own. */
    const void *site;
};
int wait_on_condition(struct condition_wait call);

/* spinlock.c */

void study_spinlocks(void);

/* monitor.c */

/* Takes the whole stack only if the thread holds a lock. */
void sketch_stack(struct thread *thread, const void *site);
void begin_wait(struct thread *thread, struct wait wait);
void end_wait(struct thread *thread);
/* Walks the map from the waiting thread. Yields whether it should be refused its lock. */
bool look_for_deadlock(struct thread *thread);
/* Blocks as CALLS->block would, but looks for a deadlock now and then. */
int wait_for_lock(struct thread *thread, const struct hold *wanted, const struct lock_calls *calls);
void reset_monitor(void);

/* standstill.c */

/* Whether no thread can ever go on. It takes two calls, some time apart, to be sure. */
bool is_at_standstill(struct thread *walker);

/* callers.c */

/* The same in every run. SITE is the return address of a hook that is running. */
uint64_t name_call(struct thread *thread, const void *site);

/* events.c */

/* A name for the lock that this call initialises. */
uint64_t name_new_lock(struct thread *thread, const void *site);
struct event name_event(struct thread *thread, const struct hold *hold);
void count_event(struct thread *thread, const struct hold *hold);
void record_uses(struct thread *thread);

/* steer.c */

extern struct plan *plan; /* Null unless the run is steered. */
struct plan_role *find_role(thread_name name);
/* Whether hold_back may do so. */
bool is_steered(const struct thread *thread, const struct hold *hold);
/* Returns when the plan lets the thread go for HOLD's lock. */
void hold_back(struct thread *thread, const struct hold *hold);
void pass_mark(struct thread *thread, const struct hold *hold);
void set_let_go(struct thread *thread, bool has_let_go);
void count_polling(int change);
void open_plan(void);

#pragma GCC visibility pop

#endif
