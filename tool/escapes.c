/* `racetype check --escapes`: the places where strict mode's guarantee rests on trust, one a line,
   in the form that editors know from compilers. */
#include "escapes.h"
#include "messages.h"
#include "sites.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *before, *after;
} wordings[ESCAPE_COUNT] = {
    [ESCAPE_NOT_STRICT] = {"not-strict", "not compiled with -fplugin-arg-racetype-strict", ""},
    [ESCAPE_UNCHECKED] = {"unchecked", "RT_UNCHECKED covers '", "'"},
    [ESCAPE_NO_ANALYSIS] = {"no-analysis", "RT_NO_ANALYSIS covers the body of '", "'"},
    [ESCAPE_ASSERTS] = {"asserts", "'", "' vouches for a lock with RT_ASSERTS"},
    [ESCAPE_REBIND] = {"rebind", "RT_REBIND takes '", "' to be this thread's alone"},
    [ESCAPE_CAST] = {"cast", "a cast takes ", ""},
    [ESCAPE_LENT] = {"lent", "the callee must not keep '", "', which points at guarded data"},
    [ESCAPE_CONST] = {"const", "'", "' is shared as const, so nobody may write through an alias"},
};

static struct place place_of(const struct ir_escape *escape)
{
    return escape->site ? locate(escape->site) : (struct place){escape->text, 0, 0};
}

static int compare(const void *left, const void *right)
{
    const struct ir_escape *a = left, *b = right;
    struct place x = place_of(a), y = place_of(b);
    int by_file = strcmp(x.file, y.file);
    if (by_file || x.line != y.line)
        return by_file ? by_file : x.line < y.line ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

void print_escapes(FILE *stream, struct ir_unit *unit)
{
    if (unit->escapes.count)
        qsort(unit->escapes.at, unit->escapes.count, sizeof *unit->escapes.at, compare);
    list_each (escape, unit->escapes) {
        /* A function in a header is in many files. */
        if (escape != unit->escapes.at && compare(escape - 1, escape) == 0)
            continue;
        print_safely(stream,
                     text_format("%s escape: %s%s%s [%s]", spell_place(place_of(escape)),
                                 wordings[escape->kind].before, escape->site ? escape->text : "",
                                 wordings[escape->kind].after, wordings[escape->kind].name));
        putc('\n', stream);
    }
}
