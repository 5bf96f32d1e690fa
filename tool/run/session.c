/* What `run` and `confirm` share: their options, the recorded run that both begin with, and the
   reporting of real deadlocks as they happen. */
#include "run.h"

#include <argp.h>

struct run new_run(const struct session *session)
{
    struct run run = {.recording = recording_new(), .input = -1};
    run.recording->header->recovers = session->recovers;
    run.recording->header->stops = session->stops;
    run.recording->header->counts_events = session->confirms;
    return run;
}

static void report_deadlock(const struct session *session, const struct ring *ring,
                            const struct deadlock_record *deadlock)
{
    bool is_recovered = ring->kind == DEADLOCK_RECOVERED;
    const char *verdict = is_recovered        ? "deadlock, recovered"
                          : session->confirms ? "deadlock confirmed"
                                              : "deadlock";
    struct finding *finding = describe_ring(ring, TAG_DEADLOCK, verdict);
    if (is_recovered)
        finding_add_note(finding, finding->site, "this call was chosen to fail with EDEADLK");
    else
        describe_other_threads(finding, ring->recording, deadlock);
    print_finding(finding, SEVERITY_ERROR);
}

/* Every thread may be the one to find a ring, but the report should always read the same. */
static struct ring ring_of(const struct run_recording *recording,
                           const struct deadlock_record *deadlock)
{
    uint32_t first = 0, least = UINT32_MAX, length = deadlock->length;
    for (uint32_t i = 0; i < length && deadlock->kind == DEADLOCK_CYCLE; i++) {
        const struct run_thread *thread = thread_named(recording, deadlock->threads[i].thread);
        if (thread && thread->number < least) {
            least = thread->number;
            first = i;
        }
    }
    struct stuck_thread *threads = NEW_ARRAY(lasting(), struct stuck_thread, length);
    for (uint32_t i = 0; i < length; i++)
        threads[i] = deadlock->threads[(first + i) % length];
    struct ring ring = make_ring(recording, threads, length);
    ring.kind = deadlock->kind;
    return ring;
}

bool attend_to_deadlocks(struct session *session, struct run *run)
{
    struct run_recording *recording = run->recording;
    recording_read(recording);
    bool are_any = run->deadlocks_seen < recording->deadlocks.count;
    while (run->deadlocks_seen < recording->deadlocks.count) {
        struct deadlock_record *deadlock = recording->deadlocks.at[run->deadlocks_seen++];
        if (!deadlock->length)
            continue;
        struct ring ring = ring_of(recording, deadlock);
        if (!find_fault(session->faults, &ring))
            report_deadlock(session, &ring, deadlock);
        add_fault(session->faults, &ring, session);
        list_push(lasting(), &session->deadlocks, ring);
        if (session->stops && ring.kind != DEADLOCK_RECOVERED) {
            inform("the program is left deadlocked: attach with 'gdb -p %d', or end it with Ctrl-C",
                   deadlock->pid);
            session->has_stopped = true;
        }
        trace_wake(&deadlock->is_told);
    }
    return are_any;
}

struct run record_run(struct session *session)
{
    struct run run = new_run(session);
    if (session->confirms)
        run.input = input_to_record();
    start_run(&run, &session->call);
    while (!run.has_ended) {
        await_run(&run, 0);
        attend_to_deadlocks(session, &run);
    }
    return run;
}

void mark_happened(const struct session *session, const struct forecast *forecast)
{
    list_each (ring, session->deadlocks) {
        struct prediction *prediction = find_fault(forecast->faults, ring);
        if (prediction)
            prediction->has_happened = true;
    }
}

/* Options */

enum { OPTION_RECOVER = 256, OPTION_STOP };

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    (void)value;
    struct session *session = state->input;
    switch (key) {
    case OPTION_RECOVER:
        session->recovers = true;
        return 0;
    case OPTION_STOP:
        session->stops = true;
        return 0;
    case ARGP_KEY_ARG: /* The rest is the program's. */
        session->call.arguments = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no program to run");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* `confirm` has all but the first. */
static const struct argp_option options[] = {
    {"recover", OPTION_RECOVER, NULL, 0,
     "Break a deadlock: one of its lock calls, chosen at random, fails with EDEADLK", 0},
    {"stop", OPTION_STOP, NULL, 0, "Leave a deadlocked program as it is, for a debugger", 0},
    {0},
};

struct session begin_session(int argc, char **argv, bool confirms, const char *purpose)
{
    struct session session = {.confirms = confirms, .faults = map_new(lasting())};
    struct argp parser = {.options = &options[confirms],
                          .parser = parse_option,
                          .args_doc = "[--] PROGRAM [ARG...]",
                          .doc = purpose};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &session);
    session.call = prepare_call(session.call.arguments);
    return session;
}
