/* Rule 2: paths are followed. */
#include "common.h"
#include <assert.h>

void same_test(int c)
{
    if (c)
        lock(&big);
    work();
    if (c) {
        total++;
        unlock(&big);
    }
}

void other_test(int c, int d)
{
    if (c)
        lock(&big);
    if (d)
        total++; /* { dg-error "racetype-unguarded" } */
    if (c)
        unlock(&big);
}

void bit_test(unsigned flags)
{
    if (!(flags & 4))
        lock(&big);
    work();
    if ((flags & 4) == 0)
        unlock(&big);
}

void bit_kept(unsigned flags)
{
    bool mine = flags & 4;
    if (mine)
        lock(&big);
    work();
    if (flags & 4)
        unlock(&big);
}

void bit_set(unsigned flags)
{
    flags &= ~1u;
    if (maybe()) {
        lock(&big);
        flags |= 1;
    }
    if (maybe())
        flags |= 2;
    if (flags & 1)
        unlock(&big);
}

void bits_as_record(struct account *a)
{
    unsigned held = 0;
    if (maybe()) {
        lock(&big);
        held |= 1;
    }
    if (maybe()) {
        lock(&a->mu);
        held |= 2;
    }
    if (held & 2)
        unlock(&a->mu);
    if (held & 1)
        unlock(&big);
}

void compound_test(int c, int d)
{
    if (c && d > 2)
        lock(&big);
    work();
    if (!c || d <= 2)
        return;
    unlock(&big);
}

void char_test(char c, signed char d)
{
    char both = c | d;
    if (both)
        lock(&big);
    work();
    if (both)
        unlock(&big);
}

void pointer_test(pthread_mutex_t *m)
{
    if (m)
        lock(m);
    work();
    if (m != NULL)
        unlock(m);
}

void optional_object(struct account *a)
{
    pthread_mutex_t *m = a ? &a->mu : NULL;
    if (m)
        lock(m);
    if (a)
        a->balance++;
    if (m)
        unlock(m);
}

void pointer_as_flag(struct account *a)
{
    pthread_mutex_t *held = NULL;
    if (maybe()) {
        held = &a->mu;
        lock(held);
        a->balance++;
    }
    if (held)
        unlock(held);
}

struct options {
    bool threaded;
    unsigned safe : 1, quiet : 1;
    int mode;
};

void field_test(struct options *o)
{
    if (o->threaded)
        lock(&big);
    work();
    if (o->threaded)
        unlock(&big);
}

void bit_field_test(struct options *o)
{
    if (o->safe)
        lock(&big);
    o->quiet = 1;
    if (o->safe)
        unlock(&big);
}

void field_changed(struct options *o)
{
    if (o->mode)
        lock(&big);
    o->mode = 1;
    if (o->mode)
        unlock(&big); /* { dg-error "racetype-not-held" } */
}

extern int threaded;

void global_test(void)
{
    if (threaded)
        lock(&big);
    work();
    if (threaded)
        unlock(&big);
}

static bool is_threaded(const struct options *o)
{
    return o->mode > 1;
}

void getter_test(struct options *o)
{
    if (is_threaded(o))
        lock(&big);
    work();
    if (is_threaded(o))
        unlock(&big);
}

static void enter(struct options *o)
{
    if (o->threaded)
        lock(&big);
}

static void leave(struct options *o)
{
    if (o->threaded)
        unlock(&big);
}

void wrapped_test(struct options *o)
{
    enter(o);
    work();
    leave(o);
}

void wrapped_test_left_open(struct options *o)
{
    enter(o);
    work();
} /* { dg-error "racetype-leak" } */

void asked_twice(void)
{
    if (maybe())
        lock(&big);
    if (maybe())
        unlock(&big); /* { dg-error "racetype-not-held" } */
} /* { dg-error "racetype-leak" } */

void test_changed(int c)
{
    if (c)
        lock(&big);
    c = maybe();
    if (c)
        unlock(&big); /* { dg-error "racetype-not-held" } */
} /* { dg-error "racetype-leak" } */

void flag_in_loop(int n)
{
    bool held = false;
    for (int i = 0; i < n; i++) {
        if (!held) {
            lock(&big);
            held = true;
        }
        total++;
        if (maybe()) {
            unlock(&big);
            held = false;
        }
    }
    if (held)
        unlock(&big);
}

void flag_not_cleared(int n)
{
    bool held = false;
    for (int i = 0; i < n; i++) {
        if (!held) {
            lock(&big);
            held = true;
        }
        total++; /* { dg-error "racetype-unguarded" } */
        if (maybe())
            unlock(&big);
    }
    if (held)
        unlock(&big); /* { dg-error "racetype-not-held" } */
}

