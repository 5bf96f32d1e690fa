/* Which lock is held: wrappers, pointers to locks, paths, try-locks, readers, recursion. */
#include "scene.h"

MUTEX(one);
MUTEX(two);

static int same, different, either, bare;
THREAD(with_one)
{
    LOCK(&one);
    same++;
    different++; /* race */
    either++;
    UNLOCK(&one);
    bare++; /* race */
    return arg;
}
THREAD(with_two)
{
    LOCKED(&two, different++);
    LOCK(&one);
    same++;
    bare++;
    LOCKED(&two, either++);
    UNLOCK(&one);
    return arg;
}

static int munged, mismunged;
static void munge(pthread_mutex_t *m, int *value)
{
    LOCK(m);
    ++*value; /* race */
    UNLOCK(m);
}
static void munge_well(pthread_mutex_t *m, int *value) { LOCKED(m, ++*value); }
static int other_munged;
THREAD(munger)
{
    munge_well(&one, &munged);
    munge_well(&two, &other_munged);
    munge(arg, &mismunged);
    return arg;
}

static int by_pointer, by_choice, by_pair, by_other_pair, by_moved;
static pthread_mutex_t *fixed = &one, *chosen, *moved;
THREAD(through_pointers)
{
    LOCKED(fixed, by_pointer++);
    pthread_mutex_t *m = unknown() ? &one : &two;
    LOCKED(m, by_choice++); /* race */
    int *value = &by_pair;
    m = &one;
    if (unknown())
        m = &two, value = &by_other_pair;
    LOCKED(m, ++*value);
    return arg;
}
THREAD(by_name)
{
    LOCKED(&one, (by_pointer++, by_choice++, by_pair++));
    LOCKED(&two, by_other_pair++);
    return arg;
}

static int by_setting;
THREAD(with_setting)
{
    LOCKED(chosen, by_setting++);
    LOCK(&two);
    pthread_mutex_t *m = moved;
    moved = arg;
    UNLOCK(&two);
    LOCKED(m, by_moved++); /* race */
    return arg;
}

static int conditional, miscondition, tried, mistried, after_unlock, in_callee;
static void drop(void)
{
    UNLOCK(&one);
    in_callee++; /* race */
}
THREAD(on_paths)
{
    int flag = unknown();
    if (flag)
        LOCK(&one);
    if (flag)
        conditional++;
    miscondition++; /* race */
    if (flag)
        UNLOCK(&one);
    if (pthread_mutex_trylock(&one) == 0) {
        tried++;
        UNLOCK(&one);
    } else {
        mistried++; /* race */
    }
    LOCK(&one);
    drop();
    after_unlock++; /* race */
    return arg;
}

static int by_flag, by_wrong_flag;
static void bump(int *value, int locks)
{
    if (locks)
        LOCK(&one);
    ++*value; /* race */
    if (locks)
        UNLOCK(&one);
}
static void maybe_bump(int does)
{
    if (does)
        bare++;
}
THREAD(with_flags)
{
    bump(&by_flag, 1);
    bump(&by_wrong_flag, 0);
    maybe_bump(0);
    return arg;
}

static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_spinlock_t spin;
static int written, miswritten, deep, shallow, spun;
static void nest(void) { LOCKED(&nested, deep++); }
THREAD(other_kinds)
{
    pthread_rwlock_rdlock(&table);
    miswritten = written; /* race */
    pthread_rwlock_unlock(&table);
    pthread_rwlock_wrlock(&table);
    written++;
    pthread_rwlock_unlock(&table);
    LOCK(&nested);
    nest();
    LOCKED(&nested, deep++);
    deep++;
    UNLOCK(&nested);
    shallow++; /* race */
    pthread_spin_lock(&spin);
    spun++;
    pthread_spin_unlock(&spin);
    return arg;
}

static int by_own_lock, by_heap_lock, by_fresh_lock;
static pthread_mutex_t *on_heap;
static pthread_mutex_t *new_lock(void)
{
    pthread_mutex_t *m = malloc(sizeof *m);
    pthread_mutex_init(m, NULL);
    return m;
}
THREAD(with_made_locks)
{
    pthread_mutex_t mine = PTHREAD_MUTEX_INITIALIZER;
    LOCKED(&mine, by_own_lock++); /* race */
    LOCKED(on_heap, by_heap_lock++);
    LOCKED(arg, by_fresh_lock++); /* race */
    return arg;
}

int main(void)
{
    BOTH(with_one, NULL, with_two, NULL);
    BOTH(munger, &one, munger, &two);
    BOTH(through_pointers, NULL, by_name, NULL);
    chosen = unknown() ? &one : &two;
    moved = &one;
    TWICE(with_setting, new_lock());
    TWICE(on_paths, NULL);
    TWICE(with_flags, NULL);
    TWICE(other_kinds, NULL);
    on_heap = new_lock();
    FOUR(with_made_locks, new_lock());
}
