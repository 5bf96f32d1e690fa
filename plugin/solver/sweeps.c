/* Loops that lock, unlock or join every element of a collection.

   A first run finds them: a lock is still held, under a name that goes stale, when the loop goes
   round. The function is then run again with the whole range, `shard[0 ... 7].lock`, held from the
   loop's entry, where that is true of no elements, until the exit of a loop that releases it. */
#include "solver.h"

struct induction {
    term start, tested, bound;
    int64_t step;
    bool includes_bound;
};

static bool is_var(term value, uint32_t var)
{
    return value->kind == TERM_VAR && value->number == var && !value->left;
}

/* Whether VALUE is VAR plus a constant. */
static bool is_near(term value, uint32_t var, int64_t *offset)
{
    return is_var(term_split(value, offset), var);
}

static void find_start_and_step(const struct solver *solver, uint32_t var, uint32_t loop,
                                struct induction *induction)
{
    uint32_t wanted = solver->flow.blocks[loop].predecessors;
    for (uint32_t b = solver->flow.blocks[loop].loop_end + 1; wanted && b-- > 0;)
        list_each (edge, solver->body->blocks.at[b].edges) {
            wanted -= edge->target == loop;
            list_each (move, edge->moves)
                if (move->var == var && b < loop)
                    induction->start = move->value;
                else if (move->var == var &&
                         !is_near(term_value(move->value), var, &induction->step))
                    induction->step = 0;
        }
}

/* Reads the test that keeps the loop going, as `VAR + offset` against a bound. */
static bool find_bound(const struct solver *solver, uint32_t var, uint32_t loop,
                       struct induction *induction, int64_t *offset)
{
    const struct ir_block *header = &solver->body->blocks.at[loop];
    /* A test at the bottom comes after one round more. */
    const struct ir_block *latch = &solver->body->blocks.at[solver->flow.blocks[loop].loop_end];
    bool is_tested_last = latch->edges.count == 2;
    if (is_tested_last)
        header = latch;
    if (!header->value || header->edges.count != 2)
        return false;
    const struct ir_edge *stays =
        &header->edges.at[header->edges.at[0].target > solver->flow.blocks[loop].loop_end];
    bool truth = stays->when.outside;
    term test = term_bare(header->value);
    for (; term_is_operator(test, OP_NOT); test = term_bare(test->left))
        truth = !truth;
    if (test->kind != TERM_OPERATOR || test->number < OP_EQUAL || test->number > OP_BELOW)
        return false;
    bool is_left = is_near(term_value(test->left), var, offset);
    if (!is_left && !is_near(term_value(test->right), var, offset))
        return false;
    induction->bound = is_left ? test->right : test->left;
    *offset -= is_tested_last * induction->step;
    induction->includes_bound = test->number != OP_EQUAL && !truth;
    return test->number == OP_EQUAL ? !truth : (is_left == truth) == (induction->step > 0);
}

static term plus(term value, int64_t number)
{
    term sum = number ? term_operator(OP_ADD, value, term_constant(number)) : value;
    return term_is_constant(sum, &number) ? term_constant(number) : sum;
}

/* The values that INDEX takes in LOOP. */
static term range_of(struct solver *solver, struct state *state, term index, uint32_t loop)
{
    term counter = term_object(index);
    struct induction induction = {0};
    int64_t shift, tested;
    if (counter->kind != TERM_VAR || !is_near(term_value(index), counter->number, &shift))
        return NULL;
    uint32_t var = counter->number, header = block_of_var(solver, var);
    if (header < loop || header >= solver->body->blocks.count ||
        !solver->flow.blocks[header].loop_end)
        return NULL;
    find_start_and_step(solver, var, header, &induction);
    if (!induction.start || !induction.step)
        return NULL;
    if ((induction.step != 1 && induction.step != -1) ||
        !find_bound(solver, var, header, &induction, &tested))
        return term_each(NULL, NULL);
    term start = evaluate(state, induction.start), bound = evaluate(state, induction.bound);
    if (varies_in(solver, start, loop) || varies_in(solver, bound, loop))
        return term_each(NULL, NULL);
    if (induction.step > 0)
        return term_each(plus(start, shift),
                         plus(bound, shift - tested + induction.includes_bound));
    return term_each(plus(bound, shift - tested + !induction.includes_bound),
                     plus(start, shift + 1));
}

