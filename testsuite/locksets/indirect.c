/* Locks, callees and guarded data that are reached through one pointer more than usual. */
#include "common.h"

static pthread_mutex_t inner, spare;
static pthread_mutex_t *const outer = &inner;
static struct account house;
static struct account *const the_house = &house;
static int entries RT_GUARDED_BY(outer);
static int visits RT_GUARDED_BY(the_house->mu);

void through_constant_pointer(void)
{
    lock(outer);
    entries++;
    unlock(&inner);
    lock(&the_house->mu);
    visits++;
    unlock(&the_house->mu);
}

void under_another_lock(void)
{
    lock(&spare);
    entries++; /* { dg-error "racetype-unguarded" } */
    visits++; /* { dg-error "racetype-unguarded" } */
    unlock(&spare);
}

struct operations {
    void (*credit)(struct account *a) RT_REQUIRES(a->mu);
    void (*debit)(struct account *a) RT_REQUIRES(a->mu);
};

void either_under_the_lock(struct operations *all, struct account *a)
{
    void (*chosen)(struct account *) = maybe() ? all->credit : all->debit;
    lock(&a->mu);
    chosen(a);
    unlock(&a->mu);
}

void either_without_it(struct operations *all, struct account *a)
{
    void (*chosen)(struct account *) = maybe() ? all->credit : all->debit;
    chosen(a); /* { dg-error "racetype-requires" } */
}

static void point_at_balance(struct account *a, int **place)
{
    *place = &a->balance;
}

static void find_balance(struct account *a, int **place)
{
    point_at_balance(a, place);
}

void handed_back_through_two_helpers(struct account *a)
{
    int *balance;
    find_balance(a, &balance);
    lock(&a->mu);
    *balance = 1;
    unlock(&a->mu);
    *balance = 2; /* { dg-error "racetype-unguarded" } */
}

struct handle {
    void *private, *tag;
};

#define ACCOUNT_OF(handle) ((struct account *)(handle)->private)

static void set_private(struct handle *h, void *to)
{
    h->private = to;
}

static void set_tag(struct handle *h, void *to)
{
    h->tag = to;
}

void untyped_pointer_moved(struct handle *h, void *to)
{
    lock(&ACCOUNT_OF(h)->mu);
    set_private(h, to);
    unlock(&ACCOUNT_OF(h)->mu); /* { dg-error "racetype-not-held" } */
}

void other_untyped_pointer_moved(struct handle *h, void *to)
{
    lock(&ACCOUNT_OF(h)->mu);
    set_tag(h, to);
    unlock(&ACCOUNT_OF(h)->mu);
}
