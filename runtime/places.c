/* Turns addresses into locations, which address randomisation does not change, and takes stacks.
   Naming them is left to the command. The unwinder is a private copy of libgcc's, which like
   _dl_find_object takes no lock, so this is safe during dlopen and while an exception is thrown. */
#include "runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

/* Ours, between the unwinder and the hook's caller. */
enum { MOST_OWN_FRAMES = 16 };

static char program_path[PATH_MAX];
static table recorded_modules, recorded_stacks;

uint64_t find_program(void)
{
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        program_path[0] = '\0';
    return trace_mix(0, trace_module_id(program_path));
}

static void record_module(uint32_t id, const char *path)
{
    struct module_record *record =
        record_with_path(offsetof(struct module_record, path), path, path[0] != '/');
    record->id = id;
    record_finish(&record->head, RECORD_MODULE);
}

location locate_address(const void *address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found))
        return 0;
    const struct link_map *module = found.dlfo_link_map;
    const char *path = module->l_name[0] ? module->l_name : program_path;
    uint32_t id = trace_module_id(path);
    _Atomic bool *is_recorded = table_entry(&recorded_modules, id, sizeof *is_recorded);
    if (!*is_recorded) {
        record_module(id, path);
        *is_recorded = true;
    }
    return (location)id << MODULE_SHIFT | (uint32_t)((uintptr_t)address - module->l_addr);
}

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
