/* Sets of parameters, in which bit N stands for parameter N. Later ones are in no set. */
#ifndef RACETYPE_PARAMS_H
#define RACETYPE_PARAMS_H

#include "term.h"

enum { PARAMS_IN_SET = 32 };

/* The parameter that ADDRESS, which may be null, is an offset from: a set of one, or none. */
static inline uint32_t param_bit(term address)
{
    term object = address ? term_object(address) : NULL;
    return object && object->kind == TERM_PARAM && object->number < PARAMS_IN_SET
               ? UINT32_C(1) << object->number
               : 0;
}

#endif
