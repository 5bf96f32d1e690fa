/* Declared order needs no second nesting, and no gate excuses it. */
#include "locks.h"

static pthread_mutex_t top, gate;
static pthread_mutex_t middle RT_ACQUIRED_AFTER(top); /* { dg-message "'top' is declared to come before 'middle'" } */
struct leaf { pthread_mutex_t mu RT_ACQUIRED_AFTER(middle); int size; };

void in_order(struct leaf *leaf) { NEST(&top, &middle); NEST(&top, &leaf->mu); }
static void take_top(void) { TOUCH(&top); }
void transitively(struct leaf *leaf)
{
    lock(&gate);
    lock(&leaf->mu);
    take_top(); /* { dg-error "breaks the declared order" } */
    unlock(&leaf->mu);
    unlock(&gate);
}
void by_contract(struct leaf *leaf) RT_REQUIRES(leaf->mu)
{
    TOUCH(&middle); /* { dg-error "taking 'middle' while holding 'leaf->mu' breaks" } */
}
void by_trying(void)
{
    lock(&middle);
    if (!pthread_mutex_trylock(&top))
        unlock(&top);
    unlock(&middle);
}
