/* Which cycles can close. Each scene gives how many are predicted, and how many confirmed. */
#include "scene.h"

THREAD(a_b, NEST(a, b))
THREAD(b_a, LATER(1); NEST(b, a))
SCENE(inversion, "1 1") { TOGETHER(a_b, b_a); }
SCENE(one_order, "0 0") { TOGETHER(a_b, a_b); }

THREAD(b_c, LATER(1); NEST(b, c))
THREAD(c_a, LATER(2); NEST(c, a))
SCENE(three_threads, "1 1") { TOGETHER(a_b, b_c, c_a); }
THREAD(b_c_then_c_a, LATER(1); NEST(b, c); NEST(c, a))
SCENE(three_locks_two_threads, "0 0") { TOGETHER(a_b, b_c_then_c_a); }

THREAD(c_d, NEST(c, d))
THREAD(d_c, LATER(1); NEST(d, c))
SCENE(two_cycles, "2 2") { TOGETHER(a_b, b_a, c_d, d_c); }
THREAD(b_a_last, LATER(3); NEST(b, a))
SCENE(two_cycles_share_an_edge, "2 2") { TOGETHER(a_b, b_c, c_a, b_a_last); }

THREAD(both_orders, NEST(a, b); NEST(b, a))
THREAD(idle, LATER(1))
SCENE(one_thread, "0 0") { TOGETHER(both_orders, idle); }

/* Gates */
THREAD(gated_a_b, LOCK(gate); NEST(a, b); UNLOCK(gate))
THREAD(gated_b_a, LATER(1); LOCK(gate); NEST(b, a); UNLOCK(gate))
SCENE(gated, "0 0") { TOGETHER(gated_a_b, gated_b_a); }
THREAD(gated_then_not, for (int i = 0; i < 2; i++) { if (!i) LOCK(gate); NEST(a, b); if (!i) UNLOCK(gate); })
SCENE(gated_only_at_first, "1 1") { TOGETHER(gated_then_not, gated_b_a); }
THREAD(gate_let_go, LOCK(gate); LOCK(a); UNLOCK(gate); TOUCH(b); UNLOCK(a))
SCENE(gate_released_early, "1 1") { TOGETHER(gate_let_go, gated_b_a); }

pthread_rwlock_t r = PTHREAD_RWLOCK_INITIALIZER, s = PTHREAD_RWLOCK_INITIALIZER;
#define READING(lock, ...) pthread_rwlock_rdlock(&lock); __VA_ARGS__; pthread_rwlock_unlock(&lock)
#define WRITING(lock, ...) pthread_rwlock_wrlock(&lock); __VA_ARGS__; pthread_rwlock_unlock(&lock)
THREAD(read_a_b, READING(r, NEST(a, b)))
THREAD(read_b_a, LATER(1); READING(r, NEST(b, a)))
THREAD(write_b_a, LATER(1); WRITING(r, NEST(b, a)))
SCENE(gate_shared_by_both, "1 1") { TOGETHER(read_a_b, read_b_a); }
SCENE(gate_exclusive_on_a_side, "0 0") { TOGETHER(read_a_b, write_b_a); }

/* Segments */
SCENE(joined_between, "0 0") { TOGETHER(a_b); TOGETHER(b_a); }
THREAD(start_and_join, TOGETHER(a_b))
SCENE(joined_by_another, "0 0") { pthread_t t = start(idle, 0); TOGETHER(start_and_join); TOGETHER(b_a); join(t); }
SCENE(before_create, "0 0") { pthread_t t = start(idle, 0); NEST(a, b); TOGETHER(b_a); join(t); }
SCENE(again_after_create, "1 1")
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        threads[i] = start(i ? b_a : idle, 0);
        NEST(a, b);
    }
    join(threads[0]), join(threads[1]);
}
SCENE(held_across_create, "1 1") { LOCK(a); pthread_t t = start(b_a, 0); TOUCH(b); UNLOCK(a); join(t); }
SCENE(detached, "1 1") { pthread_detach(start(a_b, 0)); LATER(1); TOGETHER(b_a); }
SCENE(joined_by_trying, "0 0")
{
    pthread_t t = start(a_b, 0);
    while (pthread_tryjoin_np(t, NULL))
        usleep(100);
    TOGETHER(b_a);
}

/* Kinds of lock */
THREAD(read_r_read_s, READING(r, READING(s, )))
THREAD(read_s_read_r, LATER(1); READING(s, READING(r, )))
THREAD(write_s_write_r, LATER(1); WRITING(s, WRITING(r, )))
SCENE(readers_only, "0 0") { TOGETHER(read_r_read_s, read_s_read_r); }
SCENE(reader_and_writer, "1 1") { TOGETHER(read_r_read_s, write_s_write_r); }

THREAD(b_try_a, LATER(1); LOCK(b); if (!pthread_mutex_trylock(&a)) UNLOCK(a); UNLOCK(b))
THREAD(try_b_a, LATER(1); if (!pthread_mutex_trylock(&b)) { TOUCH(a); UNLOCK(b); })
THREAD(b_timed_a, LATER(1); LOCK(b); if (!pthread_mutex_timedlock(&a, &(struct timespec){0})) UNLOCK(a); UNLOCK(b))
SCENE(trying_second, "0 0") { TOGETHER(a_b, b_try_a); }
SCENE(timing_second, "0 0") { TOGETHER(a_b, b_timed_a); }
SCENE(trying_first, "1 1") { a_b(NULL); TOGETHER(a_b, try_b_a); }