bool sweep_ordering(const struct solver *solver, const struct sweep *sweep,
                    struct ordering *ordering)
{
    term all = term_bare(sweep->hold.lock), one = term_bare(sweep->example);
    while (all->kind == one->kind && all->left && all->kind != TERM_VAR &&
           !(all->kind == TERM_INDEX && all->right->kind == TERM_EACH)) {
        all = term_bare(all->left);
        one = term_bare(one->left);
    }
    /* Of nested loops, the outer one orders. */
    while (all->kind == TERM_INDEX && one->kind == TERM_INDEX && one->right->kind == TERM_EACH) {
        all = term_bare(all->left);
        one = term_bare(one->left);
    }
    if (all->kind != TERM_INDEX || one->kind != TERM_INDEX ||
        term_object(one->right)->kind != TERM_VAR)
        return false;
    struct induction induction = {0};
    find_start_and_step(solver, term_object(one->right)->number, sweep->loop, &induction);
    *ordering = induction.step > 0 ? (struct ordering){all->right, one->right}
                                   : (struct ordering){one->right, all->right};
    return induction.step;
}

void end_count(struct solver *solver, struct state *state, uint32_t loop)
{
    term test = solver->body->blocks.at[loop].value;
    for (test = test ? term_value(test) : NULL; test && term_is_operator(test, OP_NOT);)
        test = test->left;
    if (!test || !term_is_truth(test))
        return;
    term counter = term_object(test->left);
    if (counter->kind != TERM_VAR || block_of_var(solver, counter->number) != loop)
        counter = term_object(test->right);
    if (counter->kind != TERM_VAR || block_of_var(solver, counter->number) != loop)
        return;
    struct induction induction = {0};
    int64_t tested;
    find_start_and_step(solver, counter->number, loop, &induction);
    if ((induction.step == 1 || induction.step == -1) &&
        find_bound(solver, counter->number, loop, &induction, &tested) &&
        !varies_in(solver, induction.bound, loop)) {
        term last = plus(induction.bound, induction.step * induction.includes_bound - tested);
        learn(solver, state, evaluate(state, term_operator(OP_EQUAL, counter, last)), NOT_ZERO);
    }
}

bool steps_through(const struct solver *solver, term element, uint32_t loop)
{
    if (term_is_operator(element, OP_ADD) && element->right->kind == TERM_CONSTANT)
        element = element->left;
    term counter = term_is_operator(element, OP_ADD) ? element->right : element;
    if (term_is_operator(counter, OP_MULTIPLY))
        counter = counter->left;
    struct induction induction = {0};
    if (counter->kind == TERM_VAR && !counter->left &&
        block_of_var(solver, counter->number) == loop)
        find_start_and_step(solver, counter->number, loop, &induction);
    return induction.step;
}

struct generalization {
    struct solver *solver;
    struct state *state;
    uint32_t loop;
    bool any_object;
};

static term generalize_node(term shape, void *context)
{
    const struct generalization *to = context;
    if (!varies_in(to->solver, shape, to->loop))
        return shape;
    if (shape->kind == TERM_INDEX && varies_in(to->solver, shape->right, to->loop)) {
        term range = range_of(to->solver, to->state, shape->right, to->loop);
        if (!range && to->any_object)
            range = term_each(NULL, NULL);
        return range ? term_index(term_rewrite(shape->left, generalize_node, context), range,
                                  shape->number)
                     : shape;
    }
    if (shape->kind == TERM_LOAD && shape->right)
        return term_rewrite(term_load(shape->left, NULL), generalize_node, context);
    return to->any_object && (shape->kind == TERM_VAR || shape->kind == TERM_OPERATOR)
               ? term_each(NULL, NULL)
               : NULL;
}

term generalize(struct solver *solver, struct state *state, term shape, uint32_t loop,
                bool any_object)
{
    return term_rewrite(shape, generalize_node,
                        &(struct generalization){solver, state, loop, any_object});
}

