/* The files that the build leaves beside the command, and that the installation keeps there. */
#ifndef RACETYPE_OWN_FILES_H
#define RACETYPE_OWN_FILES_H

/* The absolute path of one. It need not exist. */
char *own_file(const char *name);

#endif
