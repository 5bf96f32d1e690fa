/* Gates, and readers. */
#define _GNU_SOURCE
#include "locks.h"

MUTEX(gate); MUTEX(a); MUTEX(b);
static void a_then_b(void) { NEST(&a, &b); }
void gated_one(void) { lock(&gate); a_then_b(); unlock(&gate); }
void gated_two(void) { lock(&gate); NEST(&b, &a); unlock(&gate); }

/* A false cycle does not hide a real one between the same two. */
MUTEX(c); MUTEX(d);
void gated_three(void) { lock(&gate); NEST(&c, &d); unlock(&gate); }
void ungated(void) { NEST(&c, &d); } /* { dg-message "takes 'c' in 'ungated'" } */
void gated_four(void) { lock(&gate); NEST(&d, &c); unlock(&gate); } /* { dg-error "racetype-order" } */

/* A gate in the same object as the locks is the same gate; one in another need not be. */
struct own { pthread_mutex_t gate, a, b; };
static void own_backwards(struct own *s) { NEST(&s->b, &s->a); }
void own_one(struct own *s) { lock(&s->gate); NEST(&s->a, &s->b); unlock(&s->gate); }
void own_two(struct own *s) { lock(&s->gate); own_backwards(s); unlock(&s->gate); }

struct other { pthread_mutex_t gate, a, b; };
void other_one(struct other *s) { lock(&s->gate); NEST(&s->a, &s->b); unlock(&s->gate); }
void other_two(struct other *s, struct other *t)
{
    lock(&t->gate);
    NEST(&s->b, &s->a); /* { dg-error "'other.b' -> 'other.a'" } */
    unlock(&t->gate);
}

#define READ(l, body) (pthread_rwlock_rdlock(l), body, pthread_rwlock_unlock(l))
#define WRITE(l, body) (pthread_rwlock_wrlock(l), body, pthread_rwlock_unlock(l))

static pthread_rwlock_t shared_gate = PTHREAD_RWLOCK_INITIALIZER;
MUTEX(e); MUTEX(f); MUTEX(g); MUTEX(h);
void reader_one(void) { READ(&shared_gate, NEST(&e, &f)); }
void writer(void) { WRITE(&shared_gate, NEST(&f, &e)); }
void reader_two(void) { READ(&shared_gate, NEST(&g, &h)); }
void reader_three(void) { READ(&shared_gate, NEST(&h, &g)); } /* { dg-error "racetype-order" } */

static pthread_rwlock_t lenient = PTHREAD_RWLOCK_INITIALIZER;
MUTEX(i);
void lenient_one(void) { READ(&lenient, TOUCH(&i)); }
void lenient_two(void) { lock(&i); READ(&lenient, 0); unlock(&i); }

static pthread_rwlock_t fair = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
MUTEX(j);
void fair_writer(void) { WRITE(&fair, 0); }
void fair_one(void) { READ(&fair, TOUCH(&j)); }
void fair_two(void) { lock(&j); READ(&fair, 0); unlock(&j); } /* { dg-error "racetype-order" } */
