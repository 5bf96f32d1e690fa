/* Where the source files of a recording are, as seen from the command's directory. */
#ifndef RACETYPE_SOURCES_H
#define RACETYPE_SOURCES_H

/* The one name of the FILE that a compile in DIRECTORY read: relative to the working directory if
   it is below that, else absolute. If the file is not there any more, FILE. */
const char *find_source(const char *directory, const char *file);

#endif
