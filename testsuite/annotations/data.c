/* The annotations on data, and what their lock expressions may say. */
#include "../locksets/common.h"

pthread_rwlock_t left, right;
int both RT_GUARDED_BY(left, right);
int twice RT_GUARDED_BY(left) RT_GUARDED_BY(right);

int several_guards(void)
{
    pthread_rwlock_wrlock(&right);
    int n = both + twice;
    both = 1; /* { dg-error "'left'.*racetype-unguarded" } */
    pthread_rwlock_unlock(&right);
    pthread_rwlock_wrlock(&left);
    pthread_rwlock_wrlock(&right);
    both = twice = 2;
    pthread_rwlock_unlock(&right);
    pthread_rwlock_unlock(&left);
    return n;
}

int none_of_several(void)
{
    return both; /* { dg-error "'left' or 'right'.*racetype-unguarded" } */
}

static int read_both(void)
{
    return both;
}

int several_by_helper(void)
{
    pthread_rwlock_rdlock(&right);
    int n = read_both();
    pthread_rwlock_unlock(&right);
    return n;
}

int loose RT_GUARDED;

void any_lock(struct account *a)
{
    lock(&a->mu);
    loose++;
    unlock(&a->mu);
    loose++; /* { dg-error "any lock.*racetype-unguarded" } */
}

RT_GUARDED_BY(big) int before, before_too;
int after RT_GUARDED_BY(big), unguarded;
int initialised RT_GUARDED_BY(&big) = 3;
extern int declared RT_GUARDED_BY(big);
int declared;
int later RT_GUARDED_BY(later_lock);
pthread_mutex_t later_lock;

void uses_before_too(void)
{
    before_too++; /* { dg-error "racetype-unguarded" } */
}

void uses_after(void)
{
    unguarded++;
    after++; /* { dg-error "racetype-unguarded" } */
}

void uses_initialised(void)
{
    initialised++; /* { dg-error "racetype-unguarded" } */
}

void uses_declared(void)
{
    declared++; /* { dg-error "racetype-unguarded" } */
}

void uses_later(void)
{
    lock(&later_lock);
    later++;
    unlock(&later_lock);
    later++; /* { dg-error "racetype-unguarded" } */
}

struct outer {
    struct {
        int early RT_GUARDED_BY(mu);
    } named;

    struct {
        int early RT_GUARDED_BY(mu);
    } several[2];

    union {
        int anonymous RT_GUARDED_BY(mu);
        long other;
    };

    struct {
        pthread_mutex_t mu;
    };

    struct {
        int x, y;
    } point RT_GUARDED_BY(mu);

    struct inner {
        int deep RT_GUARDED_BY(mu);
    } tagged;
};

void siblings(struct outer *o, int i)
{
    lock(&o->mu);
    o->named.early = o->several[i].early = o->anonymous = o->tagged.deep = o->point.x;
    unlock(&o->mu);
    o->named.early++; /* { dg-error "'o->mu'.*racetype-unguarded" } */
}

void sibling_by_pointer(struct outer *o)
{
    struct inner *i = &o->tagged;
    lock(&o->mu);
    i->deep++;
    unlock(&o->mu);
}

void sibling_by_container(struct inner *i)
{
    lock(&container_of(i, struct outer, tagged)->mu);
    i->deep++;
    unlock(&container_of(i, struct outer, tagged)->mu);
}

void sub_field(struct outer *o)
{
    o->point.y++; /* { dg-error "racetype-unguarded" } */
}

struct shadow {
    pthread_mutex_t big;
    int n RT_GUARDED_BY(big);
};

void sibling_before_global(struct shadow *s)
{
    lock(&big);
    s->n++; /* { dg-error "'s->big'.*racetype-unguarded" } */
    unlock(&big);
}

enum { STRIPES = 4, ADMIN = 2 };

pthread_mutex_t stripes[STRIPES];
#define STRIPE(n) stripes[(n) % STRIPES]

