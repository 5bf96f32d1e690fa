/* Lock calls that fail in ways that the program does not ask about.

   A try-lock fails with EBUSY, a timed one with ETIMEDOUT, and a plain one hardly ever. Any other
   error counts only where a test parts it from success: after `if (trylock (m) == EBUSY) return;`
   the lock is held. Until such a test, the paths of a rare error draw no reports. */
#include "solver.h"

#include <errno.h>

void note_failure(struct solver *solver, struct state *state, const struct call *call)
{
    const struct known_function *known = call->routine->function->known;
    struct hold hold = {.lock = known_argument(known, call->arguments, 'l'),
                        .mode = known->mode,
                        .depth = 1,
                        .site = call->site};
    struct failure failure = {.result = term_value(term_var(call->var, NULL)),
                              .hold = hold,
                              .usual = known_usual_failure(call->routine->name, known)};
    state->failure = hold.lock && facts_imply(state, failure.result, NOT_ZERO)
                         ? arena_copy(solver->arena, &failure, sizeof failure)
                         : NULL;
}

static bool result_is(const struct state *state, int64_t number)
{
    return facts_imply(state, state->failure->result, (struct range){number, number, false});
}

static term on_success(const struct failure *failure, term test)
{
    return term_replace(term_value(test), failure->result, term_constant(0));
}

void notice_failure(struct solver *solver, struct state *state, term tested, struct range when)
{
    const struct failure *failure = state->failure;
    if (failure->is_noticed || !term_contains(tested, failure->result))
        return;
    /* A robust mutex whose owner died is ours all the same. */
    if (result_is(state, EOWNERDEAD)) {
        acquire(solver, state, failure->hold);
    } else if (facts_allow(state, on_success(failure, tested), when)) {
        if (!facts_allow(state, failure->result,
                         (struct range){failure->usual, failure->usual, false}))
            state->doubt = DOUBT_UNNOTICED;
        return;
    }
    struct failure *noticed = arena_copy(solver->arena, failure, sizeof *failure);
    noticed->is_noticed = true;
    state->failure = noticed;
    if (state->doubt)
        state->doubt = DOUBT_TESTED;
}

/* The test may be in a wrapper's result: `return trylock (m) != EBUSY;`. */
bool hides_failure(struct solver *solver, struct state *state)
{
    const struct failure *failure = state->failure;
    term result = state->result ? term_value(state->result) : NULL;
    if (!failure || failure->is_noticed || !result)
        return false;
    if (term_is_truth(result) && term_contains(result, failure->result))
        return !learn(solver, state, result,
                      facts_imply(state, on_success(failure, result), ZERO) ? NOT_ZERO : ZERO);
    return result->kind == TERM_CONSTANT && state->doubt == DOUBT_UNNOTICED;
}
