/* Gates that go with a lock: two threads that meet at `s->a` agree on `s->gate`. Such a gate is
   named with `return` for the lock, so that it means the same in every function. */
#include "order.h"

static void add_gates_of(struct arena *arena, fact_list *found, enum fact_kind kind, term lock,
                         fact_list facts)
{
    int64_t offset;
    term base = term_split(term_value(lock), &offset);
    if (base->kind == TERM_CONSTANT || !(lock->traits & (HAS_PARAM | HAS_VAR | HAS_LOCAL)) ||
        lock->traits & HAS_EACH)
        return;
    term array = term_object(base);
    list_each (fact, facts) {
        if (fact->kind != FACT_HELD || term_same(fact->subject, lock))
            continue;
        term gate = term_replace(term_value(fact->subject), base,
                                 term_offset(term_result(), term_constant(-offset)));
        if (array != base)
            gate = term_replace(gate, array, term_not(term_result()));
        if (gate->traits & HAS_RESULT && !(gate->traits & (HAS_PARAM | HAS_VAR | HAS_LOCAL)))
            facts_add(arena, found, (struct fact){kind, fact->mode, gate, NULL});
    }
}

void add_relative_gates(struct arena *arena, fact_list *found, struct lock_pair pair,
                        fact_list facts)
{
    if (pair.held)
        add_gates_of(arena, found, FACT_HELD_BY_HELD, pair.held, facts);
    if (pair.wanted)
        add_gates_of(arena, found, FACT_HELD_BY_WANTED, pair.wanted, facts);
}
