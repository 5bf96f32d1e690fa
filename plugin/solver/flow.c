/* What can be told of a body without running it: its loops, how long each variable lives, and
   which variables decide branches or name locks. A loop is taken to be all the blocks from its
   header to its last latch, which the order of blocks makes nearly exact. */
#include "solver.h"

enum use { USE_PLAIN = 0, USE_TESTED = 1, USE_RETURNED = 2, USE_KEY = 4 };

static void nest_loops(struct block_flow *blocks, uint32_t count)
{
    uint32_t loop = 0;
    for (uint32_t b = 0; b < count; b++) {
        while (loop && blocks[loop].loop_end < b)
            loop = blocks[loop].outer;
        if (blocks[b].loop_end) {
            blocks[b].outer = loop;
            for (; loop && blocks[loop].loop_end < blocks[b].loop_end; loop = blocks[loop].outer)
                blocks[loop].loop_end = blocks[b].loop_end;
            loop = b;
        }
        blocks[b].loop = loop;
        if (loop)
            blocks[b].outermost = blocks[loop].outer ? blocks[blocks[loop].outer].outermost : loop;
    }
    for (uint32_t b = count, next = count; b-- > 0; next = blocks[b].loop_end ? b : next)
        blocks[b].next_header = next;
}

void study_blocks(struct solver *solver)
{
    const struct ir_body *body = solver->body;
    uint32_t count = body->blocks.count, position = 1;
    struct block_flow *blocks = solver->flow.blocks =
        NEW_ARRAY(solver->arena, struct block_flow, count);
    bool has_loop = false;
    for (uint32_t b = 0; b < count; b++) {
        blocks[b].position = position;
        position += body->blocks.at[b].insns.count + 1;
        list_each (edge, body->blocks.at[b].edges) {
            blocks[edge->target].predecessors++;
            solver->flow.has_forks |= edge->target != b + 1;
            if (edge->target <= b) {
                blocks[edge->target].loop_end = b;
                has_loop = true;
            }
        }
    }
    solver->flow.size = position - 1;
    if (has_loop)
        nest_loops(blocks, count);
}

static void use_var(struct solver *solver, uint32_t var, uint32_t block, unsigned use)
{
    const struct block_flow *blocks = solver->flow.blocks;
    struct var_flow *flow = &solver->flow.vars[var];
    /* A use in a loop that starts after the definition may come round again. */
    if (blocks[block].loop && blocks[solver->body->vars.at[var].block].next_header <= block)
        block = blocks[blocks[block].outermost].loop_end;
    if (flow->last_use <= block)
        flow->last_use = block + 1;
    flow->is_tested |= (use & USE_TESTED) != 0;
    flow->is_returned |= (use & USE_RETURNED) != 0;
    flow->is_key |= (use & USE_KEY) != 0;
}

static inline void use_term(struct solver *solver, term shape, uint32_t block, unsigned use)
{
    /* An outline follows only the values that name locks or are tested. */
    if (use == USE_PLAIN && solver->detail == DETAIL_OUTLINE)
        return;
    for (; shape && shape->vars; shape = shape->left) {
        if (shape->kind == TERM_VAR || (shape->kind == TERM_LOAD && shape->number))
            use_var(solver, shape->number, block, use);
        if (shape->kind == TERM_LOAD)
            use &= USE_KEY;
        use_term(solver, shape->right, block, use);
    }
}

static unsigned uses_of(const struct var_flow *var)
{
    return var->is_tested * USE_TESTED | var->is_returned * USE_RETURNED | var->is_key * USE_KEY;
}

static bool does_arithmetic(const struct solver *solver, term value)
{
    value = term_bare(value);
    return value->kind == TERM_VAR ? solver->flow.vars[value->number].counts
                                   : value->kind == TERM_OPERATOR && !term_is_truth(value) &&
                                         value->number != OP_BIT_OR && value->number != OP_BIT_AND;
}

