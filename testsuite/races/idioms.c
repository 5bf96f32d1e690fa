/* Ways of locking and joining that real programs use, and that a simple reading gets wrong. */
#include "scene.h"

MUTEX(one);
MUTEX(two);

static int threaded, by_optional, by_chance;
static void enter(void)
{
    if (threaded)
        LOCK(&one);
}
static void leave(void)
{
    if (threaded)
        UNLOCK(&one);
}
THREAD(with_optional)
{
    enter();
    by_optional++;
    leave();
    if (arg)
        LOCK(&two);
    by_chance++; /* race */
    if (arg)
        UNLOCK(&two);
    return arg;
}

static int is_set_up, table, is_fresh, cache, *instance;
THREAD(sets_up_lazily)
{
    if (!instance) /* race */
        LOCKED(&one, instance = instance ? instance : malloc(sizeof(int)));
    LOCK(&one);
    if (!is_set_up) {
        table = 5;
        is_set_up = 1;
    }
    if (!is_fresh) {
        cache = 5;
        is_fresh = 1;
    }
    UNLOCK(&one);
    printf("%d %d\n", table, cache); /* race */
    LOCKED(&one, is_fresh = 0);
    return arg;
}

static int by_lent, by_lent_twice, by_taken_back;
THREAD(borrower) { return by_lent++, arg; }
THREAD(sibling) { return by_lent_twice++, arg; }       /* race */
THREAD(late_borrower) { return by_taken_back++, arg; } /* race */
THREAD(bystander) { return LOCKED(&one, (by_lent++, by_taken_back++)), arg; }
static void lend(void)
{
    pthread_t thread, child;
    pthread_create(&thread, NULL, bystander, NULL);
    LOCK(&one);
    pthread_create(&child, NULL, borrower, NULL);
    pthread_join(child, NULL);
    TWICE(sibling, NULL);
    pthread_create(&child, NULL, late_borrower, NULL);
    UNLOCK(&one);
    pthread_join(child, NULL);
    pthread_join(thread, NULL);
}

static int if_started, if_other, by_all, by_all_but_one, by_every_other, ids[4], by_id[4], counter;
THREAD(reads_if_started) { return (char *)arg + if_started; }
THREAD(reads_if_other) { return (char *)arg + if_other; }
THREAD(reads_all) { return (char *)arg + by_all; }
THREAD(reads_all_but_one) { return (char *)arg + by_all_but_one; }
THREAD(reads_every_other) { return (char *)arg + by_every_other; }
THREAD(with_id) { return by_id[*(int *)arg]++, arg; }
static void join_conditionally(int wanted, int other)
{
    pthread_t a, b;
    if (wanted) {
        pthread_create(&a, NULL, reads_if_started, NULL);
        pthread_create(&b, NULL, reads_if_other, NULL);
    }
    if (wanted)
        pthread_join(a, NULL);
    if (other)
        pthread_join(b, NULL);
    if_started = 1;
    if_other = 1; /* race */
}
static void join_some(int count)
{
    pthread_t a[count], b[count], c[count], d[4];
    EACH (i, count) {
        pthread_create(&a[i], NULL, reads_all, NULL);
        pthread_create(&b[i], NULL, reads_all_but_one, NULL);
        pthread_create(&c[i], NULL, reads_every_other, NULL);
    }
    for (int i = count - 1; i >= 0; i--)
        pthread_join(a[i], NULL);
    EACH (i, count - 1)
        pthread_join(b[i], NULL);
    for (int i = 0; i < count; i += 2)
        pthread_join(c[i], NULL);
    by_all = 1;
    by_all_but_one = 1; /* race */
    by_every_other = 1; /* race */
    for (counter = 0; counter < 4; counter++) {
        ids[counter] = counter;
        pthread_create(&d[counter], NULL, with_id, &ids[counter]);
    }
}

static pthread_key_t own_key, common_key;
static int common;
THREAD(with_keys)
{
    pthread_setspecific(own_key, malloc(sizeof(int)));
    pthread_setspecific(common_key, &common);
    ++*(int *)pthread_getspecific(own_key);
    ++*(int *)pthread_getspecific(common_key); /* race */
    return arg;
}

static int deep_bare, deep_locked, by_cleanup;
static void descend_bare(int depth) { depth ? descend_bare(depth - 1) : (void)deep_bare++; } /* race */
static void descend(int depth) { depth ? descend(depth - 1) : (void)deep_locked++; }
static void unlock(void *m) { UNLOCK(m); }
THREAD(recurses)
{
    descend_bare(unknown());
    LOCK(&one);
    pthread_cleanup_push(unlock, &one);
    descend(unknown());
    by_cleanup++;
    pthread_cleanup_pop(1);
    return arg;
}

struct node {
    struct node *next;
    int value;
};
static struct node *first_list, *second_list, *slots[8];
static pthread_mutex_t slot_locks[8];
static struct node *node_new(void) { return calloc(1, sizeof(struct node)); }
static void insert(struct node *node, struct node *list)
{
    struct node *rest = list->next;
    list->next = node;
    node->next = rest;
}
THREAD(with_separate_lists)
{
    int i = unknown();
    LOCKED(&one, insert(node_new(), first_list));
    LOCKED(&two, insert(node_new(), second_list));
    LOCKED(&one, first_list->next->value++);
    LOCKED(&two, second_list->next->value++);
    LOCK(&slot_locks[i]);
    insert(node_new(), slots[i]);
    for (struct node *node = slots[i]; node; node = node->next)
        node->value++;
    UNLOCK(&slot_locks[i]);
    return arg;
}

struct bucket {
    struct tally {
        int count;
    } *own, *common;
};
static struct bucket buckets[8];
static pthread_mutex_t *made_locks[2];
static int by_made_lock;
THREAD(with_buckets)
{
    int i = unknown();
    LOCKED(&slot_locks[i], buckets[i].own->count++);
    LOCKED(&slot_locks[i], buckets[i].common->count++); /* race */
    LOCKED(made_locks[1], by_made_lock++);
    return arg;
}
static void fill_buckets(void)
{
    struct tally *common = malloc(sizeof *common);
    EACH (i, 8)
        buckets[i] = (struct bucket){malloc(sizeof(struct tally)), common};
    EACH (i, 2)
        made_locks[i] = calloc(1, sizeof(pthread_mutex_t));
    TWICE(with_buckets, NULL);
}

int main(void)
{
    threaded = unknown();
    BOTH(with_optional, NULL, with_optional, &one);
    TWICE(sets_up_lazily, NULL);
    lend();
    join_conditionally(unknown(), unknown());
    join_some(unknown());
    TWICE(with_keys, NULL);
    TWICE(recurses, NULL);
    first_list = node_new();
    second_list = node_new();
    EACH (i, 8)
        slots[i] = node_new();
    TWICE(with_separate_lists, NULL);
    fill_buckets();
}
