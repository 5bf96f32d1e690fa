/* A thread that holds a lock while it waits for a signal or at a barrier is in no cycle that the
   map shows, since anyone might wake it. But once every thread of the process is in a wait that
   only another of them can end, nobody will. Semaphores are no such wait: a signal handler may
   post. */
#include "runtime.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { OWN_LINKS = 2, STAT_START_SIZE = 64 };

HOOK int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes,
                              unsigned count)
{
    int sharing = PTHREAD_PROCESS_PRIVATE;
    if (attributes)
        pthread_barrierattr_getpshared(attributes, &sharing);
    if (watched_thread())
        annex_of(barrier)->is_private_barrier = sharing == PTHREAD_PROCESS_PRIVATE;
    return real.pthread_barrier_init(barrier, attributes, count);
}

HOOK int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    struct thread *thread = watched_thread();
    if (!thread || !annex_of(barrier)->is_private_barrier)
        return real.pthread_barrier_wait(barrier);
    sketch_stack(thread, CALLER);
    begin_wait(thread, (struct wait){.kind = WAIT_BARRIER, .needs_waking = true});
    int result = real.pthread_barrier_wait(barrier);
    end_wait(thread);
    return result;
}

static bool depends_on_others(const struct wait *wait)
{
    return !wait->is_held_back && !(wait->wanted.traits & TRAIT_INTERPROCESS) &&
           (wait->kind != WAIT_CONDITION || wait->needs_waking);
}

/* A number that changes if any thread moves; or zero, unless all wait for each other. */
static uint64_t hash_waits(void)
{
    uint64_t hash = 0;
    nlink_t count = 0;
    for (const struct thread *thread = newest_thread; thread; thread = thread->older) {
        uint32_t serial = thread->wait_serial;
        hash = trace_mix(hash, serial);
        if (serial % 2 && !depends_on_others(&thread->wait))
            return 0;
        count += serial % 2;
    }
    /* The kernel also counts the threads that we have never met. */
    struct stat tasks;
    return !stat("/proc/self/task", &tasks) && tasks.st_nlink == count + OWN_LINKS ? hash : 0;
}

/* One that has been woken still shows its wait, until it gets a processor. */
static bool is_asleep(pid_t tid)
{
    char path[] = "/proc/self/task/0123456789/stat", line[STAT_START_SIZE] = "";
    char *digits = path + strlen("/proc/self/task/"), *end = strchr(digits, '/');
    for (char *at = end; at > digits; tid /= 10)
        *--at = (char)(tid ? '0' + tid % 10 : '/');
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    syscall(SYS_read, file, line, sizeof line - 1);
    syscall(SYS_close, file);
    const char *name_end = strrchr(line, ')');
    return name_end && name_end[2] == 'S';
}

bool is_at_standstill(struct thread *walker)
{
    KEEP_ERRNO;
    uint64_t earlier = walker->waits_hash;
    walker->waits_hash = hash_waits();
    if (!earlier || walker->waits_hash != earlier)
        return false;
    for (const struct thread *thread = newest_thread; thread; thread = thread->older)
        if (thread != walker && thread->wait_serial % 2 && !is_asleep(thread->tid))
            return false;
    return hash_waits() == earlier;
}
