/* Names a lock call by its nearest callers, so that a program whose locks all go through one
   wrapper still has events that can be told apart.

   Unwinding at each call would slow `confirm` a hundredfold. But from one site at one depth of the
   stack, the caller's return address is always in the same word; and given that address, so is the
   next. So a path is unwound once, and recognised after that by reading those words. */
#include "runtime.h"

enum { CALLERS = 6, WORDS_SEARCHED = 64 };

struct caller {
    const void *address;
    uint64_t name;           /* Of the path up to here. */
    const void *const *next; /* Where the next return address is; null at the end of the path. */
    struct caller *outer, *sibling;
};

/* The callee has saved it somewhere in its own frame. */
static const void *const *find_return_word(const struct stack *stack, uint32_t frame)
{
    const void *const *word = stack->ends[frame];
    for (int i = 0; i < WORDS_SEARCHED && word > stack->ends[frame - 1]; i++)
        if (*--word == stack->frames[frame])
            return word;
    return NULL;
}

static struct caller *find_outer(const struct caller *caller, const void *address)
{
    struct caller *outer = caller->outer;
    while (outer && outer->address != address)
        outer = outer->sibling;
    return outer;
}

static struct caller *add_outer(struct caller *caller, const void *address)
{
    struct caller *outer = find_outer(caller, address);
    if (!outer) {
        outer = allocate(sizeof *outer);
        *outer = (struct caller){address, trace_mix(caller->name, locate_address(address)),
                                 .sibling = caller->outer};
        caller->outer = outer;
    }
    return outer;
}

static uint64_t learn_path(struct caller *caller, const void *site)
{
    struct stack stack;
    capture_stack(&stack, site);
    caller->address = site;
    caller->name = locate_address(site);
    for (uint32_t frame = 1; frame < stack.depth && frame <= CALLERS; frame++) {
        caller->next = find_return_word(&stack, frame);
        if (!caller->next)
            break;
        caller = add_outer(caller, stack.frames[frame]);
    }
    return caller->name;
}

uint64_t name_call(struct thread *thread, const void *site)
{
    uint64_t key = trace_mix(trace_mix(0, (uintptr_t)site), (uintptr_t)__builtin_frame_address(0));
    struct caller *first = table_entry(&thread->callers, key, sizeof *first);
    const struct caller *caller = first->address ? first : NULL;
    while (caller && caller->next)
        caller = find_outer(caller, *caller->next);
    return caller ? caller->name : learn_path(first, site);
}
