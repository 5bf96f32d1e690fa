/* A helper or a callback changes the number or the pointer that picks a lock. */
#include "common.h"

struct ring {
    struct account slots[4];
    unsigned head, size, uses;
    struct account *current;
};

static void advance(struct ring *r)
{
    r->head++;
}

static void count_use(struct ring *r)
{
    r->uses++;
}

void advances_inside(struct ring *r)
{
    struct account *a = &r->slots[r->head];
    lock(&a->mu);
    advance(r);
    r->slots[r->head].balance++; /* { dg-error "racetype-unguarded" } */
    unlock(&a->mu);
}

void advances_after(struct ring *r)
{
    lock(&r->slots[r->head].mu);
    count_use(r);
    r->slots[r->head].balance++;
    unlock(&r->slots[r->head].mu);
    advance(r);
}

void keeps_its_pointer(struct ring *r)
{
    struct account *a = &r->slots[r->head];
    lock(&a->mu);
    advance(r);
    a->balance++;
    unlock(&a->mu);
}

void advances_first(struct ring *r)
{
    advance(r);
    lock(&r->slots[r->head].mu);
    r->slots[r->head].balance++;
    unlock(&r->slots[r->head].mu);
}

static void advance_sometimes(struct ring *r)
{
    if (maybe())
        advance(r);
    count_use(r);
}

void advances_two_calls_down(struct ring *r)
{
    lock(&r->slots[r->head].mu);
    advance_sometimes(r);
    unlock(&r->slots[r->head].mu); /* { dg-error "racetype-not-held" } */
}

void advances_in_each_round(struct ring *r)
{
    while (maybe()) {
        lock(&r->slots[r->head].mu);
        r->slots[r->head].balance++;
        unlock(&r->slots[r->head].mu);
        advance_sometimes(r);
    }
}

void advances_another(struct ring *r, struct ring *other)
{
    lock(&r->slots[r->head].mu);
    advance(other);
    unlock(&r->slots[r->head].mu);
}

static void peek_ahead(struct ring *r)
{
    r->head++;
    work();
    r->head--;
}

void comes_back(struct ring *r)
{
    lock(&r->slots[r->head].mu);
    peek_ahead(r);
    unlock(&r->slots[r->head].mu);
}

static void grow(struct ring *r)
{
    r->size *= 2;
}

void grows_inside(struct ring *r, unsigned hash)
{
    lock(&r->slots[hash % r->size].mu);
    grow(r);
    unlock(&r->slots[hash % r->size].mu); /* { dg-error "racetype-not-held" } */
}

static void increment(unsigned *number)
{
    ++*number;
}

void increments_by_address(struct ring *r)
{
    lock(&r->slots[r->head].mu);
    increment(&r->head);
    unlock(&r->slots[r->head].mu); /* { dg-error "racetype-not-held" } */
}

void increments_another_number(struct ring *r)
{
    lock(&r->slots[r->head].mu);
    increment(&r->uses);
    unlock(&r->slots[r->head].mu);
}

static struct account table[4];
static unsigned turn;

static void pass_turn(void)
{
    turn = (turn + 1) % 4;
}

void passes_inside(void)
{
    lock(&table[turn].mu);
    pass_turn();
    unlock(&table[turn].mu); /* { dg-error "racetype-not-held" } */
}

void passes_after(void)
{
    lock(&table[turn].mu);
    unlock(&table[turn].mu);
    pass_turn();
}

static void with_ring(struct ring *r, void (*visit)(struct ring *))
{
    visit(r);
}

static void choose_next(struct ring *r)
{
    r->current = r->current->next;
}

void callback_moves_pointer(struct ring *r)
{
    lock(&r->current->mu);
    with_ring(r, choose_next);
    unlock(&r->current->mu); /* { dg-error "racetype-not-held" } */
}

void callback_moves_pointer_after(struct ring *r)
{
    lock(&r->current->mu);
    with_ring(r, count_use);
    unlock(&r->current->mu);
    with_ring(r, choose_next);
}

void callback_advances(struct ring *r)
{
    lock(&r->slots[r->head].mu);
    with_ring(r, advance);
    unlock(&r->slots[r->head].mu); /* { dg-error "racetype-not-held" } */
}

static void visit_twice(struct ring *r, void (*visit)(struct ring *))
{
    with_ring(r, visit);
    with_ring(r, visit);
}

static void skip_two(struct ring *r)
{
    visit_twice(r, choose_next);
}

void callback_moves_pointer_far_down(struct ring *r)
{
    lock(&r->current->mu);
    skip_two(r);
    unlock(&r->current->mu); /* { dg-error "racetype-not-held" } */
}

void steps_in_a_loop(struct ring *r)
{
    lock(&r->slots[r->head].mu);
    while (maybe()) {
        unlock(&r->slots[r->head].mu);
        advance(r);
        lock(&r->slots[r->head].mu);
        r->slots[r->head].balance++;
    }
    unlock(&r->slots[r->head].mu);
}

static void step(struct ring *r)
{
    unlock(&r->slots[r->head].mu);
    advance(r);
    lock(&r->slots[r->head].mu);
}

void steps_from_zero(struct ring *r)
{
    r->head = 0;
    lock(&r->slots[r->head].mu);
    while (maybe()) {
        step(r);
        r->slots[r->head].balance++;
    }
    unlock(&r->slots[r->head].mu);
}

void steps_from_anywhere(struct ring *r, unsigned first)
{
    r->head = first;
    lock(&r->slots[r->head].mu);
    while (maybe())
        while (maybe()) {
            step(r);
            r->slots[r->head].balance++;
        }
    unlock(&r->slots[r->head].mu);
}

void steps_then_stays(struct ring *r)
{
    do
        advance(r);
    while (maybe());
    struct account *a = &r->slots[r->head];
    lock(&r->slots[r->head].mu);
    while (maybe())
        a->balance++;
    unlock(&a->mu);
}

void uses_the_first_in_each_step(struct ring *r)
{
    struct account *first = &r->slots[r->head];
    lock(&first->mu);
    while (maybe()) {
        first->balance++; /* { dg-error "racetype-unguarded" } */
        step(r);
    }
    unlock(&r->slots[r->head].mu);
}

static void step_along(struct ring *r)
{
    unlock(&r->current->mu);
    choose_next(r);
    lock(&r->current->mu);
}

void steps_along_a_list(struct ring *r)
{
    lock(&r->current->mu);
    while (maybe()) {
        step_along(r);
        r->current->balance++;
    }
    unlock(&r->current->mu);
}

void goes_hand_over_hand(struct ring *r)
{
    lock(&r->current->mu);
    while (maybe()) {
        lock(&r->current->next->mu);
        unlock(&r->current->mu);
        choose_next(r);
        r->current->balance++;
    }
    unlock(&r->current->mu);
}

void starts_at_zero(struct ring *r)
{
    lock(&big);
    r->head = 0;
    struct account *first = &r->slots[r->head];
    lock(&first->mu);
    work();
    first->balance++;
    r->slots[r->head].balance++;
    unlock(&r->slots[r->head].mu);
    unlock(&big);
}

int main(void)
{
    work();
    lock(&table[turn].mu);
    pass_turn();
    unlock(&table[turn].mu); /* { dg-error "racetype-not-held" } */
    abort();
}
