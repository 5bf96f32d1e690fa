/* A bank account, shared by several tellers. */
#ifndef ACCOUNT_H
#define ACCOUNT_H

#include <pthread.h>
#include <racetype/annotations.h>
#include <stdbool.h>

struct account {
    pthread_mutex_t lock;
    long balance RT_GUARDED_BY(lock);
};

/* Refuses to overdraw. */
bool withdraw(struct account *account, long amount);

#endif
