/* The threads that this function has started and may not have joined. A thread is known by the
   value of its handle; those started in a loop, by where their handles are kept. */
#include "solver.h"

enum { MOST_THREADS = 64 };

void note_possible_spawn(struct solver *solver, struct state *state)
{
    state->may_have_spawned = true;
    list_remove_if(solver->arena, &state->owned, owned,
                   owned->status == OWNED_LOCK && term_object(owned->subject)->kind == TERM_GLOBAL);
}

void start_thread(struct solver *solver, struct state *state, struct thread thread)
{
    note_possible_spawn(solver, state);
    for (uint32_t i = 0; i < state->owned.count; i++)
        if (state->owned.at[i].is_in_sight)
            list_edit(solver->arena, &state->owned, i)->status = OWNED_PUBLISHED;
    /* Whoever's handle was kept here can no longer be joined through it. */
    for (uint32_t i = 0; thread.kept_at && i < state->threads.count; i++) {
        term kept_at = state->threads.at[i].kept_at;
        if (kept_at && !(kept_at->traits & HAS_EACH) && term_same(kept_at, thread.kept_at))
            list_edit(solver->arena, &state->threads, i)->kept_at = NULL;
    }
    if (state->threads.count >= MOST_THREADS)
        thread.handle = thread.kept_at = NULL;
    list_each (old, state->threads)
        if (same_thread(old, &thread))
            return;
    list_push(solver->arena, &state->threads, thread);
}

bool same_thread(const struct thread *a, const struct thread *b)
{
    return a->position == b->position && same_or_absent(a->handle, b->handle) &&
           same_or_absent(a->kept_at, b->kept_at) && same_or_absent(a->argument, b->argument);
}

static void pass_join_to_caller(struct solver *solver, struct state *state, term handle)
{
    if (is_nameable(handle) && state->joined.count < MOST_THREADS)
        list_push(solver->arena, &state->joined, handle);
}

void join_every_thread(struct solver *solver, struct state *state, term handles)
{
    uint32_t before = state->threads.count;
    term pattern = term_bare(handles)->left;
    list_remove_if(solver->arena, &state->threads, thread,
                   thread->kept_at && term_covers(pattern, thread->kept_at));
    if (state->threads.count == before)
        pass_join_to_caller(solver, state, handles);
}

static bool is_known_handle(const struct state *state, term handle)
{
    list_each (thread, state->threads)
        if (thread->handle && term_same(thread->handle, handle))
            return true;
    return false;
}

uint32_t join_thread(struct solver *solver, struct state *state, term handle)
{
    term read = term_bare(handle), kept_at = read->kind == TERM_LOAD ? read->left : NULL;
    uint32_t started = 0, loop = solver->flow.blocks[solver->block].loop;
    bool is_known = is_known_handle(state, handle);
    for (uint32_t i = state->threads.count; i-- > 0;) {
        const struct thread *thread = &state->threads.at[i];
        bool is_same = thread->handle && term_same(thread->handle, handle);
        bool is_there = kept_at && thread->kept_at && term_same(thread->kept_at, kept_at);
        /* A merge may have blurred the handle, but a handle that we know overrules its place. */
        if (is_same || (is_there && !is_known)) {
            started = thread->position;
            list_remove(solver->arena, &state->threads, i);
        } else if (!started && kept_at && thread->kept_at &&
                   term_covers(thread->kept_at, kept_at) && !thread->handle) {
            started = thread->position;
        }
    }
    if (kept_at && kept_at->traits & HAS_EACH)
        join_every_thread(solver, state, handle);
    else if (kept_at && loop && varies_in(solver, kept_at, loop))
        note_drain(solver, state, SWEEP_JOINS, term_load(kept_at, NULL));
    else if (!started)
        pass_join_to_caller(solver, state, handle);
    return started;
}

bool is_given_to_running_thread(const struct state *state, term object)
{
    list_each (thread, state->threads)
        if (thread->argument && term_object(thread->argument) == object)
            return true;
    return false;
}

/* A thread that is given guarded data has none of its creator's locks. */
void judge_threads_touches(struct solver *solver, struct state *state, struct event *gift)
{
    struct ir_function *routine = term_function(gift->alternatives.at[0]);
    if (!routine)
        return;
    want_callee(solver, routine, (struct question){.params = param_bit(0)});
    struct effects touches = {0};
    struct state *alone = state_copy(solver->arena, state);
    struct call entry = {.callee = gift->alternatives.at[0],
                         .routine = routine->decl,
                         .arguments = {&gift->subject, 1, 0},
                         .var = solver->insn->var,
                         .site = gift->site};
    bool infers = solver->infers;
    list_each (event, effects_of_function(routine)->events)
        if ((*event)->kind == EVENT_TOUCH)
            list_push(solver->arena, &touches.events, *event);
    alone->holds.count = 0;
    solver->infers = false;
    apply_events(solver, alone, &entry, &touches);
    settle_pending(solver, alone);
    solver->infers = infers;
}
