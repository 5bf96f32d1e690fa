/* The inside of `racetype run` and `racetype confirm`: starting a program under the preloaded
   library, reading its trace, predicting cycles, and steering it into them. */
#ifndef RACETYPE_RUN_H
#define RACETYPE_RUN_H

#include "../report.h"
#include "trace.h"

#include <sys/types.h>

/* A 64-bit name or hash, as a key for a map. */
#define AS_KEY(number) ((const void *)(uintptr_t)(number))
#define LIBRARY_NAME "libracetype-run.so"

/* recording.c: the trace of one run. */

/* A stretch of one thread between creates and joins. It follows PREVIOUS, and OTHER if that is set.
   An epoch ends whenever a process is down to one thread: all of it precedes all of the next. */
struct segment {
    const struct segment *previous, *other;
    struct epoch *epoch;
    uint32_t number;   /* Within the epoch, in an order that agrees with the run's. */
    uint8_t *precedes; /* One bit for each earlier segment; filled in when first needed. */
};

struct epoch {
    LIST(struct segment *) segments;
};

struct run_process {
    thread_name name;
    uint32_t thread_count, joined_count;
    struct epoch *epoch;
};

struct run_thread {
    const struct thread_record *record;
    struct run_process *process;
    uint32_t number; /* Within the process, from 0. */
    struct segment *segment;
    LIST(struct run_use {
        uint32_t offset;
        const struct use_record *record;
    }) uses;
};

struct run_hold {
    const struct hold_record *record;
    uint32_t offset;
    struct run_thread *thread;
    struct segment *segment;
    /* Filled in by the prediction. */
    struct run_hold *outer;
    struct run_lock *lock;
};

struct run_recording {
    struct arena *arena;
    int file;
    struct trace_header *header;
    LIST(struct view {
        char *start;
        size_t size;
    }) views; /* Of growing size. */
    uint64_t cursor;

    struct map *threads, *handed_over; /* By name, and by lock_identity. */
    bool has_threads;
    LIST(char *) modules;
    LIST(const struct exec_record *) execs;
    LIST(struct run_hold) holds; /* By offset. */
    LIST(struct deadlock_record *) deadlocks;
};

struct run_recording *recording_new(void);
void recording_free(struct run_recording *recording);
/* Takes in the records that have been added since the last call. */
void recording_read(struct run_recording *recording);
/* Zeroed room in the trace, before the program starts. */
void *recording_reserve(struct run_recording *recording, size_t size, uint32_t *offset);
const struct stack_record *stack_at(const struct run_recording *recording, uint32_t offset);
struct run_thread *thread_named(const struct run_recording *recording, thread_name name);
uint64_t lock_identity(const struct run_thread *user, const struct trace_lock *lock);

/* symbols.c and variables.c */

struct frame {
    site_id site;
    const char *function;
};
typedef LIST(struct frame) frame_list;

void add_module(uint32_t id, const char *path);
/* An address in the ELF file at PATH. */
location locate_in_file(const char *path, uint64_t address);
/* Innermost first: more than one where calls are inlined, and never none. */
const frame_list *frames_returning_to(location where);
/* Without those of the C library, of ours, and of system headers. */
frame_list user_frames(struct arena *arena, const location *returns, uint32_t depth);
/* The innermost that is not in a system header. */
site_id chief_site(const frame_list *frames);
const char *routine_name(location where);

struct variable_name {
    const char *symbol; /* Null if there is none. */
    const char *path;   /* With members and indices, as far as they are known. */
};
const struct variable_name *variable_at(location where);

struct Dwfl_Module;
struct variable_index;
struct variable_index *index_variables(struct Dwfl_Module *module);
/* How C would name the lock that lies OFFSET bytes into the variable at ADDRESS, or null. */
const char *spell_member(struct variable_index *index, uint64_t address, uint64_t offset);

/* rings.c: cycles of threads, predicted or real. */

struct ring {
    const struct run_recording *recording;
    uint32_t length;
    const struct stuck_thread *threads;
    enum deadlock_kind kind;
    const struct witness *const *witnesses; /* Null for a real one. */
    /* Two rings are one fault if they have the same locks, or the same code and kinds of lock. */
    uint64_t lock_key, code_key;
};

