/* Adds up the numbers from 1 to 1000, with one job for each. */
#include "pool.h"

#include <stdatomic.h>
#include <stdio.h>

enum { LAST = 1000 };

static atomic_long sum;

static void add(long number)
{
    sum += number;
}

int main(void)
{
    struct pool *pool = pool_new();
    for (long number = 1; number <= LAST; number++)
        pool_submit(pool, (struct job){add, number});
    pool_free(pool);
    printf("sum: %ld\n", atomic_load(&sum));
    return sum != LAST * (LAST + 1) / 2;
}
