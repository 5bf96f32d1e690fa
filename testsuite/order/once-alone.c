/* Once-routines in a file that has no lock, whose flags go through a wrapper. */
#include "locks.h"

static void run_once(pthread_once_t *flag, void (*routine)(void))
{
    pthread_once(flag, routine); /* { dg-error "'again' inside its own once-routine 'repeat'" } */
}

static pthread_once_t again = PTHREAD_ONCE_INIT;
static void repeat(void) { run_once(&again, repeat); }
void use_again(void) { run_once(&again, repeat); }

static void quietly(pthread_once_t *flag, void (*routine)(void)) { pthread_once(flag, routine); }
static pthread_once_t outer = PTHREAD_ONCE_INIT, inner = PTHREAD_ONCE_INIT;
void out_of_view(void);
static void use_inner(void) { quietly(&inner, out_of_view); }
void use_outer(void) { quietly(&outer, use_inner); }
