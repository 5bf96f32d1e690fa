"""Sound C files that grow in one direction each. A shape takes a count, and yields the file."""
from typing import Callable

PRELUDE = """#include <pthread.h>
#include "annotations.h"
#define lock pthread_mutex_lock
#define unlock pthread_mutex_unlock
struct account { pthread_mutex_t mu; int balance RT_GUARDED_BY(mu); struct account *next; };
int maybe(void);
"""
SECTION = "lock(&a->mu); a->balance++; unlock(&a->mu);"


def repeat(count: int, text: str) -> str:
    """In TEXT, @ is the number of the copy, and $ that of the next."""
    return "".join(text.replace("@", str(i)).replace("$", str(i + 1)) + "\n" for i in range(count))


def function(body: str) -> str:
    return f"void large(const int *c, struct account *a) {{\n{body}}}\n"


def locked(body: str) -> str:
    return function(f"lock(&a->mu);\n{body}unlock(&a->mu);\n")


def chain(count: int, parameter: str, first: str, each: str) -> str:
    """Static functions, of which f0 does FIRST, and the others do EACH."""
    head = f"static void f0({parameter}) {{ {first} }}\n"
    return head + repeat(count, f"static void f$({parameter}) {{ {each} }}")


def statements(count: int) -> str:
    return locked(repeat(count, "a->balance += c[@];"))


def branches(count: int) -> str:
    return locked(repeat(count, "if (c[@]) a->balance++;"))


def loops(count: int) -> str:
    return function(repeat(count, f"for (int i = 0; i < c[@]; i++) {{ {SECTION} }}"))


def lock_pairs(count: int) -> str:
    return function(repeat(count, SECTION))


def checked_pairs(count: int) -> str:
    return function(repeat(count, "if (lock(&a->mu)) return; a->balance++; unlock(&a->mu);"))


def distinct_pairs(count: int) -> str:
    return function(repeat(count, "lock(&a[@].mu); a[@].balance++; unlock(&a[@].mu);"))


def early_exits(count: int) -> str:
    return locked(repeat(count, "if (maybe()) goto out; a->balance++;") + "out:\n")


def switch_cases(count: int) -> str:
    return function(f"switch (*c) {{\n{repeat(count, f'case @: {SECTION} break;')}}}\n")


def unchecked_marks(count: int) -> str:
    return function(repeat(count, "RT_UNCHECKED(a->balance++);"))


def functions(count: int) -> str:
    return repeat(count, f"void f@(struct account *a) {{ {SECTION} }}")


def contracts(count: int) -> str:
    helpers = repeat(count, "void f@(struct account *a) RT_REQUIRES(a->mu) { a->balance++; }")
    return helpers + locked(repeat(count, "f@(a);"))


def lock_free_calls(count: int) -> str:
    helpers = chain(count, "const int *c", "maybe();", "if (c[@]) f@(c);")
    return helpers + function(f"f{count}(c);")


def calls_under_a_lock(count: int) -> str:
    helpers = chain(count, "struct account *a", "a->balance++;", "a->balance++; f@(a); f@(a);")
    return helpers + locked(f"f{count}(a);")


def calls_with_a_pointer(count: int) -> str:
    return chain(count, "int *p", "++*p;", "++*p; f@(p);") + locked(f"f{count}(&a->balance);")


def calls_that_lock(count: int) -> str:
    helpers = chain(count, "void", "", "lock(&m@); unlock(&m@); f@();")
    return repeat(count, "pthread_mutex_t m@;") + helpers + locked(f"f{count}();")


def calls_that_nest(count: int) -> str:
    helpers = chain(count, "void", "", "lock(&m@); f@(); unlock(&m@);")
    return repeat(count, "pthread_mutex_t m@;") + helpers + function(f"f{count}();")


def locks_held(count: int, copies: int = 20) -> str:
    body = repeat(count, "lock(&m@); v@++;") + repeat(count, "unlock(&m@);")
    variables = repeat(count, "pthread_mutex_t m@; int v@ RT_GUARDED_BY(m@);")
    return variables + repeat(copies, f"void f@(void) {{\n{body}}}")


def locks_at_the_limit(count: int) -> str:
    return locks_held(count, copies=1)


def guarded_fields(count: int) -> str:
    fields = repeat(count, "int v@ RT_GUARDED_BY(mu);")
    body = f"lock(&w.mu);\n{repeat(count, 'w.v@++;')}unlock(&w.mu);"
    return f"struct wide {{\n{fields}pthread_mutex_t mu; }} w;\n{function(body)}"


def guarded_globals(count: int) -> str:
    variables = repeat(count, "pthread_mutex_t m@; int v@ RT_GUARDED_BY(m@);")
    return variables + repeat(count, "void f@(void) { lock(&m@); v@++; unlock(&m@); }")


def linked_file(number: int) -> str:
    """One file of a program. Its functions call those of the file before, under its own lock."""
    callee = f"f{number - 1}_@" if number else "maybe"
    each = (
        f"int {callee}(void); int f{number}_@(void) {{ lock(&m); {callee}(); return unlock(&m); }}"
    )
    return "static pthread_mutex_t m;\n" + repeat(20, each)


USUAL_COUNTS: list[tuple[Callable[[int], str], int]] = [
    (statements, 500),
    (branches, 500),
    (loops, 200),
    (lock_pairs, 500),
    (checked_pairs, 500),
    (distinct_pairs, 300),
    (early_exits, 500),
    (switch_cases, 500),
    (unchecked_marks, 500),
    (functions, 300),
    (contracts, 300),
    (lock_free_calls, 300),
    (calls_under_a_lock, 300),
    (calls_with_a_pointer, 300),
    (calls_that_lock, 300),
    (calls_that_nest, 300),
    (locks_held, 10),
    (locks_at_the_limit, 100),
    (guarded_fields, 500),
    (guarded_globals, 300),
]
SHAPES = {shape.__name__.replace("_", "-"): (shape, count) for shape, count in USUAL_COUNTS}
