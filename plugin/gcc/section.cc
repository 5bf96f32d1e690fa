/* Puts the file's summary in its object. Top-level assembly survives an LTO link, which text
   written straight to the assembler's file does not. */
#include "adapter.h"

#include "file-prefix-map.h"
#include "toplev.h"

#ifdef OBJECT_FORMAT_ELF
static const bool is_elf = true;
#else
static const bool is_elf = false;
#endif

static void emit(bytes summary)
{
    /* Other object formats spell sections differently, and the command could not read them. */
    if (!is_elf)
        return;
    static const char opening[] = ".pushsection " STORE_SECTION ",\"\"\n\t.ascii \"";
    static const char closing[] = "\"\n\t.popsection";
    char *text = XNEWVEC(char, sizeof opening + 4 * summary.size + sizeof closing);
    char *end = stpcpy(text, opening);
    for (const unsigned char *at = summary.at, *last = at + summary.size - 1; at <= last; at++) {
        unsigned byte = *at;
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
            *end++ = (char)byte;
            continue;
        }
        /* An escape takes up to three digits, so it can be short unless a digit follows. */
        bool is_padded = at < last && at[1] >= '0' && at[1] <= '9';
        *end++ = '\\';
        if (is_padded || byte >= 0100)
            *end++ = (char)('0' + (byte >> 6));
        if (is_padded || byte >= 010)
            *end++ = (char)('0' + (byte >> 3 & 7));
        *end++ = (char)('0' + (byte & 7));
    }
    end = stpcpy(end, closing);
    symtab->finalize_toplevel_asm(build_string((int)(end - text) + 1, text));
    free(text);
}

void emit_summary(ir_unit *unit)
{
    arena *scratch = arena_new();
    emit(store_write(scratch, unit, remap_debug_filename));
    arena_free(scratch);
}

static void list_sources(arena *scratch, recording *record)
{
    for (unsigned i = 0; i < LINEMAPS_ORDINARY_USED(line_table); i++) {
        const line_map_ordinary *map = LINEMAPS_ORDINARY_MAP_AT(line_table, i);
        if (map->reason == LC_ENTER && !map->sysp)
            list_push(scratch, &record->sources, map->to_file);
    }
}

void emit_recording(ir_unit *unit, bool strict)
{
    arena *scratch = arena_new();
    recording record = {get_src_pwd(), {}, strict, read_annotations_of, {}};
    list_sources(scratch, &record);
    read_annotations(unit, &record.findings);
    emit(store_write_recording(scratch, unit, &record, remap_debug_filename));
    arena_free(scratch);
}
