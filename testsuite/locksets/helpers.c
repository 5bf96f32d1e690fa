/* Rule 4: static functions need no annotation; what any function declares is checked. */
#include "common.h"

static void bump(struct account *a)
{
    a->balance++; /* { dg-message "'bump' writes 'a->balance' here" } */
}

static void bump_twice(struct account *a)
{
    bump(a);
    bump(a);
}

void with_lock(struct account *a)
{
    lock(&a->mu);
    bump_twice(a);
    unlock(&a->mu);
}

void without_lock(struct account *a)
{
    bump_twice(a); /* { dg-error "racetype-requires" } */
}

void public_needs_contract(struct account *a)
{
    a->balance++; /* { dg-error "racetype-unguarded" } */
}

static void take(struct account *a)
{
    lock(&a->mu);
}

static void give(struct account *a)
{
    unlock(&a->mu);
}

static int read_locked(struct account *a)
{
    take(a);
    int n = a->balance;
    give(a);
    return n;
}

void takes_again(struct account *a)
{
    take(a);
    read_locked(a); /* { dg-error "racetype-double-lock" } */
    give(a);
}

void takes_another(struct account *a)
{
    take(a);
    a->balance = read_locked(a->next);
    give(a);
}

static void move(struct account *from, struct account *to)
{
    take(from);
    take(to);
    to->balance += from->balance;
    give(to);
    give(from);
}

void moves_to_other(struct account *a, struct account *b)
{
    move(a, b);
}

void moves_to_itself(struct account *a)
{
    move(a, a); /* { dg-error "racetype-double-lock" } */
}

static void pause_unlocked(struct account *a)
{
    give(a);
    work();
    take(a);
}

void pauses(struct account *a)
{
    take(a);
    pause_unlocked(a);
    a->balance++;
    give(a);
}

void pauses_unheld(struct account *a)
{
    pause_unlocked(a); /* { dg-error "racetype-not-held" } */
}

static void add(struct account *a, bool held)
{
    if (!held)
        take(a);
    a->balance++;
    if (!held)
        give(a);
}

void says_so(struct account *a)
{
    add(a, false);
    take(a);
    add(a, true);
    give(a);
}

void claims_held(struct account *a)
{
    add(a, true); /* { dg-error "racetype-requires" } */
}

void claims_free(struct account *a)
{
    take(a);
    add(a, false); /* { dg-error "racetype-double-lock" } */
    give(a);
}

void passes_flag_on(struct account *a, bool held) RT_REQUIRES_IF(held, a->mu)
{
    add(a, held);
}

static int open_account(struct account *a)
{
    take(a);
    if (a->balance < 0) {
        give(a);
        return -EINVAL;
    }
    return 0;
}

void result_tested(struct account *a)
{
    if (open_account(a) < 0)
        return;
    a->balance++;
    give(a);
}

void result_ignored(struct account *a)
{
    open_account(a);
    a->balance++; /* { dg-error "racetype-unguarded" } */
    give(a);
}

static int open_checked(struct account *a)
{
    take(a);
    int rc = maybe();
    if (rc)
        give(a);
    return rc;
}

void unknown_result_tested(struct account *a)
{
    if (!open_checked(a))
        give(a);
}

static struct account *find_locked(int id)
{
    struct account *a = find(id);
    if (a)
        take(a);
    return a;
}

void found(void)
{
    struct account *a = find_locked(1);
    if (!a)
        return;
    a->balance++;
    give(a);
}

void found_and_kept(void)
{
    struct account *a = find_locked(1);
    if (a)
        a->balance++;
} /* { dg-error "racetype-leak" } */

static bool find_into(int id, struct account **out)
{
    for (struct account *a = find(0); a; a = a->next) {
        take(a);
        if (a->balance == id) {
            *out = a;
            return true;
        }
        give(a);
    }
    return false;
}

void found_into(void)
{
    struct account *a;
    if (find_into(1, &a)) {
        a->balance++;
        give(a);
    }
}

static void checked_lock(pthread_mutex_t *m)
{
    int rc = lock(m);
    if (rc) {
        fprintf(stderr, "%s", strerror(rc));
        abort();
    }
}

