/* What pointers to functions and to locks may hold, judged by what is stored in each field or
   variable anywhere in the program. */
#ifndef RACETYPE_POINTERS_H
#define RACETYPE_POINTERS_H

#include "summary.h"

struct pointers;
/* Does no work until it is first asked. */
struct pointers *pointers_new(struct arena *arena, struct ir_unit *unit);

/* The field or variable that POINTER, a value in FUNCTION, is read from. Variables of the body and
   parameters get declarations made for them. Null if POINTER is an address, or has no such home. */
struct ir_decl *pointer_home(struct pointers *pointers, struct ir_function *function, term pointer);
/* The addresses of functions and locks that HOME may hold. A lock that has no other name is given
   as a load from the first pointer to it. */
term_list pointer_targets(struct pointers *pointers, struct ir_decl *home);

/* The field or variable that ADDRESS lies in, or is reached from by pointers alone. */
struct ir_decl *nearest_decl(term address);
/* Whether TYPE is a lock, an array of them, or a struct that only wraps one. */
bool is_lock_storage(struct ir_type *type);
/* Whether FIELD is a lock that stands for its whole struct. */
bool is_wrapped_lock(const struct ir_decl *field);
/* False if types show that POINTER leads neither to a function nor to a lock. */
bool may_lead_to_code_or_lock(term pointer);
/* The arguments that the function called at STEP receives. */
term_list step_arguments(const struct step *step);
static inline bool step_calls(const struct step *step)
{
    return step->kind == STEP_CALL || step->kind == STEP_ONCE || step->kind == STEP_SPAWN;
}

#endif
