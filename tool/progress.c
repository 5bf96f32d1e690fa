/* Progress is one line that overwrites itself, and is wiped before anything else is said. Short
   runs, pipes and logs never see it. */
#include "progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_DELAY_MS = 500, INTERVAL_MS = 100 };

static enum { UNDECIDED, UNWANTED, HIDDEN, SHOWN } status;

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

bool is_on_terminal(void)
{
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") != 0 && isatty(STDERR_FILENO);
}

void show_progress(const char *stage, uint32_t done, uint32_t count)
{
    static int64_t due;
    if (status == UNDECIDED) {
        status = is_on_terminal() ? HIDDEN : UNWANTED;
        due = milliseconds() + FIRST_DELAY_MS;
        atexit(hide_progress);
    }
    if (status == UNWANTED || (milliseconds() < due && (count || status == HIDDEN)))
        return;
    fprintf(stderr, "\rracetype: %s", stage);
    if (count)
        fprintf(stderr, " %u/%u", done, count);
    fputs("\33[K", stderr);
    fflush(stderr);
    status = SHOWN;
    due = milliseconds() + INTERVAL_MS;
}

void hide_progress(void)
{
    if (status != SHOWN)
        return;
    fputs("\r\33[K", stderr);
    fflush(stderr);
    status = HIDDEN;
}
