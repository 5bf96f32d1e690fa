/* Ways in which an object or a guarded pointer gets away by stealth. Strict mode sees them all. */
/* { dg-additional-options "-fplugin-arg-racetype-strict" } */
#include "annotations.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <stdio.h>
#define LOCK(m) pthread_mutex_lock(&(m))
#define UNLOCK(m) pthread_mutex_unlock(&(m))
static pthread_mutex_t a, b;
struct obj {
    pthread_mutex_t lock;
    int n RT_GUARDED_BY(lock);
    int ro RT_READONLY;
    struct obj *peer RT_READONLY;
    char *buf RT_READONLY RT_PT_GUARDED_BY(lock);
};
struct obj *g RT_GUARDED_BY(a);
int *gp RT_GUARDED_BY(a) RT_PT_GUARDED_BY(a);
int x RT_GUARDED_BY(a);
struct obj *_Atomic ap;
void two_holders(void)
{
    struct obj *o = calloc(1, sizeof *o), *p = calloc(1, sizeof *p), *q = calloc(1, sizeof *q);
    p->peer = o;
    q->peer = o;
    LOCK(a);
    g = p;
    UNLOCK(a);
    o->n++; /* { dg-error "racetype-unguarded" } */
}

void atomic_stored(void)
{
    struct obj *o = calloc(1, sizeof *o);
    atomic_store(&ap, o);
    o->ro = 1; /* { dg-error "racetype-unguarded" } */
}

void atomic_assigned(void)
{
    struct obj *o = calloc(1, sizeof *o);
    ap = o;
    o->ro = 1; /* { dg-error "racetype-unguarded" } */
}

void atomic_exchanged(void)
{
    struct obj *o = calloc(1, sizeof *o), *e = NULL;
    atomic_compare_exchange_strong(&ap, &e, o);
    o->ro = 1; /* { dg-error "racetype-unguarded" } */
}

void read_out_of_array(void)
{
    struct obj *arr[2];
    for (int i = 0; i < 2; i++)
        arr[i] = calloc(1, sizeof(struct obj));
    struct obj *o = calloc(1, sizeof *o);
    arr[1] = o;
    int k = rand() % 2;
    LOCK(a);
    g = arr[k];
    UNLOCK(a);
    o->n++; /* { dg-error "racetype-unguarded" } */
}

static void publish_pointee(struct obj **pp)
{
    LOCK(a);
    g = *pp;
    UNLOCK(a);
}

void published_by_callee(void)
{
    struct obj *o = calloc(1, sizeof *o);
    struct obj *c = o;
    publish_pointee(&c);
    o->n++; /* { dg-error "racetype-unguarded" } */
}

struct view {
    int *p RT_PT_GUARDED_BY(a);
};
static void fill(struct view *v)
{
    LOCK(a);
    v->p = gp;
    UNLOCK(a);
}

void ext_fill(struct view *v) RT_UNSHARED(v);
void private_holder_unseen(void)
{
    struct view v;
    ext_fill(&v);
    *v.p = 1; /* { dg-error "racetype-unguarded" } */
}

void private_holder_seen(void)
{
    struct view v;
    fill(&v);
    *v.p = 1; /* { dg-error "racetype-unguarded" } */
}

static _Thread_local int *tp RT_PT_GUARDED_BY(a);
void thread_local_keeps(void)
{
    tp = &x;
}

void thread_local_uses(void)
{
    *tp = 1; /* { dg-error "racetype-unguarded" } */
}

void alias_outlives_lock(void)
{
    LOCK(a);
    int *p = &x;
    UNLOCK(a);
    printf("%d", *p); /* { dg-error "racetype-unguarded" } */
}

static int *id(int *p)
{
    return p;
}

static int *advance(int *p, int n)
{
    while (n--)
        p++;
    return p;
}

void through_a_loop(int n)
{
    int *p = advance(&x, n);
    *p = 1; /* { dg-error "racetype-unguarded" } */
}

void through_identity(void)
{
    *id(&x) = 1; /* { dg-error "racetype-unguarded" } */
}

int *pub_id(int *p)
{
    return p;
}

void through_public_identity(void)
{
    *pub_id(&x) = 1; /* { dg-error "racetype-unguarded" } */
}

void another_objects_guard(struct obj *o)
{
    struct obj *n = calloc(1, sizeof *n);
    n->buf = o->buf; /* { dg-error "racetype-sharing" } */
}

void copied_struct(struct obj *o)
{
    struct obj copy;
    LOCK(o->lock);
    copy = *o; /* { dg-error "racetype-sharing" } */
    UNLOCK(o->lock);
    copy.buf[0] = 1; /* { dg-error "racetype-unguarded" } */
}

