/* Where annotations and plain attributes may stand. Each function needs the lock, and says so. */
#include "../locksets/common.h"

RT_REQUIRES(a->mu) void before(struct account *a)
{
    a->balance++;
}

static RT_REQUIRES(a->mu) void after_storage(struct account *a)
{
    a->balance++;
}

void RT_REQUIRES(a->mu) after_type(struct account *a)
{
    a->balance++;
}

int *RT_REQUIRES(a->mu) after_star(struct account *a)
{
    a->balance++;
    return NULL;
}

void among(struct account *a) __attribute__((nonnull)) RT_REQUIRES(a->mu) __attribute__((cold));
void first(struct account *a) RT_REQUIRES(a->mu), free_of_it(struct account *a),
    third(struct account *b) RT_REQUIRES(b->mu);
void renamed(struct account *x, struct account *y) RT_REQUIRES(x->mu);

void renamed(struct account *y, struct account *x)
{
    y->balance++;
}

void added_later(struct account *);

void added_later(struct account *a) RT_REQUIRES(a->mu)
{
    a->balance++;
}

void after_definition(struct account *a)
{
    a->balance++;
}

void after_definition(struct account *b) RT_REQUIRES(b->mu);
void labelled(struct account *a) __asm__("other_name") RT_REQUIRES(a->mu);

void takes_pointer(void (*f)(struct account *b), struct account *a) RT_REQUIRES(a->mu)
{
    a->balance++;
}

void as_array(struct account a[static 2]) RT_REQUIRES(a[0].mu)
{
    a->balance++;
}

typedef void visitor(struct account *a) RT_REQUIRES(a->mu);
visitor by_typedef;

void by_typedef(struct account *b)
{
    b->balance++;
}

#define NEEDS(x) RT_REQUIRES((x)->mu)
#define DEFINE(name)                                                                               \
    void name(struct account *a) NEEDS(a)                                                          \
    {                                                                                              \
        a->balance++;                                                                              \
    }
DEFINE(by_macro)

extern inline __attribute__((gnu_inline)) void inline_only(struct account *a) RT_REQUIRES(a->mu)
{
    a->balance++;
}

__attribute__((requires("a->mu"))) void plain_before(struct account *a)
{
    a->balance++;
}

void plain_after(struct account *a) __attribute__((nonnull, __requires__("&a"
                                                                         "->mu")));

[[gnu::requires("a->mu")]] void standard(struct account *a)
{
    a->balance++;
}

void plain_try(void)
{
    int attempt(struct account * a) __attribute__((try_acquires(0, "a->mu")));
    struct account *a = find(1);
    if (!attempt(a))
        unlock(&a->mu);
}

struct hooks {
    pthread_mutex_t mu;
    void (*sibling)(int) RT_REQUIRES(mu);
    void (*plain)(struct account *a) __attribute__((requires("a->mu")));
    visitor *several[2];
};

#define CALLER(name, call)                                                                         \
    void name(struct account *a)                                                                   \
    {                                                                                              \
        lock(&a->mu);                                                                              \
        call;                                                                                      \
        unlock(&a->mu);                                                                            \
        call;                                                                                      \
    }
CALLER(c1, before(a)) /* { dg-error "racetype-requires" } */
CALLER(c2, after_storage(a)) /* { dg-error "racetype-requires" } */
CALLER(c3, after_type(a)) /* { dg-error "racetype-requires" } */
CALLER(c4, after_star(a)) /* { dg-error "racetype-requires" } */
CALLER(c5, among(a)) /* { dg-error "racetype-requires" } */
CALLER(c6, first(a)) /* { dg-error "racetype-requires" } */
CALLER(c7, free_of_it(a))
CALLER(c8, third(a)) /* { dg-error "racetype-requires" } */
CALLER(c9, renamed(a, NULL)) /* { dg-error "racetype-requires" } */
CALLER(c10, added_later(a)) /* { dg-error "racetype-requires" } */
CALLER(c11, after_definition(a)) /* { dg-error "racetype-requires" } */
CALLER(c12, labelled(a)) /* { dg-error "racetype-requires" } */
CALLER(c14, takes_pointer(NULL, a)) /* { dg-error "racetype-requires" } */
CALLER(c16, as_array(a)) /* { dg-error "racetype-requires" } */
CALLER(c17, by_typedef(a)) /* { dg-error "racetype-requires" } */
CALLER(c18, by_macro(a)) /* { dg-error "racetype-requires" } */
CALLER(c19, inline_only(a)) /* { dg-error "racetype-requires" } */
CALLER(c20, plain_before(a)) /* { dg-error "racetype-requires" } */
CALLER(c21, plain_after(a)) /* { dg-error "racetype-requires" } */
CALLER(c22, standard(a)) /* { dg-error "racetype-requires" } */
CALLER(c24, ((struct hooks *)a->next)->plain(a)) /* { dg-error "racetype-requires" } */
CALLER(c25, ((struct hooks *)a->next)->several[1](a)) /* { dg-error "racetype-requires" } */

void field_and_sibling(struct hooks *h)
{
    lock(&h->mu);
    h->sibling(1);
    unlock(&h->mu);
    h->sibling(2); /* { dg-error "racetype-requires" } */
}

void declared_in_block(struct account *a)
{
    void inner(struct account * b) RT_REQUIRES(b->mu);
    inner(a); /* { dg-error "racetype-requires" } */
}

void local_pointer(struct account *a, void *p)
{
    void (*f)(struct account * b) RT_REQUIRES(b->mu) = p;
    f(a); /* { dg-error "racetype-requires" } */
}

void parameter(struct account *a, void (*f)(struct account *b) RT_REQUIRES(b->mu))
{
    f(a); /* { dg-error "racetype-requires" } */
}
