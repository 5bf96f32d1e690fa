/* `racetype confirm`: records one run, then runs the program again for each predicted cycle, under
   a plan that should close it. Only the monitor's finding of a real deadlock confirms a cycle. */
#include "run.h"

#include "../commands.h"

enum {
    SAMPLE_MS = 2,
    /* Where only the edges are known, the wrong one may be stopped. So stalls are paid for out of
       an allowance, the slow kind dearly, and each lets one thread go on. */
    ALLOWANCE = 30,
    OVERDUE_COST = 15,
    /* For a run that neither ends nor comes to any point of its plan. */
    RUNAWAY_FACTOR = 10,
    RUNAWAY_MS = 5000,
};

enum outcome {
    OUTCOME_OPEN,
    OUTCOME_DEADLOCK,
    OUTCOME_CONTRADICTION,
    OUTCOME_BLOCKED,
    OUTCOME_OVERDUE,
    OUTCOME_MISSED,
    OUTCOME_STRAYED,
    OUTCOME_COUNT
};

static const char *const reasons[OUTCOME_COUNT] = {
    [OUTCOME_DEADLOCK] = "another deadlock came first",
    [OUTCOME_CONTRADICTION] = "its threads' earlier uses of the locks rule each other out",
    [OUTCOME_BLOCKED] = "scheduling violation: with one thread held back, all others are blocked",
    [OUTCOME_OVERDUE] = "scheduling violation: with one thread held back, another never arrives",
    [OUTCOME_MISSED] = "a thread got the lock that it should have waited for",
    [OUTCOME_STRAYED] = "the program took another course than when it was recorded",
};

struct attempt {
    struct session *session;
    struct run run;
    struct plan *plan;
    struct stall_watch watch;
    uint64_t runaway_ns;
    int allowance;
};

static enum outcome judge_stall(struct attempt *attempt, enum stall stall)
{
    struct plan *plan = attempt->plan;
    if (!plan->held_back)
        return OUTCOME_STRAYED;
    attempt->allowance -= stall == STALL_BLOCKED ? 1 : OVERDUE_COST;
    if (plan->manner != MANNER_EDGES_ONLY || attempt->allowance <= 0)
        return stall == STALL_BLOCKED ? OUTCOME_BLOCKED : OUTCOME_OVERDUE;
    plan->passes++;
    plan->steps++;
    trace_wake(&plan->changes);
    return OUTCOME_OPEN;
}

static enum outcome look_at(struct attempt *attempt)
{
    if (attend_to_deadlocks(attempt->session, &attempt->run))
        return OUTCOME_DEADLOCK;
    if (attempt->plan->is_missed)
        return OUTCOME_MISSED;
    bool runs_away = !attempt->plan->steps && trace_clock_ns(CLOCK_MONOTONIC) > attempt->runaway_ns;
    if (attempt->run.has_ended || runs_away || interruption())
        return OUTCOME_STRAYED;
    enum stall stall = sample_stall(&attempt->watch, attempt->plan);
    return stall ? judge_stall(attempt, stall) : OUTCOME_OPEN;
}

static enum outcome steer(struct attempt *attempt)
{
    struct run *run = &attempt->run;
    enum outcome outcome = OUTCOME_OPEN;
    run->is_rerun = true;
    run->input = input_to_replay();
    start_run(run, &attempt->session->call);
    while (!outcome) {
        await_run(run, SAMPLE_MS * NS_PER_MS);
        outcome = look_at(attempt);
    }
    while (attempt->session->has_stopped && !run->has_ended && !interruption())
        await_run(run, 0);
    end_rerun(run);
    return outcome;
}

static enum outcome try_ring(struct session *session, const struct ring *ring, enum manner manner,
                             uint64_t recorded_ns)
{
    struct attempt attempt = {
        .session = session,
        .run = new_run(session),
        .watch = watch_for_stall(ring),
        .runaway_ns =
            trace_clock_ns(CLOCK_MONOTONIC) + RUNAWAY_FACTOR * recorded_ns + RUNAWAY_MS * NS_PER_MS,
        .allowance = ALLOWANCE,
    };
    attempt.plan = write_plan(attempt.run.recording, ring, manner);
    enum outcome outcome = attempt.plan ? steer(&attempt) : OUTCOME_CONTRADICTION;
    /* The session's deadlocks refer to their recordings. */
    if (outcome != OUTCOME_DEADLOCK)
        recording_free(attempt.run.recording);
    return outcome;
}

static bool must_end(const struct session *session)
{
    return session->has_stopped || interruption();
}

/* Yields why the first and most faithful attempt failed, if all do. */
static enum outcome try_prediction(struct session *session, const struct forecast *forecast,
                                   const struct prediction *prediction, uint64_t recorded_ns)
{
    enum outcome first = OUTCOME_OPEN;
    for (enum manner manner = 0; manner < MANNER_COUNT; manner++)
        list_each (ring, prediction->rings) {
            if (prediction->has_happened || must_end(session))
                return first;
            enum outcome outcome = try_ring(session, ring, manner, recorded_ns);
            mark_happened(session, forecast);
            first = first ? first : outcome;
        }
    return first;
}

static void try_forecast(struct session *session, const struct forecast *forecast,
                         uint64_t recorded_ns)
{
    uint32_t count = forecast->predictions.count, confirmed = 0;
    for (uint32_t i = 0; i < count && !must_end(session); i++) {
        const struct prediction *prediction = forecast->predictions.at[i];
        struct place place = locate(waiting_site(prediction->rings.at, 0));
        const char *label = text_format("cycle %u of %u", i + 1, count);
        print_note(place, text_format("%s: trying %s", label, spell_ring(prediction->rings.at)));
        enum outcome outcome = try_prediction(session, forecast, prediction, recorded_ns);
        if (prediction->has_happened)
            print_note(place, text_format("%s: confirmed", label));
        else if (!must_end(session))
            print_note(place, text_format("%s: not confirmed: %s", label, reasons[outcome]));
    }
    list_each (prediction, forecast->predictions)
        confirmed += (*prediction)->has_happened;
    inform("%u of %s made to happen", confirmed, counted(count, "predicted cycle"));
}

static int confirm_predictions(struct session *session)
{
    uint64_t start_ns = trace_clock_ns(CLOCK_MONOTONIC);
    struct run run = record_run(session);
    uint64_t recorded_ns = trace_clock_ns(CLOCK_MONOTONIC) - start_ns;
    bool is_whole = check_recording(&run, &session->call);
    if (!run.recording->has_threads)
        return EXIT_TROUBLE;
    if (is_whole && !session->deadlocks.count)
        tell_failure(&run, &session->call);
    struct forecast forecast = predict(run.recording);
    mark_happened(session, &forecast);
    try_forecast(session, &forecast, recorded_ns);
    judge_static_findings(session, run.recording);
    print_findings(forecast.limits);
    if (session->deadlocks.count)
        return EXIT_FINDINGS;
    if (interruption())
        die_by(interruption());
    return is_whole && !forecast.limits.count ? EXIT_CLEAN : EXIT_TROUBLE;
}

int run_confirm(int argc, char **argv)
{
    struct session session = begin_session(
        argc, argv, true,
        "Runs a program once to predict deadlocks, then again for each, to make it happen.");
    return confirm_predictions(&session);
}
