/* Whether two accesses are each to their own thread's part, judged by the origins of their
   addresses. The verdicts are those of a reader who knows the patterns, and are no proofs. */
#include "races.h"

/* Whether one is `a[id]` and the other `a[id + 1]`. */
static bool are_neighbours(const struct access *a, const struct access *b)
{
    int64_t x, y;
    term first = term_split(term_value(ground(a->visit->instance, a->step->target)), &x);
    term second = term_split(term_value(ground(b->visit->instance, b->step->target)), &y);
    if (first != second || x == y)
        return false;
    term scaled = term_is_operator(first, OP_ADD) ? first->right : first;
    bool is_by_id = term_is_operator(first, OP_ADD) && !term_is_operator(first->left, OP_ADD) &&
                    term_is_operator(scaled, OP_MULTIPLY) && scaled->right->kind == TERM_CONSTANT;
    if (!is_by_id)
        return !term_is_operator(first, OP_ADD) && a->spot.at.stride &&
               (x - y) % a->spot.at.stride == 0;
    term index = scaled->left;
    bool is_cursor =
        index->kind == TERM_VAR && !term_same(index, ground(a->origin.instance, a->origin.key));
    return !is_cursor && (x - y) % scaled->right->number == 0;
}

static bool mentions(const struct step *step, term key)
{
    list_each (argument, step->arguments)
        if (*argument && term_contains(*argument, key))
            return true;
    return step->kind == STEP_JOIN && term_contains(step->target, key);
}

enum passing { EARLIER, LATER, TO_JOIN };

/* Whether this round of ORIGIN's loop passes its element to anything, before or after the access;
   or has joined the element's thread. */
static bool has_passed_on(struct races *races, const struct origin *origin, enum passing how)
{
    const struct instance *instance = origin->instance;
    const struct step *use = instance->layout->steps[origin->position];
    if (!use)
        return false;
    uint32_t from = how == LATER ? use->position + 1 : use->loop_start;
    uint32_t below = how == LATER ? UINT32_MAX : use->position + (how == TO_JOIN);
    list_each (step, function_of(instance)->summary->steps) {
        if (step->position < from || step->position >= below || !mentions(step, origin->key))
            continue;
        const struct link *link = link_at(races->unfolding, instance, step->position);
        if (how != TO_JOIN || step->kind == STEP_JOIN ||
            (step->kind == STEP_CALL && link && link->callee->routine->may_join))
            return true;
    }
    return false;
}

/* Whether MAKER is the creator's, before the thread of USER's element starts or after it ends. */
static bool prepares_or_collects(struct races *races, const struct origin *maker,
                                 const struct origin *user)
{
    if (maker->spawn || !maker->kind || !user->spawn || !user->kind)
        return false;
    if (maker->instance == user->instance && maker->key == user->key &&
        maker->position < user->position)
        return true;
    return maker->kind == ORIGIN_COUNTER && has_passed_on(races, maker, TO_JOIN);
}

static bool is_handed_off(struct races *races, const struct access *taker,
                          const struct access *other)
{
    const struct origin *origin = &other->origin;
    if (taker->origin.kind != ORIGIN_TAKEN || taker->guards.count)
        return false;
    return origin->kind == ORIGIN_TAKEN || other->guards.count ||
           other->progress.holding & races->signals->exclusive ||
           (origin->kind == ORIGIN_COUNTER && !origin->spawn && taker->origin.is_pointer &&
            has_passed_on(races, origin, LATER) && !has_passed_on(races, origin, EARLIER));
}

/* The checker may give the first round of a loop a step of its own. */
static bool is_same_spawn(const struct link *a, const struct link *b)
{
    return a && b && a->caller == b->caller && a->call->step->insn == b->call->step->insn;
}

static bool have_own_indices(struct races *races, const struct origin *a, const struct origin *b)
{
    const struct link *x = a->indexed_by, *y = b->indexed_by;
    if (!x || !y || is_same_spawn(x, y) || (a->given && a->given == b->given))
        return false;
    return !pointers_may_meet(pointer_of(races->unfolding, x->caller, link_argument(x, 0)),
                              pointer_of(races->unfolding, y->caller, link_argument(y, 0)));
}

/* Whether the creator, in CALLER, does a share of the work by calling the threads' routine. */
static bool lends_a_hand(const struct access *caller, const struct origin *thread)
{
    if (!thread->kind || !thread->spawn || caller->origin.through || caller->visit->spawn)
        return false;
    const struct instance *at = caller->visit->instance;
    while (at->parent && function_of(at) != function_of(thread->spawn->callee))
        at = at->parent->caller;
    return function_of(at) == function_of(thread->spawn->callee);
}

bool are_each_own(struct races *races, const struct access *a, const struct access *b)
{
    const struct origin *x = &a->origin, *y = &b->origin;
    if (x->is_last_user || y->is_last_user)
        return true;
    if (x->kind && y->kind && is_same_spawn(x->spawn, y->spawn))
        return !are_neighbours(a, b);
    return have_own_indices(races, x, y) || lends_a_hand(a, y) || lends_a_hand(b, x) ||
           prepares_or_collects(races, x, y) || prepares_or_collects(races, y, x) ||
           is_handed_off(races, a, b) || is_handed_off(races, b, a);
}
