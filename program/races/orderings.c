/* Whether signals put one access before another: the first comes before its thread sends on a
   channel, and the second after a wait for it. */
#include "races.h"

static channel_set sends_of(const struct instance *thread)
{
    return thread && thread->timeline ? thread->timeline->sends : 0;
}

static channel_set handle_channel(struct races *races, const struct link *spawn)
{
    return spawn ? channel_at(races->signals, spawn->caller, handle_address(spawn->call->step),
                              races->signals->of_kind[CHANNEL_HANDLE])
                 : 0;
}

/* A semaphore that is posted by a thread that has waited for none lets in more than one. */
static void find_stray_posts(struct races *races, struct instance *instance)
{
    struct signals *signals = races->signals;
    channel_set semaphores = signals->of_kind[CHANNEL_SEMAPHORE];
    if (!(sends_of(instance) & semaphores & signals->exclusive))
        return;
    list_each (step, function_of(instance)->summary->steps)
        if (step->kind == STEP_CALL && library_role(step->insn) == LIBRARY_SEMAPHORE_POST)
            list_each (visit, instance->visits)
                if (!(progress_at((*visit)->progress, instance, step->position).passed &
                      semaphores))
                    signals->exclusive &=
                        ~channel_at(signals, instance, call_argument(step->insn, 0), semaphores);
}

void count_senders(struct races *races)
{
    struct channel *channels = races->signals->channels.at;
    list_each (start, races->starts) {
        const struct visit *visit = *start;
        if (visit->is_replaced)
            continue;
        channel_set sends = sends_of(visit->thread) | handle_channel(races, visit->spawn);
        for (; sends; sends &= sends - 1)
            channels[__builtin_ctzll(sends)].sender_count += 1 + is_one_of_many(visit);
    }
    list_each (instance, races->unfolding->instances) {
        find_stray_posts(races, *instance);
        if ((*instance)->routine->entry == ENTRY_MAIN)
            for (channel_set sends = sends_of(*instance); sends; sends &= sends - 1)
                channels[__builtin_ctzll(sends)].is_sent_by_main = true;
    }
}

bool are_surely_ordered(struct races *races, const struct access *a, const struct access *b)
{
    const struct signals *signals = races->signals;
    struct progress x = a->progress, y = b->progress;
    return x.holding & y.holding & signals->exclusive ||
           ((x.holding & y.passed) | (y.holding & x.passed)) & signals->of_kind[CHANNEL_ONCE];
}

/* Whether a wait for CHANNEL by LATER's thread can be ended only by EARLIER's. */
static bool is_awaited_from(const struct channel *channel, const struct visit *earlier,
                            const struct visit *later, bool later_sends)
{
    uint32_t senders = channel->sender_count + channel->is_sent_by_main;
    switch (channel->kind) {
    case CHANNEL_HANDLE:
        return senders == 1 || channel->spot.at.stride || is_many(channel->spot.object);
    case CHANNEL_SEMAPHORE:
        return channel->initial == 0 && (senders == 1 || channel->wait_count > 1);
    default:
        if (channel->has_condition)
            senders -= (channel->is_sent_by_main && earlier->spawn) + (later_sends && later->spawn);
        return senders == 1 || (channel->is_counter && !(later_sends && later->spawn));
    }
}

static bool comes_before(struct races *races, const struct access *a, const struct access *b)
{
    if (!b->progress.passed)
        return false;
    channel_set ahead = (sends_of(a->visit->thread) & ~a->progress.sent) |
                        handle_channel(races, a->visit->thread ? a->visit->spawn : NULL);
    for (channel_set both = ahead & b->progress.passed; both; both &= both - 1) {
        int index = __builtin_ctzll(both);
        if (is_awaited_from(&races->signals->channels.at[index], a->visit, b->visit,
                            sends_of(b->visit->thread) >> index & 1))
            return true;
    }
    return false;
}

/* Whether A has its turn by a semaphore that only B's thread posts. */
static bool has_turn_from(struct races *races, const struct access *a, const struct access *b)
{
    return a->progress.holding & sends_of(b->visit->thread) & ~sends_of(a->visit->thread) &
           races->signals->of_kind[CHANNEL_SEMAPHORE];
}

/* Whether A is in the first use's setting up, under a lock, and B is past that. */
static bool sets_up_for(struct races *races, const struct access *a, const struct access *b)
{
    const struct signals *signals = races->signals;
    channel_set flags = a->progress.holding & b->progress.passed & signals->of_kind[CHANNEL_FLAG] &
                        sends_of(a->visit->thread);
    for (; flags && a->guards.count; flags &= flags - 1) {
        const struct channel *flag = &signals->channels.at[__builtin_ctzll(flags)];
        if (!flag->is_lowered && !flag->is_counter)
            return true;
    }
    return false;
}

static bool meets_at_barrier(const struct access *access)
{
    const struct instance *thread = access->visit->thread;
    return thread && thread->timeline && thread->timeline->has_barrier;
}

bool are_likely_ordered(struct races *races, const struct access *a, const struct access *b)
{
    return comes_before(races, a, b) || comes_before(races, b, a) || sets_up_for(races, a, b) ||
           sets_up_for(races, b, a) || (has_turn_from(races, a, b) && has_turn_from(races, b, a)) ||
           (meets_at_barrier(a) && meets_at_barrier(b) &&
            !(a->progress.phases & b->progress.phases));
}
