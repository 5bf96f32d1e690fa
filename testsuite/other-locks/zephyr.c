#include <racetype/annotations.h>
#include <zephyr.h>

struct sensor {
    struct k_mutex mutex;
    struct k_condvar filled;
    struct k_spinlock spinlock;
    int samples RT_GUARDED_BY(mutex);
    int interrupts RT_GUARDED_BY(spinlock);
};

void good_wait(struct sensor *s)
{
    k_mutex_lock(&s->mutex, K_FOREVER);
    k_mutex_lock(&s->mutex, K_FOREVER);
    k_mutex_unlock(&s->mutex);
    while (!s->samples)
        k_condvar_wait(&s->filled, &s->mutex, K_FOREVER);
    k_mutex_unlock(&s->mutex);
}

void bad_timeout(struct sensor *s)
{
    if (k_mutex_lock(&s->mutex, K_MSEC(10)) == 0) {
        s->samples++;
        k_mutex_unlock(&s->mutex);
    } else {
        s->samples = 0; /* { dg-error "without holding 's->mutex'" } */
    }
}

void good_spin(struct sensor *s)
{
    k_spinlock_key_t key = k_spin_lock(&s->spinlock);
    s->interrupts++;
    k_spin_unlock(&s->spinlock, key);
}

void bad_after_block(struct sensor *s)
{
    K_SPINLOCK(&s->spinlock) {
        s->interrupts++;
    }
    s->interrupts--; /* { dg-error "without holding 's->spinlock'" } */
}

void bad_return_from_block(struct sensor *s)
{
    K_SPINLOCK(&s->spinlock) {
        if (s->interrupts)
            return; /* { dg-error "racetype-leak" } */
    }
}
