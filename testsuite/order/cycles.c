/* Cycles of two and three, directly and through calls. */
#include "locks.h"

MUTEX(a); MUTEX(b);
void a_then_b(void) { NEST(&a, &b); }
void b_then_a(void) { NEST(&b, &a); } /* { dg-error "cycle 'b' -> 'a' -> 'b' .racetype-order" } */

MUTEX(c); MUTEX(d);
void c_then_d(void) { NEST(&c, &d); }
void c_then_d_again(void) { NEST(&c, &d); }
void d_and_later_c(void) { TOUCH(&d); TOUCH(&c); }
void d_then_try_c(void)
{
    lock(&d);
    if (pthread_mutex_trylock(&c) == 0)
        unlock(&c);
    unlock(&d);
}

void d_then_c_by_deadline(const struct timespec *deadline)
{
    lock(&d);
    if (pthread_mutex_timedlock(&c, deadline) == 0)
        unlock(&c);
    unlock(&d);
}

/* The rare order gets the blame, wherever it stands. */
MUTEX(e); MUTEX(f);
static void deepest(void) { TOUCH(&e); }  /* { dg-message "and waits for 'e'" } */
static void deeper(void) { deepest(); }   /* { dg-message "which calls 'deepest'" } */
void f_then_e(void)
{
    lock(&f); /* { dg-message "one thread takes 'f' in 'f_then_e'" } */
    deeper(); /* { dg-error "calling 'deeper', which takes 'e', while holding 'f'" } */
    unlock(&f);
}
void e_then_f(void) { NEST(&e, &f); }
void e_then_f_again(void) { NEST(&e, &f); }

MUTEX(x); MUTEX(y); MUTEX(z);
void x_then_y(void) { NEST(&x, &y); }
void y_then_z(void) { NEST(&y, &z); }
void z_then_x(void) { NEST(&z, &x); } /* { dg-error "'z' -> 'x' -> 'y' -> 'z'" } */

/* A callee that lets its caller's lock go does not wait under it. */
MUTEX(g); MUTEX(h);
static void step_outside(void) { unlock(&h); TOUCH(&g); lock(&h); }
void g_then_h(void) { NEST(&g, &h); }
void h_dropped(void) { lock(&h); step_outside(); unlock(&h); }

/* A recursive lock that is held already is not waited for. */
static pthread_mutex_t again RT_REENTRANT;
MUTEX(inner);
static void take_again(void) { TOUCH(&again); }
static void under_inner(void) { lock(&inner); take_again(); unlock(&inner); }
void reenter(void) { lock(&again); under_inner(); unlock(&again); }

/* A flag that is constant at the call decides. */
MUTEX(m); MUTEX(n);
static void maybe_m(int wanted) { if (wanted) TOUCH(&m); }
void m_then_n(void) { NEST(&m, &n); maybe_m(1); }
void n_without_m(void) { lock(&n); maybe_m(0); unlock(&n); }

MUTEX(p); MUTEX(q);
void p_then_q(void) { NEST(&p, &q); }
void q_then_p_vouched_for(void) { lock(&q); (void)RT_UNCHECKED(lock(&p)); unlock(&p); unlock(&q); }

/* The way to a fatal error is not followed; the same call is, if it returns. */
MUTEX(log_lock); MUTEX(busy);
static void complain(void) { TOUCH(&log_lock); }
static _Noreturn void die(void) { complain(); abort(); }
void logs_busily(void) { NEST(&log_lock, &busy); }
void dies(int is_broken) { lock(&busy); if (is_broken) die(); unlock(&busy); }

MUTEX(idle);
void logs_idly(void) { NEST(&log_lock, &idle); }
void complains(int is_broken) { lock(&idle); if (is_broken) complain(); unlock(&idle); } /* { dg-error "racetype-order" } */

/* Nobody else can hold the lock of a fresh object. */
struct item { pthread_mutex_t mu; int value; };
MUTEX(table);
void item_then_table(struct item *item) { NEST(&item->mu, &table); }
struct item *item_new(void)
{
    struct item *item = calloc(1, sizeof *item);
    NEST(&table, &item->mu);
    return item;
}
