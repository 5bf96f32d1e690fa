/* A function's GIMPLE as an IR body: the instructions of each block, and then the edges with their
   tests. PHIs are added last, and only those that something wanted. */
#include "lowering.h"

namespace
{

class lowering
{
  public:
    lowering(ir_body *body, function *fn, arena *scratch)
        : m_body(body), m_fn(fn), m_scratch(scratch), m_statements(body, fn, scratch),
          m_order(fn, scratch), m_blocks(NEW_ARRAY(scratch, ir_block, last_basic_block_for_fn(fn)))
    {
    }
    void lower_in_full();
    /* False if an outline would hide something. */
    bool lower_in_outline();

  private:
    void find_moves();
    void add_cases(ir_block *lowered, gswitch *statement);
    void add_edges(ir_block *lowered, basic_block block);
    void finish();

    struct edge_move {
        edge jump;
        ir_move move;
    };
    ir_body *m_body;
    function *m_fn;
    arena *m_scratch;
    statements m_statements;
    block_order m_order;
    ir_block *m_blocks; /* By GCC's index. */
    LIST(edge_move) m_moves = {};
};

gimple *last_of(basic_block block)
{
    gimple *last = gimple_seq_last(bb_seq(block));
    return last && is_gimple_debug(last) ? gsi_stmt(gsi_last_nondebug_bb(block)) : last;
}

location_t early_return_in(basic_block block)
{
    location_t found = UNKNOWN_LOCATION;
    for (gimple *statement = bb_seq(block); statement; statement = statement->next)
        if (gimple_code(statement) == GIMPLE_PREDICT &&
            gimple_predict_predictor(statement) == PRED_TREE_EARLY_RETURN)
            found = gimple_location(statement);
    return found;
}

void lowering::find_moves()
{
    operands &values = m_statements.values;
    uint32_t var;
    while (gphi *phi = values.next_wanted_phi(&var))
        for (unsigned i = 0; i < gimple_phi_num_args(phi); i++) {
            edge from = gimple_phi_arg_edge(phi, i);
            if (m_order.number_of(from->src->index) == block_order::NOWHERE || !is_followed(from))
                continue;
            term value = values.value(gimple_phi_arg_def(phi, i));
            if (!value)
                value = term_var(values.new_var(from->src, false), nullptr);
            list_push(m_scratch, &m_moves,
                      {from, {var, value, operands::variable_of(gimple_phi_result(phi))}});
            m_order.pin(from->src->index);
        }
}

void lowering::add_cases(ir_block *lowered, gswitch *statement)
{
    for (unsigned i = gimple_switch_num_labels(statement); i-- > 0;) {
        tree label = gimple_switch_label(statement, i), low = CASE_LOW(label),
             high = CASE_HIGH(label);
        ir_edge jump = {};
        jump.target = m_order.number_of(label_to_block(m_fn, CASE_LABEL(label))->index);
        jump.is_default = !low;
        if (low)
            jump.when = {constant_of(low)->number, constant_of(high ? high : low)->number, false};
        /* An unsigned range across the sign bit is, for us, all but the numbers between its ends.
         */
        if (jump.when.low > jump.when.high)
            jump.when = {jump.when.high + 1, jump.when.low - 1, true};
        if (jump.target != block_order::NOWHERE)
            list_push(lasting(), &lowered->edges, jump);
    }
}

void lowering::add_edges(ir_block *lowered, basic_block block)
{
    gimple *last = last_of(block);
    lowered->site = last ? gimple_location(last) : UNKNOWN_LOCATION;
    if (lowered->value && gimple_code(last) == GIMPLE_SWITCH)
        return add_cases(lowered, as_a<gswitch *>(last));
    if (lowered->returns || !block->succs)
        return;
    location_t site = m_body->is_outline ? UNKNOWN_LOCATION : early_return_in(block);
    ir_edge *next = lowered->edges.at =
        (ir_edge *)arena_take(lasting(), block->succs->length() * sizeof(ir_edge));
    for (edge each : *block->succs) {
        uint32_t target =
            is_followed(each) ? m_order.number_of(each->dest->index) : block_order::NOWHERE;
        if (target != block_order::NOWHERE)
            *next++ = {target, false, {0, 0, (each->flags & EDGE_TRUE_VALUE) != 0}, site, {}};
    }
    lowered->edges.count = next - lowered->edges.at;
}

void lowering::finish()
{
    uint32_t count = m_order.blocks.count;
    ir_block *blocks = (ir_block *)arena_take(lasting(), count * sizeof(ir_block));
    for (uint32_t i = 0; i < count; i++) {
        blocks[i] = m_blocks[m_order.blocks.at[i]->index];
        add_edges(&blocks[i], m_order.blocks.at[i]);
    }
    list_each (each, m_moves)
        list_each (jump, blocks[m_order.number_of(each->jump->src->index)].edges)
            if (jump->target == m_order.number_of(each->jump->dest->index))
                list_push(lasting(), &jump->moves, each->move);
    list_each (var, m_body->vars)
        var->block = m_order.number_of(var->block);
    m_body->blocks = {blocks, count, 0};
    m_body->has_moves = m_moves.count;
    mark_bare_variables(m_fn->decl, m_body);
}

void lowering::lower_in_full()
{
    list_each (block, m_order.blocks) {
        ir_block *lowered = &m_blocks[(*block)->index];
        m_statements.lower_block(*block, lowered);
        gimple *last = last_of(*block);
        if (gswitch *choice = safe_dyn_cast<gswitch *>(last))
            lowered->value = m_statements.values.value(gimple_switch_index(choice));
        else if (gcond *test = safe_dyn_cast<gcond *>(last))
            lowered->value = m_statements.values.comparison(
                gimple_cond_code(test), gimple_cond_lhs(test), gimple_cond_rhs(test));
    }
    find_moves();
    finish();
}

bool lowering::lower_in_outline()
{
    list_each (block, m_order.blocks) {
        ir_block *lowered = &m_blocks[(*block)->index];
        if (!m_statements.outline_block(*block, lowered))
            return false;
        if (lowered->returns)
            m_order.pin((*block)->index);
    }
    find_moves();
    if (m_statements.values.has_lost_rank)
        return false;
    /* Each instruction has a variable too. */
    list_each (var, m_body->vars)
        m_order.pin(var->block);
    m_order.contract();
    list_each (block, m_order.blocks)
        if (m_order.forks(*block) && last_of(*block) &&
            !m_statements.outline_test(last_of(*block), &m_blocks[(*block)->index]))
            return false;
    finish();
    return true;
}

/* If there is no instruction to show, it does not matter how the blocks are joined. */
bool lower_as_empty(ir_body *body, function *fn, arena *scratch)
{
    statements each(body, fn, scratch);
    ir_block *only = NEW(lasting(), ir_block);
    basic_block block;
    FOR_EACH_BB_FN (block, fn)
        if (!each.outline_block(block, only) || only->insns.count)
            return false;
    body->blocks = {only, 1, 0};
    return true;
}

bool calls_only_idle(const ir_function *routine)
{
    list_each (callee, routine->mentions)
        if (!(*callee)->function->omissions.is_quiet ||
            !((*callee)->function->omissions.is_idle ||
              TREE_THIS_VOLATILE((tree)(*callee)->function->origin)))
            return false;
    return true;
}

} // namespace

void lower_body(ir_function *routine, bool in_outline)
{
    static arena *scratch = arena_new();
    function *fn = DECL_STRUCT_FUNCTION((tree)routine->origin);
    ir_body *body = routine->body;
    body->is_outline = in_outline && can_be_outlined(routine);
    if (body->is_outline && !(calls_only_idle(routine) && lower_as_empty(body, fn, scratch)))
        body->is_outline = lowering(body, fn, scratch).lower_in_outline();
    if (!body->is_outline)
        lowering(body, fn, scratch).lower_in_full();
    arena_clear(scratch);
}
