/* GCC's headers, in the order that they need, and every difference between its versions. */
#ifndef RACETYPE_COMPAT_H
#define RACETYPE_COMPAT_H

/* cfghooks.h has an enum of this name, which we never use. */
#define ir_type gcc_ir_type

#include "gcc-plugin.h"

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

#undef ir_type

/* lto1 loads the plugin too, and has no C front end. */
extern cpp_reader *parse_in __attribute__((weak));
extern tree lookup_name(tree) __attribute__((weak));
extern tree identifier_global_tag(tree) __attribute__((weak));

#endif
