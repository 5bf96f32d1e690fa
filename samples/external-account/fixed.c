#include "bank.h"

void save(struct customer *customer, long amount)
{
    pthread_mutex_lock(&customer->lock);
    account_deposit(customer->checking, -amount - 1);
    account_deposit(customer->savings, amount);
    pthread_mutex_unlock(&customer->lock);

    pthread_mutex_lock(&customer->bank->lock);
    account_deposit(customer->bank->fees, 1);
    pthread_mutex_unlock(&customer->bank->lock);
}
