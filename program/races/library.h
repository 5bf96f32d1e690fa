/* What the race pass knows of functions whose bodies are not in view. */
#ifndef RACETYPE_RACES_LIBRARY_H
#define RACETYPE_RACES_LIBRARY_H

#include "ir.h"

/* A header may define a function that the checker knows better by its name. */
static inline bool is_in_view(const struct ir_function *function)
{
    return function->body && !(function->known && function->decl->in_system_header);
}

enum library_role {
    LIBRARY_OTHER,
    LIBRARY_ALLOCATE,
    LIBRARY_ALLOCATE_INTO, /* Stores a fresh object through its first argument. */
    LIBRARY_REALLOCATE,
    LIBRARY_FREE,
    LIBRARY_COPY,
    LIBRARY_FIRST_ARGUMENT, /* Its result points into its first argument. */
    LIBRARY_HIDDEN_STATE,   /* It writes static data of its own, with no lock. */
    LIBRARY_SET_SPECIFIC,
    LIBRARY_GET_SPECIFIC,
    LIBRARY_ATOMIC_LOAD,
    LIBRARY_ATOMIC_STORE,
    LIBRARY_ATOMIC_EXCHANGE,
    LIBRARY_ATOMIC_COMPARE, /* And exchange. */
    LIBRARY_ATOMIC_SUBTRACT,
    LIBRARY_ATOMIC_UPDATE,
    LIBRARY_LOCK,
    LIBRARY_UNLOCK,
    LIBRARY_SEMAPHORE_INIT,
    LIBRARY_SEMAPHORE_WAIT,
    LIBRARY_SEMAPHORE_POST,
    LIBRARY_BARRIER,
    LIBRARY_CONDITION_WAIT,
};

/* The function that INSN, which may be any instruction or null, calls by name; or null. */
const struct ir_function *callee_of(const struct ir_insn *insn);
/* Whether it has such a callee, whose body is not in view. */
bool calls_library(const struct ir_insn *insn);
enum library_role library_role(const struct ir_insn *insn);
static inline bool is_atomic_role(enum library_role role)
{
    return role >= LIBRARY_ATOMIC_LOAD && role <= LIBRARY_ATOMIC_UPDATE;
}

/* Whether INSN is a call whose result is an object that did not exist before. */
bool is_allocation(const struct ir_insn *insn);
/* Argument INDEX of the call INSN, or null. */
term call_argument(const struct ir_insn *insn, uint32_t index);
/* What the call INSN, which starts a thread, gives it; or null. */
term spawn_argument(const struct ir_insn *insn);

#endif
