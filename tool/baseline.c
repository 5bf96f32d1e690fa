/* Findings are matched by what they say and in which function, never by line, so code may move.

   Each entry accepts one finding. Where a function has more of a kind than it used to, the text of
   the source line tells which are the old ones. */
#include "baseline.h"
#include "messages.h"
#include "sites.h"
#include "sources.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <stdlib.h>
#include <string.h>

#define HEADING "racetype baseline, format "
enum { BASELINE_VERSION = 1 };

enum column { COLUMN_FILE, COLUMN_FUNCTION, COLUMN_TAG, COLUMN_TEXT, COLUMN_CODE, COLUMN_COUNT };

struct entry {
    const char *columns[COLUMN_COUNT];
};

/* TEXT with one space for each run of spaces and control characters. */
static const char *on_one_line(const char *text)
{
    char *line = arena_alloc(lasting(), strlen(text) + 1), *end = line;
    for (; *text; text++)
        if (*text != ' ' && !ISCNTRL(*text))
            *end++ = *text;
        else if (end > line && end[-1] != ' ')
            *end++ = ' ';
    return *line ? line : "-";
}

/* Counts, as in "at 14 of 15 places", change with other code. Numbers in quotes are names. */
static const char *without_counts(const char *text)
{
    char *plain = arena_alloc(lasting(), strlen(text) + 1), *end = plain;
    bool is_quoted = false;
    for (const char *at = text; *at; at++) {
        is_quoted ^= *at == '\'' && (is_quoted || at == text || !ISALPHA(at[-1]));
        if (is_quoted || !ISDIGIT(*at))
            *end++ = *at;
        else if (!ISDIGIT(at[1]))
            *end++ = 'N';
    }
    return plain;
}

static struct entry entry_of(const struct finding *finding)
{
    struct place place = locate(finding->site);
    const struct source *source = place.file ? read_source(place.file) : NULL;
    return (struct entry){{
        [COLUMN_FILE] = on_one_line(place.file ? place.file : ""),
        [COLUMN_FUNCTION] = on_one_line(finding->function ? finding->function : ""),
        [COLUMN_TAG] = tag_name(finding->tag),
        [COLUMN_TEXT] = on_one_line(without_counts(finding->text)),
        [COLUMN_CODE] = on_one_line(source ? source_line(source, place.line) : ""),
    }};
}

static const char *joined(struct entry entry, enum column count)
{
    const char *line = entry.columns[0];
    for (enum column i = 1; i < count; i++)
        line = text_format("%s\t%s", line, entry.columns[i]);
    return line;
}

/* Directories are left out, since they depend on where the command and the compiler ran. */
static const char *key_of(struct entry entry, enum column count)
{
    entry.columns[COLUMN_FILE] = lbasename(entry.columns[COLUMN_FILE]);
    return joined(entry, count);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void write_baseline(const char *path, finding_list findings)
{
    const char **lines = NEW_ARRAY(lasting(), const char *, findings.count);
    for (uint32_t i = 0; i < findings.count; i++)
        lines[i] = joined(entry_of(findings.at[i]), COLUMN_COUNT);
    qsort(lines, findings.count, sizeof *lines, compare_lines);
    FILE *file = fopen(path, "w");
    if (!file)
        give_up("%s: %s", path, strerror(errno));
    fprintf(file, HEADING "%d\n", BASELINE_VERSION);
    for (uint32_t i = 0; i < findings.count; i++)
        fprintf(file, "%s\n", lines[i]);
    if (ferror(file) | fclose(file))
        give_up("%s: %s", path, strerror(errno));
}

static void check_heading(const struct source *file)
{
    const char *heading = source_line(file, 1);
    if (!starts_with(heading, HEADING))
        give_up("%s: not a baseline; 'racetype check --write-baseline' writes one", file->path);
    if (strcmp(heading, text_format(HEADING "%d", BASELINE_VERSION)) != 0)
        give_up("%s: the baseline has format %s, and this racetype reads format %d", file->path,
                heading + strlen(HEADING), BASELINE_VERSION);
}

/* Maps each key, with and without the code, to the number of entries that have it. */
static struct map *read_baseline(const char *path, bool has_races, uint32_t *count)
{
    const struct source *file = read_source(path);
    if (!file)
        give_up("%s: %s", path, strerror(errno));
    check_heading(file);
    struct map *counts = map_new_by_text(lasting());
    for (uint32_t number = 2; number < file->lines.count; number++) {
        char *rest = text_format("%s", source_line(file, number));
        struct entry entry;
        if (!*rest || (*rest == '#' && !strchr(rest, '\t')))
            continue;
        for (enum column i = 0; i < COLUMN_COUNT; i++)
            entry.columns[i] = strsep(&rest, "\t");
        if (!entry.columns[COLUMN_CODE] || rest)
            give_up("%s:%u: an entry of a baseline has %d columns, with tabs between them", path,
                    number, COLUMN_COUNT);
        if (!has_races && strcmp(entry.columns[COLUMN_TAG], tag_name(TAG_RACE)) == 0)
            continue;
        for (enum column length = COLUMN_CODE; length <= COLUMN_COUNT; length++) {
            void **slot = map_slot(counts, key_of(entry, length));
            ++*(uint32_t *)(*slot ? *slot : (*slot = NEW(lasting(), uint32_t)));
        }
        ++*count;
    }
    return counts;
}

static bool use_up(struct map *counts, const char *key)
{
    uint32_t *left = map_get(counts, key);
    if (!left || !*left)
        return false;
    --*left;
    return true;
}

finding_list apply_baseline(const char *path, finding_list findings, bool has_races)
{
    uint32_t count = 0;
    struct map *counts = read_baseline(path, has_races, &count);
    finding_list changed = {0}, fresh = {0};
    list_each (finding, findings) {
        struct entry entry = entry_of(*finding);
        if (use_up(counts, key_of(entry, COLUMN_COUNT)))
            use_up(counts, key_of(entry, COLUMN_CODE));
        else
            list_push(lasting(), &changed, *finding);
    }
    list_each (finding, changed)
        if (!use_up(counts, key_of(entry_of(*finding), COLUMN_CODE)))
            list_push(lasting(), &fresh, *finding);
    uint32_t accepted = findings.count - fresh.count, gone = count - accepted;
    if (accepted)
        inform("%s accepts %s", path, counted(accepted, "finding"));
    if (gone)
        inform("%u of the findings in %s %s gone; write it again, so that none can come back", gone,
               path, gone == 1 ? "is" : "are");
    return fresh;
}
