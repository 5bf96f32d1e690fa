/* The subcommands of racetype. Each is a row of the table in main.c. */
#ifndef RACETYPE_COMMANDS_H
#define RACETYPE_COMMANDS_H

#include "messages.h"

/* A subcommand yields the exit status. ARGV[0] is "racetype NAME", and argp is set up, so that
   argp_parse gives it --help and --version, and exits with EXIT_TROUBLE on a bad option. */
int run_check(int argc, char **argv);
int run_graph(int argc, char **argv);
int run_infer(int argc, char **argv);
int run_run(int argc, char **argv);
int run_confirm(int argc, char **argv);
int run_wrap(int argc, char **argv);

#endif
