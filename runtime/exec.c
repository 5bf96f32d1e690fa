/* Notes which programs are started, so that the command can name any that escape the library.
   Putting it back into an environment that the program has cleared would change what the program
   does. These hooks may run in a child of vfork, and so touch nothing but the trace. */
#include "runtime.h"

#include <string.h>

static bool has_variable(char *const *environment, const char *start)
{
    for (; environment && *environment; environment++)
        if (!strncmp(*environment, start, strlen(start)))
            return true;
    return false;
}

/* Written beforehand, since an exec that succeeds does not return. */
static struct exec_record *before_exec(const char *path, char *const *environment)
{
    start_library();
    if (!trace)
        return NULL;
    bool is_relative = strchr(path, '/') && path[0] != '/';
    struct exec_record *record =
        record_with_path(offsetof(struct exec_record, path), path, is_relative);
    record->keeps_library =
        has_variable(environment, TRACE_VARIABLE "=") && has_variable(environment, "LD_PRELOAD=");
    record_finish(&record->head, RECORD_EXEC);
    return record;
}

static int after_exec(struct exec_record *record, int result)
{
    if (record)
        record->has_failed = result != 0;
    return result;
}

HOOK int execve(const char *path, char *const argv[], char *const envp[])
{
    struct exec_record *record = before_exec(path, envp);
    return after_exec(record, real.execve(path, argv, envp));
}

HOOK int execvpe(const char *file, char *const argv[], char *const envp[])
{
    struct exec_record *record = before_exec(file, envp);
    return after_exec(record, real.execvpe(file, argv, envp));
}

HOOK int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

HOOK int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

HOOK int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                     const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    struct exec_record *record = before_exec(path, envp);
    return after_exec(record, real.posix_spawn(pid, path, actions, attributes, argv, envp));
}

HOOK int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                      const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    struct exec_record *record = before_exec(file, envp);
    return after_exec(record, real.posix_spawnp(pid, file, actions, attributes, argv, envp));
}