static void *count(void *v)
{
    struct obj *o = v;
    LOCK(o->lock);
    o->n++;
    UNLOCK(o->lock);
    return NULL;
}

void detached(void)
{
    struct obj *o = calloc(1, sizeof *o);
    pthread_t t;
    pthread_create(&t, 0, count, o);
    pthread_detach(t);
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

static void *delegate(void *v)
{
    struct obj *o = v;
    pthread_t t;
    pthread_create(&t, 0, count, o);
    return NULL;
}

void handed_on_by_thread(void)
{
    struct obj *o = calloc(1, sizeof *o);
    pthread_t t;
    pthread_create(&t, 0, delegate, o);
    pthread_join(t, 0);
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

void initialised_then_published(struct obj *o)
{
    pthread_mutex_init(&o->lock, 0);
    LOCK(a);
    g = o;
    UNLOCK(a);
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

static void obj_init(struct obj *o)
{
    extern void reg(struct obj *);
    reg(o);
}

void named_as_initialiser(void)
{
    struct obj *o = calloc(1, sizeof *o);
    obj_init(o);
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

struct wrap {
    int pad RT_READONLY;
    struct obj in;
};
void thing_init(struct obj *o);
void member_initialised(void)
{
    struct wrap *w = calloc(1, sizeof *w);
    thing_init(&w->in);
    w->in.n = 1; /* { dg-error "racetype-unguarded" } */
}

void published_in_later_round(int c)
{
    struct obj *o = calloc(1, sizeof *o);
    struct obj *p = c ? o : NULL;
    for (int i = 0; i < 3; i++) {
        if (i == 2) {
            LOCK(a);
            g = p;
            UNLOCK(a);
        }
    }
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

struct pair {
    struct obj *o;
};
static struct pair pair_of(struct obj *o)
{
    struct pair p = {o};
    return p;
}

void ext_pair(struct pair p);
void passed_by_value(void)
{
    struct obj *o = calloc(1, sizeof *o);
    struct pair p = {o};
    ext_pair(p);
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

void returned_by_value(void)
{
    struct obj *o = calloc(1, sizeof *o);
    struct pair p = pair_of(o);
    LOCK(a);
    g = p.o;
    UNLOCK(a);
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

static int cmp(const void *l, const void *r)
{
    return x++;
}

void callback(void)
{
    int v[2] = {0};
    qsort(v, 2, 4, cmp); /* { dg-error "racetype-requires" } */
}

void searched(void)
{
    LOCK(a);
    char *s = strchr((char *)gp, 1);
    UNLOCK(a);
    *s = 0; /* { dg-error "racetype-unguarded" } */
}

void reallocated(void)
{
    int *f = malloc(4);
    LOCK(a);
    gp = f;
    UNLOCK(a);
    f = realloc(f, 8); /* { dg-error "racetype-unguarded" } */
}

void static_local(int c)
{
    static int n; /* { dg-error "racetype-sharing" } */
    n++;
}

void buffer_of_published(void)
{
    struct obj *o = calloc(1, sizeof *o);
    o->buf = malloc(4);
    char *c = o->buf;
    c[0] = 0;
    LOCK(a);
    g = o;
    UNLOCK(a);
    c[0] = 1; /* { dg-error "racetype-unguarded" } */
}

void keep_n(struct obj *o, ...);
void variadic(void)
{
    struct obj *o = calloc(1, sizeof *o);
    keep_n(NULL, o);
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

static void publish_peer(struct obj *h)
{
    LOCK(a);
    g = h->peer;
    UNLOCK(a);
}

void contents_published(void)
{
    struct obj *o = calloc(1, sizeof *o), h = {.peer = o};
    publish_peer(&h);
    o->n = 1; /* { dg-error "racetype-unguarded" } */
}

static void zero(int *p, int n)
{
    while (n--)
        *p++ = 0;
}

void callee_loop(int n)
{
    zero(&x, n); /* { dg-error "racetype-unguarded" } */
}

static void zero_late(int *p, int n)
{
    LOCK(a);
    *p = 0;
    UNLOCK(a);
    for (p++; n; n--)
        *p++ = 0;
}

int xs[4] RT_GUARDED_BY(a);
void callee_loop_after_unlock(int n)
{
    zero_late(xs, n); /* { dg-error "racetype-unguarded" } */
}

void callee_loop_in_order(int n)
{
    LOCK(a);
    zero(xs, n);
    UNLOCK(a);
    int m[4];
    zero(m, 4);
}
