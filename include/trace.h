/* What the preloaded library and the racetype command share: one file in memory, mapped by every
   process of the run. The library appends records, so that nothing is lost when a process is
   killed; the command reads them, and under `confirm` leaves a plan for the library to follow.

   One thread's records are in the order of its actions. Offsets count from the start of the file,
   and zero is none. */
#ifndef RACETYPE_TRACE_H
#define RACETYPE_TRACE_H

#include <limits.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TRACE_VARIABLE "RACETYPE_TRACE" /* Holds the path of the file. */
#define TRACE_NAME "racetype-trace"
#define TRACE_LIMIT (UINT32_C(1) << 31)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* Times 2 to the 64th: a good multiplier. */
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

enum { TRACE_VERSION = 1, TRACE_ALIGNMENT = 8, TRACE_FRAMES = 32, TRACE_PROGRAMS = 256 };

enum trace_failure { FAILURE_NONE, FAILURE_FULL, FAILURE_MEMORY, FAILURE_EXEC };

struct trace_header {
    uint32_t version, capacity;
    bool recovers;      /* Break deadlocks with EDEADLK. */
    bool counts_events; /* Name each acquisition, so that another run can find it again. */
    bool stops;         /* Leave a deadlocked process for a debugger. */
    uint32_t plan;
    _Atomic uint32_t failure;
    _Atomic uint64_t used;
    sem_t news; /* Posted when the command should look. */
    /* How often each program has started, by a hash of its path. */
    _Atomic uint32_t starts[TRACE_PROGRAMS];
};

/* An address that is the same in every run: a module's id, then the address in its ELF file. Zero
   is outside every module. */
typedef uint64_t location;
enum { MODULE_SHIFT = 32 };

/* The same in every run: a hash of who created the thread, and as which of its children. */
typedef uint64_t thread_name;

static inline uint64_t trace_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * GOLDEN_RATIO + 1;
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 29;
}

static inline uint32_t trace_module_id(const char *path)
{
    uint64_t hash = 0;
    for (; *path; path++)
        hash = hash * 131 + (unsigned char)*path;
    return (uint32_t)trace_mix(0, hash) | 1;
}

static inline size_t trace_aligned(size_t size)
{
    return (size + TRACE_ALIGNMENT - 1) & -(size_t)TRACE_ALIGNMENT;
}

static inline uint64_t trace_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec trace_deadline(clockid_t clock, uint64_t delay_ns)
{
    uint64_t end = trace_clock_ns(clock) + delay_ns;
    return (struct timespec){(time_t)(end / NS_PER_SECOND), (long)(end % NS_PER_SECOND)};
}

/* Sleeps while *WORD is SEEN, in any process. */
static inline void trace_sleep(_Atomic uint32_t *word, uint32_t seen)
{
    syscall(SYS_futex, word, FUTEX_WAIT, seen, NULL);
}

