#include "account.h"

/* Two tellers can both see enough money, and then both take it. */
bool withdraw(struct account *account, long amount)
{
    if (account->balance < amount)
        return false;
    pthread_mutex_lock(&account->lock);
    account->balance -= amount;
    pthread_mutex_unlock(&account->lock);
    return true;
}
