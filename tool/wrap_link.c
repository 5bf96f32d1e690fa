/* Finding the summaries of a link. They are a debugging section, so the linker's output holds
   those of exactly the objects and archive members that went into it, even after link-time
   optimisation. But a linker script may discard them, and shared libraries keep their own. */
#include "wrap.h"
#include "objects.h"

#include <fcntl.h>
#include <gelf.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add_needed_in_section(Elf *elf, Elf_Scn *section, word_list *names)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (name)
            list_push(lasting(), names, text_format("%s", name));
    }
}

/* The names under which FILE will ask for its shared libraries. */
static word_list needed_libraries(const char *file)
{
    word_list names = {0};
    int descriptor = open(file, O_RDONLY);
    if (descriptor < 0)
        return names;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        add_needed_in_section(elf, section, &names);
    elf_end(elf);
    close(descriptor);
    return names;
}

/* The value of the linker's OPTION, if the word at AT gives it: joined, after '=', or next. */
static const char *option_value(const word_list *words, uint32_t at, const char *option)
{
    const char *word = words->at[at] + starts_with(words->at[at], "--");
    const char *rest = without_start(word, option);
    if (rest == word)
        return NULL;
    return *rest ? without_start(rest, "=") : at + 1 < words->count ? words->at[at + 1] : NULL;
}

/* Where the linker looks for libraries, and where those that it is given by path are. */
static word_list library_directories(const word_list *words)
{
    static const char *const options[] = {"-L", "-library-path", "-rpath-link", "-rpath"};
    word_list directories = {0};
    for (uint32_t at = 0; at < words->count; at++) {
        const char *word = words->at[at], *path = NULL;
        for (size_t i = 0; !path && i < COUNT_OF(options); i++)
            path = option_value(words, at, options[i]);
        if (!path && word[0] != '-' && strstr(lbasename(word), ".so"))
            path = text_format("%.*s.", (int)(lbasename(word) - word), word);
        for (char *rest = path ? text_format("%s", path) : NULL; rest;)
            list_push(lasting(), &directories, strsep(&rest, ":"));
    }
    return directories;
}

static char *find_library(char *name, const word_list *directories)
{
    if (strchr(name, '/'))
        return name;
    list_each (directory, *directories) {
        char *path = text_format("%s/%s", *directory, name);
        if (!access(path, R_OK))
            return path;
    }
    return NULL;
}

/* SEEN holds real paths, so that a file reached twice counts once. */
static void add_if_summarised(word_list *files, struct map *seen, char *path)
{
    char *real = path ? realpath(path, NULL) : NULL;
    if (real && !map_get(seen, real) && has_summaries(path)) {
        *map_slot(seen, text_format("%s", real)) = path;
        list_push(lasting(), files, path);
    }
    free(real);
}

word_list files_of_link(const struct compiler_command *command, const struct plan *plan)
{
    word_list words = {0}, files = {0};
    append_words(&words, &command->compiler);
    append_words(&words, &command->expanded);
    struct map *seen = map_new_by_text(lasting());

    add_if_summarised(&files, seen, plan->linked_file);
    if (!files.count) {
        /* The objects that the same command compiled are gone by now. */
        if (plan->compiles_c)
            return files;
        list_each (word, words)
            add_if_summarised(&files, seen, *word);
    }

    word_list directories = library_directories(&plan->linker_arguments);
    word_list wanted = needed_libraries(plan->linked_file);
    for (uint32_t at = 0; at < wanted.count; at++) {
        uint32_t known = files.count;
        add_if_summarised(&files, seen, find_library(wanted.at[at], &directories));
        if (files.count > known) {
            word_list more = needed_libraries(files.at[known]);
            append_words(&wanted, &more);
        }
    }
    return files;
}
