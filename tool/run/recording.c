/* Makes a trace, and reads it while it grows. It is a file with no name, in memory, so nobody else
   can open it and it goes away with us however we end.

   The program could scribble on it, so a record that does not fit its size is passed over. */
#include "run.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum { FIRST_VIEW_SIZE = 1 << 20, WRITER_PATIENCE_MS = 500 };

static char *view_up_to(struct run_recording *recording, uint64_t end)
{
    uint32_t count = recording->views.count;
    if (count && recording->views.at[count - 1].size >= end)
        return recording->views.at[count - 1].start;
    size_t size = FIRST_VIEW_SIZE;
    while (size < end)
        size *= 2;
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, recording->file, 0);
    if (start == MAP_FAILED)
        give_up("cannot map the trace: %s", strerror(errno));
    list_push(recording->arena, &recording->views, (struct view){start, size});
    return start;
}

struct run_recording *recording_new(void)
{
    struct rlimit most;
    getrlimit(RLIMIT_FSIZE, &most);
    uint32_t capacity = most.rlim_cur < TRACE_LIMIT ? (uint32_t)most.rlim_cur : TRACE_LIMIT;
    if (capacity < sizeof(struct trace_header))
        give_up("cannot make a trace: the limit on the size of files is too low");

    struct arena *arena = arena_new();
    struct run_recording *recording = NEW(arena, struct run_recording);
    *recording = (struct run_recording){.arena = arena,
                                        .file = memfd_create(TRACE_NAME, MFD_CLOEXEC),
                                        .cursor = sizeof(struct trace_header),
                                        .threads = map_new(arena),
                                        .handed_over = map_new(arena)};
    if (recording->file < 0 || ftruncate(recording->file, capacity))
        give_up("cannot make a trace: %s", strerror(errno));
    struct trace_header *header = (struct trace_header *)view_up_to(recording, 0);
    header->version = TRACE_VERSION;
    header->capacity = capacity;
    header->used = recording->cursor;
    sem_init(&header->news, true, 0);
    recording->header = header;
    return recording;
}

void recording_free(struct run_recording *recording)
{
    list_each (view, recording->views)
        munmap(view->start, view->size);
    close(recording->file);
    arena_free(recording->arena);
}

void *recording_reserve(struct run_recording *recording, size_t size, uint32_t *offset)
{
    *offset = (uint32_t)recording->cursor;
    recording->cursor += trace_aligned(size);
    if (recording->cursor > recording->header->capacity)
        give_up("the plan does not fit in the trace");
    recording->header->used = recording->cursor;
    return view_up_to(recording, recording->cursor) + *offset;
}

const struct stack_record *stack_at(const struct run_recording *recording, uint32_t offset)
{
    static const struct stack_record none;
    if (!offset || offset + sizeof none > recording->cursor)
        return &none;
    const struct stack_record *stack =
        (const void *)(recording->views.at[recording->views.count - 1].start + offset);
    return stack->head.kind == RECORD_STACK && stack->depth <= TRACE_FRAMES ? stack : &none;
}

struct run_thread *thread_named(const struct run_recording *recording, thread_name name)
{
    return map_get(recording->threads, AS_KEY(name));
}

uint64_t lock_identity(const struct run_thread *user, const struct trace_lock *lock)
{
    return trace_mix(trace_mix(user->process->name, lock->address), lock->tag);
}

/* Threads and their segments */

static void begin_segment(struct run_recording *recording, struct run_thread *thread,
                          const struct segment *other)
{
    struct epoch *epoch = thread->process->epoch;
    struct segment *segment = NEW(recording->arena, struct segment);
    *segment = (struct segment){thread->segment, other, epoch, epoch->segments.count, NULL};
    list_push(recording->arena, &epoch->segments, segment);
    thread->segment = segment;
}

static void read_thread(struct run_recording *recording, const struct thread_record *record)
{
    struct run_thread *first = thread_named(recording, record->process);
    struct run_thread *parent = thread_named(recording, record->parent);
    struct run_thread *thread = NEW(recording->arena, struct run_thread);
    thread->record = record;
    if (first) {
        thread->process = first->process;
    } else {
        thread->process = NEW(recording->arena, struct run_process);
        thread->process->name = record->process;
        thread->process->epoch = NEW(recording->arena, struct epoch);
    }
    thread->number = thread->process->thread_count++;
    *map_slot(recording->threads, AS_KEY(record->thread)) = thread;
    recording->has_threads = true;
    begin_segment(recording, thread, parent ? parent->segment : NULL);
    if (parent)
        begin_segment(recording, parent, NULL);
}

