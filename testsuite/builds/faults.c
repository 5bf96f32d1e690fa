/* With FAULTY, each line that ends in a tag gets that report, however GCC is run. Without it, none
   does. The names of the locks reach the reports, so they also show that nothing was lost. */
#include "queue.h"

#ifdef FAULTY
#define IF_FIXED(statement) (void)0
#else
#define IF_FIXED(statement) statement
#endif

int push(struct queue *q)
{
    IF_FIXED(pthread_mutex_lock(&q->lock));
    q->depth++; /* unguarded */
    IF_FIXED(pthread_mutex_unlock(&q->lock));
    return RT_UNCHECKED(q->depth);
}

void enrol(void)
{
    IF_FIXED(pthread_mutex_lock(&registry_lock));
    registered = 1; /* unguarded */
    IF_FIXED(pthread_mutex_unlock(&registry_lock));
}

void flush(struct queue *q)
{
    IF_FIXED(pthread_mutex_lock(&q->lock));
    queue_drain(q); /* requires */
    IF_FIXED(pthread_mutex_unlock(&q->lock));
}

int measure(struct queue *q)
{
    int depth;
    IF_FIXED(pthread_mutex_lock(&q->lock));
    depth = queue_depth(q); /* requires */
    IF_FIXED(pthread_mutex_unlock(&q->lock));
    return depth;
}

void pause_queue(struct queue *q)
{
    IF_FIXED(pthread_mutex_lock(&q->lock));
    pthread_mutex_unlock(&q->lock); /* not-held */
}

/* Nothing calls this, so an optimising GCC would drop it unseen. */
static __attribute__((unused)) void reset(struct queue *q) RT_EXCLUDES(q->lock)
{
    IF_FIXED(pthread_mutex_lock(&q->lock));
    q->depth = 0; /* unguarded */
    IF_FIXED(pthread_mutex_unlock(&q->lock));
}

void log_then_register(void)
{
    pthread_mutex_lock(&log_lock);
    IF_FIXED(pthread_mutex_unlock(&log_lock));
    pthread_mutex_lock(&log_lock); /* double-lock */
    pthread_mutex_unlock(&log_lock);
}
