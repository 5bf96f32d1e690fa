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
    /* Only the header is binary. In the text that follows, no other character means anything. */
    static const char special[] = "\"\\\n\r\f\v\t\x1a";
    for (size_t i = 0; i < summary.size;) {
        size_t run = i < STORE_HEADER_SIZE ? 0 : strcspn((const char *)summary.at + i, special);
        end = (char *)mempcpy(end, summary.at + i, run);
        if ((i += run) < summary.size) {
            unsigned char byte = summary.at[i++];
            const char octal[] = {'\\', char('0' + byte / 64), char('0' + byte / 8 % 8),
                                  char('0' + byte % 8)};
            end = (char *)mempcpy(end, octal, sizeof octal);
        }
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
