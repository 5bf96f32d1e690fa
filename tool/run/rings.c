/* A ring is a cycle of threads, each waiting for the next, whether predicted or seen stuck. This
   says when two rings are the same fault, and puts one into words. */
#include "run.h"

#include <inttypes.h>
#include <libiberty/hashtab.h>
#include <stdlib.h>

enum { MOST_SPELLED = 12 };

frame_list waiting_frames(const struct ring *ring, uint32_t index, struct arena *arena)
{
    const struct stack_record *stack = stack_at(ring->recording, ring->threads[index].stack);
    return user_frames(arena, stack->frames, stack->depth);
}

site_id waiting_site(const struct ring *ring, uint32_t index)
{
    frame_list frames = waiting_frames(ring, index, lasting());
    return chief_site(&frames);
}

/* Sameness */

/* A variable is the same lock in every run. */
static uint64_t hash_lock(const struct trace_lock *lock)
{
    return lock->variable ? lock->variable : trace_mix(lock->address, lock->tag);
}

/* The elements of an array are of one kind, and so is all of the heap. */
static uint64_t hash_kind(const struct trace_lock *lock)
{
    const char *symbol = variable_at(lock->variable)->symbol;
    return symbol ? htab_hash_string(symbol) : lock->variable;
}

/* By source lines, since the compiler copies code. Where one line takes both locks, it is a
   wrapper or a loop, and only its callers tell one fault from another. */
static uint64_t hash_code(const struct ring *ring, uint32_t index)
{
    const struct stuck_thread *stuck = &ring->threads[index];
    const struct stack_record *stack = stack_at(ring->recording, stuck->stack);
    uint64_t hash = trace_mix(hash_kind(&stuck->held), hash_kind(&stuck->wanted) + 1);
    site_id held = frames_returning_to(stuck->held_site)->at[0].site;
    if (!stack->depth)
        return trace_mix(hash, held);
    site_id wanted = frames_returning_to(stack->frames[0])->at[0].site;
    hash = trace_mix(trace_mix(hash, held), wanted);
    if (held == wanted) {
        static struct arena *scratch;
        scratch = scratch ? scratch : arena_new();
        frame_list frames = waiting_frames(ring, index, scratch);
        list_each (frame, frames)
            hash = trace_mix(hash, frame->site);
        arena_clear(scratch);
    }
    return hash;
}

