/* Under many locks, neighbouring steps share what they have in common. */
#include "locks.h"

MUTEX(p); MUTEX(q); MUTEX(r); MUTEX(s); MUTEX(t); MUTEX(u);
MUTEX(before_release); MUTEX(after_release);

void outermost_goes_first(void)
{
    lock(&p);
    if (pthread_mutex_trylock(&q) || pthread_mutex_trylock(&r) || pthread_mutex_trylock(&s) ||
        pthread_mutex_trylock(&t) || pthread_mutex_trylock(&u))
        abort();
    TOUCH(&before_release);
    unlock(&p);
    TOUCH(&after_release);
    unlock(&u), unlock(&t), unlock(&s), unlock(&r), unlock(&q);
}

void against_a_later_one(void) { NEST(&after_release, &p); }
void against_the_outermost(void) { NEST(&before_release, &p); } /* { dg-error "racetype-order" } */
