/* Terms: the expressions of the IR, and the names of locks.

   A term has a shape and a value. The shape is how the source reached it (`z->lock`: this
   variable, that field), and gives spelling, guards and lock classes. The value is the interned
   normal form, in which fields are byte offsets and names are gone, so that two terms are the same
   lock exactly when their values are the same pointer. A lock is named by its address. */
#ifndef RACETYPE_TERM_H
#define RACETYPE_TERM_H

#include "base.h"

struct ir_decl;
struct ir_function;
struct ir_type;

enum term_kind {
    TERM_CONSTANT, /* NUMBER. */
    TERM_PARAM,    /* Parameter NUMBER as it was on entry. On a field, 0 is the struct's address. */
    TERM_RESULT,   /* `return` in a contract. */
    TERM_VAR,      /* What variable NUMBER of this body got; LEFT, if any, tells its parts apart. */
    TERM_GLOBAL,   /* The address of DECL, a function or a variable of static storage. */
    TERM_LOCAL,    /* The address of DECL, on the stack. */
    TERM_NAMED,    /* LEFT, which the source keeps in the variable DECL. */
    TERM_FIELD,    /* The address of field DECL in the struct at LEFT. */
    TERM_INDEX,    /* The address LEFT + RIGHT * NUMBER. */
    TERM_OUTER,    /* The address of the struct whose field DECL holds the address LEFT. */
    TERM_LOAD,     /* What is at address LEFT: RIGHT if known, else what has been there all along.
                      In a body, NUMBER is the variable that the read defines. */
    TERM_OPERATOR, /* LEFT op RIGHT, where NUMBER is the enum term_operator_kind. */
    TERM_EACH,     /* Every index from LEFT to below RIGHT; without bounds, every element. */
    TERM_GHOST,    /* The lock parameter DECL of the struct at LEFT. */
};

/* Comparisons and the three logical operators give 0 or 1. */
enum term_operator_kind {
    OP_ADD,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_EQUAL,
    OP_LESS,
    OP_BELOW, /* Unsigned less. */
    OP_NOT,   /* LEFT == 0; no RIGHT. */
    OP_BOTH,
    OP_EITHER,
    OP_BITS,  /* The address of the bit-field RIGHT bits after LEFT. */
    OP_APPLY, /* The result of the pure function LEFT on RIGHT, curried. */
};

/* What occurs anywhere in a term. */
enum term_trait {
    HAS_PARAM = 1,
    HAS_RESULT = 2,
    HAS_VAR = 4,
    HAS_LOCAL = 8,
    HAS_LOAD = 16,
    HAS_EACH = 32,
    HAS_GHOST = 64,
    HAS_GLOBAL = 128,
};

/* No term has more nodes than this; whoever builds one checks, and falls back on a variable. */
enum { TERM_WEIGHT_LIMIT = 96 };

struct term_node {
    uint8_t kind, traits;
    uint16_t weight;
    uint32_t vars; /* Bit N % 32 is set if variable N may occur. */
    const struct term_node *left, *right;
    union {
        int64_t number;
        struct ir_decl *decl;
    };
    const struct term_node *value; /* Filled in by term_value. */
};
typedef const struct term_node *term;

term term_constant(int64_t number);
term term_param(uint32_t index);
term term_result(void);
term term_var(uint32_t var, term part);
term term_address(struct ir_decl *decl);
term term_named(term value, struct ir_decl *variable);
term term_field(term object, struct ir_decl *field);
term term_index(term base, term index, int64_t stride);
term term_outer(term member, struct ir_decl *field);
term term_load(term address, term known);
term term_read(term address, uint32_t var);
term term_operator(enum term_operator_kind op, term left, term right);
term term_not(term operand);
term term_each(term from, term below);
term term_ghost(term object, struct ir_decl *parameter);
/* BASE plus a number of bytes, as an index where BYTES is a multiple. */
term term_offset(term base, term bytes);
/* A term like MODEL, with other operands. */
term term_rebuild(term model, term left, term right);

term term_compute_value(term shape);
static inline term term_value(term shape)
{
    return shape->value ? shape->value : term_compute_value(shape);
}
static inline bool term_same(term a, term b)
{
    return a == b || term_value(a) == term_value(b);
}
bool term_is_constant(term shape, int64_t *number);
/* VALUE less the constant that is added to it. */
term term_split(term value, int64_t *added);
static inline bool term_is_operator(term shape, enum term_operator_kind op)
{
    return shape->kind == TERM_OPERATOR && shape->number == op;
}
/* Whether VALUE is a comparison or a logical operation. */
static inline bool term_is_truth(term value)
{
    return value->kind == TERM_OPERATOR && value->number >= OP_EQUAL && value->number <= OP_EITHER;
}

/* Skips names. */
static inline term term_bare(term shape)
{
    while (shape->kind == TERM_NAMED)
        shape = shape->left;
    return shape;
}
/* The value of SHAPE if that is a constant, a parameter or a variable; else null. */
term term_as_leaf(term shape);
/* The value of the pointer that ADDRESS is an offset from: the object it lies in. */
static inline term term_object(term address)
{
    enum { OFFSETS = 1 << TERM_NAMED | 1 << TERM_FIELD | 1 << TERM_INDEX | 1 << TERM_OUTER };
    for (;;) {
        while (OFFSETS >> address->kind & 1)
            address = address->left;
        if (term_is_operator(address, OP_ADD) || term_is_operator(address, OP_BITS))
            address = address->left;
        else if (address == address->value)
            return address;
        else
            address = term_value(address);
    }
}
/* Whether PART, a value, occurs in the value of WHOLE. */
bool term_contains(term whole, term part);
/* Bit N is set if parameter N occurs in SHAPE, which may be null. */
static inline uint32_t term_params(term shape)
{
    uint32_t params = 0;
    for (; shape && shape->traits & HAS_PARAM; shape = shape->left) {
        if (shape->kind == TERM_PARAM && shape->number < 32)
            params |= UINT32_C(1) << shape->number;
        if (shape->right)
            params |= term_params(shape->right);
    }
    return params;
}
/* The deepest nesting of loads. */
unsigned term_load_depth(term shape);
/* Whether LOCK is PATTERN, or one of the elements that an EACH in PATTERN stands for. */
bool term_covers(term pattern, term lock);

/* Rewrites from the top: where REPLACE gives a term, that is the result; where it gives null, the
   operands are rewritten. */
typedef term term_replacer(term shape, void *context);
term term_rewrite(term shape, term_replacer *replace, void *context);
/* Puts NEW_TERM wherever the value OLD_VALUE occurs. */
term term_replace(term shape, term old_value, term new_term);
/* Puts ARGUMENTS for parameters, and forgets the callee's names. Null if one is missing. */
term term_substitute(term shape, const term *arguments, uint32_t count);

/* Whether ADDRESS, a field or an index, leaves what its base points at, as container_of does. */
bool term_steps_out(term address);
/* Whether ADDRESS is that of a variable, a function or a field, as it stands. */
static inline bool term_is_declared(term address)
{
    return address->kind == TERM_FIELD || address->kind == TERM_GLOBAL ||
           address->kind == TERM_LOCAL;
}
/* The declaration of the variable or field whose address this is, through array elements. */
static inline struct ir_decl *term_decl(term address)
{
    while (address->kind == TERM_NAMED || address->kind == TERM_INDEX)
        address = address->left;
    return term_is_declared(address) ? address->decl : NULL;
}
/* The source's words: for the object at ADDRESS (`q->mu`), and for a value (`&q->mu`). */
const char *spell_object(term address);
const char *spell_value(term value);

#endif
