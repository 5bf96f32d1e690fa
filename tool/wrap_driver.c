/* Running GCC's driver, and learning from it what a command means. Only the driver knows which
   of its options take a value, and what its specs add, so it is asked with -###, which prints the
   programs that it would run. That also tells which GCC it is. */
#include "messages.h"
#include "wrap.h"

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

struct compiler_command split_command(int count, char **words)
{
    struct compiler_command command = {0};
    int at = 0;
    do
        list_push(lasting(), &command.compiler, words[at++]);
    while (at < count && words[at][0] != '-' && words[at][0] != '@');
    while (at < count)
        list_push(lasting(), &command.arguments, words[at++]);
    command.expanded = expand_response_files(&command.arguments);
    return command;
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

bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* Answers must be in English, and must come from the compiler and not from a cache. */
static char **environment_for_questions(void)
{
    word_list variables = {0};
    list_push(lasting(), &variables, "LC_ALL=C");
    list_push(lasting(), &variables, "CCACHE_DISABLE=1");
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "LC_ALL=") && !starts_with(*variable, "CCACHE_DISABLE="))
            list_push(lasting(), &variables, *variable);
    return as_argv(variables);
}

/* The lines that the compiler prints when given QUESTION, and then ARGUMENTS. */
static word_list ask(const word_list *compiler, char *question, const word_list *arguments)
{
    word_list words = {0}, lines = {0};
    append_words(&words, compiler);
    list_push(lasting(), &words, question);
    append_words(&words, arguments);

    int error;
    struct pex_obj *child = pex_init(PEX_USE_PIPES, "racetype", NULL);
    if (pex_run_in_environment(child, PEX_SEARCH | PEX_STDERR_TO_STDOUT, words.at[0],
                               as_argv(words), environment_for_questions(), NULL, NULL, &error))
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

char *ask_for_program(const struct compiler_command *command, const char *name)
{
    word_list lines =
        ask(&command->compiler, text_format("-print-prog-name=%s", name), &(word_list){0});
    if (!lines.count)
        give_up("'%s' does not say where its '%s' is", command->compiler.at[0], name);
    return lines.at[lines.count - 1];
}

/* Null for a partial link, whose output is checked as part of the final one. */
static char *linker_output(char **words)
{
    const char *output = "a.out";
    for (; *words; words++)
        if (!strcmp(*words, "-r") || !strcmp(*words, "--relocatable"))
            return NULL;
        else if (words[1] && (!strcmp(*words, "-o") || !strcmp(*words, "--output")))
            output = *++words;
        else if (starts_with(*words, "--output="))
            output = strchr(*words, '=') + 1;
    return text_format("%s", output);
}

/* The program need not be the first word, because of -wrapper. */
static void read_step(struct plan *plan, const char *line)
{
    char **words = buildargv(line);
    plan->runs_programs = true;
    for (char **word = words; *word && **word != '-'; word++) {
        const char *program = lbasename(*word);
        if (!strcmp(program, "cc1"))
            plan->compiles_c = true;
        else if (!strcmp(program, "collect2") || !strcmp(program, "ld"))
            plan->linked_file = linker_output(word);
    }
    freeargv(words);
}

static const char *word_after(const char *line, const char *start)
{
    line += strlen(start);
    return arena_text(lasting(), line, strcspn(line, " "));
}

static struct plan read_plan(word_list lines)
{
    struct plan plan = {0};
    list_each (line, lines)
        if (starts_with(*line, "Target: "))
            plan.target = word_after(*line, "Target: ");
        else if (starts_with(*line, "gcc version "))
            plan.version = word_after(*line, "gcc version ");
        else if (plan.version && **line == ' ')
            read_step(&plan, *line);
    return plan;
}

struct plan ask_driver(const struct compiler_command *command)
{
    struct plan plan = read_plan(ask(&command->compiler, "-###", &command->arguments));
    if (plan.version && plan.target)
        return plan;
    /* The driver answers a query, or refuses an option, before it introduces itself. */
    plan = read_plan(ask(&command->compiler, "-###", &(word_list){0}));
    if (!plan.version || !plan.target)
        give_up("'%s' is not GCC, and racetype checks nothing without GCC",
                command->compiler.at[0]);
    return (struct plan){.target = plan.target, .version = plan.version};
}
