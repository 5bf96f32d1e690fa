/* Summaries out of objects, archives, shared libraries and programs. */
#ifndef RACETYPE_OBJECTS_H
#define RACETYPE_OBJECTS_H

#include "store.h"

/* Links the summaries of all the files. Gives up, with the cause, if one cannot be read or has
   none. Warns of those that are only partly covered. */
struct linker *read_objects(char *const *paths, int count);
/* PATH may be any file, or none. */
bool has_summaries(const char *path);

#endif