void note_sweep(struct solver *solver, struct sweep sweep)
{
    list_each (old, solver->sweeps) {
        /* An outer loop takes over what an inner one swept. */
        old->is_accounted |= old->hold.lock == sweep.example;
        if (old->kind == sweep.kind && old->loop == sweep.loop &&
            term_same(old->hold.lock, sweep.hold.lock))
            return;
    }
    solver->fuel -= solver->sweeps.count;
    list_push(solver->arena, &solver->sweeps, sweep);
}

/* Whether the index in SHAPE goes up by more than one. */
static bool skips_elements(const struct solver *solver, term shape, uint32_t loop)
{
    while (shape->left && shape->kind != TERM_INDEX && shape->kind != TERM_VAR)
        shape = shape->left;
    term counter = shape->kind == TERM_INDEX ? term_value(shape->right) : NULL;
    struct induction induction = {0};
    if (counter && counter->kind == TERM_VAR && block_of_var(solver, counter->number) == loop)
        find_start_and_step(solver, counter->number, loop, &induction);
    return induction.step > 1;
}

void note_drain(struct solver *solver, struct state *state, enum sweep_kind kind, term subject)
{
    const struct block_flow *blocks = solver->flow.blocks;
    uint32_t loop = blocks[solver->block].loop;
    /* For a[i][j], that is the loop over i. */
    for (uint32_t outer = blocks[loop].outer; outer; outer = blocks[outer].outer)
        if (varies_in(solver, generalize(solver, state, subject, loop, true), outer) &&
            !varies_in(solver, generalize(solver, state, subject, outer, false), outer))
            loop = outer;
    struct hold hold = {.lock = generalize(solver, state, subject, loop, true),
                        .site = solver->insn->site};
    if (hold.lock->traits & HAS_EACH &&
        !(kind == SWEEP_JOINS && skips_elements(solver, subject, loop)))
        note_sweep(solver, (struct sweep){.kind = kind, .loop = loop, .hold = hold});
}

bool loop_sweeps(const struct solver *solver, uint32_t loop)
{
    list_each (sweep, solver->sweeps)
        if (sweep->is_known && sweep->loop == loop)
            return true;
    return false;
}

void enter_loop(struct solver *solver, struct state *state, uint32_t loop)
{
    list_each (sweep, solver->sweeps) {
        hold_list *holds = sweep->kind == SWEEP_TAKES ? &state->holds : &state->released;
        if (sweep->is_known && sweep->loop == loop && sweep->kind <= SWEEP_GIVES_UP &&
            find_hold(NULL, *holds, sweep->hold.lock) < 0)
            list_push(solver->arena, holds, sweep->hold);
    }
}

/* The outermost range in LOCK, if its ends are known. */
static term bounded_range(term lock)
{
    for (; lock && lock->kind != TERM_VAR; lock = lock->left)
        if (lock->kind == TERM_INDEX && lock->right->kind == TERM_EACH)
            return lock->right->left ? lock->right : NULL;
    return NULL;
}

/* A - B, or 0 if that is no constant. */
static int64_t distance(term a, term b)
{
    term ends[] = {term_value(a), term_value(b)};
    uint64_t offsets[] = {0, 0};
    for (int i = 0; i < 2; i++) {
        bool is_sum = term_is_operator(ends[i], OP_ADD) && ends[i]->right->kind == TERM_CONSTANT;
        if (is_sum || ends[i]->kind == TERM_CONSTANT) {
            offsets[i] = (is_sum ? ends[i]->right : ends[i])->number;
            ends[i] = is_sum ? ends[i]->left : NULL;
        }
    }
    return ends[0] == ends[1] ? (int64_t)(offsets[0] - offsets[1]) : 0;
}

void release_range(struct solver *solver, struct state *state, uint32_t index,
                   const struct hold *released)
{
    term lock = state->holds.at[index].lock;
    term held = lock->traits & HAS_EACH ? bounded_range(lock) : NULL;
    term range = held ? bounded_range(released->lock) : NULL;
    int64_t left_below = range ? distance(range->left, held->left) : 0,
            left_above = range ? distance(held->right, range->right) : 0;
    list_each (sweep, solver->sweeps)
        sweep->is_accounted |= sweep->hold.lock == lock;
    if (left_below < 0 || left_above < 0) {
        struct finding *finding = report(solver, TAG_NOT_HELD, released->site,
                                         "release of '%s', though only '%s' is held",
                                         spell_lock(released->lock), spell_lock(lock));
        if (finding)
            tell_hold(finding, &state->holds.at[index], "was taken");
    } else if (left_below || left_above) {
        term rest = term_each(left_below ? held->left : range->right,
                              left_above ? held->right : range->left);
        list_edit(solver->arena, &state->holds, index)->lock =
            term_replace(lock, term_value(held), rest);
        return;
    }
    list_remove(solver->arena, &state->holds, index);
}

