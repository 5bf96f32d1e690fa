/* Lock parameters in everyday structures: a tree, an iterator, nested containers, queues, jobs. */
/* { dg-additional-options "-fplugin-arg-racetype-off=order" } */
#include "annotations.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <stddef.h>
#define LOCK(m) pthread_mutex_lock(&(m))
#define UNLOCK(m) pthread_mutex_unlock(&(m))

/* a tree with a rwlock, typedefs */
typedef struct RT_LOCK_PARAMS(L) tnode {
    int key RT_GUARDED_BY(L);
    int h RT_GUARDED_BY(L);
    struct tnode *kid[2] RT_GUARDED_BY(L) RT_BIND(L);
    struct tnode *up RT_GUARDED_BY(L) RT_BIND(L);
} tnode;
typedef struct {
    pthread_rwlock_t rw;
    tnode *root RT_GUARDED_BY(rw) RT_BIND(rw);
} tree;
static tnode *new_leaf(int k)
{
    tnode *n = malloc(sizeof *n);
    if (!n)
        abort();
    *n = (tnode){.key = k};
    return n;
}

static tnode *rotate(tnode *n, int d)
{
    tnode *c = n->kid[d];
    n->kid[d] = c->kid[!d];
    c->kid[!d] = n;
    c->up = n->up;
    n->up = c;
    return c;
}

static tnode *insert(tnode *t, tnode *n)
{
    if (!t)
        return n;
    int d = n->key > t->key;
    t->kid[d] = insert(t->kid[d], n);
    t->kid[d]->up = t;
    if (t->h++ > 3)
        t = rotate(t, d);
    return t;
}

void tree_add(tree *t, int k)
{
    tnode *n = new_leaf(k);
    pthread_rwlock_wrlock(&t->rw);
    t->root = insert(t->root, n);
    pthread_rwlock_unlock(&t->rw);
}

void tree_add_as_reader(tree *t, int k)
{
    tnode *n = new_leaf(k);
    pthread_rwlock_rdlock(&t->rw);
    if (t->root)
        insert(t->root, n); /* { dg-error "racetype-requires" } */
    pthread_rwlock_unlock(&t->rw);
}

void graft(tree *a, tree *b) RT_REQUIRES(a->rw, b->rw)
{
    insert(a->root, b->root); /* { dg-error "racetype-binding" } */
}

static void freeall(tnode *n)
{
    if (n) {
        freeall(n->kid[0]);
        freeall(n->kid[1]);
        free(n);
    }
}

void tree_destroy(tree *t)
{
    freeall(t->root);
    pthread_rwlock_destroy(&t->rw);
}

int tree_sum(tree *t)
{
    tnode *stack[64];
    int top = 0, s = 0;
    pthread_rwlock_rdlock(&t->rw);
    stack[top++] = t->root;
    while (top) {
        tnode *n = stack[--top];
        if (!n)
            continue;
        s += n->key;
        stack[top++] = n->kid[0];
        stack[top++] = n->kid[1];
    }
    pthread_rwlock_unlock(&t->rw);
    return s;
}

struct RT_LOCK_PARAMS(L) iter {
    tnode *at RT_BIND(L);
};
static void it_start(struct iter *it, tree *t)
{
    it->at = t->root;
}

static tnode *it_next(struct iter *it)
{
    tnode *n = it->at;
    if (n)
        it->at = n->kid[0];
    return n;
}

int tree_min(tree *t)
{
    struct iter it;
    int k = 0;
    pthread_rwlock_rdlock(&t->rw);
    it_start(&it, t);
    for (tnode *n; (n = it_next(&it));)
        k = n->key;
    pthread_rwlock_unlock(&t->rw);
    return k;
}


/* embedded by value, nested parameters, arrays */
struct RT_LOCK_PARAMS(L) vec {
    int *data RT_GUARDED_BY(L) RT_PT_GUARDED_BY(L);
    int n RT_GUARDED_BY(L);
};
struct RT_LOCK_PARAMS(M) stack {
    struct vec v RT_BIND(M);
};
void vec_push(struct vec *v, int x) RT_REQUIRES(v->L)
{
    v->data[v->n++] = x;
}

void stack_push(struct stack *s, int x) RT_REQUIRES(s->M)
{
    vec_push(&s->v, x);
}

