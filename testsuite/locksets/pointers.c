/* Rule 5: pointers to guarded data stay guarded. */
#include "common.h"
#include <stdatomic.h>
#include <sys/queue.h>
#include <time.h>

void reads_it(const int *p);
void writes_it(int *p);
void ignores_it(int *p) __attribute__((access(none, 1)));

struct stats {
    pthread_rwlock_t rw;
    int hits RT_GUARDED_BY(rw);
    struct timespec when RT_GUARDED_BY(rw);
    char text[8] RT_GUARDED_BY(rw);
    char *buffer RT_PT_GUARDED_BY(rw);
};

void through_pointer(struct account *a)
{
    int *p = &a->balance;
    lock(&a->mu);
    *p = 1;
    unlock(&a->mu);
    *p = 2; /* { dg-error "racetype-unguarded" } */
}

size_t address_alone(struct account *a, int **out)
{
    *out = &a->balance;
    printf("%p", (void *)&a->id);
    return sizeof a->name + (&a->balance == *out);
}

int *address_returned(struct account *a)
{
    return &a->balance;
}

void address_printed(struct account *a)
{
    printf("%s", a->name); /* { dg-error "racetype-unguarded" } */
}

void walks_array(struct account *a)
{
    for (char *c = a->name; *c; c++) /* { dg-error "racetype-unguarded" } */
        work();
}

void walks_on_after_unlock(struct account *a)
{
    char *c = a->name;
    lock(&a->mu);
    while (*c == ' ')
        c++;
    unlock(&a->mu);
    *c = 0; /* { dg-error "racetype-unguarded" } */
}

void found_inside(struct account *a)
{
    lock(&a->mu);
    char *c = strchr(a->name, ':');
    unlock(&a->mu);
    if (c)
        *c = 0; /* { dg-error "racetype-unguarded" } */
}

void either_field(struct account *a, int c)
{
    int spare;
    int *p = c ? &a->balance : &spare;
    *p = 1; /* { dg-error "racetype-unguarded" } */
}

void under_read_lock(struct stats *s)
{
    pthread_rwlock_rdlock(&s->rw);
    reads_it(&s->hits);
    printf("%s %zu", s->text, strlen(s->buffer));
    pthread_rwlock_unlock(&s->rw);
}

void unseen_write(struct stats *s)
{
    pthread_rwlock_rdlock(&s->rw);
    writes_it(&s->hits); /* { dg-error "racetype-unguarded" } */
    pthread_rwlock_unlock(&s->rw);
}

void unseen_read(struct stats *s)
{
    ignores_it(&s->hits);
    reads_it(&s->hits); /* { dg-error "racetype-unguarded" } */
}

void library_write(struct stats *s)
{
    clock_gettime(CLOCK_REALTIME, &s->when); /* { dg-error "racetype-unguarded" } */
}

void copied_string(struct stats *s)
{
    pthread_rwlock_rdlock(&s->rw);
    strcpy(s->text, "ab"); /* { dg-error "racetype-unguarded" } */
    pthread_rwlock_unlock(&s->rw);
}

void formatted(struct stats *s, int n)
{
    pthread_rwlock_rdlock(&s->rw);
    snprintf(s->buffer, 8, "%d", n); /* { dg-error "racetype-unguarded" } */
    pthread_rwlock_unlock(&s->rw);
}

static int peek(int *p)
{
    return *p;
}

static void poke(int *p)
{
    *p = 1;
}

static void poke_under(pthread_mutex_t *m, int *p)
{
    lock(m);
    poke(p);
    unlock(m);
}

static bool is_null(int *p)
{
    return !p;
}

static int *same(int *p)
{
    return p;
}

void visible_callees(struct stats *s, struct account *a)
{
    is_null(&s->hits);
    poke_under(&a->mu, &a->balance);
    pthread_rwlock_rdlock(&s->rw);
    peek(&s->hits);
    poke(&s->hits); /* { dg-error "racetype-unguarded" } */
    pthread_rwlock_unlock(&s->rw);
}

void wrong_lock_passed(struct account *a)
{
    poke_under(&big, &a->balance); /* { dg-error "racetype-unguarded" } */
}

void returned_pointer(struct account *a)
{
    *same(&a->balance) = 1; /* { dg-error "racetype-unguarded" } */
}

static int *balance_of(struct account *a)
{
    lock(&a->mu);
    int *p = &a->balance;
    unlock(&a->mu);
    return p;
}

int getter_of_address(struct account *a)
{
    return *balance_of(a); /* { dg-error "racetype-unguarded" } */
}

static void address_into(struct account *a, int **out)
{
    *out = &a->balance;
}

void address_by_out(struct account *a)
{
    int *p;
    address_into(a, &p);
    *p = 1; /* { dg-error "racetype-unguarded" } */
}

