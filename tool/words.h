/* Command lines, and running them. A program that cannot be started ends racetype. */
#ifndef RACETYPE_WORDS_H
#define RACETYPE_WORDS_H

#include "base.h"

/* In the lasting arena, with no null at the end. */
typedef LIST(char *) word_list;

void append_words(word_list *words, const word_list *more);
char **as_argv(word_list words);
word_list expand_response_files(const word_list *words);

/* Yields the exit status, as a shell would give it. */
int run_words(word_list words);
_Noreturn void exec_words(word_list words);
/* What the program prints on both its outputs. */
word_list lines_of_output(word_list words, char **environment);

#endif
