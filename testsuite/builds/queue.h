/* Annotations of each kind, in a header, written so that every dialect of C and C++ takes it. */
#ifndef QUEUE_H
#define QUEUE_H

#include <pthread.h>
#include <racetype/annotations.h>

struct queue {
    int depth RT_GUARDED_BY(lock);
    pthread_mutex_t lock;
    int *slots RT_PT_GUARDED_BY(lock);
};

struct RT_LOCKABLE role {
    int unused;
};

extern pthread_mutex_t registry_lock, log_lock;
extern struct role main_thread;
extern int registered RT_GUARDED_BY(registry_lock);

void queue_drain(struct queue *q) RT_REQUIRES(q->lock);
void redraw(void) RT_REQUIRES(main_thread);

static __inline__ int queue_depth(struct queue *q) RT_REQUIRES(q->lock)
{
    return q->depth;
}

#endif
