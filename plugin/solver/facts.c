/* What the branches taken say about values: ranges of integers, and comparisons kept whole.
   It is no theorem prover. It only has to see that a test repeats, or follows from, an earlier one.
 */
#include "solver.h"

enum { MOST_FACTS = 32 };

/* With a solver, facts are added; without, they are only tried. */
struct learner {
    struct solver *solver;
    struct state *state;
};

static bool admit(const struct learner *learner, term value, struct range range);

static bool contains(struct range range, int64_t number)
{
    return (number >= range.low && number <= range.high) != range.outside;
}

static struct range bounds_of(const struct state *state, term value, struct range bounds)
{
    list_each (fact, state->facts)
        if (fact->value == value && !fact->range.outside) {
            bounds.low = fact->range.low > bounds.low ? fact->range.low : bounds.low;
            bounds.high = fact->range.high < bounds.high ? fact->range.high : bounds.high;
        }
    for (bool trimmed = true; trimmed && bounds.low <= bounds.high;) {
        trimmed = false;
        list_each (fact, state->facts) {
            if (fact->value != value || !fact->range.outside)
                continue;
            bool cuts_low = !contains(fact->range, bounds.low);
            bool cuts_high = !contains(fact->range, bounds.high);
            if (cuts_low && cuts_high)
                return (struct range){1, 0, false};
            if (cuts_low)
                bounds.low = fact->range.high + 1;
            if (cuts_high)
                bounds.high = fact->range.low - 1;
            trimmed |= cuts_low || cuts_high;
        }
    }
    return bounds;
}

/* Small enough that adding it cannot have wrapped, at any width. */
static bool is_small(int64_t number)
{
    return number > -(INT64_C(1) << 30) && number < INT64_C(1) << 30;
}

static bool is_small_sum(term value)
{
    return term_is_operator(value, OP_ADD) && value->right->kind == TERM_CONSTANT &&
           is_small(value->right->number);
}

struct range facts_bounds(const struct state *state, term value)
{
    value = term_value(value);
    if (value->kind == TERM_CONSTANT)
        return (struct range){value->number, value->number, false};
    if (is_small_sum(value)) {
        struct range base = facts_bounds(state, value->left);
        int64_t added = value->right->number;
        return bounds_of(
            state, value,
            (struct range){
                is_small(base.low) ? base.low + added : INT64_MIN,
                is_small(base.high) && is_small(base.low) ? base.high + added : INT64_MAX, false});
    }
    return bounds_of(state, value,
                     term_is_truth(value) ? (struct range){0, 1, false}
                                          : (struct range){INT64_MIN, INT64_MAX, false});
}

static bool may_be_in(const struct state *state, term value, struct range range)
{
    if (!range.outside) {
        struct range bounds = bounds_of(state, value, range);
        return bounds.low <= bounds.high;
    }
    struct range bounds = facts_bounds(state, value);
    return bounds.low < range.low || bounds.high > range.high;
}

static bool holds_own_lock(const struct state *state)
{
    list_each (hold, state->holds)
        if (!hold->from_caller && !hold->is_asserted)
            return true;
    return false;
}

/* The oldest fact that nothing can ask about goes, or else the oldest that decides nothing. */
static void make_room(struct solver *solver, struct state *state)
{
    const struct fact *least = NULL;
    list_each (fact, state->facts) {
        if (fact->is_decisive && !is_in_use(solver, state, fact->value, solver->block)) {
            least = fact;
            break;
        }
        if (!least && !fact->is_decisive)
            least = fact;
    }
    if (least)
        list_remove(solver->arena, &state->facts, (uint32_t)(least - state->facts.at));
    solver->fuel -= state->facts.count / MOST_FACTS;
}