void flag_toggled(int n)
{
    int held = 0;
    while (n--) {
        if (held)
            unlock(&big);
        else
            lock(&big);
        held = !held;
    }
    if (held)
        unlock(&big);
}

void counted_flag(struct account *a)
{
    int taken = 0;
    if (maybe()) {
        lock(&big);
        taken++;
        if (maybe()) {
            lock(&a->mu);
            taken++;
        }
    }
    if (taken > 1)
        unlock(&a->mu);
    if (taken > 0)
        unlock(&big);
}

void batches(int n)
{
    int batch = 0;
    for (int i = 0; i < n; i++) {
        if (batch == 0)
            lock(&big);
        total++;
        if (++batch == 16) {
            unlock(&big);
            batch = 0;
        }
    }
    if (batch)
        unlock(&big);
}

void first_round(int n)
{
    int i;
    for (i = 0; i < n; i++) {
        if (i == 0)
            lock(&big);
        total++;
    }
    if (i > 0)
        unlock(&big);
}

void runs_at_least_once(void)
{
    for (int i = 0; i < 3; i++) {
        if (trylock(&big) == 0)
            goto got;
    }
    return;
got:
    total++;
    unlock(&big);
}

void bounded_tries(void)
{
    int tries;
    for (tries = 0; tries < 3; tries++)
        if (trylock(&big) == 0)
            break;
    if (tries == 3)
        lock(&big);
    total++;
    unlock(&big);
}

void bounded_tries_by_count(int most)
{
    int tries = 0;
    while (tries < most && trylock(&big) != 0)
        tries++;
    if (tries >= most)
        return;
    total++;
    unlock(&big);
}

void tries_by_result(void)
{
    int rc = EBUSY;
    for (int i = 0; i < 3 && rc != 0; i++)
        rc = trylock(&big);
    if (rc)
        return;
    total++;
    unlock(&big);
}

void tries_run_out(void)
{
    for (int i = 0; i < 3; i++)
        if (trylock(&big) == 0)
            break;
    total++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}

void busy_or_got(void)
{
    if (trylock(&big) == EBUSY)
        return;
    total++;
    unlock(&big);
}

void busy_loop(void)
{
    while (trylock(&big) == EBUSY)
        work();
    total++;
    unlock(&big);
}

void try_by_switch(void)
{
    switch (trylock(&big)) {
    case 0:
        total++;
        unlock(&big);
        break;
    case EBUSY:
        total--; /* { dg-error "racetype-unguarded" } */
        break;
    default:
        abort();
    }
}

void try_ignored(void)
{
    trylock(&big);
    total++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}

void try_negative(void)
{
    if (trylock(&big) < 0)
        return;
    total++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}

void try_expected(void)
{
    if (__builtin_expect(!!trylock(&big), 0))
        lock(&big);
    total++;
    unlock(&big);
}

void try_both(struct account *a)
{
    if (trylock(&big) == 0 && trylock(&a->mu) == 0) {
        total += a->balance;
        unlock(&a->mu);
        unlock(&big);
    }
} /* { dg-error "racetype-leak" } */

void back_off(struct account *a)
{
    for (;;) {
        lock(&big);
        if (!trylock(&a->mu))
            break;
        unlock(&big);
    }
    total += a->balance;
    unlock(&a->mu);
    unlock(&big);
}

int failure_tested(void)
{
    int rc = lock(&big);
    if (rc) {
        total = 0; /* { dg-error "racetype-unguarded" } */
        return rc;
    }
    total++;
    return unlock(&big);
}

int failure_negated(void)
{
    int rc = -lock(&big);
    if (rc < 0)
        return rc;
    total++;
    return -unlock(&big);
}

void failure_in_errno(void)
{
    if ((errno = lock(&big)) != 0)
        return;
    total++;
    unlock(&big);
}

void failure_asserted(void)
{
    int rc = lock(&big);
    assert(rc == 0);
    total++;
    rc = unlock(&big);
    assert(!rc);
}

int failure_jumps_to_unlock(void)
{
    int rc = lock(&big);
    if (rc)
        goto out;
    total++;
out:
    unlock(&big); /* { dg-error "racetype-not-held" } */
    return rc;
}

int failures_gathered(struct account *a)
{
    int rc = lock(&big);
    if (rc == 0) {
        rc = lock(&a->mu);
        if (rc == 0) {
            a->balance = total;
            rc |= unlock(&a->mu);
        }
        rc |= unlock(&big);
    }
    return rc;
}

int unwinding(struct account *a)
{
    int rc = -1;
    lock(&big);
    if (maybe())
        goto out;
    lock(&a->mu);
    if (maybe())
        goto out_both;
    rc = total + a->balance;
out_both:
    unlock(&a->mu);
out:
    unlock(&big);
    return rc;
}

