/* A patch that adds annotations: found places in the source, and then a unified diff. */
#ifndef RACETYPE_PATCH_H
#define RACETYPE_PATCH_H

#include "inference.h"
#include "sources.h"

/* ---- patch_tokens.c ---- */

struct token {
    size_t start, end;
    char sign;            /* Its first character; or 'w' for a word, '0' for a number. */
    bool after_directive; /* One stands between it and the token before. */
};

struct directive {
    size_t start, end; /* Its lines, with their last line end. */
    const char *text;  /* After the `#` and any space. */
    uint32_t next_token;
};

struct insertion {
    size_t offset;
    const char *text;
};

struct patched_file {
    const struct source *source;
    LIST(struct token) tokens; /* Of the code outside of directives. */
    LIST(struct directive) directives;
    LIST(struct insertion) insertions;
    struct map *given_names; /* By offset: the names that the patch gives to parameters. */
};

void read_tokens(struct patched_file *file);
/* The index of the token that starts at OFFSET, or the number of tokens. */
uint32_t token_at(const struct patched_file *file, size_t offset);
const char *token_text(const struct patched_file *file, uint32_t index);

/* ---- patch_places.c ---- */

/* Yields why PROPOSAL has no place in FILE, or null; and inserts it only if IS_MEANT. */
const char *place_proposal(struct patched_file *file, const struct proposal *proposal,
                           bool is_meant);
/* Adds `#include HEADER` ahead of the insertions, unless the file has the macros already. */
void place_include(struct patched_file *file, const char *header);

/* ---- patch_diff.c ---- */

void print_diff(struct patched_file *file);

#endif