static void read_join(struct run_recording *recording, struct run_thread *thread,
                      const struct join_record *record)
{
    const struct run_thread *joined = thread_named(recording, record->joined);
    struct run_process *process = thread->process;
    if (!joined)
        return;
    if (++process->joined_count == process->thread_count - 1)
        process->epoch = NEW(recording->arena, struct epoch);
    begin_segment(recording, thread, joined->segment);
}

/* Records */

static size_t path_end(const struct record *record, size_t start)
{
    size_t room = record->size > start ? record->size - start : 0;
    return start + strnlen((const char *)record + start, room) + 1;
}

static size_t least_size(const struct run_recording *recording, const struct record *record)
{
    const struct deadlock_record *deadlock = (const void *)record;
    switch (atomic_load(&record->kind)) {
    case RECORD_MODULE:
        return path_end(record, offsetof(struct module_record, path));
    case RECORD_EXEC:
        return path_end(record, offsetof(struct exec_record, path));
    case RECORD_THREAD:
        return sizeof(struct thread_record);
    case RECORD_JOIN:
        return sizeof(struct join_record);
    case RECORD_HOLD:
        return sizeof(struct hold_record) +
               recording->header->counts_events * sizeof(struct hold_timing);
    case RECORD_HANDOVER:
        return sizeof(struct handover_record);
    case RECORD_USE:
        return sizeof(struct use_record);
    case RECORD_DEADLOCK:
        return sizeof *deadlock +
               (record->size < sizeof *deadlock ? 0 : deadlock->length * sizeof *deadlock->threads);
    default:
        return SIZE_MAX;
    }
}

/* These all begin with their thread's name. */
static void read_action(struct run_recording *recording, const void *record, uint32_t offset)
{
    const struct handover_record *action = record;
    struct run_thread *thread = thread_named(recording, action->thread);
    if (!thread)
        return;
    if (action->head.kind == RECORD_JOIN)
        read_join(recording, thread, record);
    else if (action->head.kind == RECORD_USE)
        list_push(recording->arena, &thread->uses, (struct run_use){offset, record});
    else if (action->head.kind == RECORD_HOLD)
        list_push(recording->arena, &recording->holds,
                  (struct run_hold){record, offset, thread, thread->segment, NULL, NULL});
    else
        *map_slot(recording->handed_over, AS_KEY(lock_identity(thread, &action->lock))) = thread;
}

static void read_record(struct run_recording *recording, struct record *record, uint32_t offset)
{
    if (record->size < least_size(recording, record))
        return;
    if (record->kind == RECORD_MODULE) {
        const struct module_record *module = (const void *)record;
        char *path = text_format("%s", module->path);
        add_module(module->id, path);
        list_push(recording->arena, &recording->modules, path);
    } else if (record->kind == RECORD_EXEC) {
        list_push(recording->arena, &recording->execs, (const struct exec_record *)record);
    } else if (record->kind == RECORD_THREAD) {
        read_thread(recording, (const void *)record);
    } else if (record->kind == RECORD_DEADLOCK) {
        list_push(recording->arena, &recording->deadlocks, (struct deadlock_record *)record);
    } else {
        read_action(recording, record, offset);
    }
}

/* A writer needs well under a microsecond, unless it is preempted, or was killed. */
static void await_writer(const struct record *record)
{
    for (int waited = 0; !record->kind && waited < WRITER_PATIENCE_MS; waited++)
        nanosleep(&(struct timespec){0, NS_PER_MS}, NULL);
}

void recording_read(struct run_recording *recording)
{
    uint64_t end = recording->header->used;
    bool is_full = end > recording->header->capacity;
    if (is_full)
        end = recording->header->capacity;
    char *start = view_up_to(recording, end);
    bool is_in_gap = false;
    while (recording->cursor + sizeof(struct record) <= end) {
        uint32_t offset = (uint32_t)recording->cursor;
        struct record *record = (struct record *)(start + offset);
        if (!is_in_gap && !is_full)
            await_writer(record);
        is_in_gap = !record->size || record->size % TRACE_ALIGNMENT || record->size > end - offset;
        recording->cursor += is_in_gap ? TRACE_ALIGNMENT : record->size;
        if (!is_in_gap)
            read_record(recording, record, offset);
    }
}
