/* Where GCC comes in: start-up, and the pass. The pass runs just after SSA is built, when every
   body is in view and nothing has been inlined, at every optimisation level. */
#include "adapter.h"

#include "plugin-version.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int plugin_is_GPL_compatible;

static plugin_options options;

namespace
{

const pass_data pass_description = {
    SIMPLE_IPA_PASS, "racetype", OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0};

class check_pass : public simple_ipa_opt_pass
{
  public:
    check_pass() : simple_ipa_opt_pass(pass_description, g)
    {
    }

    unsigned execute(function *) final
    {
        ir_unit unit = {};
        finding_list findings = {};
        check_options checking = {};
        checking.strict = options.strict;
        lower_unit(&unit);
        check_unit(&unit, &checking, &findings);
        check_order(&unit, &findings);
        emit_summary(&unit);
        if (!options.infer)
            report_findings(findings, options);
        return release_unused_functions() ? TODO_remove_functions : 0;
    }
};

} // namespace

/* -fsyntax-only runs no pass, and so would pass anything. The driver has sent the output to
   /dev/null already. */
static void run_passes_anyway(void *, void *)
{
    flag_syntax_only = 0;
}

EXPORTED int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version)
{
    if (strcmp(version->basever, gcc_version.basever) != 0) {
        error("racetype was built for GCC %s, not %s", gcc_version.basever, version->basever);
        return 1;
    }
    for (int i = 0; i < plugin->argc; i++)
        if (const char *wrong =
                take_plugin_argument(&options, plugin->argv[i].key, plugin->argv[i].value))
            error_at(UNKNOWN_LOCATION, "%s", wrong);
    if (!lang_GNU_C())
        return 0;
    register_pass_info pass = {new check_pass, "build_ssa_passes", 1, PASS_POS_INSERT_AFTER};
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
    register_callback(plugin->base_name, PLUGIN_START_UNIT, run_passes_anyway, nullptr);
    collect_annotations(plugin->base_name);
    keep_unused_functions(plugin->base_name);
    return 0;
}
