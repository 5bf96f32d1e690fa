/* Shared structs need a discipline for each field; confined ones may not reach another thread. */
#include "annotations.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct RT_CONFINED parser {
    int depth;
    char text[16];
};
struct session {
    struct parser *parser; /* { dg-message "reached through 'parser' of struct session" } */
};
struct client {
    struct session sessions[2];
};
struct point {
    int x, y;
};

struct RT_SHARED server {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const int port;
    atomic_int hits[2];
    int backlog RT_READONLY;
    void *user RT_GUARDED_BY(lock);
    struct {
        atomic_int good;
        int bad; /* { dg-error "field 'bad' is shared between threads" } */
    } counts;
    struct point origin; /* { dg-error "field 'origin'" } */
    /* { dg-message "RT_GUARDED_BY.lock." "" { target *-*-* } .-1 } */
    struct client *client RT_GUARDED_BY(lock); /* { dg-error "confined struct parser can be reached from 'client'" } */
};

struct RT_CONFINED cursor;
struct client **everyone; /* { dg-error "confined struct parser can be reached from 'everyone'" } */
struct cursor *opaque;    /* { dg-error "confined struct cursor" } */
_Thread_local struct client own;
void *anything;

void *run(void *);

static void spawn(void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, argument);
}

static void set_user(struct server *s, void *user)
{
    pthread_mutex_lock(&s->lock);
    s->user = user;
    pthread_mutex_unlock(&s->lock);
}

struct envelope {
    void *contents;
};

void escapes(struct server *s, struct parser *p, struct client *c, struct point *point)
{
    pthread_t thread;
    struct envelope mine = {p}, harmless = {point};
    struct session session = {p};
    session.parser->depth++;
    own.sessions[0].parser = p;
    anything = point;
    anything = p;                           /* { dg-error "is shared in 'anything'" } */
    pthread_create(&thread, NULL, run, c);  /* { dg-error "handed to another thread" } */
    spawn(p->text);                         /* { dg-error "handed to another thread" } */
    spawn(&mine);                           /* { dg-error "handed to another thread" } */
    spawn(&harmless);
    spawn(point);
    set_user(s, point);
    set_user(s, &session); /* { dg-error "is shared in 's->user'" } */
}

struct RT_LOCK_PARAMS(L) counter {
    int count RT_GUARDED_BY(L);
};
struct RT_CONFINED tally {
    struct counter counter;
};

void needs_no_lock(struct tally *t)
{
    t->counter.count++;
}
