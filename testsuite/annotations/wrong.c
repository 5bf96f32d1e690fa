/* What cannot be understood is an error at the annotation, used or not. */
#include "../locksets/common.h"

struct queue {
    pthread_mutex_t mutex;
    int size;
    int a RT_GUARDED_BY(mutx); /* { dg-error "did you mean 'mutex'.*racetype-annotation" } */
    int b RT_GUARDED_BY(); /* { dg-error "names no lock.*racetype-annotation" } */
    int c RT_GUARDED_BY(mutex,); /* { dg-error "expected a name.*racetype-annotation" } */
    int d RT_GUARDED_BY(mutex->x); /* { dg-error "not a pointer.*racetype-annotation" } */
    int e RT_GUARDED_BY(42); /* { dg-error "not a lock.*racetype-annotation" } */
    int f RT_GUARDED_BY(work); /* { dg-error "not a lock.*racetype-annotation" } */
    int g RT_PT_GUARDED_BY(mutex); /* { dg-error "did you mean RT_GUARDED_BY.*racetype-annotation" } */
    int h RT_REQUIRES(mutex); /* { dg-error "belongs on a function.*racetype-annotation" } */
    int i RT_GUARDED_BY(mutex mutex); /* { dg-error "expected ','.*racetype-annotation" } */
    int j RT_GUARDED_BY(return); /* { dg-error "racetype-annotation" } */
    int k __attribute__((guarded_by)); /* { dg-error "names no lock.*racetype-annotation" } */
    int l __attribute__((guarded("mutex"))); /* { dg-error "takes no arguments.*racetype-annotation" } */
    int m __attribute__((guarded_by("mutex["))); /* { dg-error "racetype-annotation" } */
    int n RT_GUARDED_BY(find(1)->mu); /* { dg-error "RT_RETURNS_LOCK.*racetype-annotation" } */
    int o RT_LOCKABLE; /* { dg-error "belongs on a struct.*racetype-annotation" } */
    int fine RT_GUARDED_BY(mutex);
};

int global RT_GUARDED_BY(bigg); /* { dg-error "did you mean 'big'.*racetype-annotation" } */
typedef int guarded_int RT_GUARDED_BY(big); /* { dg-error "not on a type.*racetype-annotation" } */
void field(struct queue *q) RT_REQUIRES(mutex); /* { dg-error "did you mean 'q->mutex'.*racetype-annotation" } */
void member(struct queue *q) RT_REQUIRES(q->mutexx); /* { dg-error "did you mean 'mutex'.*racetype-annotation" } */
void dot(struct queue *q) RT_REQUIRES(q.mutex); /* { dg-error "did you mean '->'.*racetype-annotation" } */
void unnamed(struct queue *) RT_REQUIRES(q->mutex); /* { dg-error "nothing is called 'q'.*racetype-annotation" } */
struct hidden;
void incomplete(struct hidden *h) RT_REQUIRES(h->mutex); /* { dg-error "incomplete.*racetype-annotation" } */
int guarded_function(void) RT_GUARDED_BY(big); /* { dg-error "not on a function.*racetype-annotation" } */
void no_result(void) RT_TRY_ACQUIRES(1, big); /* { dg-error "no result.*racetype-annotation" } */
int no_success(void) RT_TRY_ACQUIRES(big); /* { dg-error "first argument.*racetype-annotation" } */
int no_lock(void) RT_TRY_ACQUIRES(1); /* { dg-error "names no lock.*racetype-annotation" } */
struct queue *too_early(void) RT_REQUIRES(return->mutex); /* { dg-error "'return' has no value yet.*racetype-annotation" } */
int by_result(void) RT_REQUIRES_IF(return, big); /* { dg-error "cannot depend on its result.*racetype-annotation" } */
void no_condition(int c) RT_REQUIRES_IF(d, big); /* { dg-error "nothing is called 'd'.*racetype-annotation" } */
void parameter(int *p RT_PT_GUARDED_BY(nothing)); /* { dg-error "racetype-annotation" } */
pthread_mutex_t second RT_ACQUIRED_AFTER(frist); /* { dg-error "racetype-annotation" } */

static inline void unused(struct queue *q) RT_REQUIRES(q->lock) {} /* { dg-error "racetype-annotation" } */
static inline void unused_and_trusted(struct queue *q) RT_NO_ANALYSIS RT_ACQUIRES(p) {} /* { dg-error "racetype-annotation" } */
void local(void)
{
    static int n RT_GUARDED_BY(nowhere); /* { dg-error "racetype-annotation" } */
}

struct bits {
    unsigned a : 1 RT_GUARDED_BY(big);
    unsigned b : 1; /* { dg-error "shares a memory location with 'a'.*racetype-annotation" } */
    unsigned : 0;
    unsigned c : 1 RT_GUARDED_BY(big);
    unsigned d : 1 RT_GUARDED_BY(&big);
    const unsigned e : 1;
    char parts_them;
    unsigned f : 1;
};

void contradicted(void) RT_REQUIRES(big); /* { dg-message "earlier annotation" } */
void contradicted(void) RT_EXCLUDES(big); /* { dg-error "racetype-contract" } */
void repeated(struct queue *p) RT_REQUIRES(p->mutex);
void repeated(struct queue *q) RT_REQUIRES(&q->mutex);
void swapped(struct queue *p, struct queue *q) RT_REQUIRES(p->mutex);
void swapped(struct queue *q, struct queue *p) RT_REQUIRES(p->mutex); /* { dg-error "racetype-contract" } */
void other_effect(struct queue *q) RT_REQUIRES(q->mutex);
void other_effect(struct queue *q) RT_RELEASES(q->mutex); /* { dg-error "racetype-contract" } */
