/* Redeclarations, links of the user's own, cursors that move together, and C11 threads. */
/* { dg-additional-options "-fplugin-arg-racetype-off=order" } */
#include "annotations.h"
#include <pthread.h>
#include <threads.h>
#include <stdlib.h>
#include <stddef.h>
#include <string.h>
#define LOCK(m) pthread_mutex_lock(&(m))
#define UNLOCK(m) pthread_mutex_unlock(&(m))
static pthread_mutex_t a, b;
struct RT_LOCK_PARAMS(L) item {
    int v RT_GUARDED_BY(L);
    struct item *next RT_GUARDED_BY(L) RT_BIND(L);
};
extern struct item *g RT_BIND(a);
struct item *g RT_BIND(b); /* { dg-error "racetype-annotation" } */
void rebound(struct item *x RT_BIND(a));
void rebound(struct item *y RT_BIND(b)) /* { dg-error "racetype-annotation" } */
{
}

void inherits(struct item *x RT_BIND(a));
void inherits(struct item *y)
{
    LOCK(a);
    y->v++;
    UNLOCK(a);
}

void requires_ghost(struct item *x RT_BIND(a)) RT_REQUIRES(x->L);
void requires_ghost(struct item *y)
{
    y->v++;
}

void calls_ghost(struct item *x RT_BIND(a))
{
    LOCK(a);
    requires_ghost(x);
    UNLOCK(a);
}

struct RT_LOCK_PARAMS(L, L) dup { /* { dg-error "racetype-annotation" } */
    int v;
};
struct RT_LOCK_PARAMS() none { /* { dg-error "racetype-annotation" } */
    int v;
};
struct RT_LOCK_PARAMS(a->b) junk { /* { dg-error "racetype-annotation" } */
    int v;
};
struct link {
    struct link *next;
};
struct RT_LOCK_PARAMS(L) typed_link {
    struct typed_link *next RT_GUARDED_BY(L) RT_BIND(L);
};
struct RT_LOCK_PARAMS(M) entry {
    int v RT_GUARDED_BY(M);
    struct typed_link l RT_BIND(M);
};
struct typed_queue {
    pthread_mutex_t m;
    struct typed_link head RT_BIND(m);
};
#define container_of(p, T, m)                                                                      \
    ({                                                                                             \
        const __typeof__(((T *)0)->m) *mp = (p);                                                   \
        (T *)((char *)mp - offsetof(T, m));                                                        \
    })
void link_after(struct typed_link *h, struct typed_link *n RT_BIND(h->L)) RT_REQUIRES(h->L);
static struct entry *entry_of(struct typed_link *p)
{
    return container_of(p, struct entry, l);
}

void walk_typed(struct typed_queue *q, struct typed_queue *r)
{
    struct entry *n = malloc(sizeof *n);
    n->v = 0;
    LOCK(q->m);
    link_after(&q->head, &n->l);
    n->v++;
    for (struct typed_link *p = q->head.next; p; p = p->next) {
        container_of(p, struct entry, l)->v++;
        entry_of(p)->v++;
    }
    struct entry *first = entry_of(q->head.next);
    UNLOCK(q->m);
    LOCK(r->m);
    first->v++; /* { dg-error "racetype-unguarded" } */
    link_after(&r->head, &n->l); /* { dg-error "racetype-binding" } */
    UNLOCK(r->m);
}


/* A link with no binding of its own. */
struct RT_LOCK_PARAMS(M) plain_entry {
    int v RT_GUARDED_BY(M);
    struct link l RT_GUARDED_BY(M);
};
struct plain_queue {
    pthread_mutex_t m;
    struct link head RT_GUARDED_BY(m) RT_BIND(m);
};
void walk_plain(struct plain_queue *q)
{
    LOCK(q->m);
    for (struct link *p = q->head.next; p; p = p->next)
        container_of(p, struct plain_entry, l)->v++;
    UNLOCK(q->m);
}


/* Locks whose names change. */
struct list {
    pthread_mutex_t m;
    struct item *h RT_GUARDED_BY(m) RT_BIND(m);
    struct list *next;
};
void list_moves_on(struct list *l)
{
    LOCK(l->m);
    struct item *x = l->h;
    UNLOCK(l->m);
    l = l->next;
    LOCK(l->m);
    x->v++; /* { dg-error "racetype-unguarded" } */
    UNLOCK(l->m);
}

void parameter_moves_on(struct list *l, struct item *x RT_BIND(l->m))
{
    l = l->next;
    LOCK(l->m);
    l->h = x; /* { dg-error "racetype-binding" } */
    UNLOCK(l->m);
}

void every_list(struct list *l)
{
    for (; l; l = l->next) {
        LOCK(l->m);
        for (struct item *x = l->h; x; x = x->next)
            x->v++;
        UNLOCK(l->m);
    }
}

void hand_over_hand(struct list *l)
{
    LOCK(l->m);
    struct item *x = l->h;
    while (l->next) {
        x->v++;
        struct list *n = l->next;
        LOCK(n->m);
        UNLOCK(l->m);
        l = n;
        x = l->h;
    }
    x->v++;
    UNLOCK(l->m);
}

static pthread_mutex_t *cur;
static struct item *ce RT_BIND(cur);
void switch_lock(void)
{
    cur = &b; /* { dg-error "racetype-binding" } */
}

int main(void)
{
    cur = &a;
    return 0;
}


/* Confined data. */
struct RT_CONFINED buf {
    char *p;
    int n;
    struct buf *next;
};
typedef struct RT_CONFINED {
    int x;
} anon;
struct ctx {
    struct buf b;
};
void static_local(void)
{
    static struct ctx c; /* { dg-error "racetype-sharing" } */
    c.b.n++;
}

static anon arr[2]; /* { dg-error "racetype-sharing" } */
int routine(void *);
void embedded(void)
{
    thrd_t t;
    struct ctx *c = malloc(sizeof *c);
    thrd_create(&t, routine, c); /* { dg-error "racetype-sharing" } */
}

void member(void)
{
    thrd_t t;
    anon z;
    thrd_create(&t, routine, &z.x); /* { dg-error "racetype-sharing" } */
}

struct msg {
    pthread_mutex_t m;
    void *payload RT_GUARDED_BY(m);
    int *ip RT_GUARDED_BY(m);
};
void put(struct msg *m, struct buf *x)
{
    LOCK(m->m);
    m->payload = x; /* { dg-error "racetype-sharing" } */
    m->ip = &x->n; /* { dg-error "racetype-sharing" } */
    UNLOCK(m->m);
}

void in_fresh_argument(struct buf *x)
{
    thrd_t t;
    struct {
        void *p;
    } *j = malloc(sizeof *j);
    j->p = x;
    thrd_create(&t, routine, j); /* { dg-error "racetype-sharing" } */
}

void copies(struct buf *x)
{
    thrd_t t;
    int *n = malloc(sizeof *n);
    *n = x->n;
    thrd_create(&t, routine, n);
    thrd_create(&t, routine, (void *)(long)x->n);
}

void *vg;
struct box {
    void *p;
};
struct box *gb;
void in_published_box(struct buf *x)
{
    struct box *j = malloc(sizeof *j);
    j->p = x;
    gb = j; /* { dg-error "racetype-sharing" } */
}

void (*cb)(struct buf *);
struct RT_CONFINED holder {
    struct list *l;
    int own RT_GUARDED_BY(a);
};
void through_confined(struct holder *h)
{
    h->l->h = 0; /* { dg-error "racetype-unguarded" } */
}
