/* Rule 1: a lock is a value, not a spelling. */
#include "common.h"

void copy(struct account *a)
{
    struct account *b = a;
    pthread_mutex_t *m = &b->mu;
    lock(m);
    a->balance++;
    unlock(&a->mu);
}

void other_object(struct account *a, struct account *b)
{
    lock(&a->mu);
    b->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

void through_integer(struct account *a)
{
    unsigned long bits = (unsigned long)a;
    lock(&((struct account *)bits)->mu);
    a->balance++;
    unlock(&a->mu);
}

void from_member(pthread_mutex_t *m)
{
    lock(m);
    container_of(m, struct account, mu)->balance++;
    unlock(m);
}

void reread(struct account *a)
{
    lock(&a->next->mu);
    work();
    a->next->balance++;
    unlock(&a->next->mu);
}

void stepped(struct account *a)
{
    struct account *first = a;
    lock(&a->mu);
    a = a->next;
    a->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&first->mu);
}

void incremented(struct account *a)
{
    lock(&a->mu);
    a++;
    a->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a[-1].mu);
}

void stored(struct account *a, struct account *b)
{
    struct account *old = a->next;
    lock(&a->next->mu);
    a->next = b;
    a->next->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&old->mu);
}

void stored_on_one_path(struct account *a, struct account *b)
{
    struct account *old = a->next;
    lock(&old->mu);
    if (maybe())
        a->next = b;
    a->next->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&old->mu);
}

static void relink(struct account *a, struct account *b)
{
    a->next = b;
}

void stored_by_helper(struct account *a, struct account *b)
{
    struct account *old = a->next;
    lock(&old->mu);
    relink(a, b);
    a->next->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&old->mu);
}

void stored_through_pointer(struct account *a, struct account *b)
{
    struct account **link = &a->next, *old = *link;
    lock(&old->mu);
    *link = b;
    a->next->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&old->mu);
}

void advance(struct account **cursor);

void moved_by_unseen(struct account *a)
{
    struct account *old = a;
    lock(&a->mu);
    advance(&a);
    a->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&old->mu);
}

void two_lookups(void)
{
    struct account *a = find(1);
    lock(&a->mu);
    find(2)->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

void chosen(struct account *a, struct account *b, int c)
{
    struct account *p = c ? a : b;
    lock(&p->mu);
    p->balance++;
    unlock(&p->mu);
}

void chosen_twice(struct account *a, struct account *b, int c)
{
    lock(c ? &a->mu : &b->mu);
    (c ? a : b)->balance++;
    unlock(c ? &a->mu : &b->mu);
}

void chosen_but_assumed(struct account *a, struct account *b, int c)
{
    struct account *p = c ? a : b;
    lock(&p->mu);
    a->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&p->mu);
}

void by_address(struct account *a, struct account *b)
{
    struct account *low = a < b ? a : b, *high = a < b ? b : a;
    lock(&low->mu);
    if (low != high)
        lock(&high->mu);
    a->balance--;
    b->balance++;
    if (low != high)
        unlock(&high->mu);
    unlock(&low->mu);
}

void by_swapping(struct account *a, struct account *b)
{
    struct account *x = a, *y = b;
    if (a == b)
        return;
    if (x->id > y->id) {
        struct account *t = x;
        x = y;
        y = t;
    }
    lock(&x->mu);
    lock(&y->mu);
    a->balance--;
    b->balance++;
    unlock(&a->mu);
    unlock(&b->mu);
}

void perhaps_the_same(struct account *a, struct account *b)
{
    lock(&a->mu);
    if (a != b)
        lock(&b->mu);
    b->balance++;
    if (a != b)
        unlock(&b->mu);
    unlock(&a->mu);
}

void same_locks_compared(struct account *a, struct account *b)
{
    pthread_mutex_t *x = &a->mu, *y = &b->mu;
    lock(x);
    if (x != y)
        lock(y);
    b->balance++;
    if (x != y)
        unlock(y);
    unlock(x);
}

static pthread_mutex_t *mutex_of(struct account *a)
{
    return &a->mu;
}

static struct account *next_of(struct account *a)
{
    return a->next;
}

void getters(struct account *a)
{
    lock(mutex_of(next_of(a)));
    a->next->balance++;
    next_of(a)->balance++;
    a->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->next->mu);
}

struct account table[8];

void elements(int i, int j)
{
    lock(&table[i].mu);
    (table + i)->balance++;
    table[j].balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&table[i].mu);
}

void neighbour(int i)
{
    lock(&table[i].mu);
    table[i + 1].balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&table[i].mu);
}

void hashed(unsigned h)
{
    lock(&table[h % 8].mu);
    table[h & 7].balance++;
    unlock(&table[h % 8].mu);
}

void narrow_index(unsigned char c, short s)
{
    lock(&table[c].mu);
    table[c].balance++;
    unlock(&table[c].mu);
    lock(&table[s].mu);
    table[s].balance++;
    unlock(&table[s].mu);
}

void narrowed_index(int i)
{
    lock(&table[(short)i].mu);
    table[(short)i].balance++;
    unlock(&table[(short)i].mu);
}

