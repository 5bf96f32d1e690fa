/* Cycles that are hard to make happen, and some that cannot be. Each scene gives how many are
   predicted, and how many confirmed. */
#include "scene.h"

/* Stopping each thread only at its last lock would keep the other from its earlier ones. */
THREAD(touches_early, TOUCH(b); LOCK(a); TOUCH(b); LOCK(c); NEST(d, b); UNLOCK(c); UNLOCK(a))
THREAD(touches_late, LATER(1); TOUCH(a); NEST(b, c))
SCENE(earlier_uses, "1 1") { TOGETHER(touches_early, touches_late); }

/* The second thread's use of c, under its own first lock, has to precede the first's hold. */
THREAD(holds_c, LOCK(c); NEST(a, b); UNLOCK(c))
THREAD(uses_c_inside, LATER(1); LOCK(b); TOUCH(c); TOUCH(a); UNLOCK(b))
SCENE(use_inside_the_window, "2 2") { TOGETHER(holds_c, uses_c_inside); }

/* Each passes through the other's first lock while holding its own, so only that can hang. */
THREAD(a_through_c, LOCK(a); if (!pthread_mutex_trylock(&c)) { UNLOCK(c); TOUCH(b); } UNLOCK(a))
THREAD(c_through_a, LATER(1); LOCK(c); if (!pthread_mutex_trylock(&a)) { UNLOCK(a); NEST(b, a); } UNLOCK(c))
SCENE(uses_that_exclude_each_other, "1 0") { TOGETHER(a_through_c, c_through_a); }

/* A dining table on the heap, laid differently in each run. */
static pthread_mutex_t *forks[40];
static long seats;
THREAD(dine, long i = (long)arg; usleep(i * 2000);
       for (int meal = 0; meal < 3; meal++) NEST(*forks[i], *forks[(i + 1) % seats]))
static void lay_table(long count, int initialises)
{
    pthread_t diners[40];
    seats = count;
    srand(getpid());
    for (int i = 0; i < seats; i++) {
        forks[i] = calloc(1, sizeof **forks + rand() % 999);
        if (initialises)
            pthread_mutex_init(forks[i], NULL);
    }
    for (int i = 0; i < seats; i++)
        diners[i] = start(dine, i);
    for (int i = 0; i < seats; i++)
        join(diners[i]);
}
SCENE(dining_table, "1 1") { lay_table(5, 1); }
SCENE(dining_table_without_init, "1 1") { lay_table(5, 0); }
SCENE(banquet, "1 1") { lay_table(40, 1); }

/* One inversion among thousands of lock operations, all through one wrapper. */
static pthread_mutex_t *buckets;
__attribute__((noipa)) static void nest(int outer, int inner) { NEST(buckets[outer], buckets[inner]); }
static void churn(unsigned *seed, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        int outer = 2 + rand_r(seed) % 30;
        nest(rand_r(seed) % 2 ? outer : rand_r(seed) % 2, outer + 1 + rand_r(seed) % 30);
    }
}
static int is_repeatable;
THREAD(bury, long i = (long)arg; unsigned seed = is_repeatable ? i : (unsigned)(getpid() + i); LATER(i);
       churn(&seed, 3000 + seed % 1000); if (i < 2) nest(i, !i); churn(&seed, 3000))
static void bury_inversion(int repeats)
{
    is_repeatable = repeats;
    buckets = calloc(64, sizeof *buckets);
    for (int i = 0; i < 64; i++)
        pthread_mutex_init(&buckets[i], NULL);
    TOGETHER(bury, bury, bury);
}
SCENE(buried, "1 1") { bury_inversion(1); }
SCENE(buried_in_random_work, "1 1") { bury_inversion(0); }

/* The inversion is in one round of a loop that takes its first lock every time. */
THREAD(rare_a_b, for (int i = 0; i < 5000; i++) { LOCK(a); if (i == 3777) TOUCH(b); UNLOCK(a); })
THREAD(rare_b_a, LATER(1); for (int i = 0; i < 5000; i++) { LOCK(b); if (i == 1234) TOUCH(a); UNLOCK(b); })
SCENE(one_round_in_thousands, "1 1") { TOGETHER(rare_a_b, rare_b_a); }

