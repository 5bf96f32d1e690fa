/* C that is odd but valid, and accesses that the front end folds. */
/* { dg-additional-options "-Wno-old-style-definition" } */
#include "common.h"
#include <complex.h>
#include <setjmp.h>
#include <stdarg.h>

int old_style(a, n)
struct account *a;
char n;
{
    lock(&a->mu);
    a->balance += n;
    unlock(&a->mu);
    return a->balance; /* { dg-error "racetype-unguarded" } */
}
static int old_helper(a)

struct account *a;
{
    return a->balance;
}

int calls_old_helper(struct account *a)
{
    return old_helper(a); /* { dg-error "racetype-requires" } */
}

void variable_length(int n, struct account all[n][n])
{
    struct account mine[n];
    mine[0].balance = 0;
    lock(&all[1][n - 1].mu);
    all[1][n - 1].balance++;
    all[0][n - 1].balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&all[1][n - 1].mu);
}

void nested(struct account *a)
{
    void bump(void)
    {
        a->balance++;
    }
    lock(&a->mu);
    bump();
    unlock(&a->mu);
    bump(); /* { dg-error "racetype-requires" } */
}

void nested_locks(struct account *a)
{
    void take(void)
    {
        lock(&a->mu);
    }
    take();
    a->balance++;
    unlock(&a->mu);
}

void assembly(struct account *a)
{
    asm volatile("" : "+m"(a->balance)); /* { dg-error "racetype-unguarded" } */
}

void assembly_jumps(void)
{
    lock(&big);
    asm goto("" :: ::out);
    unlock(&big);
out:;
} /* { dg-error "racetype-leak" } */

void barrier(struct account *a)
{
    lock(&a->next->mu);
    asm volatile("" ::: "memory");
    a->next->balance++;
    unlock(&a->next->mu);
}

jmp_buf on_error;

void jump_target(void)
{
    lock(&big);
    if (setjmp(on_error) == 0)
        work();
    total++;
    unlock(&big);
}

void jump_target_unlocked(void)
{
    if (setjmp(on_error)) {
        total = 0; /* { dg-error "racetype-unguarded" } */
        return;
    }
    work();
}

void computed(int i)
{
    static void *const labels[] = {&&open, &&shut};
    lock(&big);
    goto *labels[i];
open:
    unlock(&big);
shut:
    total++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}

void into_loop(int n)
{
    lock(&big);
    if (n & 1)
        goto middle;
    do {
        unlock(&big);
        lock(&big);
    middle:
        total++;
    } while (--n);
    unlock(&big);
}

void duff(int n)
{
    lock(&big);
    switch (n % 2) {
    case 0:
        do {
            total++;
        case 1:
            total--;
        } while ((n -= 2) > 0);
    }
    unlock(&big);
}

void variadic(int n, ...)
{
    va_list list;
    va_start(list, n);
    struct account *a = va_arg(list, struct account *), *b = va_arg(list, struct account *);
    lock(&a->mu);
    a->balance++;
    b->balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
    va_end(list);
}

int unevaluated(struct account *a)
{
    __typeof__(a->balance) n = sizeof(a->balance++);
    return n + _Generic(a->balance, int : 1);
}

void dead_code(void)
{
    if (0)
        total++;
    return;
    total++;
}

int elvis(int n)
{
    return n ?: total; /* { dg-error "racetype-unguarded" } */
}

void literal(void)
{
    (&(struct account){.id = 1})->balance++;
}

void static_local(void)
{
    static pthread_mutex_t mu = PTHREAD_MUTEX_INITIALIZER;
    static int calls RT_GUARDED_BY(mu);
    lock(&mu);
    calls++;
    unlock(&mu);
    calls++; /* { dg-error "racetype-unguarded" } */
}

void shadowed(void)
{
    pthread_mutex_t big = PTHREAD_MUTEX_INITIALIZER;
    lock(&big);
    total++; /* { dg-error "racetype-unguarded" } */
    unlock(&big);
}
_Thread_local struct account mine;

void per_thread(void)
{
    mine.balance++;
}

typedef int vector __attribute__((vector_size(16)));

struct odd {
    char open, shut RT_GUARDED_BY(big), other;
    unsigned a : 1 RT_GUARDED_BY(big), b : 3 RT_GUARDED_BY(big), : 0, c : 1, d : 1;

    union {
        int i;
        float f;
    } u RT_GUARDED_BY(big);

    double complex z RT_GUARDED_BY(big);
    vector v RT_GUARDED_BY(big);
    volatile int flag RT_GUARDED_BY(big);
    _Atomic int counter RT_GUARDED_BY(big);
    int rest[] RT_GUARDED_BY(big);
};

int open_neighbours(struct odd *o)
{
    return (o->open == 1 && o->other == 2) || (o->c && o->d);
}

int shut_neighbour(struct odd *o)
{
    return o->open == 1 && o->shut == 2; /* { dg-error "racetype-unguarded" } */
}

int bits_read(struct odd *o)
{
    return o->a && o->b == 2; /* { dg-error "racetype-unguarded" } */
}

void bits_written(struct odd *o)
{
    o->c = 1;
    o->b = 2; /* { dg-error "racetype-unguarded" } */
}

float member_of_union(struct odd *o)
{
    return o->u.f; /* { dg-error "racetype-unguarded" } */
}

double part_of_complex(struct odd *o)
{
    return __real__ o->z; /* { dg-error "racetype-unguarded" } */
}

int lane(struct odd *o)
{
    return o->v[1]; /* { dg-error "racetype-unguarded" } */
}

void spins(struct odd *o)
{
    while (!o->flag) /* { dg-error "racetype-unguarded" } */
        continue;
}

void atomic_update(struct odd *o)
{
    o->counter++; /* { dg-error "racetype-unguarded" } */
}

void flexible(struct odd *o, int i)
{
    o->rest[i] = 0; /* { dg-error "racetype-unguarded" } */
}

int read_once(struct account *a)
{
    return *(volatile int *)&a->balance; /* { dg-error "racetype-unguarded" } */
}

char punned(struct account *a)
{
    return ((char *)&a->balance)[1]; /* { dg-error "racetype-unguarded" } */
}

int small_copy(struct account *a)
{
    int n;
    memcpy(&n, &a->balance, sizeof n); /* { dg-error "racetype-unguarded" } */
    return n;
}

bool overflows(struct account *a)
{
    return __builtin_add_overflow(1, a->id, &a->balance); /* { dg-error "racetype-unguarded" } */
}

int first_character(struct account *a)
{
    return strlen(a->name) == 0; /* { dg-error "racetype-unguarded" } */
}

struct first {
    int n RT_GUARDED_BY(mu);
    pthread_mutex_t mu;
};

static void set(int *p)
{
    *p = 0;
}

void first_member(struct first *f)
{
    *(int *)f = 1; /* { dg-error "racetype-unguarded" } */
}

void first_member_passed(struct first *f)
{
    set(&f->n); /* { dg-error "racetype-unguarded" } */
}

struct __attribute__((packed)) packed {
    char c;
    int n RT_GUARDED_BY(big);
};

int unaligned(struct packed *p)
{
    return p->c + p->n; /* { dg-error "racetype-unguarded" } */
}

int café RT_GUARDED_BY(big);

void accented(void)
{
    café++; /* { dg-error "racetype-unguarded" } */
}
