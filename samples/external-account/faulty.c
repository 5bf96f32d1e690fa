#include "bank.h"

/* A lock is held, but two customers can still pay their fees at once. */
void save(struct customer *customer, long amount)
{
    pthread_mutex_lock(&customer->lock);
    account_deposit(customer->checking, -amount - 1);
    account_deposit(customer->savings, amount);
    account_deposit(customer->bank->fees, 1);
    pthread_mutex_unlock(&customer->lock);
}
