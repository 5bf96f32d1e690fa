/* What create and join order: in loops, through wrappers, by other threads, to any depth. */
#include "scene.h"

static int before, during, after, alone;
THREAD(single)
{
    alone += before + after + during;
    return arg;
}
static void once(void)
{
    pthread_t thread;
    before = 1;
    pthread_create(&thread, NULL, single, NULL);
    during = 1; /* race */
    pthread_join(thread, NULL);
    after = 1;
}

static int in_turn, at_once, half_joined, all_joined, overwritten;
THREAD(takes_turn) { return in_turn++, arg; }
THREAD(crowds) { return at_once++, arg; } /* race */
THREAD(reads_half) { return (char *)arg + half_joined; }
THREAD(reads_all) { return (char *)arg + all_joined; }
THREAD(reads_overwritten) { return (char *)arg + overwritten; }
static void in_loops(int count)
{
    pthread_t thread, threads[8], *handles = malloc(count * sizeof *handles);
    EACH (i, 4) {
        pthread_create(&thread, NULL, takes_turn, NULL);
        pthread_join(thread, NULL);
    }
    FOUR(crowds, NULL);
    EACH (i, count)
        pthread_create(handles + i, NULL, reads_all, NULL);
    EACH (i, count)
        pthread_join(handles[i], NULL);
    all_joined = 1;
    EACH (i, 8)
        pthread_create(&threads[i], NULL, reads_half, NULL);
    EACH (i, 7)
        pthread_join(threads[i], NULL);
    half_joined = 1; /* race */
    pthread_create(&thread, NULL, reads_overwritten, NULL);
    pthread_create(&thread, NULL, reads_overwritten, NULL);
    pthread_join(thread, NULL);
    overwritten = 1; /* race */
}

static int by_first, by_second, by_both;
static void first(void) { by_first++, by_both = 1; } /* race */
static void second(void) { by_second += by_both; }
struct task {
    void (*run)(void);
    pthread_t thread;
};
THREAD(trampoline) { return ((struct task *)arg)->run(), arg; }
static struct task *start(void (*run)(void))
{
    struct task *task = malloc(sizeof *task);
    task->run = run;
    pthread_create(&task->thread, NULL, trampoline, task);
    return task;
}
static void finish(struct task *task)
{
    pthread_join(task->thread, NULL);
    free(task);
}
static void through_wrappers(void)
{
    struct task *a = start(first), *b = start(second);
    finish(a);
    by_first = 0;
    finish(b);
    by_second = 0;
}

static int by_joined, by_orphan, by_exited, seed;
THREAD(joined) { return (char *)arg + by_joined; }
THREAD(orphan) { return (char *)arg + by_orphan; }
THREAD(parent)
{
    pthread_t a, b;
    pthread_create(&a, NULL, joined, NULL);
    pthread_create(&b, NULL, orphan, NULL);
    pthread_join(a, NULL);
    return arg;
}
THREAD(abandoned) { return (char *)arg + by_exited; }
THREAD(exits)
{
    pthread_t child;
    pthread_create(&child, NULL, abandoned, NULL);
    if (unknown())
        pthread_exit(arg);
    pthread_join(child, NULL);
    return arg;
}
static int by_offspring;
THREAD(multiplies)
{
    pthread_t child;
    if (unknown() > seed)
        pthread_create(&child, NULL, multiplies, NULL);
    by_offspring++; /* race */
    return arg;
}
static void nested(void)
{
    pthread_t thread;
    BOTH(parent, NULL, exits, NULL);
    by_joined = 1;
    by_orphan = 1; /* race */
    by_exited = 1; /* race */
    seed = 3;
    pthread_create(&thread, NULL, multiplies, NULL);
}

static pthread_t awaited;
static int handed, early;
THREAD(elder) { return handed = early = 1, arg; } /* race */
THREAD(younger)
{
    int seen = early;
    pthread_join(awaited, NULL);
    handed += seen;
    return arg;
}
static void joined_by_another(void)
{
    pthread_t thread;
    pthread_create(&awaited, NULL, elder, NULL);
    pthread_create(&thread, NULL, younger, NULL);
}

static int setting;
THREAD(reads_setting) { return (char *)arg + setting; }
static void unrolled(void)
{
    setting = 1;
    TWICE(reads_setting, NULL);
    TWICE(reads_setting, NULL);
    TWICE(reads_setting, NULL);
    TWICE(reads_setting, NULL);
    TWICE(reads_setting, NULL);
    TWICE(reads_setting, NULL);
    setting = 2;
}

static int by_table, by_uncalled;
static void in_table(void) { by_table++; } /* race */
static void harmless(void) {}
void uncalled(void) { by_uncalled++; }
static void (*const table[])(void) = {harmless, in_table};
THREAD(dispatches) { return table[unknown()](), (char *)arg + by_uncalled; }

struct pool {
    pthread_t threads[4];
    int count, size;
};
THREAD(pooled) { return (char *)arg + ((struct pool *)arg)->size; }
static struct pool *pool_new(int count)
{
    struct pool *pool = malloc(sizeof *pool);
    pool->count = count;
    pool->size = 9;
    EACH (i, count)
        pthread_create(&pool->threads[i], NULL, pooled, pool);
    return pool;
}
static void pool_free(struct pool *pool)
{
    EACH (i, pool->count)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}

int main(void)
{
    once();
    in_loops(unknown());
    through_wrappers();
    nested();
    joined_by_another();
    unrolled();
    TWICE(dispatches, NULL);
    pool_free(pool_new(unknown()));
}
