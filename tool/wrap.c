/* racetype wrap: stands in for the compiler. A compile gets the plugin that fits its GCC. A link
   is followed by `racetype check` on what it made, which is removed unless the check passes. */
#include "wrap.h"
#include "commands.h"
#include "own_files.h"
#include "store.h"

#include <argp.h>
#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct request {
    word_list plugin_arguments, check_options;
    struct compiler_command command;
};

enum { KEY_WARN = 256, KEY_OFF, KEY_STRICT, KEY_INFER, KEY_CHECK };

static const struct argp_option options[] = {
    {"warn", KEY_WARN, "TAG,...", OPTION_ARG_OPTIONAL, "Warnings instead of errors", 0},
    {"off", KEY_OFF, "TAG,...", 0, "Do not report these", 0},
    {"strict", KEY_STRICT, NULL, 0, "Require a discipline for all shared data", 0},
    {"infer", KEY_INFER, NULL, 0, "Infer contracts across files, and report at the link", 0},
    {"check", KEY_CHECK, "OPTION", 0, "Give OPTION to 'racetype check', as in --check=--races", 0},
    {0},
};

static const char argument_prefix[] = "-fplugin-arg-racetype-";

static void add_plugin_argument(struct request *request, int key, const char *value)
{
    const char *name = options[key - KEY_WARN].name;
    list_push(lasting(), &request->plugin_arguments,
              text_format("%s%s%s%s", argument_prefix, name, value ? "=" : "", value ? value : ""));
}

static error_t read_option(int key, char *value, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case KEY_WARN:
    case KEY_OFF:
    case KEY_STRICT:
    case KEY_INFER:
        add_plugin_argument(request, key, value);
        return 0;
    case KEY_CHECK:
        list_push(lasting(), &request->check_options, value);
        return 0;
    case ARGP_KEY_ARGS:
        request->command = split_command(state->argc - state->next, state->argv + state->next);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no compiler is named");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* The build leaves one plugin beside the command. Installation keeps one for each GCC. */
static const char *plugin_for(const struct plan *plan, const char *compiler)
{
    const char *fitting = own_file(text_format("%s/%s/racetype.so", plan->target, plan->version));
    if (!access(fitting, R_OK))
        return fitting;
    const char *built = own_file("racetype.so");
    if (!access(built, R_OK))
        return built;
    give_up("no plugin is installed for GCC %s (%s): %s is missing; "
            "in racetype's sources, run 'make install CC=%s'",
            plan->version, plan->target, fitting, compiler);
}

static bool loads_plugin(const struct compiler_command *command)
{
    list_each (word, command->expanded) {
        if (!starts_with(*word, "-fplugin="))
            continue;
        const char *name = lbasename(*word + strlen("-fplugin="));
        if (!strcmp(name, "racetype") || !strcmp(name, "racetype.so"))
            return true;
    }
    return false;
}

/* GCC wants a plugin named before its arguments, and the command may have some of its own. The
   plugin goes by path, because only then does ccache notice when it changes. */
static word_list with_plugin(const struct request *request, const struct plan *plan,
                             const word_list *arguments)
{
    const struct compiler_command *command = &request->command;
    word_list words = {0};
    append_words(&words, &command->compiler);
    if (!loads_plugin(command))
        list_push(lasting(), &words,
                  text_format("-fplugin=%s", plugin_for(plan, command->compiler.at[0])));
    append_words(&words, arguments);
    append_words(&words, &request->plugin_arguments);
    return words;
}

/* What must not outlive this process, however it exits. */
static const char *unchecked_output, *response_file;

static void remove_leftovers(void)
{
    if (unchecked_output)
        unlink_if_ordinary(unchecked_output);
    if (response_file)
        unlink(response_file);
}

/* Arguments that came from a response file may be too long for a command line. */
static word_list in_response_file(word_list arguments)
{
    response_file = make_temp_file(".args");
    FILE *file = fopen(response_file, "w");
    if (!file || writeargv(as_argv(arguments), file) || fclose(file))
        give_up("cannot write %s: %s", response_file, strerror(errno));
    word_list words = {0};
    list_push(lasting(), &words, text_format("@%s", response_file));
    return words;
}

/* What is a warning or silent in a compile is so in the link too. */
static void add_severities(word_list *check, const word_list *words)
{
    list_each (word, *words) {
        const char *name = *word + strnlen(*word, strlen(argument_prefix));
        if (starts_with(*word, argument_prefix) &&
            (starts_with(name, "warn") || starts_with(name, "off=")))
            list_push(lasting(), check, text_format("--%s", name));
    }
}

static int check_link(const struct request *request, const struct plan *plan)
{
    word_list files = files_of_link(&request->command, plan);
    if (!files.count && plan->compiles_c)
        give_up("cannot check %s: the link discarded the section %s; keep it in the linker "
                "script, or compile with -c first",
                plan->linked_file, STORE_SECTION);
    if (!files.count) {
        caution("%s was not checked: none of it was compiled as C through racetype",
                plan->linked_file);
        return EXIT_CLEAN;
    }
    word_list check = {0};
    list_push(lasting(), &check, "racetype check");
    add_severities(&check, &request->command.expanded);
    add_severities(&check, &request->plugin_arguments);
    append_words(&check, &request->check_options);
    list_push(lasting(), &check, "--");
    append_words(&check, &files);
    return run_check((int)check.count, as_argv(check));
}

static int strip_output(const struct request *request, const struct plan *plan, char *option)
{
    word_list strip = {0};
    list_push(lasting(), &strip, ask_for_program(&request->command, "strip"));
    list_push(lasting(), &strip, option);
    list_push(lasting(), &strip, "--");
    list_push(lasting(), &strip, plan->linked_file);
    return run_words(strip);
}

/* Not so after -Wl,--version, or with -o /dev/null. An older file of that name is not ours. */
static bool was_written(const char *path, const struct stat *before)
{
    struct stat now;
    return !stat(path, &now) && S_ISREG(now.st_mode) &&
           (now.st_ino != before->st_ino || now.st_ctim.tv_sec != before->st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != before->st_ctim.tv_nsec);
}

static int link_and_check(const struct request *request, const struct plan *plan)
{
    atexit(remove_leftovers);
    word_list arguments = request->command.expanded;
    char *strip_option = remove_stripping(&arguments);
    arguments = strip_option ? in_response_file(arguments) : request->command.arguments;

    struct stat before = {0};
    stat(plan->linked_file, &before);
    int status = run_words(with_plugin(request, plan, &arguments));
    if (status || !was_written(plan->linked_file, &before))
        return status;

    unchecked_output = plan->linked_file;
    status = check_link(request, plan);
    if (!status && strip_option)
        status = strip_output(request, plan, strip_option);
    if (!status)
        unchecked_output = NULL;
    return status;
}

int run_wrap(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = read_option,
        .args_doc = "COMPILER [ARG...]",
        .doc = "Runs GCC with the plugin, and checks the whole program at each link."
               "\vTo check a build without changing it:  make CC=\"racetype wrap gcc\"",
    };
    struct request request = {0};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &request);

    const struct compiler_command *command = &request.command;
    struct plan plan = ask_driver(command);
    if (plan.linked_file)
        return link_and_check(&request, &plan);
    if (plan.runs_programs)
        exec_words(with_plugin(&request, &plan, &command->arguments));
    word_list unchanged = command->compiler;
    append_words(&unchanged, &command->arguments);
    exec_words(unchanged);
}
