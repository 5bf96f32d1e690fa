/* Finding the things that threads wait for and signal. Each is a channel, known by the one spot
   that its address may be; what has several is ignored, and so orders nothing. A flag is any
   variable on which a branch depends, if it is read under a lock or atomically. */
#include "signals.h"

enum { DEEPEST_GETTER = 3 };

/* A tested value, traced to the read that gave it. */
struct reading {
    struct instance *instance;
    term address;
};

static struct channel *find_channel(const struct signals *signals, struct spot spot)
{
    list_each (channel, signals->channels)
        if (channel->spot.object == spot.object && offsets_overlap(channel->spot.at, 1, spot.at, 1))
            return channel;
    return NULL;
}

static channel_set bit_of(const struct signals *signals, const struct channel *channel)
{
    return channel ? (channel_set)1 << (channel - signals->channels.at) : 0;
}

static struct spot spot_at(const struct signals *signals, struct instance *instance, term address)
{
    return pointer_sole_spot(pointer_of(signals->unfolding, instance, address));
}

channel_set channel_at(const struct signals *signals, struct instance *instance, term address,
                       channel_set kinds)
{
    return kinds
               ? kinds & bit_of(signals, find_channel(signals, spot_at(signals, instance, address)))
               : 0;
}

/* Null if there is no room, or the spot is a channel of another kind. */
static struct channel *add_channel(struct signals *signals, struct instance *instance, term address,
                                   enum channel_kind kind)
{
    struct spot spot = spot_at(signals, instance, address);
    struct channel *channel = find_channel(signals, spot);
    if (!channel && spot.object && (spot.object->is_shared || kind == CHANNEL_HANDLE) &&
        signals->channels.count < MOST_CHANNELS) {
        channel = list_append(signals->unfolding->arena, &signals->channels);
        *channel = (struct channel){kind, spot, .initial = -1};
        signals->of_kind[kind] |= bit_of(signals, channel);
    }
    return channel && channel->kind == kind ? channel : NULL;
}

term handle_address(const struct step *step)
{
    if (step->kind == STEP_SPAWN)
        return step->arguments.at[1];
    term handle = step->kind == STEP_JOIN && !step->started ? term_bare(step->target) : NULL;
    return handle && handle->kind == TERM_LOAD ? handle->left : NULL;
}

static void survey_semaphore(struct signals *signals, struct instance *instance,
                             const struct step *step, enum library_role role)
{
    const struct ir_insn *insn = step->insn;
    struct channel *channel =
        add_channel(signals, instance, call_argument(insn, 0), CHANNEL_SEMAPHORE);
    term count = call_argument(insn, insn->arguments.count - 1);
    if (channel && role == LIBRARY_SEMAPHORE_WAIT)
        channel->wait_count += 1 + step->in_loop;
    else if (channel && count)
        term_is_constant(ground(instance, count), &channel->initial);
}

/* A lock is taken by trying until it works, and is no pointer. */
static bool may_take_spinlock(const struct step *step, enum library_role role)
{
    term wanted = call_argument(step->insn, role == LIBRARY_ATOMIC_COMPARE ? 2 : 1);
    int64_t number;
    return step->in_loop && (role == LIBRARY_ATOMIC_COMPARE || role == LIBRARY_ATOMIC_EXCHANGE) &&
           wanted && term_is_constant(wanted, &number) && number;
}

static void survey_step(struct signals *signals, struct instance *instance, const struct step *step)
{
    enum library_role role = step->kind == STEP_CALL ? library_role(step->insn) : LIBRARY_OTHER;
    if (step->kind == STEP_ONCE)
        add_channel(signals, instance, step->arguments.at[0], CHANNEL_ONCE);
    else if (step->kind == STEP_JOIN)
        add_channel(signals, instance, handle_address(step), CHANNEL_HANDLE);
    else if (role == LIBRARY_SEMAPHORE_INIT || role == LIBRARY_SEMAPHORE_WAIT)
        survey_semaphore(signals, instance, step, role);
    else if (role && may_take_spinlock(step, role))
        add_channel(signals, instance, call_argument(step->insn, 0), CHANNEL_SPIN);
    if (step->kind == STEP_RETURN && function_of(instance)->is_address_taken)
        list_each (held, step->held)
            if (!held->from_caller && held->mode == MODE_EXCLUSIVE)
                add_channel(signals, instance, held->lock, CHANNEL_LOCK);
    signals->has_barrier |= role == LIBRARY_BARRIER;
}

/* ---- Flags ---- */

static bool is_zero(term shape)
{
    int64_t number;
    return shape && term_is_constant(shape, &number) && !number;
}

/* The one of CHOICES that is not zero, or null. */
static term other_than_zero(term_list choices)
{
    term found = NULL;
    list_each (choice, choices)
        if (!is_zero(*choice)) {
            if (found)
                return NULL;
            found = *choice;
        }
    return found;
}

