/* A binding is substituted through fields, elements, calls and results, and checked wherever a
   pointer goes. */
/* { dg-additional-options "-fplugin-arg-racetype-off=order" } */
#include "annotations.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct RT_LOCK_PARAMS(L) node {
    const int key;
    int value RT_GUARDED_BY(L);
    struct node *next RT_GUARDED_BY(L) RT_BIND(L);
};
struct list {
    pthread_mutex_t lock;
    struct node *head RT_GUARDED_BY(lock) RT_BIND(lock);
};
struct table {
    struct list stripes[8];
};
#define lock(l) pthread_mutex_lock(&(l)->lock)
#define unlock(l) pthread_mutex_unlock(&(l)->lock)

void bump(struct node *n) RT_REQUIRES(n->L);
void add(struct list *l, struct node *n RT_BIND(l->lock)) RT_REQUIRES(l->lock);
struct node *first(struct list *l) RT_REQUIRES(l->lock) RT_BIND(l->lock);
struct node *node_new(void);
unsigned hash(int key);

void polymorphic(struct list *a, struct list *b)
{
    lock(a);
    struct node *n = first(a);
    bump(n);
    bump(n->next->next);
    unlock(a);
    lock(b);
    bump(b->head);
    bump(n); /* { dg-error "call to 'bump' without holding 'a->lock'" } */
    add(b, b->head->next);
    add(b, NULL);
    add(b, n); /* { dg-error "'n' is a 'struct node<a->lock>', but 'add' takes a 'struct node<b->lock>' .racetype-binding" } */
    unlock(b);
}

void link_any(struct node *a, struct node *b, struct node *c RT_BIND(a->L)) RT_REQUIRES(a->L)
{
    a->next = c;
    c->next = a->next->next;
    a->next = b; /* { dg-error "'b' is a 'struct node<b->L>', but 'a->next' holds a 'struct node<a->L>'" } */
}

struct node *wrong_result(struct list *a, struct list *b) RT_REQUIRES(b->lock) RT_BIND(a->lock)
{
    return b->head; /* { dg-error "but 'wrong_result' returns a 'struct node<a->lock>'" } */
}

struct node *undeclared_result(struct list *a) RT_REQUIRES(a->lock) /* { dg-message "RT_BIND.a->lock." } */
{
    return a->head; /* { dg-error "its callers take it to be unbound" } */
}

struct node *fresh_result(void)
{
    struct node *n = calloc(1, sizeof *n);
    n->value = 1;
    bump(n);
    return n;
}

void declared_local(struct list *a, struct list *b) RT_REQUIRES(a->lock, b->lock)
{
    struct node *n RT_BIND(a->lock) = a->head;
    bump(n);
    n = b->head; /* { dg-error "but 'n' holds a 'struct node<a->lock>'" } */
}

void reused_local(struct list *a, struct list *b)
{
    struct node *n;
    lock(a);
    for (n = a->head; n; n = n->next)
        n->value++;
    unlock(a);
    lock(b);
    for (n = b->head; n; n = n->next)
        n->value++;
    unlock(b);
}

void fresh_either_way(struct list *a, struct list *b, int urgent) RT_REQUIRES(a->lock, b->lock)
{
    struct node *n = node_new();
    if (urgent)
        add(a, n);
    else
        add(b, n);
}

void fresh_both_ways(struct list *a, struct list *b) RT_REQUIRES(a->lock, b->lock)
{
    struct node *n = node_new();
    add(a, n); /* { dg-message "first bound here" } */
    add(b, n); /* { dg-error "racetype-binding" } */
}

void fresh_in_every_stripe(struct table *t)
{
    struct node *n = calloc(1, sizeof *n);
    for (int i = 0; i < 8; i++) {
        lock(&t->stripes[i]);
        t->stripes[i].head = n; /* { dg-error "racetype-binding" } */
        unlock(&t->stripes[i]);
    }
}

void fresh_for_every_stripe(struct table *t)
{
    for (int i = 0; i < 8; i++) {
        struct node *chain = NULL;
        for (int j = 0; j < 3; j++) {
            struct node *n = calloc(1, sizeof *n);
            n->next = chain;
            chain = n;
        }
        lock(&t->stripes[i]);
        t->stripes[i].head = chain;
        for (struct node *n = chain; n; n = n->next)
            n->value = i;
        unlock(&t->stripes[i]);
    }
}

