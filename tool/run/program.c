/* Finds the program, refuses one that would not load the library, and makes its environment. */
#include "run.h"

#include "../own_files.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Linux's own limits on a script's first line, and on scripts that interpret scripts. */
enum { FIRST_LINE_SIZE = 256, MOST_INTERPRETERS = 5 };

static bool is_runnable(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

/* As execvp would; or null. */
static const char *search_path(const char *name)
{
    if (strchr(name, '/'))
        return name;
    const char *variable = getenv("PATH");
    char *rest = text_format("%s", variable ? variable : "/bin:/usr/bin");
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        const char *path = text_format("%s/%s", *directory ? directory : ".", name);
        if (is_runnable(path))
            return path;
    }
    return NULL;
}

static bool is_static(int file)
{
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    size_t count = 0;
    bool is_so = elf && elf_kind(elf) == ELF_K_ELF && !elf_getphdrnum(elf, &count);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (gelf_getphdr(elf, (int)i, &header) && header.p_type == PT_INTERP)
            is_so = false;
    }
    elf_end(elf);
    return is_so;
}

static const char *interpreter_of(int file)
{
    char line[FIRST_LINE_SIZE + 1] = "", *rest;
    if (pread(file, line, FIRST_LINE_SIZE, 0) < 2 || strncmp(line, "#!", 2) != 0)
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    const char *path = strtok_r(line + 2, " \t", &rest);
    return path ? text_format("%s", path) : NULL;
}

static const char *refusal(const char *path, const char *cause)
{
    return text_format("'%s' is %s, so no library can be preloaded into it", path, cause);
}

/* Yields what keeps the library out, or null. What cannot be read is left for exec to judge. */
static const char *find_hindrance(const char *path, int interpreters)
{
    struct stat status;
    if (!path || !is_runnable(path) || stat(path, &status) || interpreters > MOST_INTERPRETERS)
        return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    const char *interpreter = file < 0 ? NULL : interpreter_of(file);
    bool has_no_loader = file >= 0 && is_static(file);
    if (file >= 0)
        close(file);
    if (interpreter)
        return find_hindrance(interpreter, interpreters + 1);
    if (status.st_mode & S_ISUID)
        return refusal(path, "setuid");
    if ((status.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP))
        return refusal(path, "setgid");
    return has_no_loader ? refusal(path, "statically linked") : NULL;
}

void warn_of_unwatched(const struct run_recording *recording)
{
    struct map *judged[] = {map_new_by_text(recording->arena), map_new_by_text(recording->arena)};
    list_each (each, recording->execs) {
        const struct exec_record *exec = *each;
        void **slot = exec->has_failed ? NULL : map_slot(judged[!exec->keeps_library], exec->path);
        if (!slot || *slot)
            continue;
        *slot = judged;
        const char *cause =
            exec->keeps_library
                ? find_hindrance(search_path(exec->path), 0)
                : text_format("'%s' was started without LD_PRELOAD or " TRACE_VARIABLE, exec->path);
        if (cause)
            caution("part of the run was not watched: %s", cause);
    }
}

/* LD_PRELOAD has no way to quote a space or a colon, so such a path goes through a descriptor. */
const char *library_to_preload(void)
{
    static const char *path;
    if (path)
        return path;
    path = own_file(LIBRARY_NAME);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        give_up("cannot read '%s': %s", path, strerror(errno));
    if (strpbrk(path, " :$"))
        return path = text_format("/proc/%d/fd/%d", getpid(), file);
    close(file);
    return path;
}

static void prepend_to(const char *variable, const char *value)
{
    const char *old = getenv(variable);
    setenv(variable, old && *old ? text_format("%s:%s", value, old) : value, true);
}

struct program_call prepare_call(char **arguments)
{
    struct program_call call = {.arguments = arguments, .path = search_path(arguments[0])};
    if (!call.path)
        give_up("cannot run '%s': no such command", arguments[0]);
    const char *hindrance = find_hindrance(call.path, 0);
    if (hindrance)
        give_up("%s", hindrance);

    prepend_to("LD_PRELOAD", library_to_preload());
    /* AddressSanitizer insists on being first, for the sake of malloc, which we leave to it. */
    prepend_to("ASAN_OPTIONS", "verify_asan_link_order=0");
    size_t count = 0;
    while (environ[count])
        count++;
    call.environment = arena_copy(lasting(), environ, (count + 1) * sizeof *environ);
    /* A report must not wait for a server of debugging information. */
    unsetenv("DEBUGINFOD_URLS");
    return call;
}
