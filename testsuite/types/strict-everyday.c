/* Everyday idioms that strict mode accepts, and their near misses. */
/* { dg-additional-options "-fplugin-arg-racetype-strict" } */
#include "annotations.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <errno.h>
#include <assert.h>
#define LOCK(m) pthread_mutex_lock(&(m))
#define UNLOCK(m) pthread_mutex_unlock(&(m))
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static sem_t sem;
static atomic_flag flag = ATOMIC_FLAG_INIT;
static const char *const names[] = {"a", "b"};
static const struct op {
    const char *name;
    int (*fn)(const char *);
} ops[] = {{"puts", puts}};
struct cfg {
    int n;
    const char *path;
};
static struct cfg cfg RT_READONLY;
static const struct cfg *cur RT_GUARDED_BY(lock) = &cfg;
struct n {
    int v;
    struct n *next RT_PT_GUARDED_BY(lock);
};
static struct n *head RT_GUARDED_BY(lock) RT_PT_GUARDED_BY(lock);
void push(int v)
{
    struct n *x = malloc(sizeof *x);
    assert(x);
    x->v = v;
    LOCK(lock);
    x->next = head;
    head = x;
    UNLOCK(lock);
}

int pop(void)
{
    LOCK(lock);
    struct n *x = head;
    int v = -1;
    if (x) {
        head = x->next;
        v = x->v;
        free(x);
    }
    UNLOCK(lock);
    return v;
}

void del(int v)
{
    LOCK(lock);
    for (struct n **p = &head; *p; p = &(*p)->next)
        if ((*p)->v == v) {
            struct n *d = *p;
            *p = d->next;
            free(d);
            break;
        }
    UNLOCK(lock);
}

static char *name RT_GUARDED_BY(lock) RT_PT_GUARDED_BY(lock);
void setname(const char *s)
{
    char *c = strdup(s);
    LOCK(lock);
    free(name);
    name = c;
    UNLOCK(lock);
}

char *getname(void)
{
    LOCK(lock);
    char *c = name ? strdup(name) : NULL;
    UNLOCK(lock);
    return c;
}

void grow(size_t n)
{
    LOCK(lock);
    char *c = realloc(name, n);
    if (c)
        name = c;
    UNLOCK(lock);
}

struct ring {
    pthread_mutex_t m;
    char buf[16] RT_GUARDED_BY(m);
    char *at RT_GUARDED_BY(m) RT_PT_GUARDED_BY(m);
};
void ring_init(struct ring *r)
{
    pthread_mutex_init(&r->m, 0);
    r->at = r->buf;
}

void ring_put(struct ring *r, char c)
{
    LOCK(r->m);
    *r->at++ = c;
    if (r->at == r->buf + 16)
        r->at = r->buf;
    UNLOCK(r->m);
}

struct worker {
    const int id;
    struct ring *const r;
    long out RT_GUARDED_BY(lock);
};
struct counter {
    int id RT_READONLY;
    atomic_long out;
};
static void *work(void *a)
{
    struct worker *worker = a;
    ring_put(worker->r, worker->id);
    LOCK(lock);
    worker->out = cur->n;
    UNLOCK(lock);
    errno = 0;
    return NULL;
}

static void *count(void *a)
{
    struct counter *worker = a;
    worker->out = worker->id;
    return NULL;
}

static void *increment(void *a)
{
    return (void *)((intptr_t)a + 1);
}

static void *show(void *a)
{
    const struct cfg *c = a;
    printf("%d", c->n);
    return 0;
}

struct cfg *_Atomic writable; /* { dg-error "racetype-sharing" } */
static const struct cfg *_Atomic live;
void reload(void)
{
    struct cfg *c = malloc(sizeof *c);
    c->n = 1;
    c->path = "x";
    atomic_store(&live, c);
    c->n = 2; /* { dg-error "racetype-unguarded" } */
}

void reload_by_assignment(void)
{
    struct cfg *c = malloc(sizeof *c);
    c->n = 1;
    live = c;
    c->n = 2; /* { dg-error "racetype-unguarded" } */
}

int main(int argc, char **argv)
{
    cfg.n = argc;
    cfg.path = argv[0];
    struct ring r;
    ring_init(&r);
    pthread_t t[4];
    struct worker worker = {1, &r, 0};
    pthread_create(&t[0], 0, work, &worker);
    pthread_join(t[0], 0);
    printf("%ld %s\n", worker.out, names[0]);
    ops[0].fn("x");
    for (int i = 0; i < 4; i++) {
        struct counter *p = malloc(sizeof *p);
        p->id = i;
        atomic_init(&p->out, 0);
        pthread_create(&t[i], 0, count, p);
    }
    struct counter ws[4];
    for (int i = 0; i < 4; i++)
        ws[i].id = i;
    for (int i = 0; i < 4; i++)
        pthread_create(&t[i], 0, count, &ws[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(t[i], 0);
    pthread_create(&t[0], 0, increment, (void *)(intptr_t)argc);
    pthread_create(&t[0], 0, show, &cfg);
    const struct cfg k = {1, "k"};
    pthread_create(&t[0], 0, show, (void *)&k);
    (void)once;
    (void)sem;
    (void)flag;
}

struct link_ {
    struct link_ *next, *prev;
};
struct RT_LOCK_PARAMS(M) item {
    int v RT_GUARDED_BY(M);
    struct link_ l RT_GUARDED_BY(M) RT_BIND(M);
};
static struct link_ all RT_GUARDED_BY(lock) RT_BIND(lock) = {&all, &all};
static void add(struct link_ *n, struct link_ *h)
{
    n->next = h->next;
    n->prev = h;
    h->next->prev = n;
    h->next = n;
}

static void unlink_(struct link_ *n)
{
    n->prev->next = n->next;
    n->next->prev = n->prev;
}

void it_add(void)
{
    struct item *i = calloc(1, sizeof *i);
    LOCK(lock);
    add(&i->l, &all);
    for (struct link_ *p = all.next; p != &all; p = p->next) {
        struct item *x = (struct item *)((char *)p - offsetof(struct item, l));
        x->v++;
    }
    unlink_(all.next);
    struct link_ *f = all.next;
    UNLOCK(lock);
    f->next = f; /* { dg-error "racetype-unguarded" } */
}

static struct n **link_to(int v)
{
    struct n **p = &head;
    while (*p && (*p)->v != v)
        p = &(*p)->next;
    return p;
}

void late(int v)
{
    LOCK(lock);
    struct n **p = link_to(v), *x = *p;
    if (x)
        *p = x->next;
    UNLOCK(lock);
    if (x)
        x->v = 0; /* { dg-error "racetype-unguarded" } */
}

void later(int v)
{
    LOCK(lock);
    struct n **p = &head;
    do
        p = &(*p)->next;
    while (--v);
    struct n *x = *p;
    UNLOCK(lock);
    x->v = 0; /* { dg-error "racetype-unguarded" } */
}