struct entry {
    unsigned key;
    void *owner;
    struct later *parent;
    int a RT_GUARDED_BY(STRIPE(key));
    int b RT_GUARDED_BY(stripes[ADMIN + 1]);
    int c RT_GUARDED_BY(((struct account *)owner)->mu);
    int d RT_GUARDED_BY((*parent).mu);
};

struct later {
    pthread_mutex_t mu;
};

void expressions(struct entry *e)
{
    lock(&stripes[e->key % 4]);
    e->a++;
    unlock(&STRIPE(e->key));
    lock(stripes + 3);
    e->b++;
    unlock(&stripes[3]);
    struct account *a = e->owner;
    lock(&a->mu);
    e->c++;
    unlock(&a->mu);
    lock(&e->parent->mu);
    e->d++;
    unlock(&e->parent->mu);
}

void wrong_stripe(struct entry *e)
{
    lock(&stripes[ADMIN]);
    e->b++; /* { dg-error "racetype-unguarded" } */
    unlock(&stripes[ADMIN]);
}

struct buffer {
    int *data RT_PT_GUARDED_BY(big);
    struct account *owner RT_PT_GUARDED_BY(big);
    int *rows[2] RT_PT_GUARDED_BY(big);
};

int *shared_cell RT_PT_GUARDED_BY(big);

void pointer_itself(struct buffer *b, int *p)
{
    b->data = p;
    b->rows[0] = shared_cell;
}

void pointee(struct buffer *b)
{
    b->owner->id++; /* { dg-error "racetype-unguarded" } */
}

void pointee_of_element(struct buffer *b)
{
    *b->rows[1] = 0; /* { dg-error "racetype-unguarded" } */
}

void pointee_of_global(void)
{
    *shared_cell = 0; /* { dg-error "racetype-unguarded" } */
}

void pointee_of_parameter(int *p RT_PT_GUARDED_BY(a->mu), struct account *a)
{
    lock(&a->mu);
    *p = 0;
    unlock(&a->mu);
    *p = 1; /* { dg-error "racetype-unguarded" } */
}

pthread_mutex_t again RT_REENTRANT;

struct RT_LOCKABLE RT_REENTRANT monitor {
    int depth;
};

typedef struct RT_LOCKABLE {
    int word;
} futex;

void enter(void *l) RT_ACQUIRES(l);
void leave(void *l) RT_RELEASES(l);

void reentrant(struct monitor *m, futex *f)
{
    lock(&again);
    lock(&again);
    unlock(&again);
    unlock(&again);
    enter(m);
    enter(m);
    leave(m);
    leave(m);
    enter(f);
    enter(f); /* { dg-error "racetype-double-lock" } */
    leave(f);
}

int peeks(struct account *a)
{
    RT_UNCHECKED(a->balance++);
    RT_UNCHECKED(total = 0);
    if (RT_UNCHECKED(total) > 1 || RT_UNCHECKED(a->name[0]))
        return RT_UNCHECKED(total + a->balance);
    return a->id;
}

int peeks_at_one(struct account *a)
{
    return RT_UNCHECKED(total) + a->balance; /* { dg-error "a->balance.*racetype-unguarded" } */
}

int peeks_at_other(struct account *a)
{
    return RT_UNCHECKED(a->balance) + total; /* { dg-error "'total'.*racetype-unguarded" } */
}

void peeks_and_writes(struct account *a)
{
    a->balance = RT_UNCHECKED(a->balance) + 1; /* { dg-error "write.*racetype-unguarded" } */
}

void peeks_and_writes_global(void)
{
    total = RT_UNCHECKED(total) + 1; /* { dg-error "write.*racetype-unguarded" } */
}

static int balance(struct account *a)
{
    return a->balance;
}

int peeks_by_call(struct account *a)
{
    return RT_UNCHECKED(balance(a));
}

#define PEEK(e) RT_UNCHECKED(e)

int peeks_by_macro(struct account *a)
{
    if (PEEK(total))
        return PEEK(a->balance);
    return total; /* { dg-error "racetype-unguarded" } */
}
