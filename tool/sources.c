/* Compiles name one header in many ways, and different files in one way. Here each gets one name,
   so that equal places are equal, and a patch can say which file it means. */
#include "sources.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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

/* A line ends in LF, CR LF or CR, and the first starts after any byte order mark. */
static void find_lines(struct source *source)
{
    const char *text = source->text;
    size_t mark = strlen(BYTE_ORDER_MARK);
    list_push(lasting(), &source->lines, strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0);
    for (size_t i = 0; i + 1 < source->size; i++)
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
            list_push(lasting(), &source->lines, i + 1);
    list_push(lasting(), &source->lines, source->size);
}

static struct source *load(const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return NULL;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    FILE *file = S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return NULL;
    char *text = arena_alloc(lasting(), status.st_size + 1);
    struct source source = {path, text, fread(text, 1, status.st_size, file), {0}};
    bool has_failed = ferror(file);
    fclose(file);
    find_lines(&source);
    return has_failed ? NULL : arena_copy(lasting(), &source, sizeof source);
}

const struct source *read_source(const char *path)
{
    static struct map *sources;
    if (!sources)
        sources = map_new_by_text(lasting());
    void **slot = map_slot(sources, path);
    return *slot ? *slot : (*slot = load(path));
}

const char *source_line(const struct source *source, uint32_t number)
{
    if (!number || number >= source->lines.count)
        return "";
    size_t start = source->lines.at[number - 1], end = source->lines.at[number];
    while (start < end && ISSPACE(source->text[start]))
        start++;
    while (start < end && ISSPACE(source->text[end - 1]))
        end--;
    return arena_text(lasting(), source->text + start, end - start);
}

uint32_t character_column(const struct source *source, uint32_t line, uint32_t column)
{
    if (!line || line >= source->lines.count)
        return column;
    size_t start = source->lines.at[line - 1], end = start + column - 1;
    for (size_t at = start; at < end && at < source->lines.at[line]; at++)
        column -= (source->text[at] & 0xc0) == 0x80; /* It continues a character. */
    return column;
}