void outlives_its_index(struct table *t)
{
    struct node *previous = NULL;
    for (int i = 0; i < 8; i++) {
        lock(&t->stripes[i]);
        if (previous)
            previous->value++; /* { dg-error "has since come to name another lock .racetype-binding" } */
        previous = t->stripes[i].head;
        unlock(&t->stripes[i]);
    }
}

int outlives_harmlessly(struct table *t)
{
    struct node *best = NULL;
    for (int i = 0; i < 8; i++) {
        lock(&t->stripes[i]);
        struct node *n = t->stripes[i].head;
        if (n && (!best || n->key > best->key))
            best = n;
        unlock(&t->stripes[i]);
    }
    return best ? best->key : 0;
}

static struct list *stripe_of(struct table *t, int key)
{
    return &t->stripes[hash(key) % 8];
}

static void push(struct list *l, struct node *n)
{
    n->next = l->head;
    l->head = n; 
}

static struct node **link_to(struct list *l, int key)
{
    struct node **link = &l->head;
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static int take(struct list *l, int key, struct node **out)
{
    struct node **link = link_to(l, key);
    if (!*link)
        return 0;
    *out = *link;
    *link = (*link)->next;
    return 1;
}

static struct node *last(struct node *n)
{
    return n->next ? last(n->next) : n;
}

void inferred(struct table *t, int key, struct list *other)
{
    struct list *s = stripe_of(t, key);
    struct node *found;
    lock(s);
    if (take(s, key, &found))
        push(s, found);
    push(s, calloc(1, sizeof(struct node)));
    struct node *tail = last(s->head);
    tail->value++;
    lock(other);
    push(other, tail); /* { dg-error "call to 'push' links a 'struct node<other->lock>' with a 'struct node<s->lock>'" } */
    unlock(other);
    unlock(s);
    tail->value++; /* { dg-error "without holding 's->lock'" } */
}

static void each(struct list *l, void (*visit)(struct node *))
{
    for (struct node *n = l->head; n; n = n->next)
        visit(n);
}

static void clear(struct node *n)
{
    n->value = 0;
}

void callback(struct list *l)
{
    lock(l);
    each(l, clear);
    unlock(l);
}

void two_spellings(struct table *t, struct list *l)
{
    struct list *s = t->stripes + 2;
    lock(&t->stripes[2]);
    t->stripes[2].head = s->head->next;
    if (l == s)
        l->head = s->head;
    unlock(s);
}

void moved(struct list *from, struct list *to)
{
    lock(from);
    struct node *n = from->head;
    from->head = n->next;
    unlock(from);
    struct node *mine = RT_REBIND(n);
    mine->value = 0;
    lock(to);
    mine->next = to->head;
    to->head = mine;
    unlock(to);
    mine->value++; /* { dg-error "without holding 'to->lock'" } */
}

void moved_in_place(struct list *from, struct list *to) RT_REQUIRES(from->lock, to->lock)
{
    struct node *n = from->head;
    from->head = n->next;
    n = RT_REBIND(n);
    push(to, n);
    add(to, RT_REBIND(first(from)));
    to->head->next = RT_REBIND(from->head);
}

void copied(struct list *a, struct list *b) RT_REQUIRES(a->lock, b->lock)
{
    memcpy(a->head, a->head->next, sizeof(struct node));
    memcpy(a->head, b->head, sizeof(struct node)); /* { dg-error "racetype-binding" } */
}

static pthread_mutex_t red, blue;
static struct node red_node RT_BIND(red);
struct node *red_pointer RT_BIND(red) = &red_node;
struct node *blue_pointer RT_BIND(blue) = &red_node; /* { dg-error "'struct node<red>', but 'blue_pointer' holds a 'struct node<blue>'" } */

void red_only(struct node *n RT_BIND(red));
void (*red_hook)(struct node *n RT_BIND(red)) = red_only;
void (*any_hook)(struct node *n) = red_only; /* { dg-error "does not bind it so" } */

static void *worker(void *arg)
{
    struct node *n RT_BIND(red) = arg;
    pthread_mutex_lock(&red);
    n->value++;
    pthread_mutex_unlock(&red);
    pthread_mutex_lock(&blue);
    n->value++; /* { dg-error "without holding 'red'" } */
    pthread_mutex_unlock(&blue);
    return NULL;
}

void start(pthread_t *thread)
{
    pthread_create(thread, NULL, worker, &red_node);
}
