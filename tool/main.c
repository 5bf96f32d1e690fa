/* The racetype command: finds the subcommand, and hands it the rest of the arguments. */
#include "commands.h"

#include <argp.h>
#include <errno.h>
#include <libelf.h>
#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *purpose;
} commands[] = {
    {"check", run_check, "check objects, archives, libraries and programs as a whole"},
    {"wrap", run_wrap, "run GCC with the plugin, and check each link"},
    {"graph", run_graph, "write the lock-order graph as DOT"},
    {"infer", run_infer, "write the missing annotations as a patch"},
    {"run", run_run, "run a program: predict deadlocks, and report a real one instead of hanging"},
    {"confirm", run_confirm, "steer a program into each predicted deadlock"},
    {NULL, NULL, NULL},
};

static void print_help(FILE *out)
{
    fputs("Usage: racetype COMMAND [ARG...]\n"
          "Finds data races and deadlocks in C programs.\n\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-9s %s\n", command->name, command->purpose);
    fputs("\n'racetype COMMAND --help' lists a command's options.\n"
          "The exit status is 0 when clean, 1 with findings, 2 when racetype could not check.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    if (!argc) {
        print_help(stderr);
        return EXIT_TROUBLE;
    }
    if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h")) {
        print_help(stdout);
        return EXIT_CLEAN;
    }
    if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
        puts(argp_program_version);
        return EXIT_CLEAN;
    }
    for (const struct command *command = commands; command->name; command++)
        if (!strcmp(argv[0], command->name)) {
            argv[0] = text_format("racetype %s", command->name);
            return command->run(argc, argv);
        }
    give_up("unknown command '%s'; 'racetype --help' lists them", argv[0]);
}

int main(int argc, char **argv)
{
    /* Whole lines, so that the reports of a parallel build do not mingle. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    argp_program_version = "racetype " RACETYPE_VERSION;
    argp_err_exit_status = EXIT_TROUBLE;
    elf_version(EV_CURRENT);
    int status = dispatch(argc - 1, argv + 1);
    /* Half a patch or graph must not pass for a whole one. */
    if (fflush(stdout) || ferror(stdout))
        give_up("cannot write to standard output: %s", strerror(errno));
    return status;
}
