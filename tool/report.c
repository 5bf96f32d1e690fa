/* What the command says to its user: findings and its own errors, in GCC's form and colours, so
   that editors and CI logs treat them as they treat the compiler's. Also the table of places that
   stands behind the command's site ids. */
#include "report.h"
#include "commands.h"
#include "progress.h"

#include <ctype.h>
#include <libiberty/hashtab.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A site id is the address of its interned place, whose file name is interned too. */
static hashval_t hash_place(const void *entry)
{
    return iterative_hash(entry, sizeof(struct place), 0);
}

static int places_equal(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->file == b->file && a->line == b->line && a->column == b->column;
}

static const char *intern_file(const char *file)
{
    static struct map *files;
    if (!files)
        files = map_new_by_text(lasting());
    char *kept = map_get(files, file);
    if (!kept) {
        kept = arena_text(lasting(), file, strlen(file));
        *map_slot(files, kept) = kept;
    }
    return kept;
}

site_id site_at(const char *file, uint32_t line, uint32_t column)
{
    static htab_t places;
    if (!file)
        return 0;
    if (!places)
        places = htab_create(0, hash_place, places_equal, NULL);
    struct place place = {intern_file(file), line, column};
    void **slot = htab_find_slot(places, &place, INSERT);
    if (!*slot)
        *slot = arena_copy(lasting(), &place, sizeof place);
    return (uintptr_t)*slot;
}

struct place locate(site_id site)
{
    return site ? *(const struct place *)(uintptr_t)site : (struct place){0};
}

/* GCC's default colours. */
struct kind {
    const char *label, *colour;
};
static const struct kind severities[] = {
    [SEVERITY_ERROR] = {"error:", "01;31"},
    [SEVERITY_WARNING] = {"warning:", "01;35"},
};
static const struct kind note_kind = {"note:", "01;36"};
static const char place_colour[] = "01";

static bool wants_colour(FILE *out)
{
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    const char *palette = getenv("GCC_COLORS");
    return terminal && strcmp(terminal, "dumb") != 0 && !(refusal && *refusal) &&
           !(palette && !*palette) && isatty(fileno(out));
}

/* Names come from users' files, and must neither start a new line nor drive the terminal. */
static void print_text(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (iscntrl(*at))
            fprintf(out, "\\%03o", *at);
        else
            putc(*at, out);
}

static void print_coloured(FILE *out, const char *colour, const char *text)
{
    bool coloured = wants_colour(out);
    if (coloured)
        fprintf(out, "\33[%sm\33[K", colour);
    print_text(out, text);
    if (coloured)
        fputs("\33[m\33[K", out);
}

static const char *spell_site(site_id site)
{
    struct place place = locate(site);
    if (!place.file)
        return "racetype:";
    if (!place.line)
        return text_format("%s:", place.file);
    if (!place.column)
        return text_format("%s:%u:", place.file, place.line);
    return text_format("%s:%u:%u:", place.file, place.line, place.column);
}

/* Leaves the line open. */
static void print_message(FILE *out, site_id site, const struct kind *kind, const char *text)
{
    hide_progress();
    print_coloured(out, place_colour, spell_site(site));
    putc(' ', out);
    print_coloured(out, kind->colour, kind->label);
    putc(' ', out);
    print_text(out, text);
}

void print_finding(FILE *out, const struct finding *finding, enum severity severity)
{
    const struct kind *kind = &severities[severity];
    print_message(out, finding->site, kind, finding->text);
    fputs(" [", out);
    print_coloured(out, kind->colour, text_format("racetype-%s", tag_name(finding->tag)));
    fputs("]\n", out);
    list_each (note, finding->notes) {
        print_message(out, note->site, &note_kind, note->text);
        putc('\n', out);
    }
}

void print_findings(FILE *out, const finding_list *findings, enum severity severity)
{
    list_each (finding, *findings)
        print_finding(out, *finding, severity);
}

static PRINTF_LIKE(1, 0) void print_error(const char *format, va_list arguments)
{
    print_message(stderr, 0, &severities[SEVERITY_ERROR], text_vformat(format, arguments));
    putc('\n', stderr);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
}

void caution(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(stderr, 0, &severities[SEVERITY_WARNING], text_vformat(format, arguments));
    va_end(arguments);
    putc('\n', stderr);
}

void inform(site_id site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(stderr, site, &note_kind, text_vformat(format, arguments));
    va_end(arguments);
    putc('\n', stderr);
}

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
    exit(EXIT_TROUBLE);
}