void vec_lock(struct vec *v) RT_ACQUIRES(v->L);
void vec_unlock(struct vec *v) RT_RELEASES(v->L);
struct server {
    int pad;
    pthread_mutex_t m, o;
    struct stack st[3] RT_BIND(m);
    struct vec log RT_BIND(o);
};
void server(struct server *s, int i)
{
    LOCK(s->m);
    stack_push(&s->st[i], 1);
    vec_push(&s->st[1].v, 2);
    vec_push(&s->log, 1); /* { dg-error "racetype-requires" } */
    UNLOCK(s->m);
    vec_lock(&s->log);
    s->log.n = 0;
    UNLOCK(s->o);
}

void local_vec(void)
{
    int d[3];
    struct vec v = {d, 0};
    vec_push(&v, 1);
    struct stack s = {{d, 0}};
    stack_push(&s, 1);
}

void local_bound(struct server *s)
{
    struct vec v RT_BIND(s->m) = {0};
    v.n = 1;
    LOCK(s->m);
    vec_push(&v, 1);
    UNLOCK(s->m);
}


/* separate lock array */
struct RT_LOCK_PARAMS(L) item {
    int v RT_GUARDED_BY(L);
    struct item *next RT_GUARDED_BY(L) RT_BIND(L);
};
static pthread_mutex_t locks[4];
static struct item *b0 RT_GUARDED_BY(locks[0]) RT_BIND(locks[0]),
    *b1 RT_GUARDED_BY(locks[1]) RT_BIND(locks[1]);
struct item *chain(int i) RT_REQUIRES(locks[i]) RT_BIND(locks[i]);
void put(int i, struct item *x RT_BIND(locks[i])) RT_REQUIRES(locks[i]);
void index_changes(int i, int j)
{
    LOCK(locks[i]);
    struct item *x = chain(i);
    x->v++;
    put(i, x);
    UNLOCK(locks[i]);
    i = j;
    LOCK(locks[i]);
    put(i, x); /* { dg-error "racetype-binding" } */
    UNLOCK(locks[i]);
    LOCK(locks[0]);
    put(0, b0);
    b0 = chain(0);
    UNLOCK(locks[0]);
}


/* steal the whole list, reverse, merge sort */
struct q {
    pthread_mutex_t m;
    struct item *h RT_GUARDED_BY(m) RT_BIND(m);
    struct item **tail RT_GUARDED_BY(m) RT_BIND(m);
};
void q_init(struct q *q)
{
    pthread_mutex_init(&q->m, 0);
    q->h = NULL;
    q->tail = &q->h;
}

void q_put(struct q *q)
{
    struct item *n = calloc(1, sizeof *n);
    LOCK(q->m);
    *q->tail = n;
    q->tail = &n->next;
    n->v = 1;
    UNLOCK(q->m);
}

int drain(struct q *q)
{
    LOCK(q->m);
    struct item *all = q->h;
    q->h = NULL;
    q->tail = &q->h;
    UNLOCK(q->m);
    int s = 0;
    for (struct item *x = RT_REBIND(all), *next; x; x = next) {
        next = x->next;
        s += x->v;
        free(x);
    }
    return s;
}

void reverse(struct q *q)
{
    LOCK(q->m);
    struct item *p = NULL, *c = q->h;
    while (c) {
        struct item *n = c->next;
        c->next = p;
        p = c;
        c = n;
    }
    q->h = p;
    UNLOCK(q->m);
}

static struct item *merge(struct item *a, struct item *b)
{
    struct item head, *t = &head;
    while (a && b) {
        if (a->v < b->v) {
            t->next = a;
            a = a->next;
        } else {
            t->next = b;
            b = b->next;
        }
        t = t->next;
    }
    t->next = a ? a : b;
    return head.next;
}

void merge_own(struct q *q)
{
    LOCK(q->m);
    q->h = merge(q->h, q->h->next);
    UNLOCK(q->m);
}

void merge_other(struct q *q, struct q *r) RT_REQUIRES(q->m, r->m)
{
    q->h = merge(q->h, r->h); /* { dg-error "racetype-binding" } */
}

void pick(struct q *q, struct q *r, int c) RT_REQUIRES(q->m)
{
    struct item *x = q->h;
    LOCK(r->m);
    if (c)
        x = r->h;
    UNLOCK(r->m);
    x->v++; /* { dg-error "racetype-binding" } */
}