static void study_call(struct solver *solver, const struct ir_insn *call, uint32_t block)
{
    const struct effects *effects = effects_of_callee(call->address, call->type);
    const struct ir_function *callee = direct_callee(call);
    solver->flow.moved_locks |= effects->moved_locks;
    if (solver->body->is_outline && callee && callee->omissions.is_quiet && !call->passes_notable &&
        !solver->flow.vars[call->var].is_key)
        return;
    solver->flow.concerns_locks |= effects->concerns_locks;
    solver->flow.tears_down |= effects->tears_down;
    solver->flow.may_branch_locks |= !is_neutral(effects);
    if (effects->concerns_locks && effects->outcomes.count > 1)
        solver->flow.attempts |= UINT32_C(1) << call->var % 32;
    bool minds_arguments = effects->lock_params || solver->detail > DETAIL_OUTLINE;
    for (uint32_t i = 0; minds_arguments && i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        bool is_key = i < 32 && effects->lock_params >> i & 1;
        use_term(solver, argument, block, is_key ? USE_KEY : USE_PLAIN);
    }
    study_detail(solver, call, effects);
}

static void study_insn(struct solver *solver, const struct ir_insn *insn, uint32_t block)
{
    unsigned use = USE_PLAIN;
    if (insn->opcode == IR_CALL) {
        /* Each pointer that may be the one called has its own contract. */
        bool is_chosen = term_bare(insn->address)->kind == TERM_VAR;
        if (is_chosen)
            need_detail(solver, DETAIL_BODY);
        study_call(solver, insn, block);
        use_term(solver, insn->address, block, is_chosen ? USE_KEY : USE_PLAIN);
        return;
    }
    if (insn->opcode == IR_SELECT) {
        use = uses_of(&solver->flow.vars[insn->var]);
        list_each (argument, insn->arguments)
            use_term(solver, *argument, block, use);
    } else if (insn->opcode != IR_FORGET && lies_in_guarded_data(insn->address)) {
        solver->flow.concerns_locks = true;
        use = USE_KEY;
    }
    solver->flow.vars[insn->var].is_read = insn->opcode == IR_READ;
    solver->flow.tears_down |= insn->opcode == IR_WRITE && lock_overwritten(insn, insn->address);
    use_term(solver, insn->address, block, use);
    use_term(solver, insn->value, block, insn->opcode == IR_SELECT ? USE_TESTED : USE_PLAIN);
}

static void note_walk(struct var_flow *var, term start)
{
    struct ir_type *pointee = term_pointee(start);
    if (pointee && !type_is_record(pointee) && term_object(start)->kind == TERM_PARAM &&
        !term_decl(start))
        var->walks_from = term_object(start);
}

static OUT_OF_LINE void study_edge(struct solver *solver, const struct ir_edge *edge, uint32_t b)
{
    list_each (move, edge->moves) {
        struct var_flow *var = &solver->flow.vars[move->var];
        var->counts |= does_arithmetic(solver, move->value);
        term value = term_bare(move->value);
        var->is_changed_in_loop |=
            edge->target <= b && !(value->kind == TERM_VAR && value->number == move->var);
        if (solver->flow.blocks[edge->target].loop_end && move->value->traits & HAS_PARAM)
            note_walk(var, move->value);
        use_term(solver, move->value, b, uses_of(var));
    }
}

static bool minds_moves(const struct solver *solver)
{
    return solver->body->has_moves &&
           (solver->detail > DETAIL_OUTLINE || solver->flow.concerns_locks);
}

static inline void study_moves(struct solver *solver, uint32_t b)
{
    list_each (edge, solver->body->blocks.at[b].edges)
        if (edge->moves.count)
            study_edge(solver, edge, b);
}

/* Whether TEST says no more than that something in memory is within a range. */
static bool only_tests_memory(term test)
{
    while (term_is_operator(test = term_bare(test), OP_NOT))
        test = test->left;
    if (term_is_operator(test, OP_BOTH) || term_is_operator(test, OP_EITHER))
        return only_tests_memory(test->left) && only_tests_memory(test->right);
    bool may_rank = (term_is_operator(test, OP_LESS) || term_is_operator(test, OP_BELOW)) &&
                    (test->left->traits && test->right->traits);
    return test->traits & HAS_LOAD && !may_rank;
}

