/* The stacks of a deadlocked process's other threads, taken from outside through ptrace, as a
   debugger would. Where the system forbids that, the report has only the threads of the cycle,
   which took their own. */
#include "run.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

/* The threads that have one stack. */
struct crowd {
    uint32_t size, depth;
    location returns[TRACE_FRAMES];
    const char *label; /* Null for threads outside the cycle. */
};

struct survey {
    const struct run_recording *recording;
    const struct deadlock_record *deadlock;
    Dwfl *process;
    struct crowd current;
    struct map *by_stack;
    LIST(struct crowd *) crowds;
};

/* The number comes from the process itself, which may be in another namespace. */
static bool has_trace(pid_t pid)
{
    FILE *maps = fopen(text_format("/proc/%d/maps", pid), "re");
    char *line = NULL;
    size_t size;
    bool has = false;
    while (maps && !has && getline(&line, &size, maps) > 0)
        has = strstr(line, "/memfd:" TRACE_NAME);
    free(line);
    if (maps)
        fclose(maps);
    return has;
}

static int add_frame(Dwfl_Frame *frame, void *data)
{
    struct survey *survey = data;
    Dwarf_Addr address, bias;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &address, &is_interrupted))
        return DWARF_CB_ABORT;
    Dwfl_Module *module = dwfl_addrmodule(survey->process, address);
    if (module && dwfl_module_getelf(module, &bias)) {
        const char *path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        survey->current.returns[survey->current.depth++] =
            locate_in_file(path, address - bias + is_interrupted);
    }
    return survey->current.depth < TRACE_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static const struct stuck_thread *find_stuck(const struct deadlock_record *deadlock, pid_t tid)
{
    for (uint32_t i = 0; i < deadlock->length; i++)
        if (deadlock->threads[i].tid == tid)
            return &deadlock->threads[i];
    return NULL;
}

static int add_thread(Dwfl_Thread *thread, void *data)
{
    struct survey *survey = data;
    const struct stuck_thread *stuck = find_stuck(survey->deadlock, dwfl_thread_tid(thread));
    if (stuck && stack_at(survey->recording, stuck->stack)->depth > 1)
        return DWARF_CB_OK;
    survey->current = (struct crowd){.label = stuck ? "that wait is" : NULL};
    dwfl_thread_getframes(thread, add_frame, survey);
    if (!survey->current.depth)
        return DWARF_CB_OK;
    frame_list frames = user_frames(lasting(), survey->current.returns, survey->current.depth);
    uint64_t hash = stuck != NULL;
    list_each (frame, frames)
        hash = trace_mix(hash, frame->site);
    void **slot = map_slot(survey->by_stack, AS_KEY(hash));
    if (!*slot) {
        *slot = arena_copy(lasting(), &survey->current, sizeof survey->current);
        list_push(lasting(), &survey->crowds, *slot);
    }
    ((struct crowd *)*slot)->size++;
    return DWARF_CB_OK;
}

/* Unwinding needs only what is in the loaded files. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum;
    (void)found;
    return -1;
}

void describe_other_threads(struct finding *finding, const struct run_recording *recording,
                            const struct deadlock_record *deadlock)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debuginfo};
    if (!has_trace(deadlock->pid))
        return;
    struct survey survey = {recording, deadlock, dwfl_begin(&callbacks),
                            .by_stack = map_new(lasting())};
    if (!dwfl_linux_proc_report(survey.process, deadlock->pid) &&
        !dwfl_report_end(survey.process, NULL, NULL) &&
        !dwfl_linux_proc_attach(survey.process, deadlock->pid, false))
        dwfl_getthreads(survey.process, add_thread, &survey);
    dwfl_end(survey.process);
    list_each (each, survey.crowds) {
        const struct crowd *crowd = *each;
        frame_list frames = user_frames(lasting(), crowd->returns, crowd->depth);
        const char *others = crowd->size == 1 ? "another thread is"
                                              : text_format("%u other threads are", crowd->size);
        add_stack_notes(finding, &frames, crowd->label ? crowd->label : others);
    }
}
