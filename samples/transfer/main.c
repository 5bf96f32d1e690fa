/* Two threads pay each other the same sum, a coin at a time. */
#include "account.h"

#include <stdio.h>

enum { PAYMENTS = 100000 };

static struct account accounts[] = {{PTHREAD_MUTEX_INITIALIZER, 100},
                                    {PTHREAD_MUTEX_INITIALIZER, 100}};

static void *pay_back(void *unused)
{
    for (int i = 0; i < PAYMENTS; i++)
        transfer(&accounts[1], &accounts[0], 1);
    return unused;
}

int main(void)
{
    pthread_t other;
    if (pthread_create(&other, NULL, pay_back, NULL))
        return 1;
    for (int i = 0; i < PAYMENTS; i++)
        transfer(&accounts[0], &accounts[1], 1);
    pthread_join(other, NULL);

    pthread_mutex_lock(&accounts[0].lock);
    long balance = accounts[0].balance;
    pthread_mutex_unlock(&accounts[0].lock);
    printf("balance: %ld\n", balance);
    return balance != 100;
}
