/* Puts the file's summary in its object. Top-level assembly survives an LTO link, which text
   written straight to the assembler's file does not. */
#include "adapter.h"

#include "file-prefix-map.h"

void emit_summary(ir_unit *unit)
{
    static const char opening[] = ".pushsection " STORE_SECTION ",\"\"\n\t.ascii \"";
    static const char closing[] = "\"\n\t.popsection";
    arena *scratch = arena_new();
    bytes summary = store_write(scratch, unit, remap_debug_filename);
    char *text = XNEWVEC(char, sizeof opening + 4 * summary.size + sizeof closing);
    char *end = stpcpy(text, opening);
    for (size_t i = 0; i < summary.size; i++) {
        unsigned char byte = summary.at[i];
        if (ISPRINT(byte) && byte != '"' && byte != '\\') {
            *end++ = (char)byte;
            continue;
        }
        /* An escape takes up to three digits, so it can be short unless a digit follows. */
        bool is_padded = i + 1 < summary.size && ISDIGIT(summary.at[i + 1]);
        *end++ = '\\';
        for (int shift = 6; shift >= 0; shift -= 3)
            if (is_padded || byte >> shift || !shift)
                *end++ = (char)('0' + (byte >> shift & 7));
    }
    end = stpcpy(end, closing);
    symtab->finalize_toplevel_asm(build_string((int)(end - text) + 1, text));
    free(text);
    arena_free(scratch);
}
