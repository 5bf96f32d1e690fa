/* Once-routines that come back to their own flag. */
#include "locks.h"

#define ONCE(name) static pthread_once_t name = PTHREAD_ONCE_INIT

ONCE(direct);
static void directly(void)
{
    pthread_once(&direct, directly); /* { dg-error "waiting on 'direct' inside its own once-routine 'directly'" } */
}
void use_direct(void) { pthread_once(&direct, directly); }

ONCE(log_once);
static void open_log(void);
void write_log(void) { pthread_once(&log_once, open_log); } /* { dg-error "'log_once'.*racetype-order" } */
static void greet(void) { write_log(); } /* { dg-message "which calls 'write_log'" } */
static void open_log(void) { greet(); }  /* { dg-message "then calls 'greet'" } */

/* Another flag is no fault, even with the same routine or in the same array. */
MUTEX(table);
ONCE(outer); ONCE(inner);
static pthread_once_t stages[2];
static void fill(void) { lock(&table); write_log(); unlock(&table); }
static void use_inner(void) { pthread_once(&inner, fill); pthread_once(&stages[1], fill); }
void use_outer(void) { pthread_once(&outer, use_inner); pthread_once(&stages[0], use_inner); }

/* The flag counts, and not the routine. */
ONCE(shared);
void out_of_view(void);
static void first_way(void) { pthread_once(&shared, out_of_view); } /* { dg-error "'shared'" } */
void use_shared(void) { pthread_once(&shared, first_way); }

ONCE(hen); ONCE(egg);
static void lay(void);
static void hatch(void) { pthread_once(&egg, lay); } /* { dg-error "'egg' inside its own once-routine 'lay'" } */
static void lay(void) { pthread_once(&hen, hatch); }

/* A thread that the routine starts only waits its turn, unless the routine joins it. */
ONCE(started); ONCE(joined);
static void start(void), start_and_join(void);
static void *patient(void *arg) { pthread_once(&started, start); return arg; }
static void start(void) { pthread_t thread; START(thread, patient, NULL); }
static void *awaited(void *arg) { pthread_once(&joined, start_and_join); return arg; } /* { dg-error "'joined'" } */
static void start_and_join(void) { pthread_t thread; START(thread, awaited, NULL); pthread_join(thread, NULL); }

/* A constant argument, or the programmer, may rule the way back out. */
ONCE(flagged); ONCE(vouched);
static void set_flagged(void), set_vouched(void);
void get_flagged(int may_set_up) { if (may_set_up) pthread_once(&flagged, set_flagged); }
static void set_flagged(void) { get_flagged(0); }
void get_vouched(void) { pthread_once(&vouched, set_vouched); }
static void set_vouched(void) { RT_UNCHECKED(get_vouched()); }

void use_all(void) { lay(); start(); start_and_join(); }
