/* Rule 2: loops that lock, and then unlock, every element. */
#include "common.h"

struct bank {
    int count;
    struct account *all, fixed[8], *pointers[8];
    pthread_mutex_t stripes[4];
    int size RT_GUARDED_BY(stripes);
};

void backwards(struct bank *b)
{
    for (int i = 0; i < b->count; i++)
        lock(&b->all[i].mu);
    for (int i = 0; i < b->count; i++)
        b->all[i].balance++;
    for (int i = b->count - 1; i >= 0; i--)
        unlock(&b->all[i].mu);
}

void counts_down(struct bank *b, size_t n)
{
    size_t i;
    for (i = 0; i < n; i++)
        lock(&b->pointers[i]->mu);
    while (i--) {
        b->pointers[i]->balance++;
        unlock(&b->pointers[i]->mu);
    }
}

void by_pointer(struct bank *b)
{
    for (struct account *a = b->fixed; a < b->fixed + 8; a++)
        lock(&a->mu);
    b->fixed[3].balance++;
    for (struct account *a = b->fixed; a < b->fixed + 8; a++)
        unlock(&a->mu);
}

void by_list(struct account *head)
{
    for (struct account *a = head; a; a = a->next)
        lock(&a->mu);
    for (struct account *a = head; a; a = a->next)
        a->balance++;
    for (struct account *a = head; a; a = a->next)
        unlock(&a->mu);
}

void any_element(struct bank *b, unsigned k)
{
    for (int i = 0; i < 8; i++)
        lock(&b->fixed[i].mu);
    b->fixed[k % 8].balance++;
    b->all[k].balance++; /* { dg-error "racetype-unguarded" } */
    for (int i = 0; i < 8; i++)
        unlock(&b->fixed[i].mu);
}

void last_left_out(struct bank *b)
{
    for (int i = 0; i < 8; i++)
        lock(&b->fixed[i].mu);
    for (int i = 0; i < 7; i++)
        unlock(&b->fixed[i].mu);
} /* { dg-error "racetype-leak" } */

void first_not_taken(struct bank *b)
{
    for (int i = 1; i < 8; i++)
        lock(&b->fixed[i].mu);
    b->fixed[0].balance++; /* { dg-error "racetype-unguarded" } */
    for (int i = 1; i < 8; i++)
        unlock(&b->fixed[i].mu);
}

void first_left_out(struct bank *b, int n)
{
    for (int i = 0; i < n; i++)
        lock(&b->all[i].mu);
    for (int i = 1; i < n; i++)
        unlock(&b->all[i].mu);
} /* { dg-error "racetype-leak" } */

void leaves_unlocking_early(struct bank *b)
{
    for (int i = 0; i < 8; i++)
        lock(&b->fixed[i].mu);
    for (int i = 0; i < 8; i++) {
        if (b->fixed[i].balance < 0)
            break;
        unlock(&b->fixed[i].mu);
    }
} /* { dg-error "racetype-leak" } */

void used_after_its_unlock(struct bank *b)
{
    for (int i = 0; i < 8; i++)
        lock(&b->fixed[i].mu);
    for (int i = 0; i < 8; i++) {
        unlock(&b->fixed[i].mu);
        b->fixed[i].balance++; /* { dg-error "racetype-unguarded" } */
    }
}

void used_before_its_lock(struct bank *b)
{
    for (int i = 0; i < 8; i++) {
        b->fixed[i].balance++; /* { dg-error "racetype-unguarded" } */
        lock(&b->fixed[i].mu);
    }
    for (int i = 0; i < 8; i++)
        unlock(&b->fixed[i].mu);
}

void all_but_the_held_one(struct bank *b, int k)
{
    lock(&b->fixed[k].mu);
    for (int i = 0; i < 8; i++)
        if (i != k)
            lock(&b->fixed[i].mu);
    for (int i = 0; i < 8; i++)
        if (i != k)
            unlock(&b->fixed[i].mu);
    unlock(&b->fixed[k].mu);
}

bool all_or_none(struct bank *b)
{
    int i;
    for (i = 0; i < 8; i++)
        if (trylock(&b->fixed[i].mu)) {
            while (--i >= 0)
                unlock(&b->fixed[i].mu);
            return false;
        }
    b->fixed[0].balance++;
    for (i = 0; i < 8; i++)
        unlock(&b->fixed[i].mu);
    return true;
}

static void lock_all(struct bank *b)
{
    for (int i = 0; i < 4; i++)
        lock(&b->stripes[i]);
}

static void unlock_all(struct bank *b)
{
    for (int i = 4; i > 0; i--)
        unlock(&b->stripes[i - 1]);
}

void by_helpers(struct bank *b)
{
    lock_all(b);
    b->size++;
    unlock_all(b);
    b->size++; /* { dg-error "racetype-unguarded" } */
}

void helper_left_open(struct bank *b)
{
    lock_all(b);
    if (b->size)
        return; /* { dg-error "racetype-leak" } */
    unlock_all(b);
}

void one_stripe(struct bank *b)
{
    lock(&b->stripes[0]);
    b->size++; /* { dg-error "racetype-unguarded" } */
    unlock(&b->stripes[0]);
}

void one_more(struct bank *b, int k)
{
    lock_all(b);
    lock(&b->stripes[k]); /* { dg-error "racetype-double-lock" } */
    unlock(&b->stripes[k]);
    unlock_all(b);
}

void only_unlocks(struct bank *b)
{
    unlock_all(b); /* { dg-error "racetype-not-held" } */
}

void one_at_a_time(struct bank *b)
{
    for (int i = 0; i < 8; i++) {
        lock(&b->fixed[i].mu);
        b->fixed[i].balance++;
        unlock(&b->fixed[i].mu);
    }
}

void one_skipped(struct bank *b)
{
    for (int i = 0; i < 8; i++) {
        lock(&b->fixed[i].mu); /* { dg-error "racetype-leak" } */
        if (b->fixed[i].balance)
            continue;
        unlock(&b->fixed[i].mu);
    }
}

struct account row[4], grid[2][3];

void tested_last(void)
{
    int i = 0;
    do
        lock(&row[i].mu);
    while (++i < 4);
    row[3].balance = 1;
    for (i = 0; i < 4; i++)
        unlock(&row[i].mu);
}

void tested_last_one_short(void)
{
    int i = 0;
    do
        lock(&row[i].mu);
    while (++i < 3);
    row[3].balance = 1; /* { dg-error "racetype-unguarded" } */
    for (i = 0; i < 3; i++)
        unlock(&row[i].mu);
}

void in_two_dimensions(void)
{
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 3; j++)
            lock(&grid[i][j].mu);
    grid[1][2].balance = 0;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 3; j++)
            unlock(&grid[i][j].mu);
    grid[1][2].balance = 0; /* { dg-error "racetype-unguarded" } */
}
