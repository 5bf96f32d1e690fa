/* Real deadlocks, each with a pattern that its report must match; and long waits, with none. */
#include "scene.h"

static pthread_barrier_t barrier;
static void expect_at_barrier(unsigned count) { pthread_barrier_init(&barrier, NULL, count); }
#define MEET() pthread_barrier_wait(&barrier)

__attribute__((noipa)) static void deep_inside(pthread_mutex_t *mutex) { LOCK(*mutex); UNLOCK(*mutex); }
THREAD(a_b, LOCK(a); MEET(); deep_inside(&b))
THREAD(b_a, LOCK(b); MEET(); LOCK(a))
SCENE(two_mutexes, "waits for 'b' in 'deep_inside'\\n.*called in 'a_b'") { expect_at_barrier(2); TOGETHER(a_b, b_a); }

struct { int count; struct { char name[8]; pthread_mutex_t lock; } seats[2][3]; } hall;
THREAD(take_seats, long i = (long)arg; LOCK(hall.seats[1][i].lock); MEET(); LOCK(hall.seats[1][(i + 1) % 3].lock))
SCENE(three_members, "'hall.seats.1..0..lock' -> 'hall.seats.1..1..lock' -> 'hall.seats.1..2..lock' ->")
{
    expect_at_barrier(3);
    TOGETHER(take_seats, take_seats, take_seats);
}

THREAD(take_a, TOUCH(a))
SCENE(through_a_join, "the main thread waits to join thread 1") { LOCK(a); TOGETHER(take_a); }
SCENE(join_comes_last, "the main thread waits to join thread 1") { LOCK(a); pthread_t t = start(take_a, 0); LATER(6); join(t); }
THREAD(join_taker, TOGETHER(take_a))
SCENE(through_two_joins, "thread 1 .'join_taker'. waits to join thread 2") { LOCK(a); TOGETHER(join_taker); }

pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
THREAD(wait_holding_b, LOCK(a); LOCK(b); MEET(); for (;;) pthread_cond_wait(&condition, &a))
THREAD(signal_and_take_b, MEET(); LOCK(a); pthread_cond_signal(&condition); LOCK(b))
SCENE(through_a_condition, "needs 'a' back") { expect_at_barrier(2); TOGETHER(wait_holding_b, signal_and_take_b); }
THREAD(just_wait, LOCK(a); MEET(); for (;;) pthread_cond_wait(&condition, &a))
SCENE(join_and_condition, "needs 'a' back") { expect_at_barrier(2); pthread_t t = start(just_wait, 0); MEET(); LOCK(a); join(t); }

pthread_rwlock_t r = PTHREAD_RWLOCK_INITIALIZER, fair = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
THREAD(just_read, pthread_rwlock_rdlock(&r); MEET(); pause())
THREAD(read_then_a, pthread_rwlock_rdlock(&r); MEET(); LOCK(a))
THREAD(a_then_write, LOCK(a); MEET(); pthread_rwlock_wrlock(&r))
SCENE(one_reader_of_two, "holds 'r' for reading") { expect_at_barrier(3); TOGETHER(just_read, read_then_a, a_then_write); }
THREAD(read_twice, pthread_rwlock_rdlock(&fair); MEET();
       while (!pthread_rwlock_tryrdlock(&fair)) { pthread_rwlock_unlock(&fair); usleep(1000); }
       pthread_rwlock_rdlock(&fair))
THREAD(write_between, MEET(); pthread_rwlock_wrlock(&fair))
SCENE(reader_behind_writer, "behind a waiting writer") { expect_at_barrier(2); TOGETHER(read_twice, write_between); }
SCENE(upgrade, "waits for 'r', which it holds") { pthread_rwlock_rdlock(&r); pthread_rwlock_wrlock(&r); }

pthread_spinlock_t spin;
THREAD(spin_then_a, pthread_spin_lock(&spin); MEET(); LOCK(a))
THREAD(a_then_spin, LOCK(a); MEET(); pthread_spin_lock(&spin))
SCENE(spinlock, "'spin' -> 'a' -> 'spin'") { pthread_spin_init(&spin, 0); expect_at_barrier(2); TOGETHER(spin_then_a, a_then_spin); }

