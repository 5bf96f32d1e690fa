/* While any plugin is loaded, GCC looks for callbacks at every declaration and struct specifier,
   and around every pass of every function. If ours is the only one, that is turned on only when
   needed. */
#include "adapter.h"

#include "opts.h"
#include "toplev.h"

static bool is_only_plugin()
{
    unsigned plugins = 0;
    for (unsigned i = 0; i < save_decoded_options_count; i++)
        plugins += save_decoded_options[i].opt_index == OPT_fplugin_;
    return plugins == 1;
}

void want_events(bool is_wanted)
{
    static const bool may_stop = is_only_plugin();
    flag_plugin_added = is_wanted || !may_stop;
}
