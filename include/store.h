/* The summary of a file, as it is stored in its object.

   Each summary says how long it is, so the linker may join the sections of many objects. The same
   source gives the same bytes. docs/whole-program.md describes the layout. */
#ifndef RACETYPE_STORE_H
#define RACETYPE_STORE_H

#include "ir.h"

/* Named as debug information, which survives garbage collection and LTO, and is never loaded. */
#define STORE_SECTION ".debug_racetype"
/* Version 2 adds short forms, and has another checksum. All of version 1 means what it did. */
enum { OLDEST_STORE_VERSION = 1, STORE_VERSION = 3 };

enum { STORE_HEADER_SIZE = 16 };

struct bytes {
    const unsigned char *at;
    size_t size;
};

/* UNIT has been checked. RENAME gives the name to store for a source file. What is written is
   followed by a zero, which does not count. */
struct bytes store_write(struct arena *arena, struct ir_unit *unit,
                         const char *(*rename)(const char *file));

/* A recording is stored in place of a summary. It has the IR itself, unchecked, so that the command
   can check all files as one. */
struct recording {
    const char *directory;      /* Of the compile. */
    LIST(const char *) sources; /* The files that it read, but for the system's. */
    bool strict;
    /* Called for each annotated declaration that is stored; may add to FINDINGS. */
    void (*read_annotations)(struct ir_decl *decl);
    finding_list findings;
};
struct bytes store_write_recording(struct arena *arena, struct ir_unit *unit,
                                   const struct recording *recording,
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

struct recorded_file {
    const char *name;
    struct map *sources; /* By name: those that it read. */
    /* By name: those at file scope. Each has a site_id, which is zero if it is public. */
    struct map *variables;
};

/* Where a public function or variable is declared, and which file defines it. */
struct linkage {
    LIST(site_id) declarations;
    const struct recorded_file *definer;
};

/* What the recordings among a linker's files hold. */
struct recorded {
    struct ir_unit unit; /* The part of the linker's unit that has bodies. */
    LIST(const struct recorded_file *) files;
    uint32_t summary_count;         /* Of the files that are not recordings. */
    LIST(struct ir_type *) records; /* Every struct and union. */
    bool strict;                    /* Some file was compiled so. */
    finding_list findings;          /* Faults in annotations. */
    struct map *linkages;           /* By declaration. */
};
/* FIND yields the name to use for a source file of a recording. Call this before adding any. */
void linker_find_sources(struct linker *linker,
                         const char *(*find)(const char *directory, const char *file));
/* Call this once, after adding all. */
struct recorded *linker_finish_recordings(struct linker *linker);

#endif
