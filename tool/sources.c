/* Compiles name one header in many ways, and different files in one way. Here each gets one name,
   so that equal places are equal, and a patch can say which file it means. */
#include "sources.h"
#include "base.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

static const char *from_here(const char *path)
{
    static const char *here;
    if (!here)
        here = lrealpath(".");
    size_t length = strcmp(here, "/") == 0 ? 0 : strlen(here);
    return strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

const char *find_source(const char *directory, const char *file)
{
    static struct map *found;
    if (!found)
        found = map_new_by_text(lasting());
    const char *path = *file == '/' ? file : text_format("%s/%s", directory, file);
    void **slot = map_slot(found, path);
    if (!*slot) {
        char *real = realpath(path, NULL);
        *slot = text_format("%s", real ? from_here(real) : file);
        free(real);
    }
    return *slot;
}
