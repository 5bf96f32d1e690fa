/* Spells a lock inside a variable as C would, "table[3].lock", from the variable's DWARF type. */
#include "run.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>

/* DWARF from a broken file could lead in a circle. */
enum { DEEPEST = 64 };

struct variable_index {
    struct map *by_address;
    Dwarf_Addr bias;
};

static void index_variable(struct variable_index *index, Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_attr(variable, DW_AT_location, &attribute) &&
        !dwarf_getlocation(&attribute, &operations, &count) && count == 1 &&
        operations[0].atom == DW_OP_addr)
        *map_slot(index->by_address, AS_KEY(operations[0].number + index->bias)) =
            arena_copy(lasting(), variable, sizeof *variable);
}

static void index_scope(struct variable_index *index, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    if (depth > DEEPEST || dwarf_child(scope, &child))
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable)
            index_variable(index, &child);
        else if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
            index_scope(index, &child, depth + 1);
    } while (!dwarf_siblingof(&child, &child));
}

struct variable_index *index_variables(Dwfl_Module *module)
{
    struct variable_index *index = NEW(lasting(), struct variable_index);
    index->by_address = map_new(lasting());
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &index->bias));)
        index_scope(index, unit, 0);
    return index;
}

/* A place inside a variable, on the way in to the lock. */
struct descent {
    Dwarf_Die type;
    uint64_t offset;
    const char *spelling;
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           !dwarf_peel_type(type, type);
}

static bool enter_member(struct descent *descent)
{
    Dwarf_Die member, type;
    if (dwarf_child(&descent->type, &member))
        return false;
    do {
        Dwarf_Attribute attribute;
        Dwarf_Word start, size;
        if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &start) ||
            !type_of(&member, &type) || dwarf_aggregate_size(&type, &size) ||
            descent->offset - start >= size)
            continue;
        const char *name = dwarf_diename(&member);
        /* Reserved names are the inside of a library's lock, as in std::mutex. */
        if (name && name[0] == '_' && (name[1] == '_' || name[1] == 'M'))
            return false;
        if (name)
            descent->spelling = text_format("%s.%s", descent->spelling, name);
        descent->type = type;
        descent->offset -= start;
        return true;
    } while (!dwarf_siblingof(&member, &member));
    return false;
}

static Dwarf_Word extent_of(Dwarf_Die *range)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    if (!dwarf_formudata(dwarf_attr(range, DW_AT_count, &attribute), &number))
        return number;
    return dwarf_formudata(dwarf_attr(range, DW_AT_upper_bound, &attribute), &number) ? 0
                                                                                      : number + 1;
}

static bool enter_element(struct descent *descent)
{
    Dwarf_Die range;
    Dwarf_Word stride;
    if (dwarf_aggregate_size(&descent->type, &stride) || dwarf_child(&descent->type, &range))
        return false;
    do {
        Dwarf_Word extent = extent_of(&range);
        if (!extent || !(stride /= extent))
            return false;
        descent->spelling =
            text_format("%s[%" PRIu64 "]", descent->spelling, descent->offset / stride);
        descent->offset %= stride;
    } while (!dwarf_siblingof(&range, &range));
    return type_of(&descent->type, &descent->type);
}

/* The descent ends at the lock, since glibc's are unions or integers. */
const char *spell_member(struct variable_index *index, uint64_t address, uint64_t offset)
{
    Dwarf_Die *variable = map_get(index->by_address, AS_KEY(address));
    struct descent descent = {.offset = offset, .spelling = ""};
    if (!variable || !type_of(variable, &descent.type))
        return NULL;
    for (int depth = 0; depth < DEEPEST; depth++) {
        int tag = dwarf_tag(&descent.type);
        bool is_record = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        if (!(is_record ? enter_member(&descent)
                        : tag == DW_TAG_array_type && enter_element(&descent)))
            break;
    }
    return descent.offset ? NULL : descent.spelling;
}
