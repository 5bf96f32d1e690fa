/* The subcommands of racetype, and what they share. Each is a row of the table in main.c. */
#ifndef RACETYPE_COMMANDS_H
#define RACETYPE_COMMANDS_H

#include "base.h"

enum exit_status { EXIT_CLEAN = 0, EXIT_FINDINGS = 1, EXIT_TROUBLE = 2 };

/* A subcommand yields the exit status. ARGV[0] is "racetype NAME", and argp is set up, so that
   argp_parse gives it --help and --version, and exits with EXIT_TROUBLE on a bad option. */
int run_check(int argc, char **argv);
int run_graph(int argc, char **argv);
int run_infer(int argc, char **argv);
int run_run(int argc, char **argv);
int run_confirm(int argc, char **argv);
int run_wrap(int argc, char **argv);

/* Prints "racetype: error: ...". The second also exits with EXIT_TROUBLE. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void give_up(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints "racetype: warning: ...". */
void caution(const char *format, ...) PRINTF_LIKE(1, 2);

/* The absolute path of a file that the build leaves beside the command, and that the
   installation keeps there. It need not exist. */
char *own_file(const char *name);

#endif
