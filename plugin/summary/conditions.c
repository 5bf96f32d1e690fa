/* What a step keeps of the branches that lead to it: comparisons that may rank two locks, and the
   ranges of the flags that the function was given. */
#include "../solver/solver.h"

static term comparison_in(term test, term value)
{
    if (!test || (test = term_bare(test))->kind != TERM_OPERATOR)
        return NULL;
    if (test->number == value->number && term_value(test) == value)
        return test;
    term found = comparison_in(test->left, value);
    return found ? found : comparison_in(test->right, value);
}

static bool is_comparison(term value)
{
    return term_is_operator(value, OP_LESS) || term_is_operator(value, OP_BELOW);
}

/* The sign of `a - b`, or of `compare(a, b)`, orders A and B. */
static bool ordering_by_sign(const struct fact *fact, struct ordering *ordering)
{
    struct range range = fact->range;
    bool is_negative = range.outside ? range.low <= 1 && range.high == INT64_MAX : range.high <= 0;
    bool is_positive = range.outside ? range.high >= -1 && range.low == INT64_MIN : range.low >= 0;
    if (is_negative == is_positive || fact->value->kind != TERM_OPERATOR || !fact->value->right)
        return false;
    term sign = comparison_in(fact->test, fact->value);
    if (!sign)
        sign = fact->value;
    term left = term_bare(sign->left), right = term_bare(sign->right);
    int64_t factor;
    if (sign->number == OP_APPLY && term_is_operator(left, OP_APPLY))
        left = left->right;
    else if (sign->number == OP_ADD && term_is_operator(right, OP_MULTIPLY) &&
             term_is_constant(right->right, &factor) && factor == -1)
        right = right->left;
    else
        return false;
    *ordering = (struct ordering){is_negative ? left : right, is_negative ? right : left};
    return true;
}

bool ordering_of(const struct fact *fact, struct ordering *ordering)
{
    if (!is_comparison(fact->value))
        return ordering_by_sign(fact, ordering);
    bool holds = fact->range.low == 1;
    /* The test keeps the shapes, which say what was compared. */
    term test = comparison_in(fact->test, fact->value);
    if (!test)
        test = fact->value;
    *ordering =
        (struct ordering){holds ? test->left : test->right, holds ? test->right : test->left};
    return true;
}

static bool is_ordered(const struct state *state, const struct ordering *ordering)
{
    struct ordering known;
    list_each (fact, state->facts)
        if (ordering_of(fact, &known) && term_same(known.lesser, ordering->lesser) &&
            term_same(known.greater, ordering->greater))
            return true;
    return false;
}

bool shares_root(term key, term shape)
{
    if (!shape || !key || !(key->traits & shape->traits))
        return false;
    if (!key->left || key->kind == TERM_VAR)
        return term_contains(shape, key);
    return shares_root(key->left, shape) || shares_root(key->right, shape);
}

static bool bears_on(term key, const struct step *step)
{
    key = term_value(key);
    list_each (held, step->held)
        if (shares_root(key, held->lock))
            return true;
    list_each (argument, step->arguments)
        if (shares_root(key, *argument))
            return true;
    return step->kind == STEP_BLOCK && shares_root(key, step->target);
}

/* A key that the function itself changes ranks nothing. */
static bool may_rank(const struct solver *solver, const struct ordering *ordering)
{
    term a = term_bare(ordering->lesser), b = term_bare(ordering->greater);
    struct ir_decl *field = a->kind == TERM_LOAD ? term_decl(a->left) : NULL;
    if (!field || field->kind != IR_FIELD || b->kind != TERM_LOAD || term_decl(b->left) != field)
        return true;
    list_each (block, solver->body->blocks)
        list_each (insn, block->insns)
            if (insn->opcode == IR_WRITE && term_decl(insn->address) == field)
                return false;
    return true;
}

static bool is_flag(const struct solver *solver, term value)
{
    return value->kind == TERM_PARAM && value->number < solver->body->params.count &&
           solver->body->params.at[value->number]->type->kind != IR_POINTER;
}

void note_conditions(const struct solver *solver, const struct state *state, struct step *step)
{
    struct ordering ordering;
    if (step->kind == STEP_STORE || step->kind == STEP_RETURN)
        return;
    list_each (sweep, solver->sweeps)
        if (sweep->kind == SWEEP_TAKES && sweep->hold.site == step->site &&
            sweep_ordering(solver, sweep, &ordering))
            list_push(lasting(), &step->orderings, ordering);
    list_each (fact, state->facts)
        if (is_flag(solver, fact->value))
            list_push(lasting(), &step->preconditions,
                      {(uint32_t)fact->value->number, fact->range});
        else if (ordering_of(fact, &ordering) && bears_on(ordering.lesser, step) &&
                 bears_on(ordering.greater, step) && may_rank(solver, &ordering))
            list_push(lasting(), &step->orderings, ordering);
}

void weaken_conditions(const struct state *state, struct step *step)
{
    list_remove_if(lasting(), &step->orderings, ordering,
                   !((ordering->lesser->traits | ordering->greater->traits) & HAS_EACH) &&
                       !is_ordered(state, ordering));
    list_remove_if(lasting(), &step->preconditions, known,
                   !facts_imply(state, term_param(known->param), known->when));
}
