/* The checker: rules 1 to 7, on every function of a unit. */
#ifndef RACETYPE_CHECKER_H
#define RACETYPE_CHECKER_H

#include "ir.h"

struct check_options {
    bool strict;
    bool whole_program;    /* Infer the contracts of public functions too. */
    bool infers_entries;   /* Even of those that nothing in view calls. */
    bool records_accesses; /* Put every read, write and stored pointer in the summaries. */
    void (*show_progress)(uint32_t solved, uint32_t count); /* May be null. */
};

/* Adds to FINDINGS, and leaves a summary on each function that has a body. */
void check_unit(struct ir_unit *unit, const struct check_options *options, finding_list *findings);

/* What the check of FUNCTION inferred, as the clauses that would declare it. A lock that is taken
   or released on a condition that no clause can state has itself as what is TESTED. */
struct contract inferred_contract(const struct ir_function *function);

/* Reads every annotation of UNIT, so that a wrong one is reported even where nothing uses it. This
   is the first thing that check_unit does. What is read later goes to the same FINDINGS. */
void read_annotations(struct ir_unit *unit, finding_list *findings);
void read_annotations_of(struct ir_decl *decl);

/* What the host needs to know in order to collect annotations and types. */
enum annotation_subject { ON_DATA = 1, ON_FUNCTION = 2, ON_TYPE = 4 };
struct annotation_form {
    const char *attribute, *macro;
    unsigned subjects;
    bool takes_arguments;
};
extern const struct annotation_form annotation_forms[AN_COUNT];

/* Tells TYPE of a tag or typedef name that it goes by, from the innermost out. */
void type_learn_name(struct ir_type *type, const char *name);
/* Takes in what the annotations of a struct, or of a typedef of it, say of TYPE. */
void type_learn_annotations(struct ir_type *type, struct ir_annotation *annotations);

#endif
