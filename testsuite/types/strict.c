/* { dg-additional-options "-fplugin-arg-racetype-strict" } */
#include "annotations.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock, other;
#define LOCKED(l, statement)                                                                       \
    do {                                                                                           \
        pthread_mutex_lock(&l);                                                                    \
        statement;                                                                                 \
        pthread_mutex_unlock(&l);                                                                  \
    } while (0)

/* Declarations. */
int counted; /* { dg-error "'counted' is shared between threads" } */
/* { dg-message "declare 'counted' RT_GUARDED_BY.lock." "" { target *-*-* } .-1 } */
static int flag; /* { dg-error "racetype-sharing" } */
/* { dg-message "declare 'flag' _Atomic" "" { target *-*-* } .-1 } */
static int table[2] = {1, 2}; /* { dg-error "racetype-sharing" } */
/* { dg-message "declare 'table' RT_READONLY" "" { target *-*-* } .-1 } */
extern int elsewhere; /* { dg-error "racetype-sharing" } */
int vague RT_GUARDED; /* { dg-error "does not say which lock" } */
char *text RT_GUARDED_BY(lock); /* { dg-error "what 'text' points at" } */
/* { dg-message "RT_PT_GUARDED_BY.lock." "" { target *-*-* } .-1 } */
char **lines RT_GUARDED_BY(lock) RT_PT_GUARDED_BY(lock); /* { dg-error "what 'lines' leads to" } */
struct hidden *hidden RT_READONLY; /* { dg-error "what 'hidden' points at" } */
struct RT_SHARED library *library RT_READONLY;
FILE *log_file RT_READONLY;
atomic_int *gauge RT_READONLY;
void (*hook)(void) RT_READONLY;

struct deep {
    atomic_int fine;
    int bare; /* { dg-error "field 'bare'" } */
};
struct middle {
    struct deep *deep;
} middle RT_GUARDED_BY(lock);

union either {
    int a RT_GUARDED_BY(lock);
    int b RT_GUARDED_BY(other); /* { dg-error "shares its memory" } */
} either;
union agreed {
    int a RT_GUARDED_BY(lock), b RT_GUARDED_BY(lock);
} agreed;

struct borrowed {
    pthread_mutex_t *lock RT_GUARDED_BY(other); /* { dg-error "must not change" } */
    pthread_mutex_t *const fixed;
    int a RT_GUARDED_BY(lock), b RT_GUARDED_BY(fixed);
};

int use(void)
{
    LOCKED(lock, counted++);
    flag = 1;
    fprintf(stderr, "%d", elsewhere);
    return table[flag];
}

/* Pointers to guarded data. */
int total RT_GUARDED_BY(lock), totals[4] RT_GUARDED_BY(lock);
int *same RT_GUARDED_BY(lock) RT_PT_GUARDED_BY(lock) = &total;
int *different RT_GUARDED_BY(other) RT_PT_GUARDED_BY(other);
const char *status RT_GUARDED_BY(lock);
struct view {
    int *at;
};

void kept(struct view *view)
{
    LOCKED(lock, same = &totals[1]);
    LOCKED(other, different = &total); /* { dg-error "guarded by 'lock', but is kept in 'different', where it is guarded by 'other'" } */
    view->at = &total; /* { dg-error "where nothing says so" } */
}

int *returned(void)
{
    return &total; /* { dg-error "is returned" } */
}

static int *find(int wanted)
{
    int *at = totals;
    while (*at != wanted)
        at++;
    return at;
}

void followed(int n)
{
    int *at;
    LOCKED(lock, at = find(n); ++*at);
    ++*at; /* { dg-error "without holding 'lock'" } */
}

void later_round(int n)
{
    int *at = totals;
    pthread_mutex_lock(&lock);
    do
        *at++ = 0;
    while (--n);
    pthread_mutex_unlock(&lock);
    *at = 1; /* { dg-error "without holding 'lock'" } */
}

void fresh_takes_guard(void)
{
    int *fresh = malloc(sizeof *fresh);
    *fresh = 0;
    LOCKED(lock, same = fresh; *fresh = 1);
    *fresh = 2; /* { dg-error "without holding 'lock'" } */
}

void fresh_becomes_const(void)
{
    char *fresh = malloc(8);
    strcpy(fresh, "idle");
    LOCKED(lock, status = fresh);
    puts(fresh);
    fresh[0] = 'I'; /* { dg-error "read-only" } */
}

void aliased(int *unknown, int *declared RT_PT_GUARDED_BY(lock))
{
    LOCKED(lock, same = declared);
    LOCKED(lock, same = unknown); /* { dg-error "other pointers to it may not know" } */
}

void handed_over(int *mine)
{
    mine = RT_REBIND(mine);
    LOCKED(lock, same = mine);
}

/* Threads. */
struct loose {
    int id; /* { dg-error "field 'id'" } */
};
struct job {
    pthread_mutex_t lock;
    int id RT_READONLY;
    int result RT_GUARDED_BY(lock);
    atomic_int steps;
};
struct job *current RT_GUARDED_BY(lock);
static _Thread_local struct job own_job;

static void *work(void *arg)
{
    struct job *job = arg;
    LOCKED(job->lock, job->result = job->id);
    return NULL;
}

static void *announce(void *arg)
{
    LOCKED(lock, current = arg);
    return NULL;
}

void *stray(void *arg);

int threads(void)
{
    pthread_t thread;
    int number = 0;
    struct loose loose = {0};
    struct job job = {.id = 1}, announced = {.id = 2};
    pthread_create(&thread, NULL, work, &job);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, announce, &announced);
    pthread_join(thread, NULL);
    number = announced.result; /* { dg-error "without holding" } */
    pthread_create(&thread, NULL, work, &loose);
    pthread_create(&thread, NULL, work, &number);  /* { dg-error "what it points at is not guarded" } */
    pthread_create(&thread, NULL, stray, &total);  /* { dg-error "guarded by 'lock', but is handed to a thread" } */
    pthread_create(&thread, NULL, work, &own_job); /* { dg-error "thread-local" } */
    return job.result;
}

/* What the checker otherwise takes on trust. */
void reset(struct job *job) RT_UNSHARED(job);

void unshared(struct job *given)
{
    struct job mine;
    reset(&mine);
    reset(given); /* { dg-error "may be able to reach it" } */
}

void read_twice(void)
{
    struct job *seen;
    LOCKED(lock, seen = current);
    pthread_mutex_lock(&seen->lock);
    seen->result++;
    LOCKED(lock, current->result++); /* { dg-error "without holding 'current->lock'" } */
    pthread_mutex_unlock(&seen->lock);
}

struct stats {
    atomic_int hits, misses;
} stats;

void cleared(void)
{
    struct stats mine;
    memset(&mine, 0, sizeof mine);
    stats.hits = 0;
    memset(&stats, 0, sizeof stats); /* { dg-error "as plain bytes" } */
}
