/* A helper changes a pointer that is two steps from the lock, which is then named in some way.
   Each fault has a twin that changes the pointer after the lock is released. */
#include "common.h"

struct client {
    struct account *owner;
};

struct session {
    struct client *client;
};

static void switch_client(struct session *s, struct client *to)
{
    s->client = to;
}

static struct account *owner_of(struct session *s)
{
    return s->client->owner;
}

void by_getter(struct session *s, struct client *to)
{
    struct account *a = s->client->owner;
    lock(&a->mu);
    switch_client(s, to);
    owner_of(s)->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

void by_getter_before(struct session *s, struct client *to)
{
    struct account *a = s->client->owner;
    lock(&a->mu);
    owner_of(s)->balance++;
    unlock(&a->mu);
    switch_client(s, to);
}

static int *balance_of(struct session *s)
{
    return &s->client->owner->balance;
}

void by_pointer_to_the_data(struct session *s, struct client *to)
{
    struct account *a = s->client->owner;
    lock(&a->mu);
    *balance_of(s) = 0;
    switch_client(s, to);
    *balance_of(s) = 1; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

pthread_mutex_t *lock_of(struct session *s) RT_RETURNS_LOCK(s->client->owner->mu);

void by_declared_getter(struct session *s, struct client *to)
{
    lock(&s->client->owner->mu);
    switch_client(s, to);
    unlock(lock_of(s)); /* { dg-error "racetype-not-held" } */
}

void by_declared_getter_before(struct session *s, struct client *to)
{
    lock(&s->client->owner->mu);
    unlock(lock_of(s));
    switch_client(s, to);
}

static void charge(struct session *s)
{
    s->client->owner->balance--;
}

static void run(void (*action)(struct session *), struct session *s)
{
    action(s);
}

void by_callback(struct session *s, struct client *to)
{
    struct account *a = s->client->owner;
    lock(&a->mu);
    run(charge, s);
    switch_client(s, to);
    run(charge, s); /* { dg-error "racetype-requires" } */
    unlock(&a->mu);
}

void notify(struct session *s) RT_EXCLUDES(s->client->owner->mu);

void by_exclusion(struct session *s, struct client *to)
{
    lock(&to->owner->mu);
    switch_client(s, to);
    notify(s); /* { dg-error "racetype-excludes" } */
    unlock(&to->owner->mu);
}

void by_exclusion_before(struct session *s, struct client *to)
{
    lock(&to->owner->mu);
    notify(s);
    switch_client(s, to);
    unlock(&to->owner->mu);
}

extern struct session *current;
struct client *next_client(void);

static void advance(void)
{
    current->client = next_client();
}

static void advance_later(void)
{
    work();
    advance();
}

void through_global_two_calls_down(void)
{
    struct account *a = current->client->owner;
    lock(&a->mu);
    current->client->owner->balance++;
    advance_later();
    current->client->owner->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

static void lock_and_switch(struct session *s, struct client *to)
{
    lock(&s->client->owner->mu);
    switch_client(s, to);
}

static void switch_and_lock(struct session *s, struct client *to)
{
    switch_client(s, to);
    lock(&s->client->owner->mu);
}

void by_the_caller(struct session *s, struct client *to)
{
    struct account *a = s->client->owner;
    lock_and_switch(s, to);
    s->client->owner->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

void by_the_caller_after(struct session *s, struct client *to)
{
    switch_and_lock(s, to);
    s->client->owner->balance++;
    unlock(&s->client->owner->mu);
}
