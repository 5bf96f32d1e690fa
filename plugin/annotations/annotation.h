/* Annotations, understood: each declaration's are read when it is first asked about. */
#ifndef RACETYPE_ANNOTATION_H
#define RACETYPE_ANNOTATION_H

#include "checker.h"

static inline const struct discipline *discipline_of(struct ir_decl *decl)
{
    if (decl->annotations)
        read_annotations_of(decl);
    return decl->discipline;
}

struct contract *contract_of_type(struct ir_type *type);
/* Of a function, or of a pointer to one, by its own annotations or its typedef's; or null.
   Where a field's contract names a sibling, the struct is one parameter past the last. */
static inline struct contract *contract_of(struct ir_decl *decl)
{
    discipline_of(decl);
    if (decl->contract || (decl->kind == IR_ROUTINE && !decl->type->alias))
        return decl->contract;
    return contract_of_type(decl->type);
}

static inline bool is_guarded(const struct discipline *discipline)
{
    return discipline &&
           (discipline->guards.locks.count || discipline->any_lock || discipline->readonly);
}
/* Whether any field of TYPE is guarded, or guards what it points at. */
bool has_guards_within(struct ir_type *type);

/* declarations.c: what is wrong with annotations taken together. */
void check_redeclarations(struct ir_decl *routine, finding_list *findings);
bool same_binding(term_list a, term_list b);
bool same_guard(struct ir_decl *a, struct ir_decl *b);
void check_bit_fields(struct ir_type *record, finding_list *findings);

#endif
