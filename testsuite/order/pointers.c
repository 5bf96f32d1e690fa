/* Locks and functions that are reached through pointers. */
#include "locks.h"

/* A wrapper does not mix up its users. */
MUTEX(a); MUTEX(b); MUTEX(c);
static void with(pthread_mutex_t *m, void (*body)(void)) { lock(m); body(); unlock(m); }
static void take_b(void) { TOUCH(&b); }
static void take_c(void) { TOUCH(&c); }
void in_order(void) { with(&a, take_b); with(&b, take_c); }

MUTEX(d); MUTEX(e);
static void pair(pthread_mutex_t *first, pthread_mutex_t *second)
{
    NEST(first, second); /* { dg-error "racetype-order" } */
}
void d_then_e(void) { pair(&d, &e); } /* { dg-message "calls 'pair'" } */
void e_then_d(void) { pair(&e, &d); } /* { dg-message "calls 'pair'" } */

/* A pointer has its pointee's class, or else its own. */
MUTEX(f); MUTEX(g);
struct borrower { pthread_mutex_t *borrowed; };
void lend(struct borrower *to) { to->borrowed = &f; }
void f_then_g(struct borrower *it) { NEST(it->borrowed, &g); }
void g_then_f(void) { NEST(&g, &f); } /* { dg-error "'g' -> 'f'" } */

struct owner { pthread_mutex_t *first, *second; };
void make(struct owner *it) { it->first = malloc(sizeof *it->first); it->second = malloc(sizeof *it->second); }
void first_then_second(struct owner *it) { NEST(it->first, it->second); }
void second_then_first(struct owner *it) { NEST(it->second, it->first); } /* { dg-error "'owner.second' -> 'owner.first'" } */

/* Each field has its own callees. */
MUTEX(h); MUTEX(i);
struct hooks { void (*harmless)(void), (*harmful)(void); };
static void nothing(void) {}
static void take_h(void) { TOUCH(&h); }
void install(struct hooks *hooks) { hooks->harmless = nothing; hooks->harmful = take_h; }
void h_then_i(void) { NEST(&h, &i); }
void run_hooks(struct hooks *hooks)
{
    lock(&i);
    hooks->harmless();
    hooks->harmful(); /* { dg-error "calling 'take_h'" } */
    unlock(&i);
}

MUTEX(j);
static void take_j(void) { TOUCH(&j); }
static void (*const table[])(void) = {nothing, take_j};
void dispatch(int which)
{
    table[which]();
    lock(&j);
    table[which](); /* { dg-error "racetype-double-lock" } */
    unlock(&j);
}

MUTEX(k); MUTEX(l);
static void take_k(void) { TOUCH(&k); }
void k_then_l(void) { NEST(&k, &l); }
void chosen(int which)
{
    void (*choice)(void) = which ? nothing : take_k;
    lock(&l);
    choice(); /* { dg-error "racetype-order" } */
    unlock(&l);
}

/* A struct that only wraps a lock is looked through. */
struct wrapper { pthread_mutex_t inside; };
struct page { struct wrapper mu; int dirty; };
struct cache { struct wrapper mu; int size; };
static void enter(struct wrapper *w) { lock(&w->inside); }
static void leave(struct wrapper *w) { unlock(&w->inside); }
void flush(struct cache *c, struct page *p) { enter(&c->mu); enter(&p->mu); leave(&p->mu); leave(&c->mu); }
