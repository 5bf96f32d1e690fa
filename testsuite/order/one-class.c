/* Two locks of one class. Each struct is a class, so each is a test of its own. */
#include "locks.h"
#include <string.h>

#define ACCOUNT(tag) struct tag { pthread_mutex_t mu; int id, weight; const char *name; }

ACCOUNT(unordered);
void unordered(struct unordered *a, struct unordered *b)
{
    NEST(&a->mu, &b->mu); /* { dg-error "nothing orders two 'unordered.mu' locks" } */
}

ACCOUNT(by_address);
static void both(struct by_address *a, struct by_address *b) { NEST(&a->mu, &b->mu); }
void compared_by_caller(struct by_address *a, struct by_address *b)
{
    if (a < b)
        both(a, b);
    else
        both(b, a);
}
void swapped(struct by_address *a, struct by_address *b)
{
    if (&a->mu > &b->mu) {
        struct by_address *kept = a;
        a = b;
        b = kept;
    }
    NEST(&a->mu, &b->mu);
}

ACCOUNT(two_keys);
void by_id(struct two_keys *a, struct two_keys *b)
{
    if (a->id < b->id)
        NEST(&a->mu, &b->mu);
}
void by_weight(struct two_keys *a, struct two_keys *b)
{
    if (a->weight < b->weight)
        NEST(&a->mu, &b->mu); /* { dg-error "another place has a different order" } */
}

ACCOUNT(two_ways);
void upwards(struct two_ways *a, struct two_ways *b)
{
    if (a->id < b->id)
        NEST(&a->mu, &b->mu);
}
void downwards(struct two_ways *a, struct two_ways *b)
{
    if (a->id > b->id)
        NEST(&a->mu, &b->mu); /* { dg-error "another place has a different order" } */
}

ACCOUNT(moving_key);
void by_what_changes(struct moving_key *a, struct moving_key *b)
{
    if (a->weight < b->weight) {
        lock(&a->mu);
        lock(&b->mu); /* { dg-error "nothing orders two" } */
        a->weight += b->weight;
        unlock(&b->mu);
        unlock(&a->mu);
    }
}

ACCOUNT(by_name);
void by_name(struct by_name *a, struct by_name *b)
{
    if (strcmp(a->name, b->name) < 0)
        NEST(&a->mu, &b->mu);
    else
        NEST(&b->mu, &a->mu);
}

struct vouched_for { pthread_mutex_t mu RT_ORDERED; int id; };
void vouched_for(struct vouched_for *a, struct vouched_for *b) { NEST(&a->mu, &b->mu); }

MUTEX(bank);
ACCOUNT(gated);
void gated(struct gated *a, struct gated *b) { lock(&bank); NEST(&a->mu, &b->mu); unlock(&bank); }

/* Globals are known apart. */
ACCOUNT(named);
static struct named first, second, third;
static void named_pair(struct named *a, struct named *b) { NEST(&a->mu, &b->mu); }
void named_in_order(void) { named_pair(&first, &second); named_pair(&second, &third); }

ACCOUNT(crossed);
static struct crossed left, right;
void left_first(void) { NEST(&left.mu, &right.mu); }
void right_first(void) { NEST(&right.mu, &left.mu); } /* { dg-error "'right.mu' -> 'left.mu'" } */

static pthread_mutex_t rising[8], ring[8];
void neighbours(int i) { NEST(&rising[i], &rising[i + 1]); }
void lower_first(int i, int j) { NEST(&rising[i < j ? i : j], &rising[i < j ? j : i]); }
void every_one(void)
{
    for (int i = 0; i < 8; i++)
        lock(&rising[i]);
    for (int i = 0; i < 8; i++)
        unlock(&rising[i]);
}
void round_the_table(unsigned i) { NEST(&ring[i], &ring[(i + 1) % 8]); } /* { dg-error "two 'ring' locks" } */

static pthread_mutex_t both_ways[8];
void one_pair(int i) { NEST(&both_ways[i], &both_ways[i + 1]); }
void from_the_top(void)
{
    for (int i = 7; i >= 0; i--)
        lock(&both_ways[i]); /* { dg-error "two 'both_ways' locks" } */
    for (int i = 7; i >= 0; i--)
        unlock(&both_ways[i]);
}

/* A lockable struct with data of its own is a class, even behind a bare pointer. */
struct RT_LOCKABLE purse { pthread_mutex_t mu; int coins RT_GUARDED_BY(mu); };
void purse_lock(struct purse *p) RT_ACQUIRES(p);
void purse_unlock(struct purse *p) RT_RELEASES(p);
void pay(struct purse *from, struct purse *to)
{
    purse_lock(from);
    purse_lock(to); /* { dg-error "nothing orders two 'purse.mu' locks" } */
    purse_unlock(to);
    purse_unlock(from);
}

/* A key is the same each time that it is read. */
ACCOUNT(read_twice);
void read_twice(struct read_twice *a, struct read_twice *b)
{
    struct read_twice *first = a->id < b->id ? a : b, *second = a->id < b->id ? b : a;
    lock(&first->mu);
    first->weight = a->id;
    TOUCH(&second->mu);
    unlock(&first->mu);
}

struct diner { int left, right; };
static pthread_mutex_t forks[5];
void dine(struct diner *d)
{
    int first = d->left < d->right ? d->left : d->right, second = d->left < d->right ? d->right : d->left;
    NEST(&forks[first], &forks[second]);
}

/* A helper that lets go of the lock at a cursor, moves the cursor, and takes the next. */
ACCOUNT(stepped);
struct stepped_ring { struct stepped slots[4]; unsigned head; };
static void step(struct stepped_ring *r)
{
    pthread_mutex_unlock(&r->slots[r->head].mu);
    r->head++;
    pthread_mutex_lock(&r->slots[r->head].mu);
}
void steps_twice(struct stepped_ring *r)
{
    pthread_mutex_lock(&r->slots[r->head].mu);
    step(r);
    step(r);
    pthread_mutex_unlock(&r->slots[r->head].mu);
}

ACCOUNT(overlapped);
struct overlapped_ring { struct overlapped slots[4]; unsigned head; };
static void step_holding(struct overlapped_ring *r)
{
    pthread_mutex_lock(&r->slots[(r->head + 1) % 4].mu);
    pthread_mutex_unlock(&r->slots[r->head].mu);
    r->head = (r->head + 1) % 4;
}
void steps_holding(struct overlapped_ring *r)
{
    pthread_mutex_lock(&r->slots[r->head].mu);
    step_holding(r); /* { dg-error "nothing orders two 'overlapped.mu' locks" } */
    pthread_mutex_unlock(&r->slots[r->head].mu);
}
