/* Learning from GCC's driver what a command means. Only the driver knows which of its options take
   a value, and what its specs add, so it is asked with -###, which prints the programs that it
   would run. That also tells which GCC it is. */
#include "messages.h"
#include "wrap.h"

#include <libiberty/libiberty.h>
#include <string.h>
#include <unistd.h>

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
    word_list words = {0};
    append_words(&words, compiler);
    list_push(lasting(), &words, question);
    append_words(&words, arguments);
    return lines_of_output(words, environment_for_questions());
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

static void read_link(struct plan *plan, char **words)
{
    plan->linked_file = linker_output(words);
    while (*++words)
        list_push(lasting(), &plan->linker_arguments, text_format("%s", *words));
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
            read_link(plan, word);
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
