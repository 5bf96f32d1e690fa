/* Four tellers empty one account. It must end at zero, and not below. */
#include "account.h"

#include <stdio.h>

enum { TELLERS = 4 };

static struct account savings = {PTHREAD_MUTEX_INITIALIZER, 1000000};

static void *teller(void *account)
{
    while (withdraw(account, 10))
        continue;
    return NULL;
}

int main(void)
{
    pthread_t tellers[TELLERS];
    for (int i = 0; i < TELLERS; i++)
        pthread_create(&tellers[i], NULL, teller, &savings);
    for (int i = 0; i < TELLERS; i++)
        pthread_join(tellers[i], NULL);

    pthread_mutex_lock(&savings.lock);
    long balance = savings.balance;
    pthread_mutex_unlock(&savings.lock);
    printf("balance: %ld\n", balance);
    return balance != 0;
}
