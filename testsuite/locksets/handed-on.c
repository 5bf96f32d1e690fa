/* A helper hands a pointer to guarded data on: to a thread, or to a variable. */
#include "common.h"

static void *reset(void *number)
{
    *(int *)number = 0;
    return NULL;
}

static void *ignore(void *number)
{
    (void)number;
    return NULL;
}

static void start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument))
        abort();
}

static void start_reset(int *number)
{
    start(reset, number);
}

void thread_writes(struct account *a)
{
    lock(&a->mu);
    start(reset, &a->balance); /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

void thread_writes_two_calls_down(void)
{
    start_reset(&find(1)->balance); /* { dg-error "racetype-unguarded" } */
}

void thread_touches_nothing(struct account *a)
{
    start(ignore, &a->balance);
}

void thread_writes_what_has_no_guard(struct account *a)
{
    start_reset(&a->id);
}

static int *cursor;

static void point_at(int *number)
{
    cursor = number;
}

void written_through_global(struct account *a)
{
    point_at(&a->balance);
    *cursor = 1; /* { dg-error "racetype-unguarded" } */
}

void written_through_global_with_lock(struct account *a)
{
    point_at(&a->balance);
    lock(&a->mu);
    *cursor = 1;
    unlock(&a->mu);
}

void pointed_elsewhere(struct account *a)
{
    point_at(&a->balance);
    point_at(&a->id);
    *cursor = 1;
}

static void point_at_too(int *number)
{
    point_at(number);
}

void written_through_global_two_calls_down(struct account *a)
{
    point_at_too(&a->balance);
    *cursor = 1; /* { dg-error "racetype-unguarded" } */
}

struct view {
    int *number;
};

static void aim(struct view *view, int *number)
{
    view->number = number;
}

void written_through_struct(struct account *a, struct view *view)
{
    aim(view, &a->balance);
    *view->number = 1; /* { dg-error "racetype-unguarded" } */
}

void written_through_struct_with_lock(struct account *a, struct view *view)
{
    aim(view, &a->balance);
    lock(&a->mu);
    *view->number = 1;
    unlock(&a->mu);
}
