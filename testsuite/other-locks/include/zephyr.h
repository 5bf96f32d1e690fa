/* Zephyr's calls are inline functions, in headers that are not the system's. */
struct k_mutex { void *owner; unsigned lock_count; };
struct k_condvar { void *waiters; };
struct k_spinlock { long locked; };
typedef struct { long long ticks; } k_timeout_t;
typedef struct { int key; } k_spinlock_key_t;
#define K_FOREVER ((k_timeout_t){-1})
#define K_MSEC(n) ((k_timeout_t){n})

int z_impl_k_mutex_lock(struct k_mutex *, k_timeout_t);
int z_impl_k_mutex_unlock(struct k_mutex *);
int z_impl_k_condvar_wait(struct k_condvar *, struct k_mutex *, k_timeout_t);
static inline int k_mutex_lock(struct k_mutex *m, k_timeout_t t) { return z_impl_k_mutex_lock(m, t); }
static inline int k_mutex_unlock(struct k_mutex *m) { return z_impl_k_mutex_unlock(m); }
static inline int k_condvar_wait(struct k_condvar *c, struct k_mutex *m, k_timeout_t t)
{
    return z_impl_k_condvar_wait(c, m, t);
}

static inline k_spinlock_key_t k_spin_lock(struct k_spinlock *l)
{
    while (__atomic_exchange_n(&l->locked, 1, __ATOMIC_ACQUIRE))
        continue;
    return (k_spinlock_key_t){0};
}
static inline void k_spin_unlock(struct k_spinlock *l, k_spinlock_key_t key)
{
    __atomic_store_n(&l->locked, key.key, __ATOMIC_RELEASE);
}
/* A block that holds the lock: a loop that runs once, by a flag inside a struct. */
#define K_SPINLOCK(l) \
    for (k_spinlock_key_t done = {}, key = k_spin_lock(l); !done.key; k_spin_unlock(l, key), done.key = 1)
