/* Everything that the command says to its user, and its exit status. */
#ifndef RACETYPE_MESSAGES_H
#define RACETYPE_MESSAGES_H

#include "arguments.h"

#include <stdio.h>

enum exit_status { EXIT_CLEAN = 0, EXIT_FINDINGS = 1, EXIT_TROUBLE = 2 };

/* A line on standard error, in GCC's form. It is in colour on a terminal, unless NO_COLOR is set or
   GCC_COLORS is empty. TAG may be null. */
void print_headline(struct place place, enum severity severity, const char *text, const char *tag);
void print_note(struct place place, const char *text);

/* Prints "racetype: error: ...". The second also exits with EXIT_TROUBLE. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void give_up(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints "racetype: warning: ...", and "racetype: note: ...". */
void caution(const char *format, ...) PRINTF_LIKE(1, 2);
void inform(const char *format, ...) PRINTF_LIKE(1, 2);

/* Names come from users' files, and must neither start a new line nor drive the terminal. */
void print_safely(FILE *out, const char *text);
/* "file:line:column:", as far as they are known. */
const char *spell_place(struct place place);
/* "1 file", "2 files". */
const char *counted(uint32_t count, const char *noun);

#endif