void wrong_label(struct account *a)
{
    lock(&big);
    if (maybe())
        goto out_both;
    lock(&a->mu);
out_both:
    unlock(&a->mu); /* { dg-error "racetype-not-held" } */
    unlock(&big);
}

enum mode { NONE, READ, WRITE };

void two_switches(enum mode m)
{
    switch (m) {
    case READ:
    case WRITE:
        lock(&big);
        break;
    default:
        break;
    }
    if (m == WRITE)
        total++;
    if (m == READ || m == WRITE)
        unlock(&big);
}

void every_enumerator(enum mode m)
{
    lock(&big);
    switch (m) {
    case NONE:
        unlock(&big);
        return;
    case READ:
        break;
    case WRITE:
        total++;
        break;
    }
    unlock(&big);
}

void falls_through(int c)
{
    lock(&big);
    switch (c) {
    case 0:
        unlock(&big);
    case 1:
        total++; /* { dg-error "racetype-unguarded" } */
    default:
        if (c)
            unlock(&big);
    }
}

static void die(const char *why)
{
    fputs(why, stderr);
    exit(1);
}

void never_returns(void)
{
    lock(&big);
    if (total < 0) {
        unlock(&big);
        die("negative");
    }
    if (total > 9)
        abort();
    total++;
    unlock(&big);
}

void thread_ends(void)
{
    lock(&big);
    if (total < 0)
        pthread_exit(NULL); /* { dg-error "racetype-leak" } */
    unlock(&big);
}

void thread_ends_clean(void)
{
    lock(&big);
    if (total < 0) {
        unlock(&big);
        pthread_exit(NULL);
    }
    unlock(&big);
}

void continues_locked(void)
{
    while (maybe()) {
        lock(&big); /* { dg-error "racetype-double-lock" } */
        if (total)
            continue;
        unlock(&big);
    }
} /* { dg-error "racetype-leak" } */

void breaks_locked(void)
{
    for (;;) {
        lock(&big);
        if (total)
            break;
        unlock(&big);
    }
    total--;
    unlock(&big);
}

void drops_in_loop(void)
{
    lock(&big);
    while (total) {
        unlock(&big);
        work();
        lock(&big);
    }
    unlock(&big);
}

void forgets_to_retake(void)
{
    lock(&big);
    while (total) { /* { dg-error "racetype-unguarded" } */
        unlock(&big);
        if (maybe())
            continue;
        lock(&big);
    }
    unlock(&big);
}

void serves_forever(void)
{
    for (;;) {
        lock(&big);
        total++;
        unlock(&big);
        total--; /* { dg-error "racetype-unguarded" } */
    }
}

void switches_owner(struct account **all, int n)
{
    struct account *held = NULL;
    for (int i = 0; i < n; i++) {
        struct account *a = all[i];
        if (a != held) {
            if (held)
                unlock(&held->mu);
            held = a;
            lock(&held->mu);
        }
        a->balance++;
    }
    if (held)
        unlock(&held->mu);
}

void guarded_test_repeated(void)
{
    lock(&big);
    if (total > 0)
        unlock(&big);
    else {
        total++;
        unlock(&big);
    }
}

void volatile_flag(void)
{
    volatile int held = 0;
    if (maybe()) {
        lock(&big);
        held = 1;
    }
    work();
    if (held)
        unlock(&big);
}

static void take_if_needed(bool *held)
{
    if (!*held) {
        lock(&big);
        *held = true;
    }
}

void flag_by_pointer(void)
{
    bool held = false;
    if (maybe())
        take_if_needed(&held);
    if (maybe()) {
        take_if_needed(&held);
        total++;
    }
    if (held)
        unlock(&big);
}

#define WITH(m) for (int once_ = (lock(m), 1); once_; once_ = (unlock(m), 0))

void for_macro(void)
{
    WITH(&big) total++;
    total--; /* { dg-error "racetype-unguarded" } */
}

void for_macro_left(void)
{
    WITH(&big) if (total) break;
} /* { dg-error "racetype-leak" } */

#define COUNTED(m) for (int i_ = (lock(m), 0); i_ < 1; unlock(m), i_++)

void counting_for_macro(void)
{
    COUNTED(&big) total++;
    COUNTED(&big) total--;
}

#define HOLDING(m) for (pthread_mutex_t *m_ = (lock(m), (m)); m_; unlock(m_), m_ = NULL)

void pointer_for_macro(struct account *a)
{
    HOLDING(&a->mu) a->balance++;
    HOLDING(&big) total++;
}
