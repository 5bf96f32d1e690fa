/* What the parts of inference share. */
#ifndef RACETYPE_INFER_H
#define RACETYPE_INFER_H

#include "../evidence/evidence.h"
#include "inference.h"

struct inference {
    struct arena *arena;
    struct ir_unit *unit;
    struct recorded *recorded;
    struct scribe *scribe;
    struct evidence evidence;
    struct map *readers;  /* By source file: the recorded files that read it. */
    struct map *users;    /* The functions that use guarded data themselves, */
    struct map *loners;   /* and those that do so with no lock and no other thread near. */
    struct map *proposed; /* By site and words, since a header's statics are in many files. */
};

/* infer.c */
/* Writes PROPOSAL on each declaration of its DECL that needs it, or says why not. True if it now
   binds the definition. */
bool propose(struct inference *inference, struct proposal proposal);
/* Why some file that reads the declaration at SITE could not understand LOCK there, or null. */
const char *why_unnameable(struct inference *inference, const struct proposal *proposal);
/* Whether the declaration at SITE is the program's own, and not the system's. */
bool is_in_sources(struct inference *inference, site_id site);

/* words.c */
/* Whether PROPOSAL's lock can be written as C at all. */
bool can_spell(const struct proposal *proposal);

#endif
