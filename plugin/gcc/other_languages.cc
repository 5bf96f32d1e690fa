/* C++ and Objective-C, which share headers and options with C but are not checked. Annotations
   are accepted and dropped, and the first of them gets a note, so that nobody takes silence for
   a clean result. A note is no warning, and so breaks no build. */
#include "adapter.h"

static bool is_told;
static void (*next_pragma_hook)(cpp_reader *, location_t);

static void tell(location_t location)
{
    if (!is_told)
        inform(location, "racetype does not check %s; annotations have no effect in this file",
               c_dialect_objc() ? "Objective-C" : "C++");
    is_told = true;
}

static tree drop_attribute(tree *node, tree, tree, int, bool *no_add)
{
    tell(DECL_P(*node) ? DECL_SOURCE_LOCATION(*node) : input_location);
    *no_add = true;
    return NULL_TREE;
}

static void drop_pragma(cpp_reader *reader, location_t location)
{
    if (is_our_pragma(reader))
        tell(location);
    else if (next_pragma_hook)
        next_pragma_hook(reader, location);
}

static void register_droppers(void *, void *)
{
    register_attributes(drop_attribute);
}

static void install_hook(void *, void *)
{
    cpp_callbacks *callbacks = cpp_get_callbacks(parse_in);
    next_pragma_hook = callbacks->def_pragma;
    callbacks->def_pragma = drop_pragma;
}

void drop_annotations(const char *plugin, bool quietly)
{
    is_told = quietly;
    register_callback(plugin, PLUGIN_ATTRIBUTES, register_droppers, nullptr);
    register_callback(plugin, PLUGIN_START_UNIT, install_hook, nullptr);
}
