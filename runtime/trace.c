/* Appending to the trace. The file is open only while the process starts, so a program that closes
   every descriptor, drops its rights or enters a chroot is still recorded. Only as much is mapped
   as is used, since address space may be limited or locked. */
#include "runtime.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_VIEW_BITS = 20, VIEW_COUNT = 12 };
_Static_assert(TRACE_LIMIT == UINT64_C(1) << (FIRST_VIEW_BITS + VIEW_COUNT - 1), "the last view");

struct trace_header *trace;

/* Each maps the start of the file, and twice as much of it as the one before. */
static _Atomic(char *) views[VIEW_COUNT];

static size_t view_size(unsigned number)
{
    return (size_t)1 << (FIRST_VIEW_BITS + number);
}

static char *view_up_to(uint64_t end)
{
    unsigned number = 0;
    while (view_size(number) < end)
        number++;
    if (!views[number]) {
        /* An old size of zero asks for a second mapping of the same file. */
        char *view = mremap(trace, 0, view_size(number), MREMAP_MAYMOVE), *none = NULL;
        if (view == MAP_FAILED)
            abandon(FAILURE_MEMORY);
        if (!atomic_compare_exchange_strong(&views[number], &none, view))
            unmap(view, view_size(number));
    }
    return views[number];
}

/* The path leads through the command's descriptors. Once the command is gone, its process number
   may be another's. */
static bool leads_to_trace(const char *path)
{
    static const char expected[] = "/memfd:" TRACE_NAME;
    char target[sizeof expected - 1];
    return readlink(path, target, sizeof target) == sizeof target &&
           !memcmp(target, expected, sizeof target);
}

void open_trace(void)
{
    const char *path = secure_getenv(TRACE_VARIABLE);
    if (!path || !leads_to_trace(path))
        return;
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    struct trace_header *header =
        mmap(NULL, view_size(0), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (header == MAP_FAILED || header->version != TRACE_VERSION)
        return;
    madvise(header, view_size(0), MADV_DONTDUMP);
    views[0] = (char *)header;
    trace = header;
}

void *trace_at(uint32_t offset)
{
    return view_up_to(trace->used) + offset;
}

void *record_begin(size_t size, uint32_t *offset)
{
    size = trace_aligned(size);
    uint64_t start = atomic_fetch_add(&trace->used, size);
    if (start + size > trace->capacity)
        abandon(FAILURE_FULL);
    struct record *record = (struct record *)(view_up_to(start + size) + start);
    record->size = (uint32_t)size;
    atomic_thread_fence(memory_order_release);
    if (offset)
        *offset = (uint32_t)start;
    return record;
}

/* The directory goes straight into the record, since the thread's stack may be small. */
void *record_with_path(size_t start, const char *path, bool is_relative)
{
    KEEP_ERRNO;
    size_t room = is_relative ? PATH_MAX : 0;
    char *record = record_begin(start + room + strlen(path) + 1, NULL), *end = record + start;
    if (is_relative && syscall(SYS_getcwd, end, room) > 0)
        end = stpcpy(end + strlen(end), "/");
    stpcpy(end, path);
    return record;
}

void record_finish(struct record *record, enum record_kind kind)
{
    atomic_store_explicit(&record->kind, kind, memory_order_release);
}

void record_copy(enum record_kind kind, const struct record *record, size_t size)
{
    struct record *copy = record_begin(size, NULL);
    memcpy(copy + 1, record + 1, size - sizeof *record);
    record_finish(copy, kind);
}

void alert_command(void)
{
    KEEP_ERRNO;
    sem_post(&trace->news);
}

void abandon(enum trace_failure failure)
{
    trace->failure = failure;
    raise(SIGKILL);
    _exit(EXIT_FAILURE); /* The first process of a namespace is deaf to its own signals. */
}
