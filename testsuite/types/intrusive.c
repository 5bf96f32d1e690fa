/* Bindings pass through list heads and links that know nothing of them. */
#include "annotations.h"
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/queue.h>

struct RT_LOCK_PARAMS(L) job {
    int cost RT_GUARDED_BY(L);
    TAILQ_ENTRY(job) queued RT_GUARDED_BY(L) RT_BIND(L);
    LIST_ENTRY(job) all RT_GUARDED_BY(L);
};
TAILQ_HEAD(jobs, job);
struct queue {
    pthread_mutex_t lock;
    struct jobs waiting RT_GUARDED_BY(lock) RT_BIND(lock);
    LIST_HEAD(, job) all RT_GUARDED_BY(lock) RT_BIND(lock);
};

void queue_add(struct queue *q)
{
    struct job *j = calloc(1, sizeof *j);
    j->cost = 1;
    pthread_mutex_lock(&q->lock);
    TAILQ_INSERT_TAIL(&q->waiting, j, queued);
    LIST_INSERT_HEAD(&q->all, j, all);
    TAILQ_FOREACH(j, &q->waiting, queued)
        j->cost++;
    j = TAILQ_LAST(&q->waiting, jobs);
    TAILQ_REMOVE(&q->waiting, j, queued);
    LIST_REMOVE(j, all);
    pthread_mutex_unlock(&q->lock);
    j->cost = 0; /* { dg-error "without holding 'q->lock'" } */
}

void queue_steal(struct queue *q, struct queue *from) RT_REQUIRES(q->lock, from->lock)
{
    struct job *j = TAILQ_FIRST(&from->waiting);
    TAILQ_REMOVE(&from->waiting, j, queued);
    j = RT_REBIND(j);
    TAILQ_INSERT_TAIL(&q->waiting, j, queued);
    j = TAILQ_FIRST(&from->waiting);
    TAILQ_REMOVE(&from->waiting, j, queued);
    TAILQ_INSERT_TAIL(&q->waiting, j, queued); /* { dg-error "racetype-binding" } */
}

struct list_head {
    struct list_head *next, *prev;
};
#define container_of(p, T, member) ((T *)((char *)(p)-offsetof(T, member)))
#define for_each(at, head, member)                                                                 \
    for (at = container_of((head)->next, __typeof__(*at), member); &at->member != (head);          \
         at = container_of(at->member.next, __typeof__(*at), member))

static inline void list_add(struct list_head *added, struct list_head *head)
{
    head->next->prev = added;
    added->next = head->next;
    added->prev = head;
    head->next = added;
}
void list_append(struct list_head *added, struct list_head *head);

struct RT_LOCK_PARAMS(DATA, LINKS) page {
    struct list_head lru RT_GUARDED_BY(LINKS) RT_BIND(LINKS, DATA);
    int bytes RT_GUARDED_BY(DATA);
    struct list_head dirty RT_GUARDED_BY(LINKS) RT_BIND(LINKS, DATA);
};
struct zone {
    pthread_mutex_t links, data;
    struct list_head lru RT_GUARDED_BY(links) RT_BIND(links, data);
    struct list_head dirty RT_GUARDED_BY(links) RT_BIND(links, data);
};

void zone_add(struct zone *z)
{
    struct page *p = calloc(1, sizeof *p), *q = calloc(1, sizeof *q);
    pthread_mutex_lock(&z->links);
    list_add(&p->lru, &z->lru);
    list_add(&p->dirty, &z->dirty);
    list_append(&q->dirty, &z->dirty);
    pthread_mutex_lock(&z->data);
    p->bytes = q->bytes;
    for_each(p, &z->lru, lru)
        p->bytes++;
    for_each(p, &z->dirty, dirty)
        p->bytes++;
    pthread_mutex_unlock(&z->data);
    for_each(p, &z->dirty, dirty)
        p->bytes++; /* { dg-error "without holding 'z->data'" } */
    pthread_mutex_unlock(&z->links);
}

void zone_first(struct zone *z) RT_REQUIRES(z->links)
{
    struct page *p;
    for_each(p, &z->lru, lru)
        p->bytes++; /* { dg-error "without holding 'z->data'" } */
}

void zone_mix(struct zone *a, struct zone *b) RT_REQUIRES(a->links, b->links)
{
    struct page *p = container_of(a->dirty.next, struct page, dirty);
    list_add(&p->lru, &a->lru);
    list_add(&p->lru, &b->lru); /* { dg-error "racetype-binding" } */
    list_append(&p->lru, &b->lru); /* { dg-error "racetype-binding" } */
}
