/* What once, semaphores, barriers, conditions and atomics order. */
#include "scene.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int configured, peeked, changed;
static void configure(void) { configured = changed = 1, peeked = 1; } /* race */
static void ensure(void) { pthread_once(&once, configure); }
THREAD(with_once)
{
    int seen = peeked;
    ensure();
    changed = configured + seen; /* race */
    return arg;
}

static sem_t binary, counting, posted, empty, full, loosened;
static int by_binary, by_counting, by_loosened, sent, sent_late, slot;
THREAD(with_semaphores)
{
    sem_wait(&binary);
    by_binary++;
    sem_post(&binary);
    sem_wait(&counting);
    by_counting++; /* race */
    sem_post(&counting);
    sem_wait(&loosened);
    by_loosened++; /* race */
    sem_post(&loosened);
    return arg;
}
THREAD(sender)
{
    sent = 1;
    sem_post(&posted);
    sent_late = 1; /* race */
    EACH (i, 9) {
        sem_wait(&empty);
        slot = i;
        sem_post(&full);
    }
    return arg;
}
THREAD(receiver)
{
    sem_wait(&posted);
    printf("%d %d\n", sent, sent_late);
    EACH (i, 9) {
        sem_wait(&full);
        printf("%d\n", slot);
        sem_post(&empty);
    }
    return arg;
}

static pthread_barrier_t barrier;
static int phased[4], hurried[4];
THREAD(with_barrier)
{
    long id = (long)arg;
    EACH (round, 9) {
        phased[id] = round;
        pthread_barrier_wait(&barrier);
        hurried[id] = phased[(id + 1) % 4]; /* race */
        printf("%d\n", hurried[0]);
        pthread_barrier_wait(&barrier);
    }
    return arg;
}

MUTEX(lock);
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static int ready, payload, afterthought, woken, on_wake, polled, on_poll, unready;
static int is_polled(void)
{
    LOCK(&lock);
    int seen = polled;
    UNLOCK(&lock);
    return seen;
}
THREAD(announces)
{
    payload = 1;
    on_wake = 1; /* race */
    on_poll = 1;
    unready = 1; /* race */
    LOCK(&lock);
    ready = woken = polled = 1;
    pthread_cond_broadcast(&wake);
    UNLOCK(&lock);
    afterthought = 1; /* race */
    return arg;
}
THREAD(listens)
{
    LOCK(&lock);
    while (!ready)
        pthread_cond_wait(&wake, &lock);
    UNLOCK(&lock);
    return (char *)arg + payload + afterthought;
}
THREAD(listens_once)
{
    LOCK(&lock);
    if (!woken)
        pthread_cond_wait(&wake, &lock);
    UNLOCK(&lock);
    return (char *)arg + on_wake;
}
THREAD(polls) { return (char *)arg + (is_polled() ? on_poll : unready); }

static atomic_int released, relaxed;
static int by_release, by_relaxed, spinlock, by_spinlock, past_spinlock;
THREAD(releases)
{
    by_release = 1;
    atomic_store_explicit(&released, 1, memory_order_release);
    by_relaxed = 1; /* race */
    atomic_store_explicit(&relaxed, 1, memory_order_relaxed);
    return arg;
}
THREAD(acquires)
{
    while (!atomic_load_explicit(&released, memory_order_acquire))
        continue;
    while (!atomic_load_explicit(&relaxed, memory_order_relaxed))
        continue;
    return (char *)arg + by_release + by_relaxed;
}
THREAD(spins)
{
    while (__sync_lock_test_and_set(&spinlock, 1))
        continue;
    by_spinlock++;
    __sync_lock_release(&spinlock);
    past_spinlock++; /* race */
    return arg;
}

static int running, input, leftover;
THREAD(counted)
{
    int seen = input;
    LOCK(&lock);
    running--;
    pthread_cond_signal(&wake);
    UNLOCK(&lock);
    return (char *)arg + seen + leftover;
}
static void count_down(void)
{
    pthread_t thread;
    EACH (i, 4) {
        LOCKED(&lock, running++);
        pthread_create(&thread, NULL, counted, NULL);
    }
    LOCK(&lock);
    while (running > 0)
        pthread_cond_wait(&wake, &lock);
    UNLOCK(&lock);
    input = 1;
    leftover = 1; /* race */
}

int main(void)
{
    TWICE(with_once, NULL);
    sem_init(&binary, 0, 1);
    sem_init(&counting, 0, 2);
    sem_init(&loosened, 0, 1);
    sem_post(&loosened);
    TWICE(with_semaphores, NULL);
    sem_init(&posted, 0, 0);
    sem_init(&empty, 0, 1);
    sem_init(&full, 0, 0);
    BOTH(sender, NULL, receiver, NULL);
    pthread_barrier_init(&barrier, NULL, 4);
    FOUR(with_barrier, (void *)(long)i);
    pthread_t thread;
    pthread_create(&thread, NULL, listens_once, NULL);
    pthread_create(&thread, NULL, polls, NULL);
    BOTH(announces, NULL, listens, NULL);
    BOTH(releases, NULL, acquires, NULL);
    TWICE(spins, NULL);
    count_down();
}
