/* The user's source files: where they are, as seen from the command's directory, and their text. */
#ifndef RACETYPE_SOURCES_H
#define RACETYPE_SOURCES_H

#include "finding.h"

/* The one name of the FILE that a compile in DIRECTORY read: relative to the working directory if
   it is below that, else absolute. If the file is not there any more, FILE. */
const char *find_source(const char *directory, const char *file);

struct source {
    const char *path;
    const char *text; /* As it is on disk, and then a null byte. */
    size_t size;
    LIST(size_t) lines; /* Where each starts, as GCC counts them; then SIZE. */
};

/* Reads each file once. Null, with errno set, if PATH is no regular file that can be read. */
const struct source *read_source(const char *path);
/* Line NUMBER, from 1, without the space around it; empty if there is none. */
const char *source_line(const struct source *source, uint32_t number);
/* The column in characters of UTF-8, for one in bytes. Both count from 1. */
uint32_t character_column(const struct source *source, uint32_t line, uint32_t column);

#endif
