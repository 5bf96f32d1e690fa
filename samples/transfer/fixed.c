/* Whichever way the money goes, the account at the lower address is locked first. */
#include "account.h"

void transfer(struct account *from, struct account *to, long amount)
{
    if (from == to)
        return;
    struct account *first = from < to ? from : to, *second = from < to ? to : from;
    pthread_mutex_lock(&first->lock);
    pthread_mutex_lock(&second->lock);
    from->balance -= amount;
    to->balance += amount;
    pthread_mutex_unlock(&second->lock);
    pthread_mutex_unlock(&first->lock);
}
