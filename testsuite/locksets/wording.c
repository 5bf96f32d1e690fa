/* Reports are in the user's own words, point at the access, and tell the story once. */
#include "common.h"

struct queue {
    pthread_mutex_t mu;
    int depth RT_GUARDED_BY(mu); /* { dg-message "the guard of 'depth' is declared here" } */
    struct { int slots[4]; } ring RT_GUARDED_BY(mu);
};

void released(struct queue *q)
{
    lock(&q->mu);
    unlock(&q->mu); /* { dg-message "'q->mu' was released here" } */
    q->depth++; /* { dg-error "6:write to 'q->depth' without holding 'q->mu'" } */
    q->depth--; /* { dg-message "also needed here" } */
}

int other_lock(struct queue *q, struct queue *p, int i)
{
    lock(&p->mu); /* { dg-message "'p->mu' is held instead" } */
    int n = q[i + 1].ring.slots[i & 3]; /* { dg-error "read of 'q.i . 1..ring.slots.i & 3.' without holding 'q.i . 1..mu'" } */
    unlock(&p->mu);
    return n;
}

void branch(struct queue *q, int fast)
{
    if (!fast) /* { dg-message "on a path where 'fast' is not 0" } */
        lock(&q->mu);
    q->depth = 0; /* { dg-error "racetype-unguarded" } */
    if (!fast)
        unlock(&q->mu);
}

int no_contract(struct queue *q) /* { dg-message "declare 'no_contract' RT_REQUIRES.q->mu." } */
{
    return q->depth; /* { dg-error "racetype-unguarded" } */
}

void local_name(void *argument)
{
    struct account *mine = argument;
    mine->next->balance = 0; /* { dg-error "'mine->next->balance' without holding 'mine->next->mu'" } */
}

void result(void)
{
    find(1)->balance = 0; /* { dg-error "'find.*->balance' without holding 'find.*->mu'" } */
}

void global_pointer(void)
{
    extern struct account **slot;
    (*slot)->balance = 0; /* { dg-error "'..slot.->balance' without holding '..slot.->mu'" } */
}

int leak(struct queue *q)
{
    lock(&q->mu); /* { dg-message "'q->mu' was taken here" } */
    if (q->depth == 0)
        return -1; /* { dg-error "'leak' returns with 'q->mu' still held" } */
    unlock(&q->mu);
    return 0;
}

static void inner(struct queue *it)
{
    it->depth++; /* { dg-message "'inner' writes 'it->depth' here" } */
}

static void middle(struct queue *that)
{
    inner(that); /* { dg-message "'middle' calls 'inner' here" } */
}

void outer(struct queue *q)
{
    middle(q); /* { dg-error "call to 'middle' without holding 'q->mu'" } */
}

void twice(struct queue *q)
{
    lock(&q->mu); /* { dg-message "'q->mu' was taken here" } */
    lock(&q->mu); /* { dg-error "'q->mu' is taken while it is already held" } */
    unlock(&q->mu);
}

void wrong_one(struct queue *q, struct queue *p)
{
    lock(&q->mu);
    unlock(&p->mu); /* { dg-error "release of 'p->mu', which is not held" } */
}

void attempt(struct queue *q) /* { dg-bogus "RT_REQUIRES" } */
{
    trylock(&q->mu); /* { dg-message "attempt to take 'q->mu' may have failed" } */
    q->depth++; /* { dg-error "racetype-unguarded" } */
    unlock(&q->mu);
}