struct ring make_ring(const struct run_recording *recording, const struct stuck_thread *threads,
                      uint32_t length);
/* A set of faults is a map with an entry for each key. */
void *find_fault(struct map *faults, const struct ring *ring);
void add_fault(struct map *faults, const struct ring *ring, void *fault);
/* As in 'a' -> 'b' -> 'a'. */
const char *spell_ring(const struct ring *ring);
frame_list waiting_frames(const struct ring *ring, uint32_t index, struct arena *arena);
site_id waiting_site(const struct ring *ring, uint32_t index);
struct finding *describe_ring(const struct ring *ring, enum tag tag, const char *verdict);
void add_stack_notes(struct finding *finding, const frame_list *frames, const char *text);

/* live.c */

/* Adds the stacks that the library could not take, if the system lets us look at the process. */
void describe_other_threads(struct finding *finding, const struct run_recording *recording,
                            const struct deadlock_record *deadlock);

/* predict.c */

struct witness {
    const struct run_hold *held, *wanted;
};

struct prediction {
    LIST(struct ring) rings; /* The first few that differ in their code. */
    bool has_happened;
};

struct forecast {
    LIST(struct prediction *) predictions;
    struct map *faults;
    finding_list limits;
};

struct forecast predict(struct run_recording *recording);

/* program.c */

struct program_call {
    char **arguments, **environment;
    const char *path;
};
const char *library_to_preload(void);
/* Gives up if the library cannot be loaded into it. */
struct program_call prepare_call(char **arguments);
void warn_of_unwatched(const struct run_recording *recording);

/* launch.c */

struct run {
    struct run_recording *recording;
    int input;     /* The program's standard input, or -1 for ours. */
    bool is_rerun; /* Silenced, and in a process group of its own. */
    pid_t pid;
    bool has_ended;
    int status;
    uint32_t deadlocks_seen;
};

void start_run(struct run *run, const struct program_call *call);
/* Until there is news, the program ends, or TIMEOUT_NS pass, if that is not zero. */
void await_run(struct run *run, uint64_t timeout_ns);
void end_rerun(struct run *run);
/* Yields whether the whole run was recorded, and if not says why. */
bool check_recording(const struct run *run, const struct program_call *call);
/* For when our own status hides the program's. */
void tell_failure(const struct run *run, const struct program_call *call);
/* The signal that asked racetype itself to end, or zero. */
int interruption(void);
_Noreturn void die_by(int number);

/* input.c: the same standard input for each run. Each yields a descriptor for struct run. */

int input_to_record(void);
int input_to_replay(void);

/* session.c */

struct session {
    struct program_call call;
    bool recovers, stops, confirms;
    struct map *faults;          /* The deadlocks that have been reported, */
    LIST(struct ring) deadlocks; /* in this order. */
    bool has_stopped;
};

/* Reads the command line. PURPOSE is for --help. */
struct session begin_session(int argc, char **argv, bool confirms, const char *purpose);
/* Sets the trace's options. */
struct run new_run(const struct session *session);
/* Reports those that are new, and lets their processes end. Yields whether there were any. */
bool attend_to_deadlocks(struct session *session, struct run *run);
/* Starts the program with the user's streams, and watches it to its end. */
struct run record_run(struct session *session);
void mark_happened(const struct session *session, const struct forecast *forecast);

/* constraints.c */

/* Writes it into RERUN's trace. Null if the constraints contradict each other. */
struct plan *write_plan(struct run_recording *rerun, const struct ring *ring, enum manner manner);

/* stall.c */

enum stall {
    STALL_NONE,
    STALL_BLOCKED, /* Every thread waits for another, and some for the plan. */
    STALL_OVERDUE, /* The threads have slept or computed far more than they needed when recorded. */
};

struct stall_watch {
    uint64_t idle_allowed_ns, busy_allowed_ns;
    uint32_t steps, blocked_samples;
    uint64_t sampled_ns, idle_ns, busy_since_ns;
};

struct stall_watch watch_for_stall(const struct ring *ring);
/* To be called every few milliseconds. */
enum stall sample_stall(struct stall_watch *watch, const struct plan *plan);

/* statics.c */

void judge_static_findings(const struct session *session, const struct run_recording *recording);

#endif