void index_in_memory(struct account *a)
{
    lock(&table[a->id].mu);
    work();
    table[a->id].balance++;
    unlock(&table[a->id].mu);
}

void index_changed(struct account *a)
{
    int old = a->id;
    lock(&table[a->id].mu);
    a->id++;
    table[a->id].balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&table[old].mu);
}

static unsigned hash(const char *s)
{
    unsigned h = 0;
    while (*s)
        h = h * 31 + *s++;
    return h % 8;
}

static struct account *bucket(const char *key)
{
    return &table[hash(key)];
}

void hashed_twice(const char *key, const char *other)
{
    lock(&table[hash(key)].mu);
    table[hash(key)].balance++;
    table[hash(other)].balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&table[hash(key)].mu);
}

void bucket_twice(const char *key)
{
    lock(&bucket(key)->mu);
    bucket(key)->balance++;
    unlock(&bucket(key)->mu);
}

void ordered_indices(int i, int j)
{
    int low = i < j ? i : j, high = i < j ? j : i;
    lock(&table[low].mu);
    if (i != j)
        lock(&table[high].mu);
    table[i].balance--;
    table[j].balance++;
    if (i != j)
        unlock(&table[high].mu);
    unlock(&table[low].mu);
}

struct account *current;
static struct account only;
static struct account *const the_only = &only;
static pthread_mutex_t *const big_pointer = &big;

void global_pointer(void)
{
    lock(&current->mu);
    work();
    current->balance++;
    unlock(&current->mu);
}

void constant_pointers(void)
{
    lock(&the_only->mu);
    only.balance++;
    unlock(&only.mu);
    lock(big_pointer);
    total++;
    unlock(&big);
}

struct cursor {
    struct account *at;
    int steps;
};

void in_local_struct(struct account *a)
{
    struct cursor c = {a, 0}, d = c;
    lock(&d.at->mu);
    a->balance++;
    unlock(&c.at->mu);
}

static struct cursor cursor_at(struct account *a)
{
    return (struct cursor){a, 0};
}

static void bump_at(struct cursor c)
{
    c.at->balance++;
}

void in_returned_struct(struct account *a)
{
    struct cursor c = cursor_at(a);
    lock(&c.at->mu);
    a->balance++;
    bump_at(c);
    unlock(&a->mu);
    bump_at(c); /* { dg-error "racetype-requires" } */
}

void in_local_array(struct account *a, struct account *b)
{
    struct account *both[] = {a, b};
    lock(&both[0]->mu);
    a->balance++;
    b->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

struct savings {
    struct account base;
    int rate RT_GUARDED_BY(base.mu);
};

void derived(struct account *a)
{
    struct savings *s = (struct savings *)a;
    lock(&a->mu);
    s->rate++;
    s->base.balance++;
    unlock(&s->base.mu);
    s->rate++; /* { dg-error "racetype-unguarded" } */
}

struct tenant {
    struct account *owner;
    pthread_mutex_t *shared;
    int rent RT_GUARDED_BY(owner->mu);
    int debt RT_GUARDED_BY(shared);
};

void owners_lock(struct tenant *t)
{
    struct account *o = t->owner;
    lock(&o->mu);
    t->rent++;
    t->debt++; /* { dg-error "racetype-unguarded" } */
    unlock(&o->mu);
    lock(t->shared);
    t->debt++;
    unlock(t->shared);
}

void checked_owner(struct tenant *t, struct account *a)
{
    lock(&a->mu);
    if (t->owner == a)
        t->rent++;
    unlock(&a->mu);
}

void owner_may_move(struct tenant *t)
{
    struct account *o;
    for (;;) {
        o = t->owner;
        lock(&o->mu);
        if (o == t->owner)
            break;
        unlock(&o->mu);
    }
    t->rent++;
    unlock(&o->mu);
}

void hand_over_hand(struct account *a)
{
    lock(&a->mu);
    while (a->next) {
        struct account *n = a->next;
        lock(&n->mu);
        unlock(&a->mu);
        a = n;
        a->balance++;
    }
    unlock(&a->mu);
}

void two_cursors(struct account *head, int id)
{
    struct account *before = head, *at;
    lock(&before->mu);
    at = before->next;
    lock(&at->mu);
    while (at->id < id) {
        unlock(&before->mu);
        before = at;
        at = at->next;
        lock(&at->mu);
    }
    before->balance += at->balance;
    unlock(&at->mu);
    unlock(&before->mu);
}

void two_cursors_to_the_end(struct account *head, int id)
{
    struct account *before = head;
    lock(&before->mu);
    for (struct account *at = before->next; at; at = at->next) {
        lock(&at->mu);
        if (at->balance == id) {
            before->next = at->next;
            before->balance++;
            unlock(&at->mu);
            break;
        }
        unlock(&before->mu);
        before = at;
    }
    unlock(&before->mu);
}

void only_the_head(struct account *head)
{
    lock(&head->mu);
    for (struct account *a = head; a; a = a->next)
        a->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&head->mu);
}

void only_the_first(int n)
{
    lock(&table[0].mu);
    for (int i = 0; i < n; i++)
        table[i].balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&table[0].mu);
}
