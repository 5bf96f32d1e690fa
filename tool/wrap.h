/* What `racetype wrap` needs to know of the compiler command that it is given. */
#ifndef RACETYPE_WRAP_H
#define RACETYPE_WRAP_H

#include "words.h"

/* ---- wrap_driver.c ---- */

struct compiler_command {
    word_list compiler;  /* Up to the first option: "ccache gcc", and any inputs that follow. */
    word_list arguments; /* The rest, as given. */
    word_list expanded;  /* The rest, with response files read. */
};

struct compiler_command split_command(int count, char **words);

/* What GCC's driver would do. */
struct plan {
    const char *target, *version;
    bool runs_programs; /* Not so for a query such as -dumpversion, or a bad option. */
    bool compiles_c;
    char *linked_file; /* Null unless there is a final link. */
    word_list linker_arguments;
};

/* Gives up unless the compiler is a GCC. */
struct plan ask_driver(const struct compiler_command *command);
/* The path of the compiler's own NAME, such as its strip. */
char *ask_for_program(const struct compiler_command *command, const char *name);

/* ---- wrap_strip.c ---- */

/* Takes out of ARGUMENTS whatever has the linker strip its output. Yields the option with which
   strip does the same, or null if there was nothing to take out. */
char *remove_stripping(word_list *arguments);

/* ---- wrap_link.c ---- */

/* The files whose summaries describe what COMMAND has linked: none if they are lost. */
word_list files_of_link(const struct compiler_command *command, const struct plan *plan);

#endif
