/* Invalid C gets GCC's own errors, and nothing from the plugin. */
#include "../locksets/common.h"

struct broken {
    no_such_type mu; /* { dg-error "unknown type name" } */
    int n RT_GUARDED_BY(mu);
    struct missing inner RT_GUARDED_BY(mu); /* { dg-error "incomplete type" } */
    int n RT_GUARDED_BY(mu); /* { dg-error "duplicate member" } */
};

void bad_parameter(struct account *a, no_such_type b) RT_REQUIRES(a->mu); /* { dg-error "unknown type name" } */
int array[-1] RT_GUARDED_BY(big); /* { dg-error "negative" } */
int bare __attribute__((guarded_by(no_such_lock))); /* { dg-error "undeclared" } */
void conflicting(int n) RT_REQUIRES(big);
void conflicting(struct account *a) RT_REQUIRES(a->mu) {} /* { dg-error "conflicting types" } */

void body(struct account *a) RT_REQUIRES(a->mu)
{
    a->no_such_field++; /* { dg-error "no member" } */
    work(1); /* { dg-error "too many arguments" } */
    RT_UNCHECKED(a->balance +); /* { dg-error "expected expression" } */
    goto nowhere; /* { dg-error "used but not defined" } */
}

void cut_short(struct account *a) RT_REQUIRES(a->mu) { /* { dg-error "at end of input" } */
