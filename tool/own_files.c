/* The command finds its plugins and its library beside itself, so an installation may be moved. */
#include "own_files.h"
#include "messages.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

char *own_file(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        give_up("cannot find racetype's own files: /proc/self/exe: %s", strerror(errno));
    char *path = text_format("%s/%s", dirname(self), name);
    free(self);
    return path;
}
