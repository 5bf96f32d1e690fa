/* Rule 6: data that no other thread can reach needs no lock. */
#include "common.h"
#include <stdatomic.h>

struct account *registry;
void *worker(void *);
void prepare(struct account *a) RT_UNSHARED(a);
void *xmalloc(size_t n) __attribute__((malloc));

int local(void)
{
    struct account a = {.balance = 1};
    a.balance++;
    return a.balance;
}

void local_lent(void)
{
    struct account a = {0};
    enrol(&a);
    a.balance++; /* { dg-error "racetype-unguarded" } */
}

struct account *fresh(const char *name)
{
    struct account *a = malloc(sizeof *a);
    if (!a)
        return NULL;
    memset(a, 0, sizeof *a);
    snprintf(a->name, 16, "%s", name);
    prepare(a);
    a->balance = 1;
    return a;
}

void fresh_stored(void)
{
    struct account *a = xmalloc(sizeof *a);
    a->balance = 1;
    registry = a;
    a->balance = 2; /* { dg-error "racetype-unguarded" } */
}

void fresh_stored_on_one_path(void)
{
    struct account *a = xmalloc(sizeof *a);
    if (maybe())
        registry = a;
    a->balance = 2; /* { dg-error "racetype-unguarded" } */
}

void fresh_linked(struct account *list)
{
    struct account *a = calloc(1, sizeof *a);
    a->next = list->next;
    a->balance = 1;
    list->next = a;
    a->balance = 2; /* { dg-error "racetype-unguarded" } */
}

void fresh_stored_atomically(struct account *_Atomic *slot)
{
    struct account *a = calloc(1, sizeof *a);
    atomic_store(slot, a);
    a->balance = 2; /* { dg-error "racetype-unguarded" } */
}

void fresh_inside_fresh(void)
{
    struct account *a = calloc(1, sizeof *a);
    a->next = calloc(1, sizeof *a);
    a->next->balance = 1;
    registry = a;
    a->next->balance = 2; /* { dg-error "racetype-unguarded" } */
}

void fresh_array(int n)
{
    struct account *all = calloc(n, sizeof *all);
    for (int i = 0; i < n; i++) {
        pthread_mutex_init(&all[i].mu, NULL);
        all[i].balance = i;
    }
    registry = all;
    all[0].balance++; /* { dg-error "racetype-unguarded" } */
}

void fresh_each_round(void)
{
    while (maybe()) {
        struct account *a = calloc(1, sizeof *a);
        a->balance = 1;
        enrol(a);
    }
}

void fresh_once(void)
{
    struct account *a = calloc(1, sizeof *a);
    while (maybe()) {
        a->balance = 1; /* { dg-error "racetype-unguarded" } */
        enrol(a);
    }
}

void fresh_or_found(void)
{
    struct account *a = find(1);
    if (!a)
        a = calloc(1, sizeof *a);
    a->balance = 1; /* { dg-error "racetype-unguarded" } */
}

void fresh_aligned(void)
{
    struct account *a;
    if (posix_memalign((void **)&a, 64, sizeof *a))
        return;
    a->balance = 1;
    enrol(a);
}

void fresh_by_realloc(void)
{
    struct account *a = realloc(NULL, sizeof *a);
    a->balance = 1;
    enrol(a);
}

static void *checked_alloc(size_t n)
{
    void *p = calloc(1, n);
    if (!p)
        abort();
    return p;
}

static struct account *make(void)
{
    struct account *a = checked_alloc(sizeof *a);
    a->balance = 0;
    return a;
}

static struct account *make_enrolled(void)
{
    struct account *a = make();
    enrol(a);
    return a;
}

static void reset(struct account *a)
{
    a->balance = 0;
}

static void publish(struct account *a)
{
    registry = a;
}

static void publish_and_reset(struct account *a)
{
    publish(a);
    a->balance = 0;
}

void by_helpers(void)
{
    struct account *a = make();
    reset(a);
    a->balance++;
    publish(a);
    reset(a); /* { dg-error "racetype-requires" } */
}

void made_public(void)
{
    make_enrolled()->balance++; /* { dg-error "racetype-unguarded" } */
}

void published_inside(void)
{
    publish_and_reset(make()); /* { dg-error "racetype-requires" } */
}

void needs_lock(struct account *a) RT_REQUIRES(a->mu);

void contract_on_fresh(void)
{
    needs_lock(make());
}

void global_guard_on_fresh(void)
{
    struct job {
        int state RT_GUARDED_BY(big);
    } *j = malloc(sizeof *j);

    j->state = 0;
    free(j);
}

void initialised(struct account *a)
{
    a->balance = 0;
    pthread_mutex_init(&a->mu, NULL);
    strcpy(a->name, "new");
    enrol(a);
    a->balance = 1; /* { dg-error "racetype-unguarded" } */
}

