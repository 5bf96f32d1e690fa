/* One lock guards both of a customer's accounts, so money moves between them at once. The bank's
   own account has another. */
#ifndef BANK_H
#define BANK_H

#include "account.h"

#include <pthread.h>

struct bank {
    pthread_mutex_t lock;
    struct account *fees RT_READONLY RT_BIND(lock);
};

struct customer {
    pthread_mutex_t lock;
    struct account *checking RT_READONLY RT_BIND(lock);
    struct account *savings RT_READONLY RT_BIND(lock);
    struct bank *bank RT_READONLY;
};

/* Moves AMOUNT to the savings account, for a fee of 1. */
void save(struct customer *customer, long amount);

#endif