static void add_fact(struct solver *solver, struct state *state, term value, struct range range)
{
    if (state->facts.count >= MOST_FACTS)
        make_room(solver, state);
    struct fact fact = solver->origin;
    fact.value = value;
    fact.range = range;
    fact.epoch = solver->insn && solver->insn->opcode != IR_SELECT ? 0 : state->epoch;
    fact.is_under_lock |= value->traits & HAS_LOAD && holds_own_lock(state);
    list_push(solver->arena, &state->facts, fact);
}

static bool admit_whole(const struct learner *learner, term value, struct range range)
{
    if (!may_be_in(learner->state, value, range))
        return false;
    if (learner->solver && may_be_in(learner->state, value, range_negated(range)))
        add_fact(learner->solver, learner->state, value, range);
    return true;
}

static bool admit_truth_of(const struct learner *learner, term value, bool truth)
{
    return admit(learner, value, truth ? NOT_ZERO : ZERO);
}

/* The values of X for which `X op BOUND` holds. */
static struct range range_under(enum term_operator_kind op, int64_t bound)
{
    if (op == OP_EQUAL)
        return (struct range){bound, bound, false};
    if (op == OP_LESS)
        return (struct range){bound, INT64_MAX, true};
    if (bound == 0)
        return (struct range){INT64_MIN, INT64_MAX, true};
    return bound > 0 ? (struct range){0, bound - 1, false} : (struct range){bound, -1, true};
}

/* The values of X for which `BOUND op X` holds. */
static struct range range_over(enum term_operator_kind op, int64_t bound)
{
    if (op == OP_LESS)
        return (struct range){INT64_MIN, bound, true};
    if (bound == -1)
        return (struct range){INT64_MIN, INT64_MAX, true};
    return bound >= 0 ? (struct range){0, bound, true} : (struct range){bound + 1, -1, false};
}

static bool is_known(const struct state *state, enum term_operator_kind op, term a, term b,
                     bool truth)
{
    list_each (fact, state->facts) {
        term value = fact->value;
        if (term_is_operator(value, op) && contains(fact->range, 1) == truth &&
            ((value->left == a && value->right == b) ||
             (op == OP_EQUAL && value->left == b && value->right == a)))
            return true;
    }
    return false;
}

static bool is_known_less(const struct state *state, term a, term b, bool truth)
{
    return is_known(state, OP_LESS, a, b, truth) || is_known(state, OP_BELOW, a, b, truth);
}

/* Exactly one of a < b, a == b and b < a holds. */
static bool admit_comparison(const struct learner *learner, term value, bool truth)
{
    const struct state *state = learner->state;
    term a = value->left, b = value->right;
    bool is_equality = value->number == OP_EQUAL;
    if (truth &&
        (is_known_less(state, b, a, true) ||
         (is_equality ? is_known_less(state, a, b, true) : is_known(state, OP_EQUAL, a, b, true))))
        return false;
    if (!truth && !is_equality && is_known(state, value->number, b, a, false) &&
        !admit_truth_of(learner, term_value(term_operator(OP_EQUAL, a, b)), true))
        return false;
    return admit_whole(learner, value, (struct range){truth, truth, false});
}

static bool admit_truth(const struct learner *learner, term value, bool truth)
{
    term left = value->left, right = value->right;
    if (value->number == OP_NOT)
        return admit_truth_of(learner, left, !truth);
    if (value->number == OP_BOTH || value->number == OP_EITHER) {
        if (truth == (value->number == OP_BOTH))
            return admit_truth_of(learner, left, truth) && admit_truth_of(learner, right, truth) &&
                   may_be_in(learner->state, value, (struct range){truth, truth, false});
        struct learner trial = {NULL, learner->state};
        if (!admit_truth_of(&trial, left, truth))
            return admit_truth_of(learner, right, truth);
        if (!admit_truth_of(&trial, right, truth))
            return admit_truth_of(learner, left, truth);
        return admit_whole(learner, value, (struct range){truth, truth, false});
    }
    if (left->kind != TERM_CONSTANT && right->kind != TERM_CONSTANT)
        return admit_comparison(learner, value, truth);
    bool is_under = right->kind == TERM_CONSTANT;
    struct range range = is_under ? range_under(value->number, right->number)
                                  : range_over(value->number, left->number);
    return admit(learner, is_under ? left : right, truth ? range : range_negated(range));
}