static inline void trace_wake(_Atomic uint32_t *word)
{
    ++*word;
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/* Records */

enum record_kind {
    RECORD_UNFINISHED,
    RECORD_MODULE,
    RECORD_EXEC,
    RECORD_STACK,
    RECORD_THREAD,
    RECORD_JOIN,
    RECORD_HOLD,
    RECORD_HANDOVER,
    RECORD_USE,
    RECORD_DEADLOCK,
};

/* KIND is stored last. A writer that died before it stored SIZE leaves zeros. */
struct record {
    uint32_t size;
    _Atomic uint32_t kind;
};

struct module_record {
    struct record head;
    uint32_t id;
    char path[];
};

struct exec_record {
    struct record head;
    bool keeps_library; /* As far as the environment goes. */
    _Atomic bool has_failed;
    char path[];
};

struct stack_record {
    struct record head;
    uint64_t hash;
    uint32_t depth;
    location frames[]; /* Return addresses, innermost first. */
};

/* A process is named after its first thread. PARENT is zero unless it was seen to create this. */
struct thread_record {
    struct record head;
    thread_name thread, parent, process;
    location routine, site;
};

struct join_record {
    struct record head;
    thread_name thread, joined;
};

/* One life of a lock: another that is made at the same address has another tag. */
struct trace_lock {
    uint64_t address, tag;
    location variable;
};

enum lock_trait {
    TRAIT_SHARED = 1,        /* Taken for reading. */
    TRAIT_BOUNDED = 2,       /* By a try or with a deadline, so never waited for in vain. */
    TRAIT_RETAKEN = 4,       /* At the end of a condition wait. */
    TRAIT_WRITERS_FIRST = 8, /* A waiting writer keeps new readers out. */
    TRAIT_ROBUST = 16,       /* Its holder's end releases it. */
    TRAIT_INTERPROCESS = 32,
};

/* The COUNT-th time that a thread takes a lock in the circumstances that KEY stands for: which lock
   and where, and the same of those that it holds. TURN numbers all of the thread's events. */
struct event {
    uint64_t key, count, turn;
};

struct hold_timing {
    struct event event;
    struct event start;        /* The last event that found the thread holding nothing. */
    uint64_t wall_ns, busy_ns; /* How long the process had lived and computed. */
};

/* THREAD takes LOCK while it holds those of OUTER, OUTER's OUTER, and so on. With a STACK this is
   an edge, written before the thread blocks; without, it only serves as another's OUTER. */
struct hold_record {
    struct record head;
    thread_name thread;
    struct trace_lock lock;
    location site;
    uint32_t outer, stack, traits;
    struct hold_timing timing[]; /* One, if events are counted. */
};

/* A thread released a lock that it did not hold, so the lock is a signal and has no holder. */
struct handover_record {
    struct record head;
    thread_name thread;
    struct trace_lock lock;
};

/* The latest event with its key, as of the thread's next edge. */
struct use_record {
    struct record head;
    thread_name thread;
    struct trace_lock lock;
    struct event event;
    uint32_t traits;
};

enum wait_kind {
    WAIT_LOCK,
    WAIT_CONDITION, /* Cannot end without the mutex, signalled or not. */
    WAIT_JOIN,
    WAIT_BARRIER,
    WAIT_ENDED, /* No wait: the thread is gone, and has left its locks held. */
};

enum deadlock_kind {
    DEADLOCK_CYCLE,      /* The last thread waits for the first. */
    DEADLOCK_RECOVERED,  /* So it did, and the first got EDEADLK. */
    DEADLOCK_ORPHANED,   /* The last has ended. */
    DEADLOCK_STANDSTILL, /* The last waits to be woken, and no thread is left to do it. */
};

/* Each waits for the next. */
struct stuck_thread {
    thread_name thread;
    int32_t tid;
    uint32_t kind, stack, wanted_traits, held_traits;
    struct trace_lock wanted;
    struct trace_lock held; /* What the one before it wants; zeros if that waits for no hold. */
    location held_site;
};

struct deadlock_record {
    struct record head;
    int32_t pid;
    uint32_t kind;
    _Atomic uint32_t is_told; /* Woken by the command; the process then ends itself. */
    uint32_t length;
    struct stuck_thread threads[];
};

/* The plan of a steered run */

enum manner {
    MANNER_FROM_START, /* The threads first meet at their nearest scheduling points. */
    MANNER_WHOLE_RUN,  /* They do not, since one may need another to get that far. */
    /* As the first, but work may go to other threads than it did when recorded: a role is for
       whoever comes to its start, and marks are not counted. */
    MANNER_ANY_THREAD,
    /* There are no marks. Whoever comes to one of the edges stops there, whatever its locks. */
    MANNER_EDGES_ONLY,
    MANNER_COUNT
};

/* An event that others wait for, or that waits for others: for NEEDS[FIRST_NEED] and on. */
struct plan_mark {
    uint64_t key, count;
    uint32_t first_need, need_count;
    bool is_start; /* Waits until every role is at its start. */
};

/* The role has passed its mark of this number. */
struct plan_need {
    uint32_t role, mark;
};

/* One thread of the cycle. Its marks are in program order, and the last is where it should hang. */
struct plan_role {
    thread_name thread;
    uint32_t first_mark, mark_count;
    /* Its edge. A lock's variable is zero if it has none. */
    location held_site, wanted_site, held_variable, wanted_variable;
    uint64_t stack_hash;

    _Atomic uint32_t passed;
    _Atomic bool is_taken, has_started;
    _Atomic bool has_let_go; /* Of a lock, for a condition wait. */
};

struct plan {
    enum manner manner;
    uint32_t role_count, marks, needs;

    _Atomic uint32_t changes; /* Held-back threads sleep on this. */
    _Atomic uint32_t steps, started, held_back;
    _Atomic uint32_t polling; /* Threads that wait for a lock, though with a deadline of ours. */
    _Atomic uint32_t passes;  /* Each lets one held-back thread go on. */
    _Atomic bool is_open;     /* The cycle is in place, so nobody is held back any more. */
    _Atomic bool is_missed;   /* A role got the lock that it should have hung on. */
    _Atomic int32_t pid;      /* Where the last step was made. */
    struct plan_role roles[];
};

#endif