void swap(struct q *q, struct q *r) RT_REQUIRES(q->m, r->m)
{
    struct item *t = q->h;
    q->h = r->h; /* { dg-error "racetype-binding" } */
    r->h = t; /* { dg-error "racetype-binding" } */
}

void local_alias(struct q *q)
{
    struct q *p = q;
    LOCK(p->m);
    struct item *x RT_BIND(p->m) = p->h;
    x->v++;
    UNLOCK(p->m);
}


/* thread arg struct, function pointers */
struct job {
    struct q *q;
    struct item *item RT_BIND(q->m);
};
static void *run(void *v)
{
    struct job *j = v;
    LOCK(j->q->m);
    j->item->v++;
    UNLOCK(j->q->m);
    return NULL;
}

void start(struct q *q, struct q *r)
{
    pthread_t t;
    LOCK(q->m);
    struct job j = {q, q->h};
    UNLOCK(q->m);
    pthread_create(&t, 0, run, &j);
    pthread_join(t, 0);
}

void start_in_any_order(struct q *q, struct q *r)
{
    pthread_t t;
    LOCK(q->m);
    struct job j = {.item = q->h, .q = q};
    UNLOCK(q->m);
    pthread_create(&t, 0, run, &j);
    pthread_join(t, 0);
}

void start_mismatched(struct q *q, struct q *r)
{
    pthread_t t;
    LOCK(q->m);
    struct job j = {r, q->h}; /* { dg-error "racetype-binding" } */
    UNLOCK(q->m);
    pthread_create(&t, 0, run, &j);
    pthread_join(t, 0);
}

void start_allocated(struct q *q)
{
    pthread_t t;
    struct job *j = malloc(sizeof *j);
    LOCK(q->m);
    j->item = q->h;
    j->q = q;
    UNLOCK(q->m);
    pthread_create(&t, 0, run, j);
}

typedef void (*visit)(struct item *x) RT_REQUIRES(x->L);
void inc(struct item *x) RT_REQUIRES(x->L)
{
    x->v++;
}

void each(struct q *q, visit f)
{
    LOCK(q->m);
    for (struct item *x = q->h; x; x = x->next)
        f(x);
    UNLOCK(q->m);
}

void use(struct q *q)
{
    each(q, inc);
}

struct item *succ(struct item *x) RT_REQUIRES(x->L) RT_BIND(x->L)
{
    return x->next;
}

void second(struct q *q)
{
    LOCK(q->m);
    struct item *y = succ(succ(q->h));
    y->v++;
    UNLOCK(q->m);
    y->v++; /* { dg-error "racetype-unguarded" } */
}

void transfer(struct item *a, struct item *b RT_BIND(a->L)) RT_REQUIRES(a->L)
{
    a->v += b->v;
}

void transfers(struct q *q, struct q *r) RT_REQUIRES(q->m, r->m)
{
    transfer(q->h, q->h->next);
    transfer(q->h, r->h); /* { dg-error "racetype-binding" } */
}

struct item *(*getter)(struct q *q)RT_BIND(q->m);
void through_pointer(struct q *q, struct q *r)
{
    struct item *x = getter(q);
    LOCK(r->m);
    x->v++; /* { dg-error "racetype-unguarded" } */
    UNLOCK(r->m);
}

void start_allocated_mismatched(struct q *q, struct q *r)
{
    pthread_t t;
    struct job *j = malloc(sizeof *j);
    LOCK(q->m);
    j->item = q->h;
    j->q = r; /* { dg-error "racetype-binding" } */
    UNLOCK(q->m);
    pthread_create(&t, 0, run, j);
}

void *run_with_local(void *v)
{
    struct job *j = v;
    struct q *q = j->q;
    struct item *x RT_BIND(q->m) = j->item;
    LOCK(q->m);
    x->v++;
    UNLOCK(q->m);
    return 0;
}

void build(struct q *q, int n)
{
    struct item *h = NULL, *t = NULL;
    while (n--) {
        struct item *x = calloc(1, sizeof *x);
        if (t)
            t->next = x;
        else
            h = x;
        t = x;
    }
    for (struct item *x = h; x; x = x->next)
        x->v = 1;
    LOCK(q->m);
    q->h = h;
    UNLOCK(q->m);
    if (t)
        t->v++; /* { dg-error "racetype-unguarded" } */
}
