/* Deciding which annotations a program lacks. Writing them into its files is the command's job. */
#ifndef RACETYPE_INFERENCE_H
#define RACETYPE_INFERENCE_H

#include "store.h"

/* One annotation, for one declaration of DECL. */
struct proposal {
    struct ir_decl *decl;
    site_id site;                /* Of the name in that declaration. */
    const struct ir_decl *param; /* If it is for this parameter of DECL, a function pointer. */
    const char *macro;
    struct clause clause;      /* Of a guard, only SUBJECT is set, and parameter 0 is the struct. */
    struct ir_type *signature; /* Whose parameters the clause names; null for a guard. */
};

/* How proposals reach the source. */
struct scribe {
    /* Yields why PROPOSAL cannot be written, or null; and writes it only if IS_MEANT. */
    const char *(*write)(struct scribe *scribe, const struct proposal *proposal, bool is_meant);
    void (*leave_out)(struct scribe *scribe, const struct proposal *proposal, const char *reason);
};

struct inference;
/* UNIT has been checked as a whole program, with its accesses recorded. */
struct inference *inference_new(struct ir_unit *unit, struct recorded *recorded,
                                struct scribe *scribe);
/* Those that are written also take effect in the IR, for the next check to find what needs them. */
void infer_guards(struct inference *inference);
/* Adds to the IR what the callers' habits alone say that FUNCTION requires. */
void seed_contract(struct inference *inference, struct ir_function *function);
/* INFERRED is what that check found of FUNCTION. The first is true if a function pointer has got a
   contract, so that those who call through it must be checked again. */
bool infer_pointer_contracts(struct inference *inference, struct ir_function *function,
                             struct contract inferred);
void infer_contract(struct inference *inference, struct ir_function *function,
                    struct contract inferred);

/* NAMES has one for each parameter of the signature. If it is null, they are the definition's. */
const char *spell_proposal(const struct proposal *proposal, const char *const *names);
bool proposal_names_param(const struct proposal *proposal, uint32_t index);

#endif
