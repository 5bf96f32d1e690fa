/* What each instance has waited for and signalled by each of its positions, counted from its entry:
   a forward analysis on bit sets, callees first. */
#include "signals.h"

struct runner {
    struct signals *signals;
    struct instance *instance;
    struct timeline *timeline;
    struct progress *effects; /* By position. */
    struct arena *scratch;
};

static struct progress then(struct progress a, struct progress b)
{
    uint32_t phases = 0;
    for (unsigned n = 0; n < PHASES; n++)
        if (b.phases >> n & 1)
            phases |= a.phases << n;
    return (struct progress){a.passed | b.passed, (a.holding & ~b.dropped) | b.holding,
                             (a.dropped & ~b.holding) | b.dropped, a.sent | b.sent,
                             (phases | phases >> PHASES) & ((1u << PHASES) - 1)};
}

struct progress progress_merged(struct progress a, struct progress b)
{
    if (!a.phases || !b.phases)
        return a.phases ? a : b;
    return (struct progress){a.passed & b.passed, a.holding & b.holding, a.dropped | b.dropped,
                             a.sent | b.sent, a.phases | b.phases};
}

bool progress_same(struct progress a, struct progress b)
{
    return a.passed == b.passed && a.holding == b.holding && a.dropped == b.dropped &&
           a.sent == b.sent && a.phases == b.phases;
}

struct progress progress_at(struct progress on_entry, const struct instance *instance,
                            uint32_t position)
{
    const struct timeline *timeline = instance->timeline;
    return timeline && timeline->before[position].phases
               ? then(on_entry, timeline->before[position])
               : on_entry;
}

static channel_set first_argument(const struct runner *runner, const struct step *step,
                                  enum channel_kind kind)
{
    return channel_at(runner->signals, runner->instance, call_argument(step->insn, 0),
                      runner->signals->of_kind[kind]);
}

static struct progress effect_of_library(const struct runner *runner, const struct step *step)
{
    struct progress effect = NO_PROGRESS;
    switch (library_role(step->insn)) {
    case LIBRARY_SEMAPHORE_WAIT:
        effect.passed = effect.holding = first_argument(runner, step, CHANNEL_SEMAPHORE);
        break;
    case LIBRARY_SEMAPHORE_POST:
        effect.sent = effect.dropped = first_argument(runner, step, CHANNEL_SEMAPHORE);
        break;
    case LIBRARY_ATOMIC_EXCHANGE:
    case LIBRARY_ATOMIC_COMPARE:
        *(step->in_loop ? &effect.holding : &effect.dropped) =
            first_argument(runner, step, CHANNEL_SPIN);
        break;
    case LIBRARY_ATOMIC_STORE:
        effect.dropped = first_argument(runner, step, CHANNEL_SPIN);
        break;
    case LIBRARY_LOCK:
        effect.holding = first_argument(runner, step, CHANNEL_LOCK);
        break;
    case LIBRARY_UNLOCK:
        effect.dropped = first_argument(runner, step, CHANNEL_LOCK);
        break;
    case LIBRARY_BARRIER:
        effect.phases = 2;
        runner->timeline->has_barrier = true;
        break;
    default:
        break;
    }
    return effect;
}

static struct progress effect_of(const struct runner *runner, const struct step *step)
{
    struct signals *signals = runner->signals;
    struct progress effect = NO_PROGRESS;
    if (step->kind == STEP_CALL)
        effect = effect_of_library(runner, step);
    else if (step->kind == STEP_ONCE)
        effect.passed = first_argument(runner, step, CHANNEL_ONCE);
    else if (step->kind == STEP_JOIN)
        effect.passed = channel_at(signals, runner->instance, handle_address(step),
                                   signals->of_kind[CHANNEL_HANDLE]);
    else if (step->kind == STEP_WRITE)
        effect.sent = flag_raised(signals, runner->instance, step);
    if (step->kind == STEP_WRITE && step->insn->opcode == IR_WRITE)
        effect.dropped =
            channel_at(signals, runner->instance, step->target, signals->of_kind[CHANNEL_SPIN]);
    return effect;
}

/* Whether there is any. The steps of one instruction add up; its callees are alternatives. */
static bool find_effects(struct runner *runner)
{
    struct timeline *timeline = runner->timeline;
    bool is_eventful = false;
    list_each (link, runner->instance->links) {
        const struct timeline *inner = (*link)->callee->timeline;
        struct progress *effect = &runner->effects[(*link)->call->step->position];
        if ((*link)->call->step->kind != STEP_CALL)
            continue;
        *effect = progress_merged(*effect, inner ? inner->on_return : NO_PROGRESS);
        is_eventful |= inner != NULL;
        timeline->sends |= inner ? inner->sends : 0;
        timeline->has_barrier |= inner && inner->has_barrier;
    }
    list_each (step, function_of(runner->instance)->summary->steps) {
        struct progress own = effect_of(runner, step), *effect = &runner->effects[step->position];
        if (progress_same(own, NO_PROGRESS))
            continue;
        *effect = effect->phases && own.phases == 1 ? then(*effect, own) : own;
        timeline->sends |= own.sent;
        is_eventful = true;
    }
    return is_eventful;
}

