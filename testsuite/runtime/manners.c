/* Scenes that must print the same, and end the same way, with and without the library. */
#include "scene.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#define SHOW(value) printf("%s = %ld\n", #value, (long)(value))

SCENE(streams, "")
{
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    fflush(stdout);
    fputs("to stderr\n", stderr);
}
SCENE(exit_status, "")
{
    exit(42);
}
SCENE(ended_by_signal, "")
{
    raise(SIGKILL);
}

SCENE(descriptors_and_threads, "")
{
    for (int file = 0; file < 64; file++)
        putchar('0' + (fcntl(file, F_GETFD) >= 0));
    int entries = 0;
    for (DIR *tasks = opendir("/proc/self/task"); readdir(tasks);)
        entries++;
    SHOW(entries);
}

SCENE(signal_state, "")
{
    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d%d ", sigismember(&mask, number), action.sa_handler == SIG_IGN);
    }
}

static sem_t held;
static void ignore(int number)
{
    (void)number;
}
THREAD(hold_a, LOCK(a); sem_post(&held); usleep(120000); UNLOCK(a))
THREAD(keep_errno, errno = 77; LOCK(b); SHOW(LOCK(a)); UNLOCK(a); UNLOCK(b); printf("%d\n", errno))
SCENE(errno_and_interruptions, "")
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    pthread_t holder = start(hold_a, 0);
    sem_wait(&held);
    pthread_t waiter = start(keep_errno, 0);
    LATER(1);
    pthread_kill(waiter, SIGUSR1);
    join(waiter), join(holder);
}

THREAD(try_a, SHOW(pthread_mutex_trylock(&a)); SHOW(UNLOCK(a)))
SCENE(recursive_mutex, "")
{
    init_mutex(&a, PTHREAD_MUTEX_RECURSIVE, 0);
    SHOW(LOCK(a)), SHOW(LOCK(a)), SHOW(pthread_mutex_trylock(&a)), SHOW(UNLOCK(a)), SHOW(UNLOCK(a));
    TOGETHER(try_a);
    SHOW(UNLOCK(a)), SHOW(UNLOCK(a));
    TOGETHER(try_a);
}

pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
SCENE(checking_mutex, "")
{
    init_mutex(&a, PTHREAD_MUTEX_ERRORCHECK, 0);
    SHOW(UNLOCK(a)), SHOW(pthread_cond_wait(&condition, &a)), SHOW(LOCK(a)), SHOW(LOCK(a));
    TOGETHER(try_a);
    SHOW(pthread_cond_timedwait(&condition, &a, &(struct timespec){0, -1}));
    SHOW(pthread_mutex_destroy(&a)), SHOW(UNLOCK(a)), SHOW(pthread_mutex_destroy(&a)),
        SHOW(LOCK(a));
}

THREAD(keep_a, LOCK(a))
SCENE(robust_mutex, "")
{
    init_mutex(&a, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    TOGETHER(keep_a);
    SHOW(LOCK(a)), SHOW(pthread_mutex_consistent(&a)), SHOW(UNLOCK(a));
    TOGETHER(keep_a);
    SHOW(LOCK(a)), SHOW(UNLOCK(a)), SHOW(LOCK(a)), SHOW(LOCK(a));
}

SCENE(plain_mutex, "")
{
    TOUCH(a);
    SHOW(LOCK(a)), SHOW(a.__data.__owner == gettid()), SHOW(pthread_mutex_trylock(&a));
    SHOW(pthread_mutex_destroy(&a)), SHOW(UNLOCK(a)), SHOW(pthread_mutex_destroy(&a));
}

SCENE(rwlock_errors, "")
{
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    SHOW(pthread_rwlock_wrlock(&lock)), SHOW(pthread_rwlock_wrlock(&lock)),
        SHOW(pthread_rwlock_rdlock(&lock));
    SHOW(pthread_rwlock_tryrdlock(&lock)), SHOW(pthread_rwlock_unlock(&lock)),
        SHOW(pthread_join(pthread_self(), NULL));
}

static long counters[3];
static pthread_rwlock_t counter_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t counter_spin;
THREAD(
    count, for (int i = 0; i < 50000; i++) {
        LOCK(a), LOCK(b), counters[0]++, UNLOCK(a), UNLOCK(b);
        pthread_rwlock_wrlock(&counter_lock), counters[1]++, pthread_rwlock_unlock(&counter_lock);
        pthread_spin_lock(&counter_spin), counters[2]++, pthread_spin_unlock(&counter_spin);
    })
SCENE(locks_still_exclude, "")
{
    pthread_spin_init(&counter_spin, 0);
    TOGETHER(count, count, count, count);
    SHOW(counters[0]), SHOW(counters[1]), SHOW(counters[2]);
}

SCENE(mutex_between_processes, "")
{
    struct {
        pthread_mutex_t lock;
        long count;
    } *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&shared->lock, &attributes);
    pid_t child = fork();
    for (int i = 0; i < 50000; i++)
        LOCK(shared->lock), shared->count++, UNLOCK(shared->lock);
    if (!child)
        _exit(0);
    wait(NULL);
    SHOW(shared->count);
}

