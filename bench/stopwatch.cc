/* A second plugin, which prints the processor time of racetype's pass. GCC's own -ftime-report
   counts in hundredths of a second, and the pass seldom takes that long. */
#include <gcc-plugin.h>
#include <tree-pass.h>

int plugin_is_GPL_compatible;

static void on_pass(void *pass, void *)
{
    static clock_t start;
    if (start)
        fprintf(stderr, "stopwatch: %f\n", double(clock() - start) / CLOCKS_PER_SEC);
    start = strcmp(static_cast<opt_pass *>(pass)->name, "racetype") == 0 ? clock() : 0;
}

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *)
{
    register_callback(plugin->base_name, PLUGIN_PASS_EXECUTION, on_pass, nullptr);
    return 0;
}
