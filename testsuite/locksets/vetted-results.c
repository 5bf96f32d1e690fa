/* A helper that does not return if a lock call has failed. */
#include "common.h"

static void check(int error)
{
    if (error)
        abort();
}

static void require(bool is_so, const char *what)
{
    if (!is_so) {
        fputs(what, stderr);
        exit(1);
    }
}

static void check_through_another(int error)
{
    check(error);
}

static void only_complain(int error)
{
    if (error)
        work();
}

static void check_but_for_busy(int error)
{
    if (error && error != EBUSY)
        abort();
}

void checked(struct account *a)
{
    check(trylock(&a->mu));
    a->balance++;
    check(unlock(&a->mu));
}

void required(struct account *a, const struct timespec *until)
{
    require(pthread_mutex_timedlock(&a->mu, until) == 0, "in time");
    a->balance++;
    unlock(&a->mu);
}

void checked_two_calls_down(struct account *a)
{
    int error = trylock(&a->mu);
    check_through_another(error);
    a->balance++;
    unlock(&a->mu);
}

static void must_lock(struct account *a)
{
    check(trylock(&a->mu));
}

void checked_in_a_wrapper(struct account *a)
{
    must_lock(a);
    a->balance++;
    unlock(&a->mu);
}

void complained_of(struct account *a)
{
    int error = trylock(&a->mu);
    only_complain(error);
    a->balance++; /* { dg-error "racetype-unguarded" } */
    if (!error)
        unlock(&a->mu);
}

void busy_is_let_through(struct account *a)
{
    int error = trylock(&a->mu);
    check_but_for_busy(error);
    a->balance++; /* { dg-error "racetype-unguarded" } */
    if (!error)
        unlock(&a->mu);
}

void checked_the_wrong_way(struct account *a)
{
    require(trylock(&a->mu), "taken");
    a->balance++; /* { dg-error "racetype-unguarded" } */
}

void checked_and_kept(struct account *a)
{
    check(trylock(&a->mu));
} /* { dg-error "racetype-leak" } */