static struct reading trace(const struct signals *signals, struct instance *instance, term value,
                            unsigned depth)
{
    term bare = value ? term_bare(value) : NULL;
    if (!bare || (bare->kind != TERM_VAR && bare->kind != TERM_LOAD) || depth > DEEPEST_GETTER)
        return (struct reading){0};
    const struct definition *definition = &instance->layout->vars[bare->number];
    const struct ir_insn *insn = definition->insn;
    const struct step *step = instance->layout->steps[definition->position];
    if (!insn)
        return trace(signals, instance, other_than_zero(definition->choices), depth + 1);
    if (library_role(insn) == LIBRARY_ATOMIC_LOAD && !is_zero(call_argument(insn, 1)))
        return (struct reading){instance, call_argument(insn, 0)};
    if (insn->opcode == IR_READ && step && step->held.count)
        return (struct reading){instance, insn->address};
    /* A temporary of <stdatomic.h>. */
    if (insn->opcode == IR_READ && insn->address->kind == TERM_LOCAL)
        return trace(signals, instance, written_to(instance->layout, insn->address), depth + 1);
    const struct link *link = link_at(signals->unfolding, instance, definition->position);
    return link ? trace(signals, link->callee, other_than_zero(link->callee->layout->results),
                        depth + 1)
                : (struct reading){0};
}

/* Whether BLOCK tests for the end of a loop that waits on a condition variable, and EDGE leaves. */
static bool ends_waiting(const struct instance *instance, uint32_t block,
                         const struct ir_edge *edge)
{
    const struct ir_body *body = function_of(instance)->body;
    const struct ir_block *test = &body->blocks.at[block];
    uint32_t other = test->edges.at[edge == test->edges.at].target;
    const struct ir_block *round = &body->blocks.at[other];
    if (round->edges.count != 1 || round->edges.at[0].target > block)
        return false;
    list_each (insn, round->insns)
        if (library_role(insn) == LIBRARY_CONDITION_WAIT)
            return true;
    return false;
}

static channel_set awaited_in(struct signals *signals, struct instance *instance, uint32_t block,
                              const struct ir_edge *edge, term part)
{
    part = term_bare(part);
    if (part->kind == TERM_OPERATOR)
        return awaited_in(signals, instance, block, edge, part->left) |
               (part->right ? awaited_in(signals, instance, block, edge, part->right) : 0);
    struct reading reading = trace(signals, instance, part, 0);
    if (!reading.address)
        return 0;
    term test = function_of(instance)->body->blocks.at[block].value;
    term at_first = term_replace(term_value(test), term_value(part), term_constant(0));
    int64_t outcome;
    bool has_condition = ends_waiting(instance, block, edge);
    if (!has_condition &&
        (!term_is_constant(at_first, &outcome) || (outcome != 0) == edge->when.outside))
        return 0;
    struct channel *channel = add_channel(signals, reading.instance, reading.address, CHANNEL_FLAG);
    if (channel)
        channel->has_condition |= has_condition;
    return bit_of(signals, channel);
}

channel_set flags_awaited(struct signals *signals, struct instance *instance, uint32_t block,
                          const struct ir_edge *edge)
{
    const struct ir_block *test = &function_of(instance)->body->blocks.at[block];
    bool is_test = test->value && test->edges.count == 2 && !edge->is_default && !edge->when.low &&
                   !edge->when.high;
    return is_test ? awaited_in(signals, instance, block, edge, test->value) : 0;
}

channel_set flag_raised(struct signals *signals, struct instance *instance, const struct step *step)
{
    const struct ir_insn *insn = step->insn;
    enum library_role role = library_role(insn);
    if (insn->opcode != IR_WRITE && (!is_atomic_role(role) || role == LIBRARY_ATOMIC_LOAD))
        return 0;
    term address = role ? call_argument(insn, 0) : insn->address;
    term value = role ? call_argument(insn, 1) : insn->value;
    channel_set flag = channel_at(signals, instance, address, signals->of_kind[CHANNEL_FLAG]);
    if (!flag)
        return 0;
    struct channel *channel = &signals->channels.at[__builtin_ctzll(flag)];
    channel->is_counter |= role == LIBRARY_ATOMIC_UPDATE || role == LIBRARY_ATOMIC_SUBTRACT ||
                           (value && term_contains(value, term_value(term_load(address, NULL))));
    channel->is_lowered |= is_zero(value) && instance->routine->entry != ENTRY_MAIN;
    bool is_relaxed = role && is_zero(call_argument(insn, 2));
    return is_relaxed || (is_zero(value) && !channel->has_condition) ? 0 : flag;
}

static void survey_flags(struct signals *signals, struct instance *instance)
{
    const struct ir_body *body = function_of(instance)->body;
    for (uint32_t b = 0; b < body->blocks.count && signals->channels.count < MOST_CHANNELS; b++)
        list_each (edge, body->blocks.at[b].edges)
            flags_awaited(signals, instance, b, edge);
}

struct signals *find_channels(struct unfolding *unfolding)
{
    struct signals *signals = NEW(unfolding->arena, struct signals);
    signals->unfolding = unfolding;
    list_each (instance, unfolding->instances)
        list_each (step, function_of(*instance)->summary->steps)
            survey_step(signals, *instance, step);
    list_each (instance, unfolding->instances)
        survey_flags(signals, *instance);
    signals->exclusive = signals->of_kind[CHANNEL_SPIN] | signals->of_kind[CHANNEL_ONCE] |
                         signals->of_kind[CHANNEL_LOCK];
    list_each (channel, signals->channels)
        if (channel->initial == 1)
            signals->exclusive |= bit_of(signals, channel);
    return signals;
}