/* The two ranges need not be equal, but they must be of one collection. */
static int find_swept(const struct state *state, term pattern)
{
    for (uint32_t i = 0; i < state->holds.count; i++) {
        term lock = state->holds.at[i].lock;
        if (lock->traits & HAS_EACH && (term_covers(lock, pattern) || term_covers(pattern, lock)))
            return (int)i;
    }
    return -1;
}

static void leave_taking(struct solver *solver, struct state *state, uint32_t index,
                         bool is_complete)
{
    struct hold *hold = list_edit(solver->arena, &state->holds, index);
    term range = bounded_range(hold->lock);
    hold->gap = NULL;
    /* Left early, so nobody knows how many were taken. */
    if (range && !is_complete)
        hold->lock = term_replace(hold->lock, term_value(range), term_each(NULL, NULL));
}

static void leave_releasing(struct solver *solver, struct state *state, uint32_t index,
                            const struct hold *released, bool is_complete)
{
    /* A walk down a list may stop where the locks do, but a counted loop was meant to finish. */
    if (is_complete || !bounded_range(state->holds.at[index].lock) ||
        !bounded_range(released->lock))
        release_range(solver, state, index, released);
}

void leave_loop(struct solver *solver, struct state *state, uint32_t loop)
{
    bool is_complete =
        solver->block == loop || (solver->block == solver->flow.blocks[loop].loop_end);
    for (uint32_t i = 0; i < solver->sweeps.count; i++) {
        struct sweep sweep = solver->sweeps.at[i];
        if (!sweep.is_known || sweep.loop != loop)
            continue;
        int index = find_swept(state, sweep.hold.lock);
        if (sweep.kind == SWEEP_TAKES && index >= 0) {
            leave_taking(solver, state, (uint32_t)index, is_complete);
            /* The last round's lock is one of the range. */
            list_remove_if(solver->arena, &state->holds, hold,
                           is_complete && hold->site == sweep.hold.site &&
                               !(hold->lock->traits & HAS_EACH) &&
                               varies_in(solver, hold->lock, loop));
        } else if (sweep.kind == SWEEP_DRAINS && index >= 0)
            leave_releasing(solver, state, (uint32_t)index, &sweep.hold, is_complete);
        else if (sweep.kind == SWEEP_JOINS && is_complete)
            join_every_thread(solver, state, sweep.hold.lock);
    }
}

static void report_kept(struct solver *solver, const struct sweep *sweep)
{
    struct hold hold = sweep->hold;
    hold.lock = sweep->example;
    struct finding *finding =
        report(solver, TAG_LEAK, hold.site,
               "'%s' is taken here, and can still be held when the loop goes round",
               spell_lock(hold.lock));
    if (finding && hold.inner)
        tell_hold(finding, &hold, "was taken");
}

/* A loop that releases what it takes, on some path, was not meant to keep it on the others. */
static bool is_mistake(const struct solver *solver, const struct sweep *sweep)
{
    list_each (site, solver->released_holds)
        if (sweep->kind == SWEEP_TAKES && *site == sweep->hold.site)
            return true;
    return false;
}

bool confirm_sweeps(struct solver *solver)
{
    bool found = false;
    list_each (sweep, solver->sweeps)
        if (!sweep->is_known && !is_mistake(solver, sweep))
            found = sweep->is_known = true;
    return found;
}

void check_sweeps_end(struct solver *solver)
{
    list_each (sweep, solver->sweeps) {
        list_each (exit, solver->exits)
            sweep->is_accounted |= find_swept(*exit, sweep->hold.lock) >= 0;
        if (sweep->kind == SWEEP_TAKES && (!sweep->is_known || !sweep->is_accounted))
            report_kept(solver, sweep);
    }
}