int initialised_and_tested(struct account *a)
{
    memset(a, 0, sizeof *a);
    int rc = pthread_mutex_init(&a->mu, NULL);
    if (rc)
        return rc;
    a->balance = 0;
    return 0;
}

int fails_before_init(struct account *a)
{
    a->balance = 0;
    if (maybe())
        return -1;
    return pthread_mutex_init(&a->mu, NULL);
}

void initialised_by_lock_value(struct account *a)
{
    a->mu = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    a->balance = 1;
}

void initialises_another(struct account *a, struct account *b)
{
    pthread_mutex_init(&a->mu, NULL);
    a->balance = b->balance; /* { dg-error "racetype-unguarded" } */
}

void initialised_in_place(struct account *owner)
{
    owner->next = malloc(sizeof *owner);
    pthread_mutex_init(&owner->next->mu, NULL);
    owner->next->balance = 0;
}

void cleared_then_initialised(struct account all[4])
{
    memset(all, 0, 4 * sizeof *all);
    for (int i = 0; i < 4; i++)
        pthread_mutex_init(&all[i].mu, NULL);
}

void read_then_destroyed(struct account *all, struct account *others, int n)
{
    for (int i = 0; i < n; i++)
        printf("%d", all[i].balance);
    for (int i = 0; i < n; i++)
        printf("%d", others[i].balance); /* { dg-error "racetype-unguarded" } */
    for (int i = 0; i < n; i++)
        pthread_mutex_destroy(&all[i].mu);
}

void global_destroyed_too_soon(pthread_t *t)
{
    pthread_create(t, NULL, worker, NULL);
    printf("%d", total); /* { dg-error "racetype-unguarded" } */
    pthread_mutex_destroy(&big);
}

void initialises_global(void)
{
    pthread_mutex_init(&big, NULL);
    total = 0;
}

void initialises_each(struct account *all, int n)
{
    for (int i = 0; i < n; i++)
        pthread_mutex_init(&all[i].mu, NULL);
    for (int i = 0; i < n; i++)
        all[i].balance = 0;
}

void destroyed(struct account *a)
{
    printf("%d", a->balance);
    pthread_mutex_destroy(&a->mu);
    a->balance = -1;
    free(a);
}

void destroyed_on_one_path(struct account *a)
{
    if (a->balance) /* { dg-error "racetype-unguarded" } */
        return;
    pthread_mutex_destroy(&a->mu);
}

void destroyed_after_join(struct account *a, pthread_t t)
{
    a->balance = 0; /* { dg-error "racetype-unguarded" } */
    pthread_join(t, NULL);
    a->name[0] = 0;
    pthread_mutex_destroy(&a->mu);
}

void destroyed_each(struct account *a)
{
    while (a) {
        struct account *next = a->next;
        printf("%d", a->balance);
        pthread_mutex_destroy(&a->mu);
        free(a);
        a = next;
    }
}

void last_reference(struct account *a, atomic_int *references)
{
    if (atomic_fetch_sub(references, 1) == 1) {
        printf("%d", a->balance);
        pthread_mutex_destroy(&a->mu);
    }
}

static void destroy(struct account *a)
{
    pthread_mutex_destroy(&a->mu);
    free(a);
}

void destroyed_by_helper(struct account *a)
{
    printf("%d", a->balance);
    destroy(a);
}

void destroyed_while_running(void)
{
    struct account a = {0};
    pthread_t t;
    pthread_create(&t, NULL, worker, &a);
    printf("%d", a.balance); /* { dg-error "racetype-unguarded" } */
    pthread_mutex_destroy(&a.mu);
}

int joined(void)
{
    struct account a = {0};
    pthread_t t[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&t[i], NULL, worker, &a);
    for (int i = 0; i < 4; i++)
        pthread_join(t[i], NULL);
    int n = a.balance;
    pthread_mutex_destroy(&a.mu);
    return n;
}

int one_of_two_joined(void)
{
    struct account a = {0};
    pthread_t t, u;
    pthread_create(&t, NULL, worker, &a);
    pthread_create(&u, NULL, worker, &a);
    pthread_join(t, NULL);
    int n = a.balance; /* { dg-error "racetype-unguarded" } */
    pthread_mutex_destroy(&a.mu);
    return n;
}

int last_not_joined(void)
{
    struct account a = {0};
    pthread_t t[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&t[i], NULL, worker, &a);
    for (int i = 0; i < 3; i++)
        pthread_join(t[i], NULL);
    int n = a.balance; /* { dg-error "racetype-unguarded" } */
    pthread_mutex_destroy(&a.mu);
    return n;
}

struct task {
    struct account *account;
    pthread_t thread;
};

