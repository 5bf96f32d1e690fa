/* An account has no lock of its own, and its header knows of none. Whoever keeps one says which
   lock guards it. */
#ifndef ACCOUNT_H
#define ACCOUNT_H

#include <racetype/annotations.h>

struct RT_LOCK_PARAMS(L) account;

/* Unbound, until it is first stored. */
struct account *account_new(long balance);
long account_balance(const struct account *account) RT_REQUIRES(account->L);
void account_deposit(struct account *account, long amount) RT_REQUIRES(account->L);

#endif
