/* Two transfers in opposite directions each take one lock, and wait for the other for ever. */
#include "account.h"

void transfer(struct account *from, struct account *to, long amount)
{
    if (from == to)
        return;
    pthread_mutex_lock(&from->lock);
    pthread_mutex_lock(&to->lock);
    from->balance -= amount;
    to->balance += amount;
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}
