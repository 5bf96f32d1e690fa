/* Takes and records stacks. The unwinder is a private copy of libgcc's, which takes no lock, so
   this is safe during dlopen and while an exception is thrown. */
#include "runtime.h"

#include <unwind.h>

/* Ours, between the unwinder and the hook's caller. */
enum { MOST_OWN_FRAMES = 16 };

static table recorded_stacks;

struct unwinding {
    struct stack *stack;
    uint32_t skipped;
    bool is_outside;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct unwinding *unwinding = data;
    struct stack *stack = unwinding->stack;
    const void *address = (const void *)_Unwind_GetIP(context);
    if (!unwinding->is_outside && address != stack->frames[0])
        return ++unwinding->skipped <= MOST_OWN_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
    if (!address)
        return _URC_END_OF_STACK;
    uint32_t frame = unwinding->is_outside ? stack->depth++ : 0;
    unwinding->is_outside = true;
    stack->frames[frame] = address;
    stack->ends[frame] = (const void *const *)_Unwind_GetCFA(context);
    return stack->depth < TRACE_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void capture_stack(struct stack *stack, const void *site)
{
    stack->frames[0] = site;
    stack->depth = 1;
    _Unwind_Backtrace(add_frame, &(struct unwinding){.stack = stack});
}

uint64_t hash_stack(const struct stack *stack)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < stack->depth; i++)
        hash = trace_mix(hash, locate_address(stack->frames[i]));
    return hash;
}

uint32_t record_stack(const struct stack *stack)
{
    uint64_t hash = hash_stack(stack);
    _Atomic uint32_t *known = table_entry(&recorded_stacks, hash, sizeof *known);
    uint32_t offset = *known;
    if (offset)
        return offset;
    struct stack_record *record =
        record_begin(sizeof *record + stack->depth * sizeof *record->frames, &offset);
    record->hash = hash;
    record->depth = stack->depth;
    for (uint32_t i = 0; i < stack->depth; i++)
        record->frames[i] = locate_address(stack->frames[i]);
    record_finish(&record->head, RECORD_STACK);
    *known = offset;
    return offset;
}
