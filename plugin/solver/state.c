/* Copying states. */
#include "state.h"

#define EACH_LIST(DO)                                                                              \
    DO(holds);                                                                                     \
    DO(released);                                                                                  \
    DO(facts);                                                                                     \
    DO(bindings);                                                                                  \
    DO(cells);                                                                                     \
    DO(owned);                                                                                     \
    DO(threads);                                                                                   \
    DO(joined);                                                                                    \
    DO(ghosts);                                                                                    \
    DO(lapses);                                                                                    \
    DO(pending)

#define SHARE(list) state->list.capacity = 0

struct state *state_copy(struct arena *arena, struct state *state)
{
    EACH_LIST(SHARE);
    return arena_copy(arena, state, sizeof *state);
}

struct state *state_copy_names(struct arena *arena, struct state *state)
{
    SHARE(cells);
    SHARE(ghosts);
    SHARE(bindings);
    struct state *copy = NEW(arena, struct state);
    copy->cells = state->cells;
    copy->ghosts = state->ghosts;
    copy->bindings = state->bindings;
    copy->bound_vars = state->bound_vars;
    return copy;
}

bool state_shares_lists(const struct state *a, const struct state *b)
{
#define COMPARE(list)                                                                              \
    if (a->list.count != b->list.count || (a->list.count && a->list.at != b->list.at))             \
    return false
    EACH_LIST(COMPARE);
    return true;
}

struct state *state_keep(const struct state *state)
{
    struct state *kept = arena_copy(lasting(), state, sizeof *state);
#define KEEP(list) list_keep(&kept->list)
    EACH_LIST(KEEP);
    return kept;
}
