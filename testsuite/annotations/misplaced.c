/* Annotations that belong to no declaration. They stop the compile before any body is checked. */
#include "../locksets/common.h"

struct RT_GUARDED_BY(big) whole { int n; }; /* { dg-error "not on a type.*racetype-annotation" } */
struct { int n; } RT_GUARDED_BY(big) after_brace; /* { dg-error "not on a type.*racetype-annotation" } */
int *RT_GUARDED_BY(big) after_star;
int not_a_string __attribute__((guarded_by(&big))); /* { dg-error "must be a string.*racetype-annotation" } */

void statement(void)
{
    RT_REQUIRES(big) work(); /* { dg-error "racetype-annotation" } */
}
