#include "account.h"

bool withdraw(struct account *account, long amount)
{
    pthread_mutex_lock(&account->lock);
    bool is_covered = account->balance >= amount;
    if (is_covered)
        account->balance -= amount;
    pthread_mutex_unlock(&account->lock);
    return is_covered;
}