static void tell_held(void *mutex)
{
    SHOW(pthread_mutex_unlock(mutex));
}
THREAD(wait_for_ever, LOCK(a); pthread_cleanup_push(tell_held, &a); sem_post(&held);
       for (;;) pthread_cond_wait(&condition, &a); pthread_cleanup_pop(0))
THREAD(join_for_ever, pthread_join((pthread_t)arg, NULL))
THREAD(lock_while_cancelled, pthread_cancel(pthread_self()); NEST(c, d); counters[0] = 1;
       pthread_testcancel())
SCENE(cancellation, "")
{
    void *result;
    init_mutex(&a, PTHREAD_MUTEX_ERRORCHECK, 0);
    pthread_t waiter = start(wait_for_ever, 0), joiner = start(join_for_ever, (long)waiter);
    sem_wait(&held);
    pthread_cancel(joiner), pthread_join(joiner, &result), SHOW(result);
    pthread_cancel(waiter), pthread_join(waiter, &result), SHOW(result);
    pthread_join(start(lock_while_cancelled, 0), &result), SHOW(result), SHOW(counters[0]);
}

static int return_minus_five(void *arg)
{
    (void)arg;
    return -5;
}
THREAD(exit_early, pthread_exit("early"))
static void lock_at_the_end(void *value)
{
    NEST(a, b);
    puts(value);
}
THREAD(set_key, pthread_setspecific((pthread_key_t)(long)arg, "destructor"))
SCENE(thread_results, "")
{
    thrd_t thread;
    pthread_key_t key;
    int number;
    void *text;
    SHOW(thrd_create(&thread, return_minus_five, NULL)), SHOW(thrd_join(thread, &number)),
        SHOW(number);
    pthread_join(start(exit_early, 0), &text), puts(text);
    pthread_key_create(&key, lock_at_the_end), SHOW(key);
    join(start(set_key, key));
}

static void take_both(void)
{
    LOCK(a), LOCK(b);
}
static void release_both(void)
{
    UNLOCK(b), UNLOCK(a);
}
static void remake_both(void)
{
    pthread_mutex_init(&a, NULL), UNLOCK(b);
}
static atomic_int is_over;
THREAD(nest_once, NEST(a, b))
THREAD(keep_creating, while (!is_over) TOGETHER(nest_once))
SCENE(forking_among_threads, "")
{
    pthread_atfork(take_both, release_both, remake_both);
    pthread_t other = start(keep_creating, 0);
    for (int i = 0, status; i < 30; i++) {
        if (!fork()) {
            TOGETHER(nest_once, nest_once);
            _exit(i);
        }
        wait(&status), SHOW(status);
    }
    is_over = 1;
    join(other);
    SHOW(system("exit 3"));
}

THREAD(
    load, for (int i = 0; i < 30; i++) {
        LOCK(c);
        void *library = dlopen("libm.so.6", RTLD_NOW);
        TOUCH(d);
        UNLOCK(c);
        if (!library || dlclose(library))
            abort();
    })
SCENE(loading_libraries, "")
{
    SHOW(dlerror());
    TOGETHER(load, load);
}

SCENE(thousands_held, "")
{
    static pthread_mutex_t many[3000];
    TOGETHER(nest_once);
    for (int i = 0; i < 3000; i++)
        LOCK(many[i]);
    for (int i = 0; i < 3000; i++)
        counters[0] += pthread_mutex_trylock(&many[i]) + UNLOCK(many[i]);
    SHOW(counters[0]);
}

THREAD(on_small_stack, NEST(a, b); puts("small"))
SCENE(smallest_stack, "")
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_create(&thread, &attributes, on_small_stack, NULL);
    join(thread);
}

/* Every kind of wait at once, for long enough that the monitor keeps looking. */
static pthread_mutex_t ranks[6];
THREAD(
    jostle, unsigned seed = (unsigned)(long)arg; for (int i = 0; i < 12; i++) {
        int low = rand_r(&seed) % 3, high = 3 + rand_r(&seed) % 3;
        int error = (i % 5 ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&counter_lock);
        if (error || LOCK(ranks[low]) || LOCK(ranks[high]))
            puts("refused");
        pthread_cond_timedwait(&condition, &ranks[high], &(struct timespec){0});
        if (i % 2)
            TOGETHER(nest_once);
        else
            usleep(rand_r(&seed) % 15000);
        UNLOCK(ranks[low]), UNLOCK(ranks[high]), pthread_rwlock_unlock(&counter_lock);
    })
SCENE(crowd_in_order, "")
{
    TOGETHER(jostle, jostle, jostle, jostle, jostle, jostle, jostle, jostle, jostle, jostle);
}