static int compare_hashes(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The code is taken as a set: a table of five philosophers has the same fault as one of three. */
struct ring make_ring(const struct run_recording *recording, const struct stuck_thread *threads,
                      uint32_t length)
{
    struct ring ring = {.recording = recording, .length = length, .threads = threads};
    uint64_t *codes = NEW_ARRAY(recording->arena, uint64_t, length);
    for (uint32_t i = 0; i < length; i++) {
        ring.lock_key +=
            trace_mix(trace_mix(0, hash_lock(&threads[i].held)), hash_lock(&threads[i].wanted));
        codes[i] = hash_code(&ring, i);
    }
    qsort(codes, length, sizeof *codes, compare_hashes);
    for (uint32_t i = 0; i < length; i++)
        if (!i || codes[i] != codes[i - 1])
            ring.code_key = trace_mix(ring.code_key, codes[i]);
    return ring;
}

void *find_fault(struct map *faults, const struct ring *ring)
{
    void *fault = map_get(faults, AS_KEY(ring->code_key));
    return fault ? fault : map_get(faults, AS_KEY(ring->lock_key));
}

void add_fault(struct map *faults, const struct ring *ring, void *fault)
{
    *map_slot(faults, AS_KEY(ring->code_key)) = *map_slot(faults, AS_KEY(ring->lock_key)) = fault;
}

/* Words */

static const char *spell_lock(const struct trace_lock *lock)
{
    const char *path = variable_at(lock->variable)->path;
    return path ? text_format("'%s'", path) : text_format("lock %#" PRIx64, lock->address);
}

static const char *spell_thread(const struct ring *ring, const struct stuck_thread *stuck)
{
    const struct run_thread *thread = thread_named(ring->recording, stuck->thread);
    if (!thread)
        return "a thread";
    if (!thread->number)
        return "the main thread";
    const char *routine = routine_name(thread->record->routine);
    return routine ? text_format("thread %u ('%s')", thread->number, routine)
                   : text_format("thread %u", thread->number);
}

static const struct stuck_thread *after(const struct ring *ring, uint32_t index)
{
    return &ring->threads[(index + 1) % ring->length];
}

const char *spell_ring(const struct ring *ring)
{
    const char *text = "", *first = NULL;
    for (uint32_t i = 0; i < ring->length && i < MOST_SPELLED; i++) {
        const struct stuck_thread *stuck = &ring->threads[i];
        const char *name =
            stuck->held.address ? spell_lock(&stuck->held) : spell_thread(ring, stuck);
        first = first ? first : name;
        text = text_format("%s%s -> ", text, name);
    }
    if (ring->length > MOST_SPELLED)
        text = text_format("%s(%u more) -> ", text, ring->length - MOST_SPELLED);
    return text_format("%s%s", text, first);
}

static const char *in_function(const struct frame *frame)
{
    return frame->function ? text_format(" in '%s'", frame->function) : "";
}

void add_stack_notes(struct finding *finding, const frame_list *frames, const char *text)
{
    if (!frames->count)
        finding_add_note(finding, 0, "%s", text);
    list_each (frame, *frames)
        finding_add_note(finding, frame->site, "%s%s",
                         frame == frames->at ? text
                         : frame->function   ? "  called"
                                             : "  called here",
                         in_function(frame));
}

static const char *spell_mode(uint32_t traits)
{
    return traits & TRAIT_SHARED ? " for reading" : "";
}

static const char *spell_wait(const struct ring *ring, uint32_t index)
{
    const struct stuck_thread *stuck = &ring->threads[index], *next = after(ring, index);
    const char *waits = ring->witnesses ? "can wait" : "waits", *lock = spell_lock(&stuck->wanted);
    if (stuck->kind == WAIT_ENDED)
        return "has ended, or was left behind by a fork";
    if (stuck->kind == WAIT_JOIN)
        return text_format("waits to join %s", spell_thread(ring, next));
    if (stuck->kind == WAIT_BARRIER)
        return "waits at a barrier";
    if (ring->kind == DEADLOCK_STANDSTILL && index + 1 == ring->length)
        return "waits to be signalled";
    if (stuck->kind == WAIT_CONDITION)
        return text_format("needs %s back to end a condition wait", lock);
    bool is_queued = stuck->wanted_traits & TRAIT_SHARED &&
                     (!next->held.address || next->held_traits & TRAIT_SHARED);
    return text_format("%s for %s%s%s", waits, lock, spell_mode(stuck->wanted_traits),
                       is_queued ? ", behind a waiting writer," : "");
}

static void describe_thread(struct finding *finding, const struct ring *ring, uint32_t index)
{
    const struct stuck_thread *stuck = &ring->threads[index];
    const struct run_thread *thread = thread_named(ring->recording, stuck->thread);
    frame_list frames = waiting_frames(ring, index, lasting());
    uint32_t first_note = finding->notes.count;
    add_stack_notes(finding, &frames,
                    text_format("%s %s", spell_thread(ring, stuck), spell_wait(ring, index)));
    if (stuck->held.address)
        finding_add_note(finding, chief_site(frames_returning_to(stuck->held_site)),
                         "  it holds %s%s, taken here", spell_lock(&stuck->held),
                         spell_mode(stuck->held_traits));
    if (thread && thread->record->site)
        finding_add_note(finding, chief_site(frames_returning_to(thread->record->site)),
                         "  it was created here");
    for (uint32_t i = first_note; i < finding->notes.count; i++)
        finding->notes.at[i].story = index + 1;
}

static const char *spell_fault(const struct ring *ring)
{
    const struct stuck_thread *first = &ring->threads[0];
    if (ring->kind == DEADLOCK_ORPHANED)
        return text_format("%s is held by a thread that is gone", spell_lock(&first->wanted));
    if (ring->kind == DEADLOCK_STANDSTILL)
        return text_format("every thread is blocked, so %s is never released",
                           spell_lock(&first->wanted));
    if (ring->length == 1)
        return text_format("a thread waits for %s, which it holds", spell_lock(&first->wanted));
    return spell_ring(ring);
}

struct finding *describe_ring(const struct ring *ring, enum tag tag, const char *verdict)
{
    struct finding *finding = finding_add(&(finding_list){0}, tag, waiting_site(ring, 0), "%s: %s",
                                          verdict, spell_fault(ring));
    for (uint32_t i = 0; i < ring->length; i++)
        describe_thread(finding, ring, i);
    return finding;
}