int given_inside_argument(void)
{
    struct account a = {0};
    struct task task = {&a};
    pthread_t t;
    a.balance = 1;
    pthread_create(&t, NULL, worker, &task);
    a.balance = 2; /* { dg-error "racetype-unguarded" } */
    pthread_join(t, NULL);
    return 0;
}

int unjoined_inside_argument(void)
{
    struct account a = {0};
    struct task task = {&a};
    pthread_t t;
    pthread_create(&t, NULL, worker, &task);
    int n = a.balance; /* { dg-error "racetype-unguarded" } */
    pthread_mutex_destroy(&a.mu);
    return n;
}

int joined_inside_arguments(void)
{
    struct account a = {0};
    struct task tasks[4];
    for (int i = 0; i < 4; i++) {
        tasks[i].account = &a;
        pthread_create(&tasks[i].thread, NULL, worker, &tasks[i]);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(tasks[i].thread, NULL);
    int n = a.balance;
    pthread_mutex_destroy(&a.mu);
    return n;
}

void thread_did_not_start(void)
{
    struct account *a = make();
    pthread_t t;
    if (pthread_create(&t, NULL, worker, a)) {
        a->balance = 0;
        free(a);
    }
}

void promised(struct account *a) RT_UNSHARED(a)
{
    a->balance = 0;
    reset(a);
}

void promise_broken(struct account *a) RT_UNSHARED(a)
{
    registry = a; /* { dg-error "racetype-sharing" } */
}

void stored_then_prepared(void)
{
    struct account *a = make();
    registry = a;
    prepare(a); /* { dg-error "racetype-sharing" } */
}

void enrolled_then_prepared(void)
{
    struct account *a = make();
    enrol(a);
    prepare(a); /* { dg-error "racetype-sharing" } */
}

void started_then_prepared(void)
{
    struct account *a = make();
    pthread_t t;
    pthread_create(&t, NULL, worker, a);
    prepare(a); /* { dg-error "racetype-sharing" } */
}

struct setting {
    int size RT_READONLY;
    char *name RT_READONLY;
} * setting;

void read_only(void)
{
    struct setting *s = malloc(sizeof *s);
    s->size = 1;
    setting = s;
    s->name[0] = s->size;
    s->size = 2; /* { dg-error "racetype-unguarded" } */
}

void read_only_under_lock(struct setting *s)
{
    lock(&big);
    s->size++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}

static void set_up(void)
{
    total = 2;
}

static void start(pthread_t *t)
{
    pthread_create(t, NULL, worker, NULL);
}

int main(int argc, char **argv)
{
    pthread_t t;
    total = atoi(argv[1]);
    printf("%d", total);
    set_up();
    lock(&big);
    unlock(&big);
    total++;
    start(&t);
    total++; /* { dg-error "racetype-unguarded" } */
    pthread_join(t, NULL);
}

static int make_into(struct account **out)
{
    struct account *a = calloc(1, sizeof *a);
    if (!a)
        return -1;
    *out = a;
    return 0;
}

static void enrol_into(struct account **out)
{
    *out = calloc(1, sizeof **out);
    enrol(*out);
}

void made_into_local(void)
{
    struct account *a;
    if (make_into(&a) == 0)
        a->balance = 1;
}

void made_into_global(void)
{
    if (make_into(&registry) == 0)
        registry->balance = 1; /* { dg-error "racetype-unguarded" } */
}

void enrolled_into_local(void)
{
    struct account *a;
    enrol_into(&a);
    a->balance = 1; /* { dg-error "racetype-unguarded" } */
}

void global_set_up_and_stored(struct account **slot)
{
    static struct account one;
    pthread_mutex_init(&one.mu, NULL);
    one.balance = 1;
    *slot = &one;
    one.balance = 2; /* { dg-error "racetype-unguarded" } */
}

void each_element_to_its_thread(pthread_t *threads)
{
    struct account accounts[4];
    for (int i = 0; i < 4; i++) {
        accounts[i].balance = i;
        pthread_create(&threads[i], NULL, worker, &accounts[i]);
    }
    accounts[0].balance = 0; /* { dg-error "racetype-unguarded" } */
}

void element_used_once_given(pthread_t *threads, int count)
{
    struct account *accounts = calloc(count, sizeof *accounts);
    for (int i = 0; i < count; i++) {
        accounts[i].balance = i;
        pthread_create(&threads[i], NULL, worker, accounts + i);
        accounts[i].balance++; /* { dg-error "racetype-unguarded" } */
    }
}

void earlier_element_used(pthread_t *threads)
{
    struct account accounts[4];
    for (int i = 1; i < 4; i++) {
        accounts[i - 1].balance = i; /* { dg-error "racetype-unguarded" } */
        pthread_create(&threads[i], NULL, worker, &accounts[i]);
    }
}
