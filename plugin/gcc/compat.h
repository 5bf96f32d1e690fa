/* GCC's headers, in the order that they need, and every difference between its versions. */
#ifndef RACETYPE_COMPAT_H
#define RACETYPE_COMPAT_H

/* cfghooks.h has an enum of this name, which we never use. */
#define ir_type gcc_ir_type

/* GCC 16 needs this, and its system.h allows a standard header only when asked. */
#define INCLUDE_VECTOR

#include "gcc-plugin.h"
#include "plugin-version.h"

#include "backend.h"
#include "tree.h"
#include "c-family/c-common.h"
#include "gimple.h"
#include "tree-pass.h"
#include "ssa.h"
#include "cgraph.h"
#include "diagnostic.h"
#include "context.h"
#include "attribs.h"
#include "cfgloop.h"
#include "fold-const.h"
#include "gimple-iterator.h"
#include "gimple-predict.h"
#include "langhooks.h"
#include "tree-cfg.h"
#include "c-family/c-pragma.h"
#include "incpath.h"
#include "pass_manager.h"
#include "target.h"

#if GCCPLUGIN_VERSION_MAJOR >= 16
#include "diagnostics/metadata.h"
#else
#include "diagnostic-metadata.h"
#endif

#undef ir_type

/* Until GCC 16 is the oldest. */
#if GCCPLUGIN_VERSION_MAJOR < 16
namespace diagnostics
{
using metadata = diagnostic_metadata;
}
#endif

/* Until GCC 12 is the oldest. */
#if GCCPLUGIN_VERSION_MAJOR < 12
#define BUILT_IN_DYNAMIC_OBJECT_SIZE BUILT_IN_OBJECT_SIZE
#endif

/* Until GCC 14 is the oldest. */
#if GCCPLUGIN_VERSION_MAJOR < 14
inline void ATTRIBUTE_GCC_DIAG(3, 4)
    error_meta(rich_location *location, const diagnostic_metadata &metadata, const char *format,
               ...)
{
    diagnostic_info diagnostic;
    va_list arguments;
    va_start(arguments, format);
    diagnostic_set_info(&diagnostic, format, &arguments, location, DK_ERROR);
    diagnostic.metadata = &metadata;
    diagnostic_report_diagnostic(global_dc, &diagnostic);
    va_end(arguments);
}

inline location_t expansion_point_of(const line_map_macro *map)
{
    return MACRO_MAP_EXPANSION_POINT_LOCATION(map);
}

inline void set_show_cwe(bool is_shown)
{
    global_dc->show_cwe = is_shown;
}
#else
inline location_t expansion_point_of(const line_map_macro *map)
{
    return map->get_expansion_point_location();
}

inline void set_show_cwe(bool is_shown)
{
    global_dc->set_show_cwe(is_shown);
}
#endif

#endif
