/* Faults that a function's outline does not show, each behind functions that look harmless. */
#include "common.h"

struct client {
    struct account *owner, *other;
};

static void set_owner(struct client *c, struct account *to)
{
    c->owner = to;
}

static void hand_over(struct client *c, struct account *to)
{
    set_owner(c, to);
}

static void set_other(struct client *c, struct account *to)
{
    c->other = to;
}

void lock_moved_two_calls_down(struct client *c, struct account *to)
{
    lock(&c->owner->mu);
    hand_over(c, to);
    unlock(&c->owner->mu); /* { dg-error "racetype-not-held" } */
}

void another_pointer_moved(struct client *c, struct account *to)
{
    lock(&c->owner->mu);
    set_other(c, to);
    unlock(&c->owner->mu);
}

static void clear(void *bytes, size_t size)
{
    memset(bytes, 0, size);
}

static void clear_again(void *bytes, size_t size)
{
    clear(bytes, size);
}

void cleared_two_calls_down(struct account *a)
{
    clear_again(a, sizeof *a); /* { dg-error "racetype-unguarded" } */
}

static const char *rest_of(const char *text)
{
    return text + 1;
}

void interior_pointer_outlives_hold(struct account *a)
{
    lock(&a->mu);
    const char *rest = rest_of(a->name);
    puts(rest);
    unlock(&a->mu);
    puts(rest); /* { dg-error "racetype-unguarded" } */
}

void address_is_only_printed(struct account *a)
{
    printf("%p\n", (void *)&a->balance);
    printf("%s\n", a->name); /* { dg-error "racetype-unguarded" } */
}

void unchecked_arguments(struct account *a)
{
    printf("%d %d\n", RT_UNCHECKED(a->balance), RT_UNCHECKED(total));
    printf("%s\n", RT_UNCHECKED(a->name));
    puts(RT_UNCHECKED(a->name));
    printf("%d %d\n", RT_UNCHECKED(total), a->balance); /* { dg-error "racetype-unguarded" } */
}

void same_float_test(double load)
{
    if (load > 0.5)
        lock(&big);
    if (load > 0.5)
        total++;
    if (load > 0.25)
        total--; /* { dg-error "racetype-unguarded" } */
    if (load > 0.5)
        unlock(&big);
}

int peek(struct account *a) RT_REQUIRES(a->mu);

void unchecked_beside_locked(struct account *a, struct account *b)
{
    lock(&b->mu);
    printf("%d %d\n", RT_UNCHECKED(a->balance), b->balance);
    printf("%d %d\n", b->balance, RT_UNCHECKED(a->balance));
    printf("%d\n", RT_UNCHECKED(peek(a)));
    printf("%d %d\n", RT_UNCHECKED(b->balance), a->balance); /* { dg-error "racetype-unguarded" } */
    unlock(&b->mu);
}

struct timers {
    long other RT_GUARDED_BY(big);
    pthread_mutex_t mu;
    short idle RT_GUARDED_BY(mu), hard RT_GUARDED_BY(mu);
};

/* When it optimises, the front end makes one read of these two. */
static int has_timer(const struct timers *t)
{
    return t->idle || t->hard;
}

int folded_read_in_helper(struct timers *t)
{
    lock(&t->mu);
    int before = has_timer(t);
    unlock(&t->mu);
    return before + has_timer(t); /* { dg-error "without holding 't->mu'" } */
}

struct request {
    int *amount;
};

static void add_through(struct request *r)
{
    ++*r->amount;
}

static void add_further_down(struct request *r)
{
    add_through(r);
}

static void add_one(int *amount)
{
    ++*amount;
}

static void unpack_and_add(int **amount)
{
    add_one(*amount);
}

static int has_amount(struct request *r)
{
    return r->amount != 0;
}

void guarded_pointer_in_struct(struct account *a)
{
    struct request r = {&a->balance};
    add_further_down(&r); /* { dg-error "racetype-unguarded" } */
}

void guarded_pointer_by_address(struct account *a)
{
    int *amount = &a->balance;
    unpack_and_add(&amount); /* { dg-error "racetype-unguarded" } */
}

int guarded_pointer_in_struct_under_lock(struct account *a)
{
    struct request r = {&a->balance};
    lock(&a->mu);
    add_further_down(&r);
    unpack_and_add(&r.amount);
    unlock(&a->mu);
    return has_amount(&r);
}

pthread_rwlock_t rates_lock;
int rate RT_GUARDED_BY(rates_lock);
void show_rate(int *rate) __attribute__((access(read_only, 1)));
void fetch_rate(int *rate) __attribute__((access(write_only, 1)));

void access_attributes(void)
{
    pthread_rwlock_rdlock(&rates_lock);
    show_rate(&rate);
    fetch_rate(&rate); /* { dg-error "only for reading" } */
    pthread_rwlock_unlock(&rates_lock);
}

/* Set up two calls down, by functions that are given nothing. */
static struct account treasury;