mtx_t standard;
static int take_standard(void *arg) { return mtx_lock(arg); }
SCENE(c11, "waits for 'standard'") { thrd_t t; mtx_init(&standard, mtx_plain); mtx_lock(&standard); thrd_create(&t, take_standard, &standard); thrd_join(t, NULL); }

SCENE(taken_twice, "waits for 'a', which it holds") { LOCK(a); LOCK(a); }
THREAD(keep_a, LOCK(a))
THREAD(nothing, )
SCENE(holder_has_ended, "'a' is held by a thread that is gone") { TOGETHER(keep_a); TOGETHER(nothing); TOGETHER(nothing); LOCK(a); }
THREAD(sit_on_a, LOCK(a); MEET(); pause())
SCENE(held_across_fork, "'a' is held by a thread that is gone")
{
    expect_at_barrier(2);
    start(sit_on_a, 0);
    MEET();
    if (!fork())
        LOCK(a);
    wait(NULL);
}

/* No cycle, but nobody is left to wake the holder. */
THREAD(take_b_to_signal, MEET(); LOCK(b); pthread_cond_signal(&condition))
SCENE(signaller_locked_out, "thread 1 .* waits to be signalled") { expect_at_barrier(2); TOGETHER(wait_holding_b, take_b_to_signal); }
THREAD(meet_under_a, LOCK(a); MEET(); UNLOCK(a))
SCENE(barrier_under_a_lock, "every thread is blocked, so 'a' is never released") { expect_at_barrier(2); TOGETHER(meet_under_a, meet_under_a); }

/* Long waits */
static int is_woken;
THREAD(wait_once_holding_b, LOCK(a); LOCK(b); MEET(); while (!is_woken) pthread_cond_wait(&condition, &a); UNLOCK(b); UNLOCK(a))
THREAD(want_b, MEET(); TOUCH(b))
static void wake(union sigval unused) { (void)unused; LOCK(a); is_woken = 1; pthread_cond_signal(&condition); UNLOCK(a); }
SCENE(woken_by_a_timer, "")
{
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = wake}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 700000000}, NULL);
    expect_at_barrier(2);
    TOGETHER(wait_once_holding_b, want_b);
}
THREAD(doze_holding_b, LOCK(a); LOCK(b); MEET(); struct timespec end; clock_gettime(CLOCK_REALTIME, &end); end.tv_sec++;
       pthread_cond_timedwait(&condition, &a, &end); UNLOCK(b); UNLOCK(a))
SCENE(woken_by_a_deadline, "") { expect_at_barrier(2); TOGETHER(doze_holding_b, want_b); }

THREAD(hold_a_long, LOCK(a); MEET(); usleep(700000); UNLOCK(a))
THREAD(b_then_a, LOCK(b); MEET(); TOUCH(a); UNLOCK(b))
THREAD(just_b, MEET(); TOUCH(b))
SCENE(chain_of_waiters, "") { expect_at_barrier(3); TOGETHER(hold_a_long, b_then_a, just_b); }
THREAD(b_then_timed_a, LOCK(b); MEET(); struct timespec end; clock_gettime(CLOCK_REALTIME, &end); end.tv_sec++;
       if (pthread_mutex_timedlock(&a, &end) != ETIMEDOUT) abort(); UNLOCK(b))
SCENE(cycle_with_a_deadline, "") { expect_at_barrier(2); TOGETHER(a_b, b_then_timed_a); }
THREAD(release_a, UNLOCK(a))
THREAD(release_a_late, usleep(700000); UNLOCK(a))
SCENE(mutex_as_a_signal, "") { LOCK(a); TOGETHER(release_a); LOCK(a); start(release_a_late, 0); LOCK(a); }
THREAD(wait_until_cancelled, LOCK(a); MEET(); pthread_cleanup_push((void (*)(void *))(void *)pthread_mutex_unlock, &a);
       for (;;) pthread_cond_wait(&condition, &a); pthread_cleanup_pop(0))
SCENE(cancelled_waiter, "")
{
    expect_at_barrier(2);
    pthread_t t = start(wait_until_cancelled, 0);
    MEET();
    pthread_cancel(t);
    join(t);
    t = start(hold_a_long, 0);
    MEET();
    TOUCH(a);
    join(t);
}
