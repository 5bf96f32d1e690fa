/* GCC has moved each parallel region into a function of its own by the time it is checked. */
/* { dg-additional-options "-fopenmp" } */
#include <omp.h>
#include <racetype/annotations.h>

struct tally {
    omp_lock_t lock;
    int n RT_GUARDED_BY(lock);
};

void good_loop(struct tally *t, int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++) {
        omp_set_lock(&t->lock);
        t->n++;
        omp_unset_lock(&t->lock);
    }
}

void bad_locked_by_one(struct tally *t, int count)
{
    omp_set_lock(&t->lock);
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        t->n++; /* { dg-error "'t->n' without holding 't->lock'" } */
    omp_unset_lock(&t->lock);
}

int bad_shared_local(void)
{
    struct tally t = {.n = 0};
    omp_init_lock(&t.lock);
#pragma omp parallel
    t.n = 1; /* { dg-error "write to 't(.|->)n'" } */
    omp_destroy_lock(&t.lock);
    return t.n;
}
