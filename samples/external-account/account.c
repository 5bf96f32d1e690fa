#include "account.h"

#include <stdlib.h>

struct RT_LOCK_PARAMS(L) account {
    long balance RT_GUARDED_BY(L);
};

struct account *account_new(long balance)
{
    struct account *account = malloc(sizeof *account);
    if (!account)
        abort();
    account->balance = balance;
    return account;
}

long account_balance(const struct account *account)
{
    return account->balance;
}

void account_deposit(struct account *account, long amount)
{
    account->balance += amount;
}
