/* Names for locations, from the modules' files with libdw. Each file is opened when first asked
   about, and each answer is kept. */
#include "run.h"

#include "../sources.h"

#include <ctype.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

struct module {
    const char *path;
    bool is_opened;
    Dwfl_Module *symbols; /* Null if the file cannot be read. */
    struct variable_index *variables;
};

static void **cache_slot(struct map **cache, uint64_t key)
{
    if (!*cache)
        *cache = map_new(lasting());
    return map_slot(*cache, AS_KEY(key));
}

static struct module *module_of(location where)
{
    static struct map *modules;
    void **slot = cache_slot(&modules, where >> MODULE_SHIFT);
    if (!*slot)
        *slot = NEW(lasting(), struct module);
    return *slot;
}

void add_module(uint32_t id, const char *path)
{
    module_of((location)id << MODULE_SHIFT)->path = path;
}

location locate_in_file(const char *path, uint64_t address)
{
    add_module(trace_module_id(path), text_format("%s", path));
    return (location)trace_module_id(path) << MODULE_SHIFT | (uint32_t)address;
}

static const char *module_path(location where)
{
    return module_of(where)->path;
}

/* With no bias, so that its addresses are those of the file. */
static Dwfl_Module *symbols_of(location where)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct module *module = module_of(where);
    if (module->path && !module->is_opened) {
        module->is_opened = true;
        Dwfl *session = dwfl_begin(&callbacks);
        module->symbols = dwfl_report_elf(session, module->path, module->path, -1, 0, true);
        dwfl_report_end(session, NULL, NULL);
    }
    return module->symbols;
}

/* Compilers tell copies apart with dots. GCC has "work.constprop.0" and, for a function's own
   variable, "lock.0"; Clang calls that "function.lock". */
static const char *demangle(const char *symbol, bool is_variable)
{
    const char *dot = strchr(symbol, '.');
    if (is_variable && dot && !isdigit((unsigned char)dot[1]) && !strstr(dot, ".lto_priv"))
        symbol = dot + 1;
    char *plain = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
    const char *name =
        plain ? text_format("%s", plain) : arena_text(lasting(), symbol, strcspn(symbol, ".@"));
    free(plain);
    return name;
}

const char *routine_name(location where)
{
    Dwfl_Module *symbols = symbols_of(where);
    const char *name = symbols ? dwfl_module_addrname(symbols, (uint32_t)where) : NULL;
    return name ? demangle(name, false) : NULL;
}

/* Code */

static site_id source_site(Dwarf_Die *unit, const char *file, uint64_t line, uint64_t column)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (!file)
        return 0;
    return site_at(find_source(directory ? directory : ".", file), (uint32_t)line,
                   (uint32_t)column);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

static site_id call_site(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL))
        return 0;
    return source_site(unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL),
                       number_of(inlined, DW_AT_call_line), number_of(inlined, DW_AT_call_column));
}

/* Adds a frame for each inlined call around ADDRESS. Yields the site in the function itself. */
static site_id add_inlined_frames(frame_list *frames, Dwarf_Die *unit, Dwarf_Addr address,
                                  site_id site)
{
    Dwarf_Die *lexical = NULL, *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &lexical);
    if (count > 0)
        count = dwarf_getscopes_die(lexical, &scopes);
    for (int i = 0; i < count; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
            list_push(lasting(), frames, (struct frame){site, dwarf_diename(&scopes[i])});
            site = call_site(unit, &scopes[i]);
        }
    free(lexical);
    free(scopes);
    return site;
}

/* libdw's own search needs .debug_aranges, which Clang does not write. */
static site_id find_site(frame_list *frames, Dwfl_Module *symbols, Dwarf_Addr address)
{
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; symbols && (unit = dwfl_module_nextcu(symbols, unit, &bias));) {
        Dwarf_Line *row =
            dwarf_haspc(unit, address - bias) > 0 ? dwarf_getsrc_die(unit, address - bias) : NULL;
        int line, column;
        if (row && !dwarf_lineno(row, &line) && !dwarf_linecol(row, &column))
            return add_inlined_frames(
                frames, unit, address - bias,
                source_site(unit, dwarf_linesrc(row, NULL, NULL), line, column));
    }
    return 0;
}

const frame_list *frames_returning_to(location where)
{
    static struct map *known;
    void **slot = cache_slot(&known, where);
    if (*slot)
        return *slot;
    frame_list *frames = *slot = NEW(lasting(), frame_list);
    location call = where ? where - 1 : 0;
    site_id site = find_site(frames, symbols_of(call), (uint32_t)call);
    if (!site && module_path(call))
        site = site_at(text_format("%s+%#" PRIx32, module_path(call), (uint32_t)call), 0, 0);
    list_push(lasting(), frames, (struct frame){site, routine_name(call)});
    return frames;
}

static bool is_plumbing(location where)
{
    const char *path = module_path(where), *name = path ? basename(path) : "";
    return !strcmp(name, LIBC_SO) || !strcmp(name, LIBRARY_NAME) ||
           (path && !strcmp(path, library_to_preload()));
}

static bool is_in_system_header(const struct frame *frame)
{
    static const char headers[] = "/usr/include/";
    return frame->site && !strncmp(locate(frame->site).file, headers, sizeof headers - 1);
}

frame_list user_frames(struct arena *arena, const location *returns, uint32_t depth)
{
    frame_list frames = {0};
    for (uint32_t i = 0; i < depth; i++) {
        if (is_plumbing(returns[i]))
            continue;
        list_each (frame, *frames_returning_to(returns[i])) {
            if (!is_in_system_header(frame))
                list_push(arena, &frames, *frame);
            if (frame->function && !strcmp(frame->function, "main"))
                return frames;
        }
    }
    return frames;
}

site_id chief_site(const frame_list *frames)
{
    list_each (frame, *frames)
        if (frame->site && !is_in_system_header(frame))
            return frame->site;
    return frames->count ? frames->at[0].site : 0;
}

/* Data */

static void name_variable(struct variable_name *name, location where)
{
    Dwfl_Module *symbols = symbols_of(where);
    GElf_Off offset;
    GElf_Sym entry;
    const char *symbol =
        symbols ? dwfl_module_addrinfo(symbols, (uint32_t)where, &offset, &entry, NULL, NULL, NULL)
                : NULL;
    if (!symbol || offset >= entry.st_size)
        return;
    name->symbol = name->path = demangle(symbol, true);
    struct module *module = module_of(where);
    if (!module->variables)
        module->variables = index_variables(symbols);
    const char *member = spell_member(module->variables, (uint32_t)where - offset, offset);
    if (member)
        name->path = text_format("%s%s", name->symbol, member);
    else if (offset)
        name->path = text_format("%s+%" PRIu64, name->symbol, offset);
}

const struct variable_name *variable_at(location where)
{
    static struct map *known;
    void **slot = cache_slot(&known, where);
    if (!*slot)
        name_variable(*slot = NEW(lasting(), struct variable_name), where);
    return *slot;
}