static void fill(char *p, int n)
{
    while (n--)
        *p++ = 0;
}

void callee_walks(struct account *a)
{
    fill(a->name, 16); /* { dg-error "racetype-unguarded" } */
}

struct view {
    int *at;
};

void kept_in_struct(struct account *a)
{
    struct view v = {&a->balance};
    *v.at = 1; /* { dg-error "racetype-unguarded" } */
}

void whole_copy(struct account *a, struct account *out)
{
    struct account c = *a; /* { dg-error "racetype-unguarded" } */
    out->id = c.id;
}

void whole_copy_locked(struct account *a)
{
    lock(&a->mu);
    struct account c = *a;
    unlock(&a->mu);
    printf("%d", c.balance);
}

void whole_clear(struct account *a)
{
    memset(a, 0, sizeof *a); /* { dg-error "racetype-unguarded" } */
}

void clear_of_open_part(struct account *a)
{
    memset(a, 0, sizeof a->id);
    memset(&a->next, 0, sizeof a->next);
}

void clear_that_runs_on(struct account *a)
{
    memset(&a->id, 0, offsetof(struct account, next)); /* { dg-error "racetype-unguarded" } */
}

void whole_assignment(struct account *a)
{
    *a = (struct account){0}; /* { dg-error "racetype-unguarded" } */
}

void by_value(struct account a);

void passed_by_value(struct account *a)
{
    by_value(*a); /* { dg-error "racetype-unguarded" } */
}

struct timespec returned_by_value(struct stats *s)
{
    return s->when; /* { dg-error "racetype-unguarded" } */
}

static void wipe(void *p, size_t n)
{
    memset(p, 0, n);
}

void wiped_by_helper(struct account *a)
{
    wipe(a, sizeof *a); /* { dg-error "racetype-unguarded" } */
}

static void copy_account(struct account *to, const struct account *from)
{
    *to = *from;
}

void copied_by_helper(struct account *a)
{
    struct account c;
    copy_account(&c, a); /* { dg-error "racetype-requires" } */
}

void object_to_unseen(struct account *a)
{
    enrol(a);
}

void pointee(struct stats *s, char *other)
{
    char *p = s->buffer;
    s->buffer = other;
    p[1] = 0; /* { dg-error "racetype-unguarded" } */
}

void pointee_stepped(struct stats *s)
{
    for (char *p = s->buffer; *p; p++) /* { dg-error "racetype-unguarded" } */
        work();
}

void atomically(struct account *a)
{
    __atomic_fetch_add(&a->balance, 1, __ATOMIC_RELAXED); /* { dg-error "racetype-unguarded" } */
}

struct item {
    int value;
    TAILQ_ENTRY(item) link;
};

struct queue {
    pthread_mutex_t mu;
    TAILQ_HEAD(, item) items RT_GUARDED_BY(mu);
};

struct item *pop(struct queue *q)
{
    lock(&q->mu);
    struct item *i = TAILQ_FIRST(&q->items);
    if (i)
        TAILQ_REMOVE(&q->items, i, link);
    unlock(&q->mu);
    if (i)
        i->value++;
    return i;
}

void push(struct queue *q, struct item *i)
{
    lock(&q->mu);
    TAILQ_INSERT_TAIL(&q->items, i, link);
    unlock(&q->mu);
}

bool is_empty(struct queue *q)
{
    return TAILQ_EMPTY(&q->items); /* { dg-error "racetype-unguarded" } */
}

struct link {
    struct link *next;
    int value;
};

struct chain {
    pthread_mutex_t mu;
    struct link *head RT_GUARDED_BY(mu);
};

void unlinks(struct chain *c)
{
    lock(&c->mu);
    struct link **p = &c->head;
    while (*p && (*p)->value)
        p = &(*p)->next;
    struct link *l = *p;
    if (l)
        *p = l->next;
    unlock(&c->mu);
    free(l);
}

void unlinks_late(struct chain *c)
{
    lock(&c->mu);
    struct link **p = &c->head;
    while (*p && (*p)->value)
        p = &(*p)->next;
    unlock(&c->mu);
    *p = NULL; /* { dg-error "racetype-unguarded" } */
}

void detaches_buffer(struct stats *s)
{
    pthread_rwlock_wrlock(&s->rw);
    char *old = s->buffer;
    s->buffer = NULL;
    pthread_rwlock_unlock(&s->rw);
    free(old);
}

void fresh_buffer(struct stats *s)
{
    char *p = malloc(8);
    p[0] = 0;
    pthread_rwlock_wrlock(&s->rw);
    s->buffer = p;
    pthread_rwlock_unlock(&s->rw);
    s->buffer[0] = 1; /* { dg-error "racetype-unguarded" } */
}
