/* The summary of a file, as it is stored in its object.

   Each summary says how long it is, so the linker may join the sections of many objects. The same
   source gives the same bytes. docs/whole-program.md describes the layout. */
#ifndef RACETYPE_STORE_H
#define RACETYPE_STORE_H

#include "ir.h"

/* Named as debug information, which survives garbage collection and LTO, and is never loaded. */
#define STORE_SECTION ".debug_racetype"
enum { STORE_VERSION = 1 };

struct bytes {
    const unsigned char *at;
    size_t size;
};

/* UNIT has been checked. RENAME gives the name to store for a source file. */
struct bytes store_write(struct arena *arena, struct ir_unit *unit,
                         const char *(*rename)(const char *file));

/* Reads summaries into one unit. Public names are unified and static ones kept apart; structs are
   one type if they have one tag and layout, and are not each private to a source file. */
struct linker;
struct linker *linker_new(site_id (*site_at)(const char *file, uint32_t line, uint32_t column),
                          struct place (*locate)(site_id site));
/* Adds the summaries in SECTION, which need not outlive the call. Yields null, or what is wrong
   with it, after which the linker is of no further use. */
const char *linker_add(struct linker *linker, struct bytes section);
/* Whether a summary has defined this public function. */
bool linker_defines(struct linker *linker, const char *name);
struct ir_unit *linker_unit(struct linker *linker);
/* Reports functions whose callers were told another contract than their definitions have. */
void linker_check_contracts(struct linker *linker, finding_list *findings);

#endif
