/* Turns addresses into locations, which address randomisation does not change. Naming them is left
   to the command. _dl_find_object takes no lock, so this is safe during dlopen. */
#include "runtime.h"

#include <dlfcn.h>
#include <link.h>

static char program_path[PATH_MAX];
static table recorded_modules;

uint64_t find_program(void)
{
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        program_path[0] = '\0';
    return trace_mix(0, trace_module_id(program_path));
}

static void record_module(uint32_t id, const char *path)
{
    struct module_record *record =
        record_with_path(offsetof(struct module_record, path), path, path[0] != '/');
    record->id = id;
    record_finish(&record->head, RECORD_MODULE);
}

location locate_address(const void *address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found))
        return 0;
    const struct link_map *module = found.dlfo_link_map;
    const char *path = module->l_name[0] ? module->l_name : program_path;
    uint32_t id = trace_module_id(path);
    _Atomic bool *is_recorded = table_entry(&recorded_modules, id, sizeof *is_recorded);
    if (!*is_recorded) {
        record_module(id, path);
        *is_recorded = true;
    }
    return (location)id << MODULE_SHIFT | (uint32_t)((uintptr_t)address - module->l_addr);
}
