/* Bindings that are missing or misplaced, whose lock can change, and of structs that are opaque. */
#include "annotations.h"
#include <pthread.h>
#include <stdlib.h>

struct RT_LOCK_PARAMS(L) account;
typedef struct RT_LOCK_PARAMS(L) ledger ledger;
struct plain;
struct RT_LOCK_PARAMS(A, B) pair {
    struct plain *not_parameterised;
    struct account *first RT_BIND(A), *second RT_BIND(B);
};

void deposit(struct account *a) RT_REQUIRES(a->L);
void record(ledger *l) RT_REQUIRES(l->L);
struct account *account_new(void);

struct bank {
    pthread_mutex_t lock, audit;
    struct pair pair RT_BIND(audit, lock);
    ledger *book RT_BIND(audit);
    struct plain *fine;
    struct account *forgotten; /* { dg-error "'forgotten' does not say which lock guards its struct account" } */
    struct account *too_many RT_BIND(lock, audit); /* { dg-error "has 1 lock parameter, but RT_BIND gives 2" } */
    int *number RT_BIND(lock); /* { dg-error "no lock parameters" } */
};
struct account *unbound; /* { dg-error "racetype-binding" } */

void opaque(struct bank *b)
{
    pthread_mutex_lock(&b->lock);
    b->pair.second = account_new();
    deposit(b->pair.second);
    deposit(account_new());
    deposit(b->forgotten);
    deposit(b->pair.first); /* { dg-error "without holding 'b->audit'" } */
    pthread_mutex_unlock(&b->lock);
    pthread_mutex_lock(&b->audit);
    record(b->book);
    pthread_mutex_unlock(&b->audit);
}

struct branch {
    pthread_mutex_t *lock;
    struct account *till RT_BIND(lock); /* { dg-message "binding is declared here" } */
};

struct branch *branch_new(pthread_mutex_t *lock, struct account *till RT_BIND(lock))
{
    struct branch *b = calloc(1, sizeof *b);
    b->lock = lock;
    b->till = till;
    return b;
}

void branch_use(struct branch *b)
{
    pthread_mutex_lock(b->lock);
    deposit(b->till);
    pthread_mutex_unlock(b->lock);
}

void branch_move(struct branch *b, pthread_mutex_t *other)
{
    b->lock = other; /* { dg-error "'b->lock' is changed, but 'till' is bound" } */
}
