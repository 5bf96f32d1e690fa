/* What a thread is given: its own slot, index or allocation, or something that others have too. */
#include "scene.h"

THREAD(reads_counter) { return (char *)NULL + *(int *)arg; }
THREAD(own_slot) { return ++*(int *)arg, arg; }
THREAD(same_slot) { return ++*(int *)arg, arg; }    /* race */
THREAD(wrapped_slot) { return ++*(int *)arg, arg; } /* race */
static void slots(void)
{
    pthread_t threads[4];
    int own[4] = {0}, same[4] = {0}, wrapped[4] = {0}, a = 0, b = 0;
    for (int i = 0; i < 4; i++) /* race */
        pthread_create(&threads[i], NULL, reads_counter, &i);
    FOUR(own_slot, &own[i]);
    BOTH(own_slot, &a, own_slot, &b);
    BOTH(own_slot, &own[0], own_slot, own + 1);
    FOUR(same_slot, &same[1]);
    FOUR(wrapped_slot, &wrapped[i % 2]);
}

static int by_id[8], by_half[8], by_neighbour[8], by_pair[8], chunks[64], by_constant[2], any[8];
THREAD(with_id)
{
    long id = (long)arg;
    by_id[id]++;
    by_half[id / 2]++;                       /* race */
    by_neighbour[id] = by_neighbour[id + 1]; /* race */
    by_pair[2 * id] = by_pair[2 * id + 1];
    EACH (k, 16)
        chunks[id * 16 + k]++;
    EACH (k, 8)
        any[k]++; /* race */
    return arg;
}
THREAD(with_constant) { return by_constant[(long)arg]++, arg; }

struct job {
    int id, from, below, result, early, zero, late;
    int *buffer, *common;
};
static int results[4], range[64], by_zero[4], apart[2], together[2];
THREAD(with_job)
{
    struct job *job = arg;
    results[job->id] = job->result = job->early = job->late; /* race */
    for (int k = job->from; k < job->below; k++)
        range[k]++;
    by_zero[job->zero]++; /* race */
    job->buffer[0]++;
    job->common[0]++; /* race */
    return arg;
}
static int jobs(void)
{
    pthread_t threads[4];
    struct job jobs[4];
    int *common = calloc(4, sizeof *common), sum = 0;
    EACH (i, 4) {
        jobs[i].id = i;
        jobs[i].zero = 0;
        jobs[i].from = 16 * i;
        jobs[i].below = 16 * i + 16;
        jobs[i].buffer = calloc(4, sizeof(int));
        jobs[i].common = common;
        pthread_create(&threads[i], NULL, with_job, &jobs[i]);
        jobs[i].late = 1; /* race */
    }
    EACH (i, 4) {
        sum += jobs[i].early;
        pthread_join(threads[i], NULL);
        sum += jobs[i].result + results[i];
        free(jobs[i].buffer);
    }
    return sum;
}
THREAD(with_apart) { return apart[((struct job *)arg)->id]++, arg; }
THREAD(with_together) { return together[((struct job *)arg)->id]++, arg; } /* race */

struct request {
    int value, reused, touched;
};
THREAD(serves)
{
    struct request *request = arg;
    request->value++;
    free(request);
    return NULL;
}
THREAD(serves_reused) { return (char *)arg + ((struct request *)arg)->reused; }
THREAD(serves_touched) { return (char *)arg + ((struct request *)arg)->touched; }
static struct request *request_new(int value)
{
    struct request *request = malloc(sizeof *request);
    request->value = value;
    return request;
}
static void fill(struct request *request) { request->value = 2; }
static void serve(struct request *request)
{
    pthread_t thread;
    request->value++;
    pthread_create(&thread, NULL, serves, request);
    pthread_detach(thread);
}
static void requests(void)
{
    pthread_t thread;
    struct request *one = request_new(0);
    while (unknown()) {
        struct request *request = request_new(1);
        fill(request);
        serve(request);
        one->reused = 1; /* race */
        pthread_create(&thread, NULL, serves_reused, one);
        request = request_new(2);
        pthread_create(&thread, NULL, serves_touched, request);
        request->touched = 1; /* race */
    }
}

static int halves[100], overlapping[100];
THREAD(lower)
{
    EACH (i, 50)
        halves[i] = overlapping[i + 1] = 1; /* race */
    return arg;
}
THREAD(upper)
{
    for (int i = 50; i < 100; i++)
        halves[i] = overlapping[i];
    return arg;
}

int main(void)
{
    slots();
    FOUR(with_id, (void *)(long)i);
    BOTH(with_constant, (void *)0, with_constant, (void *)1);
    jobs();
    struct job a = {.id = 0}, b = {.id = 1}, c = {.id = 1}, d = {.id = 1};
    BOTH(with_apart, &a, with_apart, &b);
    BOTH(with_together, &c, with_together, &d);
    requests();
    BOTH(lower, NULL, upper, NULL);
}
