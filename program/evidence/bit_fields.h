/* Neighbouring bit-fields are one memory location: they race with each other, and share a guard. */
#ifndef RACETYPE_BIT_FIELDS_H
#define RACETYPE_BIT_FIELDS_H

#include "ir.h"

static inline bool is_in_run(const struct ir_decl *field)
{
    return field->is_bit_field && field->bit_size;
}

/* The members that form one location with FIELD, which is_in_run; itself among them. */
static inline decl_list run_around(const struct ir_decl *field)
{
    decl_list members = type_members(field->parent), run = {members.at, 0, 0};
    bool is_met = false;
    list_each (member, members) {
        if (is_in_run(*member))
            run.count++;
        else if (is_met)
            break;
        else
            run = (decl_list){member + 1, 0, 0};
        is_met |= *member == field;
    }
    return run;
}

#endif
