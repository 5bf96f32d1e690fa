/* Gives every run the same standard input. A file is read again from where it stood. A pipe is
   copied while the first run reads it, since it may never end. A terminal is left to the first. */
#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static const char *source = "/dev/null";
static off_t start;
static pid_t copier;

static _Noreturn void copy_input(int copy, int program)
{
    char buffer[BUFSIZ];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Writes to a file or a blocking pipe are whole, in a process that catches no signal. */
    for (ssize_t size; (size = read(STDIN_FILENO, buffer, sizeof buffer)) > 0;)
        if (write(copy, buffer, (size_t)size) != size ||
            write(program, buffer, (size_t)size) != size)
            break;
    _exit(EXIT_SUCCESS);
}

int input_to_record(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) || isatty(STDIN_FILENO))
        return -1;
    if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) {
        source = "/proc/self/fd/0";
        start = lseek(STDIN_FILENO, 0, SEEK_CUR);
        return -1;
    }
    int copy = memfd_create("racetype-input", MFD_CLOEXEC), ends[2];
    if (copy < 0 || pipe2(ends, O_CLOEXEC) || (copier = fork()) < 0)
        give_up("cannot keep standard input for further runs: %s", strerror(errno));
    if (!copier) {
        close(ends[0]);
        copy_input(copy, ends[1]);
    }
    close(ends[1]);
    source = text_format("/proc/self/fd/%d", copy);
    return ends[0];
}

int input_to_replay(void)
{
    if (copier && !waitpid(copier, NULL, WNOHANG)) {
        kill(copier, SIGKILL);
        waitpid(copier, NULL, 0);
    }
    copier = 0;
    int file = open(source, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        give_up("cannot read standard input again: %s", strerror(errno));
    lseek(file, start, SEEK_SET);
    return file;
}
