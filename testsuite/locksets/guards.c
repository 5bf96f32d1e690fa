/* What a guard means on constant pointers and on atomics, and what RT_GUARDED alone means. */
#include "common.h"

static int count_storage;
static int *const count RT_GUARDED_BY(big) = &count_storage;

void through_constant(void)
{
    lock(&big);
    ++*count;
    unlock(&big);
    ++*count; /* { dg-error "racetype-unguarded" } */
}

struct published {
    void *_Atomic current;
};
extern struct published table RT_GUARDED_BY(big);
void *look_up(const struct published *);
void replace(struct published *);

void read_while_it_changes(void)
{
    look_up(&table);
    replace(&table); /* { dg-error "racetype-unguarded" } */
}

extern pthread_mutex_t other;
extern int usual RT_GUARDED, under_either RT_GUARDED;

void under_the_usual_lock(void)
{
    lock(&big);
    usual = 1;
    unlock(&big);
}

void under_the_usual_lock_too(void)
{
    lock(&big);
    usual = under_either;
    lock(&other);
    under_either = 1;
    unlock(&other);
    unlock(&big);
}

int under_another_lock(void)
{
    lock(&other);
    int sum = under_either;
    sum += usual; /* { dg-error "others hold 'big'" } */
    unlock(&other);
    return sum;
}