static bool leads_to_own_lock(const struct state *state, term value)
{
    list_each (hold, state->holds)
        if (!hold->from_caller &&
            (term_value(hold->lock) == value || term_object(hold->lock) == value))
            return true;
    return false;
}

static bool admit(const struct learner *learner, term value, struct range range)
{
    if (value->kind == TERM_CONSTANT)
        return contains(range, value->number);
    bool is_null = !range.outside && !range.low && !range.high;
    if (value->kind == TERM_GLOBAL || value->kind == TERM_LOCAL)
        return !is_null;
    if (is_null && leads_to_own_lock(learner->state, value))
        return false;
    if (term_is_truth(value)) {
        bool may_be_true = contains(range, 1), may_be_false = contains(range, 0);
        return may_be_true == may_be_false ? may_be_true : admit_truth(learner, value, may_be_true);
    }
    if (is_small_sum(value) && is_small(range.low) && is_small(range.high)) {
        int64_t added = value->right->number;
        return admit(learner, value->left,
                     (struct range){range.low - added, range.high - added, range.outside});
    }
    if (term_is_operator(value, OP_MULTIPLY) && value->right->kind == TERM_CONSTANT &&
        value->right->number == -1 && range.low != INT64_MIN)
        return admit(learner, value->left,
                     (struct range){range.high == INT64_MAX ? INT64_MIN : -range.high, -range.low,
                                    range.outside});
    return admit_whole(learner, value, range);
}

bool facts_allow(const struct state *state, term value, struct range range)
{
    return admit(&(struct learner){NULL, (struct state *)state}, term_value(value), range);
}

bool learn(struct solver *solver, struct state *state, term value, struct range range)
{
    return admit(&(struct learner){solver, state}, term_value(value), range);
}

/* When it optimises, the front end turns `a && b` into one test. Parting it again keeps the paths
   the same at every level. */
void learn_each_way(struct solver *solver, struct state *state, term value, struct range range,
                    state_list *ways)
{
    value = term_value(value);
    bool truth = contains(range, 1), is_test = truth != contains(range, 0);
    if (is_test && term_is_operator(value, OP_NOT) && term_is_truth(value->left)) {
        learn_each_way(solver, state, value->left, truth ? ZERO : NOT_ZERO, ways);
    } else if (is_test &&
               (term_is_operator(value, OP_BOTH) || term_is_operator(value, OP_EITHER))) {
        struct range deciding = value->number == OP_BOTH ? ZERO : NOT_ZERO;
        state_list undecided = {0};
        if (truth == (value->number == OP_EITHER))
            learn_each_way(solver, state_copy(solver->arena, state), value->left, deciding, ways);
        learn_each_way(solver, state, value->left, range_negated(deciding), &undecided);
        list_each (way, undecided)
            learn_each_way(solver, *way, value->right, range, ways);
    } else if (learn(solver, state, value, range)) {
        list_push(solver->arena, ways, state);
    }
}

/* `a->id < b->id`: a field that tells two objects apart is taken not to change unseen. */
static bool compares_keys(const struct fact *fact)
{
    struct ordering keys;
    if (!ordering_of(fact, &keys))
        return false;
    term a = term_bare(keys.lesser), b = term_bare(keys.greater);
    const struct ir_decl *key =
        a->kind == TERM_LOAD && b->kind == TERM_LOAD ? term_decl(a->left) : NULL;
    return key && key == term_decl(b->left) && !key->is_atomic && !key->discipline;
}

void forget_facts_on(struct solver *solver, struct state *state, term value)
{
    list_remove_if(solver->arena, &state->facts, fact,
                   !fact->is_decisive && fact->epoch != state->epoch &&
                       term_contains(fact->value, value) && !compares_keys(fact));
}
