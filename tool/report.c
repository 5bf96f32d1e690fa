/* What the command says to its user: findings and its own errors, in GCC's form and colours, so
   that editors and CI logs treat them as they treat the compiler's. Also the table of places that
   stands behind the command's site ids. */
#include "report.h"
#include "commands.h"
#include "progress.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A site id is the number of its file, from 1, then its line and its column. A line or column that
   does not fit is unknown. */
enum { FILE_BITS = 19, LINE_BITS = 29, COLUMN_BITS = 16 };
static LIST(const char *) files;

static uint64_t number_of_file(const char *file)
{
    static struct map *numbers;
    static uintptr_t last;
    if (last && strcmp(files.at[last - 1], file) == 0)
        return last;
    if (!numbers)
        numbers = map_new_by_text(lasting());
    last = (uintptr_t)map_get(numbers, file);
    if (last)
        return last;
    if ((files.count + 1) >> FILE_BITS)
        give_up("more than %u source files", files.count);
    list_push(lasting(), &files, arena_text(lasting(), file, strlen(file)));
    last = files.count;
    *map_slot(numbers, files.at[last - 1]) = (void *)last;
    return last;
}

site_id site_at(const char *file, uint32_t line, uint32_t column)
{
    if (!file)
        return 0;
    uint64_t row = number_of_file(file) << LINE_BITS | (line >> LINE_BITS ? 0 : line);
    return row << COLUMN_BITS | (column >> COLUMN_BITS ? 0 : column);
}

struct place locate(site_id site)
{
    if (!site)
        return (struct place){0};
    return (struct place){files.at[(site >> (LINE_BITS + COLUMN_BITS)) - 1],
                          site >> COLUMN_BITS & ((1u << LINE_BITS) - 1),
                          site & ((1u << COLUMN_BITS) - 1)};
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
