/* Starts the program and waits for it. To its surroundings the pair should look like the program
   alone: signals that are sent to us are passed on, and the program starts with the dispositions
   and the mask that we were given. */
#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

/* The first few ask racetype itself to end too, unless it was started deaf to them. */
enum { ENDING_COUNT = 4 };
static const int caught[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCHLD, SIGUSR1, SIGUSR2, SIGALRM};
static struct sigaction inherited_actions[COUNT_OF(caught)];
static sigset_t inherited_mask, caught_set, ending_set;

/* The run that has not ended yet. */
static const struct run *volatile running;
static volatile sig_atomic_t interrupted_by;

int interruption(void)
{
    return interrupted_by;
}

void die_by(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* The program's core is the one that matters. */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    exit(EXIT_TROUBLE);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    int kept = errno;
    const struct run *run = running;
    bool is_request_to_end = sigismember(&ending_set, number);
    bool is_from_program = run && info->si_code <= 0 && info->si_pid == run->pid;
    /* The terminal sends its keys to the whole group. */
    bool has_reached_program =
        info->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (is_request_to_end && !is_from_program)
        interrupted_by = number;
    if (!run && is_request_to_end) {
        signal(number, SIG_DFL);
        raise(number);
    }
    if (run && !run->is_rerun && number != SIGCHLD && !is_from_program && !has_reached_program)
        kill(run->pid, number);
    if (run)
        sem_post(&run->recording->header->news);
    errno = kept;
}

static void catch_signals(void)
{
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    sigprocmask(SIG_SETMASK, NULL, &inherited_mask);
    sigemptyset(&caught_set);
    sigemptyset(&ending_set);
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
        sigaddset(&caught_set, caught[i]);
        sigaction(caught[i], &action, &inherited_actions[i]);
        if (i < ENDING_COUNT && inherited_actions[i].sa_handler != SIG_IGN)
            sigaddset(&ending_set, caught[i]);
    }
}

static void silence(void)
{
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    if (nowhere > STDERR_FILENO)
        close(nowhere);
}

static _Noreturn void become_program(const struct run *run, const struct program_call *call,
                                     const char *trace_path)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (run->input >= 0)
        dup2(run->input, STDIN_FILENO);
    if (run->is_rerun) {
        setpgid(0, 0);
        silence();
    }
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &inherited_actions[i], NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    environ = call->environment;
    setenv(TRACE_VARIABLE, trace_path, true);
    execvp(call->path, call->arguments);
    complain("cannot run '%s': %s", call->path, strerror(errno));
    run->recording->header->failure = FAILURE_EXEC;
    _exit(EXIT_TROUBLE);
}

void start_run(struct run *run, const struct program_call *call)
{
    const char *trace_path = text_format("/proc/%d/fd/%d", getpid(), run->recording->file);
    catch_signals();
    sigprocmask(SIG_BLOCK, &caught_set, NULL);
    run->pid = fork();
    if (run->pid < 0)
        give_up("cannot start '%s': %s", call->path, strerror(errno));
    if (!run->pid)
        become_program(run, call, trace_path);
    if (run->is_rerun)
        setpgid(run->pid, run->pid);
    if (run->input >= 0)
        close(run->input);
    running = run;
    sigprocmask(SIG_UNBLOCK, &caught_set, NULL);
}

/* Until it is reaped, the program's number cannot be another's. */
static void reap(struct run *run)
{
    running = NULL;
    if (run->is_rerun)
        kill(-run->pid, SIGKILL);
    waitpid(run->pid, &run->status, 0);
    run->has_ended = true;
}

void await_run(struct run *run, uint64_t timeout_ns)
{
    sem_t *news = &run->recording->header->news;
    struct timespec deadline = trace_deadline(CLOCK_MONOTONIC, timeout_ns);
    if (timeout_ns)
        sem_clockwait(news, CLOCK_MONOTONIC, &deadline);
    else
        sem_wait(news);
    siginfo_t ended = {0};
    if (!waitid(P_PID, (id_t)run->pid, &ended, WEXITED | WNOHANG | WNOWAIT) && ended.si_pid)
        reap(run);
}

void end_rerun(struct run *run)
{
    if (!run->has_ended) {
        kill(run->pid, SIGKILL); /* It may have left its group. */
        reap(run);
    }
}

bool check_recording(const struct run *run, const struct program_call *call)
{
    const struct trace_header *header = run->recording->header;
    warn_of_unwatched(run->recording);
    if (header->failure == FAILURE_FULL)
        complain("'%s' was ended: its distinct lock orders fill the trace's %u MiB", call->path,
                 header->capacity >> 20);
    else if (header->failure == FAILURE_MEMORY)
        complain("'%s' was ended: there is no memory left to record it", call->path);
    else if (!header->failure && !run->recording->has_threads)
        complain("'%s' did not load %s: it must be a dynamically linked program for this machine's "
                 "C library, without special rights",
                 call->path, LIBRARY_NAME);
    return !header->failure && run->recording->has_threads;
}

void tell_failure(const struct run *run, const struct program_call *call)
{
    if (WIFSIGNALED(run->status))
        inform("'%s' was killed: %s", call->path, strsignal(WTERMSIG(run->status)));
    else if (WEXITSTATUS(run->status))
        inform("'%s' exited with status %d", call->path, WEXITSTATUS(run->status));
}
