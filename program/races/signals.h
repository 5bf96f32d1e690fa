/* What orders threads besides create, join and locks: once flags, semaphores, barriers, flags that
   are waited for, locks made of atomics, and joins by another thread than the creator. */
#ifndef RACETYPE_SIGNALS_H
#define RACETYPE_SIGNALS_H

#include "instances.h"

enum { MOST_CHANNELS = 64, PHASES = 12 };
typedef uint64_t channel_set;

enum channel_kind {
    CHANNEL_ONCE,
    CHANNEL_HANDLE,
    CHANNEL_SEMAPHORE,
    CHANNEL_SPIN,
    CHANNEL_LOCK, /* One that is taken through a pointer to a function, unseen by the checker. */
    CHANNEL_FLAG,
};

struct channel {
    enum channel_kind kind;
    struct spot spot;
    int64_t initial;       /* Of a semaphore; -1 if unknown. */
    uint32_t wait_count;   /* A wait in a loop counts as two. */
    uint32_t sender_count; /* Threads, but for the first one; of a handle, spawns. */
    bool is_counter;       /* It is added to, so a wait may be for many threads. */
    bool has_condition;    /* It is waited for on a condition variable. */
    bool is_sent_by_main;
    bool is_lowered; /* It is set to zero again. */
};

/* What a thread has done by some point; or what a stretch of code adds to that. */
struct progress {
    channel_set passed;  /* Waited for, on every path. */
    channel_set holding; /* Taken and not given back; of a flag, found to be down. */
    channel_set dropped; /* Given back, on some path. */
    channel_set sent;    /* Signalled, on some path. */
    uint32_t phases;     /* Bit N: the number of barriers passed may be N, modulo PHASES. */
};
#define NO_PROGRESS ((struct progress){.phases = 1})

/* Of an instance that waits or signals, itself or in what it calls. */
struct timeline {
    struct progress *before; /* By position; without phases where it is never reached. */
    struct progress on_return;
    channel_set sends;
    bool has_barrier;
};

struct signals {
    struct unfolding *unfolding;
    LIST(struct channel) channels;
    channel_set of_kind[CHANNEL_FLAG + 1];
    channel_set exclusive; /* Those that only one thread holds at a time. */
    bool has_barrier;
};

/* channels.c */
struct signals *find_channels(struct unfolding *unfolding);
/* The channel at ADDRESS, if it is of one of the KINDS: a set of one, or none. */
channel_set channel_at(const struct signals *signals, struct instance *instance, term address,
                       channel_set kinds);
/* The flags that are seen to be raised when BLOCK is left by EDGE. */
channel_set flags_awaited(struct signals *signals, struct instance *instance, uint32_t block,
                          const struct ir_edge *edge);
/* The flag that STEP raises. */
channel_set flag_raised(struct signals *signals, struct instance *instance,
                        const struct step *step);
/* Where the thread that STEP starts or joins has its handle; or null. */
term handle_address(const struct step *step);

/* timelines.c */
void find_timelines(struct signals *signals);
struct progress progress_at(struct progress on_entry, const struct instance *instance,
                            uint32_t position);
struct progress progress_merged(struct progress a, struct progress b);
bool progress_same(struct progress a, struct progress b);

#endif
