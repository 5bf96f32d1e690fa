/* Work that is handed from thread to thread: queues, rings, tickets, pools, counted references. */
#include "scene.h"

struct job {
    struct job *next;
    void (*run)(struct job *job);
    int input, late, peeked;
    char *text;
};
struct queue {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct job *head, *tail;
    int done;
};

static int unguarded_total;
static void work(struct job *job)
{
    job->input += job->late;
    job->text[0] = 'x';
    unguarded_total++; /* race */
}
static void put(struct queue *queue, struct job *job)
{
    job->next = NULL;
    LOCK(&queue->lock);
    if (queue->tail)
        queue->tail->next = job;
    else
        queue->head = job;
    queue->tail = job;
    pthread_cond_signal(&queue->wake);
    UNLOCK(&queue->lock);
}
static struct job *take(struct queue *queue)
{
    LOCK(&queue->lock);
    while (!queue->head && !queue->done)
        pthread_cond_wait(&queue->wake, &queue->lock);
    struct job *job = queue->head;
    if (job && !(queue->head = job->next))
        queue->tail = NULL;
    UNLOCK(&queue->lock);
    return job;
}
THREAD(worker)
{
    for (struct job *job; (job = take(arg));)
        job->run(job);
    return arg;
}
THREAD(peeks)
{
    struct queue *queue = arg;
    LOCK(&queue->lock);
    struct job *job = queue->head;
    UNLOCK(&queue->lock);
    job->peeked++; /* race */
    return arg;
}
static void pool(void)
{
    pthread_t thread;
    struct queue *queue = calloc(1, sizeof *queue);
    EACH (i, 4) {
        pthread_create(&thread, NULL, worker, queue);
        pthread_create(&thread, NULL, peeks, queue);
    }
    while (unknown()) {
        struct job *job = calloc(1, sizeof *job);
        job->run = work;
        job->input = 1;
        job->text = malloc(8);
        strcpy(job->text, "text");
        put(queue, job);
        job->late = 1; /* race */
    }
}

MUTEX(lock);
static int *ring[8], in, out;
static void ring_put(int *item) { LOCKED(&lock, ring[in++ % 8] = item); }
static void ring_get(int **item)
{
    LOCK(&lock);
    *item = ring[out];
    out = (out + 1) % 8;
    UNLOCK(&lock);
}
THREAD(producer)
{
    int *item = malloc(sizeof *item);
    *item = 1;
    ring_put(item);
    return arg;
}
THREAD(consumer)
{
    int *item;
    ring_get(&item);
    ++*item;
    free(item);
    return arg;
}

static int next, current, by_ticket[64], by_glance[64], by_atomic_ticket[64];
static atomic_int atomic_next;
THREAD(draws)
{
    LOCK(&lock);
    int ticket = next++, glance = current;
    UNLOCK(&lock);
    by_ticket[ticket]++;
    by_glance[glance]++; /* race */
    by_atomic_ticket[atomic_fetch_add(&atomic_next, 1)]++;
    return arg;
}

struct counted {
    pthread_mutex_t lock;
    int references, value;
};
static void release(struct counted *counted)
{
    LOCK(&counted->lock);
    int left = --counted->references;
    UNLOCK(&counted->lock);
    if (!left)
        free(counted);
}
THREAD(releases)
{
    printf("%d\n", ((struct counted *)arg)->value);
    release(arg);
    return NULL;
}
THREAD(frees_anyway)
{
    struct counted *counted = arg;
    LOCKED(&counted->lock, counted->references--);
    free(counted); /* race */
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pool();
    EACH (i, 4) {
        pthread_create(&thread, NULL, producer, NULL);
        pthread_create(&thread, NULL, consumer, NULL);
    }
    FOUR(draws, NULL);
    struct counted *a = calloc(1, sizeof *a), *b = calloc(1, sizeof *b);
    TWICE(releases, a);
    TWICE(frees_anyway, b);
}