static void logging_lock(pthread_mutex_t *m)
{
    if (lock(m))
        perror("lock");
}

static int plain_lock(pthread_mutex_t *m)
{
    return lock(m);
}

static bool got(pthread_mutex_t *m)
{
    return !trylock(m);
}

void wrappers(void)
{
    checked_lock(&big);
    total++;
    unlock(&big);
    logging_lock(&big);
    total++;
    unlock(&big);
    plain_lock(&big);
    total++;
    unlock(&big);
    if (plain_lock(&big) == 0)
        unlock(&big);
    if (got(&big))
        unlock(&big);
}

static void set_locked(int on)
{
    if (on)
        lock(&big);
    else
        unlock(&big);
}

void by_mode(void)
{
    set_locked(1);
    total++;
    set_locked(0);
    total++; /* { dg-error "racetype-unguarded" } */
}

static void forgets(void)
{
    lock(&big);
    if (total)
        return; /* { dg-error "racetype-leak" } */
    unlock(&big);
}

void calls_forgetful(void)
{
    forgets();
    forgets();
}

static int forgets_on_error(void)
{
    lock(&big);
    if (total)
        return -1;
    unlock(&big);
    return 0;
}

int passes_error_on(void)
{
    return forgets_on_error(); /* { dg-error "racetype-leak" } */
}

static void late(void)
{
    lock(&big);
    unlock(&big);
    total++; /* { dg-error "racetype-unguarded" } */
}

void calls_late(void)
{
    late();
}

static void early(void)
{
    total++;
    lock(&big);
    total++;
    unlock(&big);
}

void calls_early(void)
{
    early(); /* { dg-error "racetype-requires" } */
}

static void unused_and_declared(struct account *a, struct account *b) RT_REQUIRES(a->mu)
{
    b->balance++; /* { dg-error "racetype-unguarded" } */
}

static void unused_and_inferred(struct account *a)
{
    a->balance++;
}

static void needs_unnameable(void)
{
    find(1)->balance++; /* { dg-error "racetype-unguarded" } */
}

static int depth(int n)
{
    return n ? depth(n - 1) + total : 0;
}

int recursion(void)
{
    lock(&big);
    int n = depth(3);
    unlock(&big);
    return n + depth(1); /* { dg-error "racetype-requires" } */
}

static void each_locked(struct account *a)
{
    if (!a)
        return;
    take(a);
    a->balance++;
    each_locked(a->next);
    give(a);
}

void recursion_down_a_list(struct account *a)
{
    each_locked(a);
}

static void again(int n)
{
    lock(&big);
    if (n)
        again(n - 1); /* { dg-error "racetype-double-lock" } */
    unlock(&big);
}

void recursion_on_one_lock(void)
{
    again(2);
}

void exported_takes(void)
{
    lock(&big);
    total++;
    unlock(&big);
}

void calls_exported(void)
{
    lock(&big);
    exported_takes(); /* { dg-error "racetype-double-lock" } */
    unlock(&big);
}

static void logs(const char *format, ...)
{
    lock(&big);
    total++;
    unlock(&big);
}

void variadic(void)
{
    lock(&big);
    logs("%d", total); /* { dg-error "racetype-double-lock" } */
    unlock(&big);
}

static void optional(struct account *a)
{
    if (a)
        a->balance++;
}

void given_null(void)
{
    optional(NULL);
}

static void lock_pair(struct account *a, struct account *b)
{
    if (a == b)
        take(a);
    else if (a < b) {
        take(a);
        take(b);
    } else {
        take(b);
        take(a);
    }
}

static void unlock_pair(struct account *a, struct account *b)
{
    give(a);
    if (a != b)
        give(b);
}

void pairs(struct account *a, struct account *b)
{
    lock_pair(a, b);
    a->balance = b->balance;
    unlock_pair(a, b);
    lock_pair(a, a);
    unlock_pair(a, a);
}

__attribute__((destructor)) static void after_main(void)
{
    total = 0; /* { dg-error "racetype-unguarded" } */
}