THREAD(a_b_a, LOCK(a); NEST(b, a); UNLOCK(a))
THREAD(a_a_b, LOCK(a); TOUCH(a); TOUCH(b); UNLOCK(a))
SCENE(recursive_again, "0 0") { init_mutex(&a, PTHREAD_MUTEX_RECURSIVE, 0); TOGETHER(a_b, a_b_a); }
SCENE(recursive_still_held, "1 1") { init_mutex(&a, PTHREAD_MUTEX_RECURSIVE, 0); TOGETHER(a_a_b, b_a); }
SCENE(checked_and_robust, "1 1")
{
    init_mutex(&a, PTHREAD_MUTEX_ERRORCHECK, 0);
    init_mutex(&b, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    TOGETHER(a_b, b_a);
}

pthread_spinlock_t spin[2];
THREAD(spin_both, long i = (long)arg; LATER(i); pthread_spin_lock(&spin[i]); pthread_spin_lock(&spin[!i]);
       pthread_spin_unlock(&spin[!i]); pthread_spin_unlock(&spin[i]))
SCENE(spinlocks, "1 1") { pthread_spin_init(&spin[0], 0); pthread_spin_init(&spin[1], 0); TOGETHER(spin_both, spin_both); }

mtx_t standard[2];
static int standard_both(void *arg)
{
    long i = (long)arg;
    LATER(i);
    mtx_lock(&standard[i]), mtx_lock(&standard[!i]), mtx_unlock(&standard[!i]), mtx_unlock(&standard[i]);
    return 0;
}
static void run_standard(int joins_between)
{
    thrd_t threads[2];
    mtx_init(&standard[0], mtx_plain), mtx_init(&standard[1], mtx_plain);
    for (long i = 0; i < 2; i++) {
        thrd_create(&threads[i], standard_both, (void *)i);
        if (joins_between)
            thrd_join(threads[i], NULL);
    }
    for (int i = 0; i < 2 && !joins_between; i++)
        thrd_join(threads[i], NULL);
}
SCENE(c11, "1 1") { run_standard(0); }
SCENE(c11_joined_between, "0 0") { run_standard(1); }

/* A condition wait retakes its mutex last. */
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
#define DOZE(m) pthread_cond_timedwait(&condition, &m, &(struct timespec){0})
THREAD(wait_on_outer, LOCK(a); LOCK(b); DOZE(a); UNLOCK(b); UNLOCK(a))
THREAD(wait_on_inner, LOCK(a); LOCK(b); DOZE(b); UNLOCK(b); UNLOCK(a))
THREAD(later_a_b, LATER(1); NEST(a, b))
SCENE(condition_on_outer, "1 1") { TOGETHER(wait_on_outer, later_a_b); }
SCENE(condition_on_inner, "0 0") { TOGETHER(wait_on_inner, later_a_b); }

/* A mutex that another thread releases is a signal, and is not held by the one that took it. */
THREAD(release_a, UNLOCK(a))
SCENE(used_as_a_signal, "0 0")
{
    LOCK(a);
    TOGETHER(release_a);
    pthread_t t = start(b_a, 0);
    TOUCH(b);
    join(t);
}

/* Locks are instances. The second thread starts on them only when they have been made again. */
static pthread_mutex_t *pair;
static sem_t remade;
static void (*remake)(void);
THREAD(forth_and_remake, NEST(pair[0], pair[1]); remake(); sem_post(&remade))
THREAD(back, sem_wait(&remade); NEST(pair[1], pair[0]))
static void around(void (*how)(void))
{
    pair = calloc(2, sizeof *pair);
    remake = how;
    sem_init(&remade, 0, 0);
    TOGETHER(forth_and_remake, back);
}
static void not_at_all(void) {}
static void by_init(void) { pthread_mutex_destroy(pair); pthread_mutex_init(pair, NULL); }
static void by_initialiser(void) { *pair = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }
static void by_allocator(void)
{
    free(pair);
    pair = malloc(2 * sizeof *pair);
    explicit_bzero(pair, 2 * sizeof *pair);
}
SCENE(same_lock, "1 0") { around(not_at_all); }
SCENE(destroyed, "0 0") { around(by_init); }
SCENE(overwritten, "0 0") { around(by_initialiser); }
SCENE(freed, "0 0") { around(by_allocator); }

/* Processes */
SCENE(one_order_in_each_process, "0 0")
{
    pthread_t t = start(idle, 0);
    if (!fork()) {
        TOGETHER(b_a, idle);
        _exit(0);
    }
    wait(NULL);
    TOGETHER(a_b);
    join(t);
}
SCENE(in_a_forked_child, "1 1")
{
    if (!fork()) {
        TOGETHER(a_b, b_a);
        _exit(0);
    }
    wait(NULL);
}
SCENE(after_exec, "1 1") { execl("/proc/self/exe", "again", "inversion", NULL); }
SCENE(after_closing_everything, "1 1") { closefrom(0); TOGETHER(a_b, b_a); }
SCENE(then_crashed, "1 1") { TOGETHER(a_b, b_a); raise(SIGSEGV); }
SCENE(then_killed, "1 1") { TOGETHER(a_b, b_a); raise(SIGKILL); }