static void open_treasury(void)
{
    pthread_mutex_init(&treasury.mu, 0);
}

static void open_all(void)
{
    open_treasury();
}

void set_up_further_down(void)
{
    open_all();
    treasury.balance = 1;
}

void not_set_up(void)
{
    treasury.balance = 1; /* { dg-error "racetype-unguarded" } */
}

static void open_big(const pthread_mutexattr_t *kind)
{
    pthread_mutex_init(&big, kind);
}

void set_up_by_helper_with_argument(const pthread_mutexattr_t *kind)
{
    open_big(kind);
    total = 0;
}

static void close_account(struct account *a)
{
    pthread_mutex_destroy(&a->mu);
}

void torn_down_through_field(struct client *c)
{
    c->owner->balance = 0;
    close_account(c->owner);
}

void another_torn_down(struct client *c)
{
    c->owner->balance = 0; /* { dg-error "racetype-unguarded" } */
    close_account(c->other);
}

static void assign(struct account **slot, struct account *to)
{
    *slot = to;
}

static void assign_owner(struct client *c, struct account *to)
{
    assign(&c->owner, to);
}

static void assign_other(struct client *c, struct account *to)
{
    assign(&c->other, to);
}

void lock_moved_through_its_address(struct client *c, struct account *to)
{
    lock(&c->owner->mu);
    assign_owner(c, to);
    unlock(&c->owner->mu); /* { dg-error "racetype-not-held" } */
}

void another_moved_through_its_address(struct client *c, struct account *to)
{
    lock(&c->owner->mu);
    assign_other(c, to);
    unlock(&c->owner->mu);
}

/* A loop in a getter does not hide what it returns. */
static struct account *last_of(struct account *a)
{
    while (a->next)
        a = a->next;
    return a;
}

static struct account *payer_of(struct account *a)
{
    return last_of(a);
}

static void charge_payer(struct account *a)
{
    payer_of(a)->balance--;
}

void found_again_under_its_lock(struct account *a)
{
    struct account *payer = payer_of(a);
    lock(&payer->mu);
    charge_payer(a);
    unlock(&payer->mu);
}

static struct account *treasury_when_ready(void)
{
    while (!maybe())
        continue;
    return &treasury;
}

void awaited_lock_is_held_already(void)
{
    lock(&treasury.mu);
    struct account *a = treasury_when_ready();
    lock(&a->mu); /* { dg-error "racetype-double-lock" } */
    unlock(&a->mu);
}

void awaited_lock_is_free(void)
{
    struct account *a = treasury_when_ready();
    lock(&a->mu);
    treasury.balance++;
    unlock(&treasury.mu);
}

static void open_owner(struct client *c)
{
    pthread_mutex_init(&c->owner->mu, 0);
}

static void number(struct account *a)
{
    a->id = 1;
}

static void announce(struct account *a)
{
    enrol(a);
}

void set_up_through_field(struct client *c)
{
    open_owner(c);
    number(c->owner);
    c->owner->balance = 0;
}

void set_up_through_field_and_published(struct client *c)
{
    open_owner(c);
    announce(c->owner);
    c->owner->balance = 0; /* { dg-error "racetype-unguarded" } */
}

/* The pointer that is changed is two steps from the lock. */
struct session {
    struct client *client;
};

static void switch_client(struct session *s, struct client *to)
{
    s->client = to;
}

static void charge_session(struct session *s)
{
    s->client->owner->balance--;
}

void consulted_by_helper_after_move(struct session *s, struct client *to)
{
    struct account *a = s->client->owner;
    lock(&a->mu);
    switch_client(s, to);
    charge_session(s); /* { dg-error "racetype-requires" } */
    unlock(&a->mu);
}

void consulted_by_helper_before_move(struct session *s, struct client *to)
{
    struct account *a = s->client->owner;
    lock(&a->mu);
    charge_session(s);
    switch_client(s, to);
    unlock(&a->mu);
}

/* In a recursion, only the functions that bear on a doubt are looked at closely. */
static void visit(struct account *a, void (*action)(struct account *));

static void descend(struct account *a)
{
    if (a->next)
        visit(a->next, descend);
    lock(&big);
    total++;
    unlock(&big);
}

static void visit(struct account *a, void (*action)(struct account *))
{
    action(a);
    if (maybe())
        descend(a);
}

void recursion_through_callback(struct account *a)
{
    visit(a, descend);
}

void recursion_through_callback_under_its_lock(struct account *a)
{
    lock(&big);
    visit(a, descend); /* { dg-error "racetype-double-lock" } */
    unlock(&big);
}

static void with_balance(struct account *a, void (*action)(const void *))
{
    action(&a->balance);
}

static void scribble(const void *place)
{
    *(int *)place = 0;
}

void callback_is_given_guarded_pointer(struct account *a)
{
    with_balance(a, scribble); /* { dg-error "racetype-unguarded" } */
    lock(&a->mu);
    with_balance(a, scribble);
    unlock(&a->mu);
}
