/* `racetype run`: records one run, and reports the cycles that another schedule could close. */
#include "run.h"

#include "../commands.h"

#include <sys/wait.h>

static void report_prediction(const struct prediction *prediction)
{
    struct finding *finding = describe_ring(prediction->rings.at, TAG_ORDER, "possible deadlock");
    struct map *told = map_new(lasting());
    list_each (ring, prediction->rings)
        for (uint32_t i = 0; i < ring->length; i++) {
            site_id site = waiting_site(ring, i);
            void **is_told = map_slot(told, AS_KEY(site));
            if (!*is_told && ring != prediction->rings.at)
                finding_add_note(finding, site, "a thread can also wait here in such a cycle");
            *is_told = finding;
        }
    print_finding(finding, SEVERITY_ERROR);
}

static int watch_program(struct session *session)
{
    struct run run = record_run(session);
    bool is_whole = check_recording(&run, &session->call);
    struct forecast forecast = predict(run.recording);
    mark_happened(session, &forecast);
    list_each (prediction, forecast.predictions)
        if (!(*prediction)->has_happened)
            report_prediction(*prediction);
    print_findings(forecast.limits);

    if (forecast.predictions.count && !session->deadlocks.count && is_whole)
        tell_failure(&run, &session->call);
    if (forecast.predictions.count || session->deadlocks.count)
        return EXIT_FINDINGS;
    if (!is_whole || forecast.limits.count)
        return EXIT_TROUBLE;
    if (WIFSIGNALED(run.status))
        die_by(WTERMSIG(run.status));
    return WEXITSTATUS(run.status);
}

int run_run(int argc, char **argv)
{
    struct session session = begin_session(
        argc, argv, false,
        "Runs a program, reports the lock-order cycles that could deadlock it, and reports a real "
        "deadlock instead of hanging.");
    return watch_program(&session);
}