static struct progress run_block(struct runner *runner, uint32_t block)
{
    const struct layout *layout = runner->instance->layout;
    const channel_set *of_kind = runner->signals->of_kind;
    uint32_t position = layout->block_positions[block];
    struct progress now = runner->timeline->before[position];
    channel_set unseen = 0; /* Raised under a lock that is still held. */
    for (; position + 1 < layout->block_positions[block + 1]; position++) {
        struct progress effect = runner->effects[position];
        bool is_locked = layout->steps[position] && layout->steps[position]->held.count;
        now.sent |= is_locked ? 0 : unseen;
        runner->timeline->before[position] = now;
        if (!effect.phases)
            continue;
        /* A post hands back the turn that was got through another semaphore. */
        if (effect.sent & of_kind[CHANNEL_SEMAPHORE])
            effect.dropped |= of_kind[CHANNEL_SEMAPHORE] & ~runner->timeline->sends;
        /* Whoever finds a flag down and raises it knows that it is up. */
        effect.passed |= effect.sent & now.holding & of_kind[CHANNEL_FLAG];
        unseen |= effect.sent;
        effect.sent &= is_locked ? ~of_kind[CHANNEL_FLAG] : ~(channel_set)0;
        now = then(now, effect);
    }
    now.sent |= unseen;
    return now;
}

/* A loop that waits for each of some threads is taken to wait at least once. */
static channel_set passed_in_loop(const struct runner *runner, uint32_t header, uint32_t latch)
{
    const uint32_t *positions = runner->instance->layout->block_positions;
    const channel_set *of_kind = runner->signals->of_kind;
    channel_set passed = 0;
    for (uint32_t position = positions[header]; position < positions[latch + 1]; position++)
        passed |= runner->effects[position].passed;
    return passed & (of_kind[CHANNEL_SEMAPHORE] | of_kind[CHANNEL_HANDLE]);
}

/* By block, and then by which of its first two edges is taken. */
static channel_set (*find_edge_effects(struct runner *runner, bool *is_eventful))[2]
{
    const struct ir_body *body = function_of(runner->instance)->body;
    channel_set(*passed)[2] = arena_alloc(runner->scratch, body->blocks.count * sizeof *passed);
    for (uint32_t b = 0; b < body->blocks.count; b++)
        for (uint32_t e = 0; e < body->blocks.at[b].edges.count && e < 2; e++) {
            const struct ir_edge *edge = &body->blocks.at[b].edges.at[e];
            const struct ir_block *header = &body->blocks.at[edge->target];
            if (runner->signals->of_kind[CHANNEL_FLAG])
                passed[b][e] |= flags_awaited(runner->signals, runner->instance, b, edge);
            if (*is_eventful && edge->target <= b && header->edges.count == 2)
                passed[edge->target][header->edges.at[1].target > b] |=
                    passed_in_loop(runner, edge->target, b);
            *is_eventful |= passed[b][e] != 0;
        }
    return passed;
}

static void run_to_fixed_point(struct runner *runner, channel_set (*passed)[2])
{
    const struct ir_body *body = function_of(runner->instance)->body;
    const uint32_t *positions = runner->instance->layout->block_positions;
    struct timeline *timeline = runner->timeline;
    timeline->before[positions[0]] = NO_PROGRESS;
    for (bool is_changed = true; is_changed;) {
        is_changed = false;
        for (uint32_t b = 0; b < body->blocks.count; b++) {
            const struct ir_block *block = &body->blocks.at[b];
            struct progress end = run_block(runner, b);
            if (block->returns)
                timeline->on_return = progress_merged(timeline->on_return, end);
            for (uint32_t e = 0; e < block->edges.count; e++) {
                uint32_t target = block->edges.at[e].target;
                struct progress *start = &timeline->before[positions[target]], taken = end;
                if (block->edges.count <= 2) {
                    taken.passed |= passed[b][e];
                    taken.holding |= passed[b][!e] & runner->signals->of_kind[CHANNEL_FLAG];
                }
                taken = progress_merged(*start, taken);
                is_changed |= target <= b && !progress_same(taken, *start);
                *start = taken;
            }
        }
    }
}

static void find_timeline(struct signals *signals, struct instance *instance, struct arena *scratch)
{
    struct arena *arena = signals->unfolding->arena;
    uint32_t size = instance->layout->block_positions[function_of(instance)->body->blocks.count];
    struct timeline timeline = {0};
    struct runner runner = {signals, instance, &timeline,
                            NEW_ARRAY(scratch, struct progress, size + 1), scratch};
    bool is_eventful = find_effects(&runner);
    channel_set(*passed)[2] = find_edge_effects(&runner, &is_eventful);
    if (!is_eventful)
        return;
    timeline.before = NEW_ARRAY(arena, struct progress, size + 1);
    run_to_fixed_point(&runner, passed);
    instance->timeline = arena_copy(arena, &timeline, sizeof timeline);
}

void find_timelines(struct signals *signals)
{
    struct unfolding *unfolding = signals->unfolding;
    if (!signals->channels.count && !signals->has_barrier)
        return;
    uint32_t count = unfolding->instances.count;
    uint32_t *first = NEW_ARRAY(unfolding->arena, uint32_t, count + 1);
    LIST(uint32_t) callees = {0};
    for (uint32_t i = 0; i < count; i++) {
        list_each (link, unfolding->instances.at[i]->links)
            list_push(unfolding->arena, &callees, (*link)->callee->index);
        first[i + 1] = callees.count;
    }
    struct components order =
        find_components(unfolding->arena, &(struct digraph){count, first, callees.at});
    struct arena *scratch = arena_new();
    for (uint32_t i = 0; i < count; i++) {
        find_timeline(signals, unfolding->instances.at[order.nodes[i]], scratch);
        arena_clear(scratch);
    }
    arena_free(scratch);
}
