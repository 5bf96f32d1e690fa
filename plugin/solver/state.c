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

struct state *state_copy(struct arena *arena, struct state *state)
{
#define SHARE(list) state->list.capacity = 0
    EACH_LIST(SHARE);
    return arena_copy(arena, state, sizeof *state);
}

struct state *state_keep(const struct state *state)
{
    struct state *kept = arena_copy(lasting(), state, sizeof *state);
#define KEEP(list) list_keep(&kept->list)
    EACH_LIST(KEEP);
    return kept;
}
