/* Lock expressions: the text of an annotation, read as C and turned into terms. */
#ifndef RACETYPE_EXPRESSION_H
#define RACETYPE_EXPRESSION_H

#include "ir.h"

/* What names can mean in one annotation. */
struct scope {
    const struct ir_annotation *annotation;
    struct ir_type *signature; /* Gives parameters and `return`; or null. */
    struct ir_type *record;    /* Gives siblings; or null. */
    term self;                 /* The address of that record. */
    decl_list (*file_scope)(void);
    /* The lock that calling ROUTINE stands for, over its parameters; or null. */
    term (*returned_lock)(struct ir_decl *routine);
};

/* An lvalue's TERM is its address. */
struct operand {
    term term;
    struct ir_type *type;
    bool is_lvalue;
};

typedef LIST(struct operand) operand_list;

/* Reads the comma-separated text of SCOPE's annotation. Returns what is wrong with it, or null. */
const char *parse_operands(const struct scope *scope, operand_list *operands);
term operand_value(struct operand operand);
/* The lock that OPERAND is, or points at. Null if it can be no lock. */
term operand_lock(struct operand operand);

/* names.c */
bool find_name(const struct scope *scope, const char *name, struct operand *found);
bool find_member(struct ir_type *record, term object, const char *name, struct operand *found);
struct ir_type *find_type_name(const struct scope *scope, const char *name, bool is_tag);
/* "; did you mean 'x'?", or nothing. */
const char *suggest_name(const struct scope *scope, const char *name);
const char *suggest_member(struct ir_type *record, const char *name);

#endif