/* Which round that is changes from run to run. */
THREAD(some_a_b, for (int i = 0; i < 500; i++) { LOCK(a); if (i == getpid() % 500) TOUCH(b); UNLOCK(a); })
THREAD(b_a, LATER(1); NEST(b, a))
SCENE(another_round_each_run, "1 1") { TOGETHER(some_a_b, b_a); }

/* So does the thread that gets each job. */
THREAD(take_job, long job = ((long)arg + getpid()) % 4; LATER(job);
       if (job == 0) NEST(a, b); else if (job == 1) NEST(b, a))
SCENE(pool_of_workers, "1 1") { TOGETHER(take_job, take_job, take_job, take_job); }

/* Jobs also need both locks on their way, so a thread must be stopped before it has either. */
static atomic_int next_job;
THREAD(work_through_jobs, for (int job; (job = next_job++) < 12;) {
    TOUCH(a); TOUCH(b);
    if (job == 1) NEST(a, b);
    if (job == 1) while (next_job < 12) usleep(100);
    if (job == 9) NEST(b, a);
    usleep(500); })
SCENE(queue_of_jobs, "1 1") { TOGETHER(work_through_jobs, work_through_jobs, work_through_jobs, work_through_jobs); }

/* One thread takes a thousand locks in order, and another takes two of them out of it. */
static pthread_mutex_t stripes[1000];
THREAD(take_all, for (int i = 0; i < 1000; i++) LOCK(stripes[i]); for (int i = 1000; i--;) UNLOCK(stripes[i]))
THREAD(take_ends, LATER(2); NEST(stripes[999], stripes[0]))
SCENE(a_thousand_held, "1 1") { TOGETHER(take_all, take_ends); }

/* Each of many pairs of accounts is a cycle, and all are one fault. */
static pthread_mutex_t accounts[12];
THREAD(transfer_at_random, unsigned seed = (unsigned)(long)arg; LATER(seed);
       for (int i = 0; i < 300; i++) { int from = rand_r(&seed) % 12, to = (from + 1 + rand_r(&seed) % 11) % 12;
                                       NEST(accounts[from], accounts[to]); })
SCENE(bank, "1 1") { TOGETHER(transfer_at_random, transfer_at_random, transfer_at_random, transfer_at_random); }

/* One thread starts only once the other holds its first lock. */
static sem_t go;
THREAD(post_inside, LOCK(a); sem_post(&go); TOUCH(b); UNLOCK(a))
THREAD(after_post, sem_wait(&go); LATER(1); NEST(b, a))
SCENE(woken_inside_the_window, "1 1") { TOGETHER(post_inside, after_post); }

/* The first lock is given up for a while before the second is taken. */
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static int is_ready;
THREAD(wait_then_b, LOCK(a); while (!is_ready) pthread_cond_wait(&condition, &a); TOUCH(b); UNLOCK(a))
THREAD(make_ready, LATER(1); LOCK(a); is_ready = 1; pthread_cond_signal(&condition); UNLOCK(a))
THREAD(b_a_last, LATER(2); NEST(b, a))
SCENE(condition_inside_the_window, "1 1") { TOGETHER(wait_then_b, make_ready, b_a_last); }

/* Orders that create and join do not show. */
static atomic_int is_done;
THREAD(a_b_then_tell, NEST(a, b); is_done = 1; sem_post(&go); make_ready(arg))
THREAD(sleep_for_flag, while (!is_done) usleep(1000); NEST(b, a))
THREAD(spin_for_flag, while (!is_done) continue; NEST(b, a))
THREAD(wait_for_signal, LOCK(a); while (!is_ready) pthread_cond_wait(&condition, &a); UNLOCK(a); NEST(b, a))
SCENE(ordered_by_sleeping_poll, "1 0") { TOGETHER(a_b_then_tell, sleep_for_flag); }
SCENE(ordered_by_spinning, "1 0") { TOGETHER(a_b_then_tell, spin_for_flag); }
SCENE(ordered_by_semaphore, "1 0") { TOGETHER(a_b_then_tell, after_post); }
SCENE(ordered_by_condition, "1 0") { TOGETHER(a_b_then_tell, wait_for_signal); }

/* The same two locks, in one place that a flag protects and in one that it does not. */
THREAD(safe_then_not, a_b_then_tell(arg); LATER(1); LOCK(a); TOUCH(b); UNLOCK(a))
SCENE(second_place_is_real, "1 1") { TOGETHER(safe_then_not, sleep_for_flag); }
