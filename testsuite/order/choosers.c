/* Two locks of one class, put in order by helpers that return the lower or the higher object. */
#include "locks.h"

#define ACCOUNT(tag) struct tag { pthread_mutex_t mu; int id, weight RT_GUARDED_BY(scales); }
#define CHOOSER(tag, name, choice) \
    static struct tag *name(struct tag *a, struct tag *b) { return choice; }
MUTEX(scales);

ACCOUNT(by_address);
CHOOSER(by_address, lower, a < b ? a : b)
CHOOSER(by_address, higher, a > b ? a : b)
void by_address(struct by_address *a, struct by_address *b)
{
    NEST(&lower(a, b)->mu, &higher(a, b)->mu);
}
void one_helper(struct by_address *a, struct by_address *b)
{
    struct by_address *first = lower(a, b), *second = first == a ? b : a;
    NEST(&first->mu, &second->mu);
}

/* A helper's key is the same rank as one that is compared in place. */
ACCOUNT(by_id);
static struct by_id *older(struct by_id *a, struct by_id *b) { if (a->id < b->id) return a; return b; }
CHOOSER(by_id, younger, a->id > b->id ? a : b)
void by_id(struct by_id *a, struct by_id *b)
{
    struct by_id *first = older(a, b), *second = younger(a, b);
    NEST(&first->mu, &second->mu);
}
void by_id_in_place(struct by_id *a, struct by_id *b) { if (a->id < b->id) NEST(&a->mu, &b->mu); }

ACCOUNT(two_ways);
CHOOSER(two_ways, least, a->id < b->id ? a : b)
CHOOSER(two_ways, most, a->id < b->id ? b : a)
void upwards(struct two_ways *a, struct two_ways *b)
{
    struct two_ways *first = least(a, b), *second = most(a, b);
    NEST(&first->mu, &second->mu);
}
void downwards(struct two_ways *a, struct two_ways *b)
{
    struct two_ways *first = most(a, b), *second = least(a, b);
    NEST(&first->mu, &second->mu); /* { dg-error "another place has a different order" } */
}

ACCOUNT(by_chance);
CHOOSER(by_chance, either, a->id & 1 ? a : b)
CHOOSER(by_chance, other, a->id & 1 ? b : a)
void by_chance(struct by_chance *a, struct by_chance *b)
{
    struct by_chance *first = either(a, b), *second = other(a, b);
    NEST(&first->mu, &second->mu); /* { dg-error "nothing orders two" } */
}

ACCOUNT(moving_key);
CHOOSER(moving_key, lighter, a->weight < b->weight ? a : b)
CHOOSER(moving_key, heavier, a->weight < b->weight ? b : a)
void by_what_changes(struct moving_key *a, struct moving_key *b)
{
    lock(&scales);
    struct moving_key *first = lighter(a, b), *second = heavier(a, b);
    unlock(&scales);
    NEST(&first->mu, &second->mu); /* { dg-error "nothing orders two" } */
}
