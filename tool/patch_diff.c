/* Prints a file's insertions as a unified diff, by handing its new text to diff(1). */
#include "messages.h"
#include "patch.h"
#include "words.h"

#include <errno.h>
#include <libiberty/safe-ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Insertions at one offset keep their order. */
static int compare_insertions(const void *left, const void *right)
{
    const struct insertion *a = *(struct insertion *const *)left,
                           *b = *(struct insertion *const *)right;
    return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                  : (a > b) - (a < b);
}

static void write_patched(const struct patched_file *file, FILE *out)
{
    uint32_t count = file->insertions.count;
    struct insertion **sorted = NEW_ARRAY(lasting(), struct insertion *, count);
    size_t written = 0;
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = &file->insertions.at[i];
    qsort(sorted, count, sizeof *sorted, compare_insertions);
    for (uint32_t i = 0; i < count; i++) {
        fwrite(file->source->text + written, 1, sorted[i]->offset - written, out);
        fputs(sorted[i]->text, out);
        written = sorted[i]->offset;
    }
    fwrite(file->source->text + written, 1, file->source->size - written, out);
}

/* Both git and patch take a name that is quoted as in C. */
static char *label_of(char side, const char *path)
{
    const char *label = "";
    bool needs_quotes = false;
    for (const char *at = path; *at; at++) {
        bool is_escaped = ISCNTRL(*at) || *at == '"' || *at == '\\';
        needs_quotes |= is_escaped || *at == ' ';
        label = text_format(is_escaped ? "%s\\%03o" : "%s%c", label, (unsigned char)*at);
    }
    return text_format(needs_quotes ? "--label=\"%c/%s\"" : "--label=%c/%s", side, label);
}

void print_diff(struct patched_file *file)
{
    /* It has no name, so no copy of the user's source outlives this process. */
    FILE *patched = tmpfile();
    if (patched)
        write_patched(file, patched);
    if (!patched || fflush(patched) || ferror(patched))
        give_up("cannot write a temporary file: %s", strerror(errno));
    const char *path = file->source->path;
    char *arguments[] = {"diff",
                         "--text",
                         "--unified",
                         label_of('a', path),
                         label_of('b', path),
                         text_format("./%s", path),
                         text_format("/proc/self/fd/%d", fileno(patched))};
    int status = run_words((word_list){.at = arguments, .count = COUNT_OF(arguments)});
    fclose(patched);
    if (status != 1)
        give_up("diff failed on %s, so the patch is incomplete", path);
}
