/* Command lines as lists of words, and running them with libiberty. */
#include "words.h"
#include "messages.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128 };

void append_words(word_list *words, const word_list *more)
{
    list_each (word, *more)
        list_push(lasting(), words, *word);
}

char **as_argv(word_list words)
{
    char **argv = NEW_ARRAY(lasting(), char *, words.count + 1);
    return memcpy(argv, words.at, words.count * sizeof *argv);
}

word_list expand_response_files(const word_list *words)
{
    word_list named = {0}, expanded = {0};
    list_push(lasting(), &named, "racetype");
    append_words(&named, words);
    int argc = (int)named.count;
    char **argv = as_argv(named);
    expandargv(&argc, &argv);
    for (int i = 1; i < argc; i++)
        list_push(lasting(), &expanded, argv[i]);
    return expanded;
}

static _Noreturn void cannot_run(const char *program, int error)
{
    give_up("cannot run '%s': %s", program, strerror(error));
}

int run_words(word_list words)
{
    int status, error;
    if (pex_one(PEX_SEARCH | PEX_LAST, words.at[0], as_argv(words), "racetype", NULL, NULL, &status,
                &error))
        cannot_run(words.at[0], error);
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
}

void exec_words(word_list words)
{
    execvp(words.at[0], as_argv(words));
    cannot_run(words.at[0], errno);
}

word_list lines_of_output(word_list words, char **environment)
{
    word_list lines = {0};
    int error;
    struct pex_obj *child = pex_init(PEX_USE_PIPES, "racetype", NULL);
    if (pex_run_in_environment(child, PEX_SEARCH | PEX_STDERR_TO_STDOUT, words.at[0],
                               as_argv(words), environment, NULL, NULL, &error))
        cannot_run(words.at[0], error);
    FILE *answer = pex_read_output(child, false);
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, answer) > 0)
        list_push(lasting(), &lines, arena_text(lasting(), line, strcspn(line, "\n")));
    free(line);
    pex_free(child);
    return lines;
}
