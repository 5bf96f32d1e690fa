/* Locks that are taken only `if (is_threaded)`, or `if (lock)`. The checker follows both ways, so
   what such a lock guards has one step with it and one without; but the program takes the second
   way only when it has no threads. */
#include "../evidence/habits.h"
#include "races.h"

/* Whether TEST is of a global setting, or of the pointer to LOCK. */
static bool is_switch(term test, term lock)
{
    test = term_value(test);
    while (term_is_operator(test, OP_NOT) ||
           (term_is_truth(test) &&
            (test->left->kind == TERM_CONSTANT || test->right->kind == TERM_CONSTANT)))
        test = test->left->kind == TERM_CONSTANT && test->right ? test->right : test->left;
    return test->kind == TERM_LOAD && (term_is_fixed(test->left) || term_same(test, lock));
}

static void survey(struct races *races, const struct instance *instance)
{
    const struct ir_function *function = function_of(instance);
    list_each (block, function->body->blocks) {
        if (!block->value || block->edges.count != 2)
            continue;
        list_each (edge, block->edges) {
            const struct ir_block *branch = &function->body->blocks.at[edge->target];
            const struct ir_insn *last =
                branch->insns.count ? &branch->insns.at[branch->insns.count - 1] : NULL;
            bool rejoins =
                branch->edges.count == 1 &&
                branch->edges.at[0].target == block->edges.at[edge == block->edges.at].target;
            term lock = last && last->opcode == IR_CALL ? call_argument(last, 0) : NULL;
            if (rejoins && lock && nearest_decl(lock) && is_switch(block->value, lock))
                *map_slot(races->optional_locks, class_of_lock(lock)) = races;
        }
    }
}

void find_optional_locks(struct races *races)
{
    races->optional_locks = map_new(races->arena);
    list_each (instance, races->unfolding->instances)
        survey(races, *instance);
}

bool lacks_optional_lock(const struct races *races, const struct instance *instance,
                         const struct step *step)
{
    const struct step *twin = instance->layout->most_locked[step->position];
    if (twin->held.count <= step->held.count)
        return false;
    list_each (held, twin->held) {
        bool is_held = false;
        list_each (own, step->held)
            is_held |= term_same(own->lock, held->lock);
        if (!is_held && !map_get(races->optional_locks, class_of_lock(held->lock)))
            return false;
    }
    return true;
}
