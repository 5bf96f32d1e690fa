/* Where GCC comes in: start-up, and the pass. The pass runs just after SSA is built, when every
   body is in view and nothing has been inlined, at every optimisation level. */
#include "adapter.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int plugin_is_GPL_compatible;

plugin_options options;

static void (*parse_file)();

static void parse_and_collect()
{
    want_events(false);
    parse_file();
    want_events(false);
    finish_annotations();
    anchor_unused();
}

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

    opt_pass *displaced = nullptr;

    unsigned execute(function *) final
    {
        ir_unit unit = {};
        finding_list findings = {};
        check_options checking = {};
        checking.strict = options.strict;
        lower_unit(&unit, !options.infer && !options.strict);
        if (maybe_get_identifier("racetype_annotations_have_vanished_"))
            finding_add(&findings, TAG_LIMIT, UNKNOWN_LOCATION,
                        "'%s' was preprocessed without the plugin, so its annotations are gone",
                        unit.name);
        if (options.infer) {
            emit_recording(&unit, options.strict);
        } else {
            check_unit(&unit, &checking, &findings);
            check_order(&unit, &findings);
            emit_summary(&unit);
        }
        report_findings(findings);
        if (release_unused())
            symtab->remove_unreachable_nodes(nullptr);
        forget_collected();
        end_lasting_arena();
        return displaced ? displaced->execute(nullptr) : 0;
    }
};

} // namespace

/* -fsyntax-only runs no pass, and so would pass anything. The driver has sent the output to
   /dev/null already. */
static void run_passes_anyway(void *, void *)
{
    flag_syntax_only = 0;
}

/* Enough to tell whether two GCCs have the same insides. GCC's own comparison also wants the same
   configuration, which a relocated compiler such as conda's does not have. */
static const char *describe(const plugin_gcc_version *version)
{
    static const char option[] = "--target=";
    const char *target = strstr(version->configuration_arguments, option);
    const char *release = text_format("GCC %s %s", version->basever, version->datestamp);
    if (!target)
        return release;
    target += strlen(option);
    return text_format("%s (%.*s)", release, (int)strcspn(target, " "), target);
}

/* The build and the installation both leave a directory of our headers beside the plugin. */
static void offer_headers(const char *plugin_path)
{
    char *path = lrealpath(plugin_path);
    path[lbasename(path) - path] = '\0';
    add_path(reconcat(path, path, "include", nullptr), INC_AFTER, false, false);
}

/* Under -flto, an early pass drops typedef names and the insides of pointed-to structs, to make
   the stream smaller. Nothing before our pass depends on that, so ours runs it when it has done.
   That also spares GCC the visit to every function that follows each pass. */
static void postpone_freeing_of_types(check_pass *ours)
{
    opt_pass **link = &g->get_passes()->all_small_ipa_passes;
    while (*link != ours && strcmp((*link)->name, "*free_lang_data") != 0)
        link = &(*link)->next;
    if (*link == ours)
        return;
    ours->displaced = *link;
    *link = (*link)->next;
}

static void check_c(const char *plugin)
{
    check_pass *check = new check_pass;
    register_pass_info pass = {check, "build_ssa_passes", 1, PASS_POS_INSERT_AFTER};
    register_callback(plugin, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
    postpone_freeing_of_types(check);
    /* RT_UNCHECKED is known by the macro that a location came out of. */
    cpp_get_options(parse_in)->track_macro_expansion = 2;
    register_callback(plugin, PLUGIN_START_UNIT, run_passes_anyway, nullptr);
    collect_annotations(plugin);
    parse_file = lang_hooks.parse_file;
    lang_hooks.parse_file = parse_and_collect;
    support_precompiled_headers();
}

/* All of GCC's symbols are weak in the plugin, so that it loads into any compiler, and gets as far
   as this. Nothing but error may be called until the compiler is known to be the right one. */
EXPORTED int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version)
{
    const char *built_for = describe(&gcc_version), *met = describe(version);
    if (strcmp(built_for, met) != 0) {
        error("%s", text_format("racetype was built for %s, but this is %s; in racetype's sources, "
                                "run 'make' or 'make install' with CC set to this compiler",
                                built_for, met));
        return 1;
    }
    for (int i = 0; i < plugin->argc; i++)
        if (const char *wrong =
                take_plugin_argument(&options, plugin->argv[i].key, plugin->argv[i].value))
            error_at(UNKNOWN_LOCATION, "%s", wrong);
    if (!lang_GNU_C() && !lang_GNU_CXX() && !lang_GNU_OBJC())
        return 0;
    offer_headers(plugin->full_name);
    announce_annotations(plugin->base_name);
    if (lang_GNU_C())
        check_c(plugin->base_name);
    else
        drop_annotations(plugin->base_name, options.severities[TAG_LIMIT] == SEVERITY_OFF);
    return 0;
}
