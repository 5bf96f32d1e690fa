/* Decides when a steered run can no longer follow its plan: a scheduling violation.

   Mostly that is plain to see, because every thread is blocked. A thread that polls is never
   blocked, so it is measured against the recording instead, in time spent asleep and time spent
   computing. Neither grows while the machine is busy with other work, as the clock does. */
#include "run.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    /* The threads are not read at one instant, so one sample could catch each in a passing wait. */
    BLOCKED_SAMPLES = 4,
    /* Enough for the library's monitor to speak first, if this is a deadlock. */
    POLLING_SAMPLES = 20,
    SLACK_MS = 150,
    LONGEST_SAMPLE_MS = 10,
    LINE_SIZE = 256,
};

struct census {
    uint32_t alive, runnable, blocked;
};

struct stall_watch watch_for_stall(const struct ring *ring)
{
    uint64_t wall = 0, busy = 0;
    for (uint32_t i = 0; i < ring->length; i++) {
        const struct hold_timing *timing = ring->witnesses[i]->wanted->record->timing;
        wall = timing->wall_ns > wall ? timing->wall_ns : wall;
        busy = timing->busy_ns > busy ? timing->busy_ns : busy;
    }
    return (struct stall_watch){.idle_allowed_ns = wall + wall / 2 + SLACK_MS * NS_PER_MS,
                                .busy_allowed_ns = 2 * busy + SLACK_MS * NS_PER_MS};
}

static void read_task_file(DIR *tasks, const char *task, const char *name, char line[LINE_SIZE])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", task, name);
    int file = openat(dirfd(tasks), path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, line, LINE_SIZE - 1);
    line[size < 0 ? 0 : size] = '\0';
    if (file >= 0)
        close(file);
}

/* The line has the call's number and arguments; a futex's fourth is its timeout. */
static bool is_endless_wait(const char *line)
{
    char *rest;
    unsigned long argument = 0;
    if (strtol(line, &rest, 10) != SYS_futex)
        return false;
    for (int i = 0; i < 4; i++)
        argument = strtoul(rest, &rest, 16);
    return !argument;
}

static void count_task(struct census *census, DIR *tasks, const char *task)
{
    char line[LINE_SIZE];
    read_task_file(tasks, task, "stat", line);
    const char *name_end = strrchr(line, ')');
    if (!name_end || name_end[2] == 'Z' || name_end[2] == 'X')
        return;
    census->alive++;
    if (name_end[2] != 'S') {
        census->runnable++;
        return;
    }
    read_task_file(tasks, task, "syscall", line);
    census->blocked += is_endless_wait(line);
}

static struct census take_census(pid_t pid)
{
    struct census census = {0};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return census;
    for (const struct dirent *task; (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            count_task(&census, tasks, task->d_name);
    closedir(tasks);
    return census;
}

static uint64_t busy_ns(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) ? 0 : trace_clock_ns(clock);
}

enum stall sample_stall(struct stall_watch *watch, const struct plan *plan)
{
    uint64_t now = trace_clock_ns(CLOCK_MONOTONIC), elapsed = now - watch->sampled_ns;
    uint32_t steps = plan->steps;
    watch->sampled_ns = now;
    if (!steps)
        return STALL_NONE;
    uint64_t busy = busy_ns(plan->pid);
    if (steps != watch->steps) {
        watch->steps = steps;
        watch->blocked_samples = watch->idle_ns = 0;
        watch->busy_since_ns = busy;
        return STALL_NONE;
    }
    struct census census = take_census(plan->pid);
    uint32_t polling = plan->polling;
    if (!plan->held_back || census.blocked + polling < census.alive)
        watch->blocked_samples = 0;
    else if (!census.runnable &&
             ++watch->blocked_samples >= (polling ? POLLING_SAMPLES : BLOCKED_SAMPLES))
        return STALL_BLOCKED;
    if (!census.runnable)
        watch->idle_ns +=
            elapsed < LONGEST_SAMPLE_MS * NS_PER_MS ? elapsed : LONGEST_SAMPLE_MS * NS_PER_MS;
    bool is_overdue = watch->idle_ns > watch->idle_allowed_ns ||
                      busy > watch->busy_since_ns + watch->busy_allowed_ns;
    return is_overdue ? STALL_OVERDUE : STALL_NONE;
}