/* Short of judging, what memory holds is of use only to tell apart paths with different locks. */
static void study_test(struct solver *solver, term test, uint32_t b)
{
    solver->flow.may_branch_locks = true;
    const struct effects *earlier = solver->function->effects;
    bool may_skip = solver->detail == DETAIL_BODY ||
                    (solver->detail == DETAIL_EFFECTS && earlier && !earlier->concerns_locks);
    if (may_skip && !solver->function->minds_tests && only_tests_memory(test))
        solver->flow.skips_tests = solver->flow.blocks[b].is_test_skipped = true;
    else
        use_term(solver, test, b, USE_TESTED);
}

static bool may_choose(const struct solver *solver)
{
    struct ir_type *result = type_target(solver->function->decl->type);
    unsigned alike = 0;
    if (solver->detail < DETAIL_EFFECTS || result->kind != IR_POINTER)
        return false;
    list_each (param, solver->body->params)
        alike += (*param)->type->kind == IR_POINTER &&
                 type_target((*param)->type) == type_target(result);
    return alike > 1 && has_lock_within(type_target(result));
}

/* Twice more through the loops, for what goes round them: forwards, and backwards. */
static void study_rounds(struct solver *solver)
{
    uint32_t count = solver->body->blocks.count;
    for (uint32_t b = 0; b < count; b++)
        if (solver->flow.blocks[b].loop)
            study_moves(solver, b);
    for (uint32_t b = count; b-- > 0;)
        if (solver->flow.blocks[b].loop)
            study_moves(solver, b);
}

void study_flow(struct solver *solver)
{
    const struct ir_body *body = solver->body;
    struct flow *flow = &solver->flow;
    uint32_t count = body->blocks.count;
    flow->vars = NEW_ARRAY(solver->arena, struct var_flow, body->vars.count);
    flow->concerns_locks = solver->contract && solver->contract->clauses.count;
    flow->moved_locks = body->moved_locks;
    flow->chooses = may_choose(solver);
    study_blocks(solver);
    for (uint32_t b = count; b-- > 0;) {
        const struct ir_block *block = &body->blocks.at[b];
        if (block->returns)
            use_term(solver, block->value, b, USE_RETURNED | flow->chooses * USE_KEY);
        else if (block->value)
            study_test(solver, block->value, b);
        if (minds_moves(solver))
            study_moves(solver, b);
        for (uint32_t i = block->insns.count; i-- > 0;)
            study_insn(solver, &block->insns.at[i], b);
    }
    if (minds_moves(solver))
        study_rounds(solver);
    if (body->is_outline && flow->concerns_locks)
        restore_calls(solver);
}

/* Notes that BLOCK tests each thing in VALUE, and returns the last block to test any of them. */
static uint32_t last_test_of(struct map *last_tests, term value, uint32_t block)
{
    if (value->kind == TERM_CONSTANT)
        return 0;
    if (term_is_truth(value)) {
        uint32_t left = last_test_of(last_tests, value->left, block);
        uint32_t right = value->right ? last_test_of(last_tests, value->right, block) : 0;
        return left > right ? left : right;
    }
    void **slot = map_slot(last_tests, value);
    if (!*slot)
        *slot = (void *)(uintptr_t)block;
    return (uint32_t)(uintptr_t)*slot;
}

void study_retests(struct solver *solver)
{
    struct map *last_tests = map_new(solver->arena);
    struct block_flow *blocks = solver->flow.blocks;
    for (uint32_t b = solver->body->blocks.count; b-- > 0;) {
        const struct ir_block *block = &solver->body->blocks.at[b];
        if (!block->value || block->returns)
            continue;
        uint32_t last = last_test_of(last_tests, term_value(block->value), b);
        /* A caller, or the contract, may test a parameter again. */
        if (block->value->traits & HAS_PARAM && solver->is_ambiguous)
            last = solver->body->blocks.count;
        else if (last > b && blocks[last].loop)
            last = blocks[blocks[last].outermost].loop_end;
        blocks[b].retested_until = last > b ? last : 0;
    }
}
