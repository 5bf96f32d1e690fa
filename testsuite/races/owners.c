/* An object's lock guards that object, and what hangs from it; an element's, that element. */
#include "scene.h"

struct cell {
    pthread_mutex_t lock, spare;
    int own, foreign, next_door, by_spare, by_callee, by_two, behind;
    struct cell *peer;
};
static struct cell cells[8];

static void bump(struct cell *cell) { cell->by_callee++; }
static void bump_under(pthread_mutex_t *m, int *value) { LOCKED(m, ++*value); }
THREAD(with_cells)
{
    struct cell *cell = &cells[unknown()], *other = &cells[unknown()];
    LOCK(&cell->lock);
    cell->own++;
    bump(cell);
    other->foreign++;    /* race */
    cell[1].next_door++; /* race */
    cell->by_spare++;    /* race */
    cell->peer->behind = 0; /* race */
    UNLOCK(&cell->lock);
    LOCKED(&cell->spare, cell->by_spare++);
    LOCKED(&cell->lock, (cell->behind++, cell->next_door++));
    bump_under(&cell->lock, &cell->by_two);
    LOCKED(&cells[3].lock, cells[3].own++);
    return arg;
}

static pthread_mutex_t locks[8];
static int counts[8], crossed[8], shifted[8], striped[64], swept[8], total, zeroth[8];
THREAD(with_arrays)
{
    int i = unknown(), j = unknown();
    LOCK(&locks[i]);
    counts[i]++;
    swept[i]++;
    crossed[j]++;     /* race */
    shifted[i]++;     /* race */
    total++;          /* race */
    zeroth[i]++;      /* race */
    UNLOCK(&locks[i]);
    LOCKED(&locks[i + 1], shifted[i]++);
    LOCKED(&locks[j % 8], striped[j]++);
    LOCKED(&locks[4], counts[4]++);
    LOCKED(&locks[3], zeroth[4]++);
    EACH (k, 8)
        LOCK(&locks[k]);
    swept[j] = 0;
    EACH (k, 8)
        UNLOCK(&locks[k]);
    return arg;
}

struct node {
    struct node *next;
    int value, stray, in_bucket, in_wrong_bucket, in_both;
};
struct list {
    pthread_mutex_t lock;
    struct node *head;
};
static struct list *lists[4], left, right;
static struct node *buckets[8];

static void push(struct node **head)
{
    struct node *node = calloc(1, sizeof *node);
    node->next = *head;
    *head = node;
}
static struct node *find(struct list *list, int value)
{
    for (struct node *node = list->head; node; node = node->next)
        if (node->value == value)
            return node;
    return NULL;
}
THREAD(with_lists)
{
    struct list *list = lists[unknown()];
    LOCK(&list->lock);
    push(&list->head);
    for (struct node *node = list->head; node; node = node->next)
        node->value++;
    struct node *found = find(list, 3);
    found->value = 4;
    UNLOCK(&list->lock);
    found->stray++; /* race */
    return arg;
}
THREAD(with_buckets)
{
    int i = unknown();
    LOCK(&locks[i]);
    push(&buckets[i]);
    for (struct node *node = buckets[i]; node; node = node->next)
        node->in_bucket++;
    struct node *first = buckets[i];
    UNLOCK(&locks[i]);
    int j = unknown();
    LOCKED(&locks[j], first->in_wrong_bucket++); /* race */
    return arg;
}
THREAD(with_one_list)
{
    struct list *list = arg;
    LOCK(&list->lock);
    push(&list->head);
    list->head->next->in_both++; /* race */
    UNLOCK(&list->lock);
    return arg;
}

struct worker {
    pthread_mutex_t lock, *common;
    int *sum, *guarded_sum;
};
THREAD(with_common)
{
    struct worker *worker = arg;
    LOCKED(&worker->lock, ++*worker->sum); /* race */
    LOCKED(worker->common, ++*worker->guarded_sum);
    return arg;
}

struct link {
    struct link *next;
};
struct item {
    pthread_mutex_t lock;
    struct link link;
    int inside, outside;
};
static struct link *chain;
THREAD(with_containers)
{
    for (struct link *link = chain; link; link = link->next) {
        struct item *item = (struct item *)((char *)link - offsetof(struct item, link));
        LOCKED(&item->lock, item->inside++);
        item->outside++; /* race */
    }
    return arg;
}

struct late {
    pthread_mutex_t lock;
    int value;
};
static struct late *late;
THREAD(with_late) { return LOCKED(&late->lock, late->value++), arg; }

int main(void)
{
    EACH (i, 8)
        cells[i].peer = &cells[unknown()];
    TWICE(with_cells, NULL);
    TWICE(with_arrays, NULL);
    EACH (i, 4)
        lists[i] = calloc(1, sizeof *lists[i]);
    TWICE(with_lists, NULL);
    TWICE(with_buckets, NULL);
    left.head = right.head = calloc(1, sizeof(struct node));
    BOTH(with_one_list, &left, with_one_list, &right);

    pthread_mutex_t common = PTHREAD_MUTEX_INITIALIZER;
    int sum = 0, guarded_sum = 0;
    struct worker workers[4];
    EACH (i, 4)
        workers[i] = (struct worker){.common = &common, .sum = &sum, .guarded_sum = &guarded_sum};
    FOUR(with_common, &workers[i]);

    EACH (i, 4) {
        struct item *item = calloc(1, sizeof *item);
        item->link.next = chain;
        chain = &item->link;
    }
    TWICE(with_containers, NULL);

    pthread_t thread;
    late = malloc(sizeof *late);
    pthread_mutex_init(&late->lock, NULL);
    late->value = 0;
    pthread_create(&thread, NULL, with_late, NULL);
    late->value = 1; /* race */
}
