/* Four customers save at once. The bank must get every fee. */
#include "bank.h"

#include <stdio.h>

enum { CUSTOMERS = 4, TIMES = 100000 };

static void *keep_saving(void *customer)
{
    for (int i = 0; i < TIMES; i++)
        save(customer, 10);
    return NULL;
}

int main(void)
{
    struct customer customers[CUSTOMERS];
    pthread_t threads[CUSTOMERS];
    struct bank bank = {PTHREAD_MUTEX_INITIALIZER, account_new(0)};
    for (int i = 0; i < CUSTOMERS; i++) {
        pthread_mutex_init(&customers[i].lock, NULL);
        customers[i].checking = account_new(11 * TIMES);
        customers[i].savings = account_new(0);
        customers[i].bank = &bank;
    }
    for (int i = 0; i < CUSTOMERS; i++)
        pthread_create(&threads[i], NULL, keep_saving, &customers[i]);
    for (int i = 0; i < CUSTOMERS; i++)
        pthread_join(threads[i], NULL);

    pthread_mutex_lock(&bank.lock);
    long earned = account_balance(bank.fees);
    pthread_mutex_unlock(&bank.lock);
    printf("fees: %ld\n", earned);
    return earned != CUSTOMERS * TIMES;
}
