/* A helper takes or releases a lock, and sets the flag that says so. */
#include "common.h"

static void take(struct account *a, bool *is_held)
{
    lock(&a->mu);
    *is_held = true;
}

void flag_is_out_parameter(struct account *a)
{
    bool is_held = false;
    if (maybe())
        take(a, &is_held);
    if (is_held) {
        a->balance++;
        unlock(&a->mu);
    }
}

void flag_is_read_wrongly(struct account *a)
{
    bool is_held = false;
    if (maybe())
        take(a, &is_held);
    if (!is_held)
        return;
    unlock(&a->mu);
    if (is_held)
        a->balance++; /* { dg-error "racetype-unguarded" } */
}

struct guard {
    struct account *account;
    bool is_held;
};

static void enter(struct guard *g)
{
    g->is_held = true;
    lock(&g->account->mu);
}

static void enter_forgetfully(struct guard *g)
{
    lock(&g->account->mu);
}

static void leave(struct guard *g)
{
    unlock(&g->account->mu);
    g->is_held = false;
}

void flag_is_field(struct account *a)
{
    struct guard g = {a, false};
    if (maybe())
        enter(&g);
    if (g.is_held && maybe())
        leave(&g);
    work();
    if (g.is_held)
        leave(&g);
}

void flag_is_not_set(struct account *a)
{
    struct guard g = {a, false};
    if (maybe())
        enter_forgetfully(&g);
    if (g.is_held)
        leave(&g);
} /* { dg-error "racetype-leak" } */

void take_declared(struct account *a, bool *is_held) RT_ACQUIRES(a->mu)
{
    lock(&a->mu);
    *is_held = true;
}

void helper_has_contract(struct account *a)
{
    bool is_held = false;
    if (maybe())
        take_declared(a, &is_held);
    if (is_held)
        unlock(&a->mu);
}

/* Code out of view may change a shared number after the helper has set it. */
extern int state;

static void begin(void)
{
    lock(&big);
    state = 1;
    work();
}

void number_may_have_changed(struct account *a)
{
    begin();
    if (state != 1)
        a->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}
