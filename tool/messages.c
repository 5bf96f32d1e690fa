/* Messages have GCC's form and colours, so that editors and CI logs treat them as they treat the
   compiler's. */
#include "messages.h"
#include "progress.h"

#include <libiberty/safe-ctype.h>
#include <stdlib.h>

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

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR"), *palette = getenv("GCC_COLORS");
    return !(refusal && *refusal) && !(palette && !*palette) && is_on_terminal();
}

void print_safely(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (ISCNTRL(*at))
            fprintf(out, "\\%03o", *at);
        else
            putc(*at, out);
}

static void print_coloured(const char *colour, const char *text)
{
    bool coloured = wants_colour();
    if (coloured)
        fprintf(stderr, "\33[%sm\33[K", colour);
    print_safely(stderr, text);
    if (coloured)
        fputs("\33[m\33[K", stderr);
}

const char *spell_place(struct place place)
{
    if (!place.file)
        return "racetype:";
    if (!place.line)
        return text_format("%s:", place.file);
    if (!place.column)
        return text_format("%s:%u:", place.file, place.line);
    return text_format("%s:%u:%u:", place.file, place.line, place.column);
}

const char *counted(uint32_t count, const char *noun)
{
    return text_format("%u %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_line(struct place place, const struct kind *kind, const char *text,
                       const char *tag)
{
    hide_progress();
    print_coloured(place_colour, spell_place(place));
    putc(' ', stderr);
    print_coloured(kind->colour, kind->label);
    putc(' ', stderr);
    print_safely(stderr, text);
    if (tag) {
        fputs(" [", stderr);
        print_coloured(kind->colour, tag);
        putc(']', stderr);
    }
    putc('\n', stderr);
}

void print_headline(struct place place, enum severity severity, const char *text, const char *tag)
{
    print_line(place, &severities[severity], text, tag);
}

void print_note(struct place place, const char *text)
{
    print_line(place, &note_kind, text, NULL);
}

#define SAY(kind, format)                                                                          \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        print_line((struct place){0}, kind, text_vformat(format, arguments), NULL);                \
        va_end(arguments);                                                                         \
    } while (0)

void complain(const char *format, ...)
{
    SAY(&severities[SEVERITY_ERROR], format);
}

void give_up(const char *format, ...)
{
    SAY(&severities[SEVERITY_ERROR], format);
    exit(EXIT_TROUBLE);
}

void caution(const char *format, ...)
{
    SAY(&severities[SEVERITY_WARNING], format);
}

void inform(const char *format, ...)
{
    SAY(&note_kind, format);
}
