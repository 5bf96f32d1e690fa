/* A function's GIMPLE as an IR body: an instruction for each load, store and call, and the edges
   with their tests. PHIs are added last, and only those that something wanted. */
#include "adapter.h"

#define UNREACHED UINT32_MAX

namespace
{

bool any_local_is_annotated()
{
    static unsigned seen;
    static bool is_any;
    for (; seen < annotated_decls().length(); seen++)
        is_any |= VAR_P(annotated_decls()[seen]) && !is_global_var(annotated_decls()[seen]);
    return is_any;
}

class lowering
{
  public:
    lowering(ir_function *routine, function *fn, const vec<uint32_t> &block_numbers)
        : m_fn(fn), m_body(routine->body), m_numbers(block_numbers),
          m_operands(routine, fn, block_numbers), m_rebinds(find_rebinds(fn))
    {
    }
    ~lowering()
    {
        delete m_rebinds;
    }
    void copy_params(tree decl);
    /* False if an outline would hide something. */
    bool lower_block(basic_block block);
    void add_moves();

  private:
    ir_insn *add(ir_opcode opcode, location_t site, tree result);
    ir_insn *access(ir_opcode opcode, tree reference, tree result);
    void read_bits(tree result, tree reference);
    void lower_assignment(gassign *assignment);
    void outline_assignment(gassign *assignment);
    void outline_test(ir_block *lowered, gimple *test);
    void note_store(tree target);
    void lower_select(gassign *assignment);
    void lower_call(gcall *call);
    void lower_asm(gasm *statement);
    void lower_exit(basic_block block, gimple *last, location_t early_return);
    term argument(tree operand);
    void add_note(ir_opcode opcode, tree pointer);
    void note_rebind(bool is_after);
    void note_assignment();

    function *m_fn;
    ir_body *m_body;
    const vec<uint32_t> &m_numbers;
    operands m_operands;
    rebind_map *m_rebinds;
    bool m_has_annotated_variables = any_local_is_annotated();
    basic_block m_block = nullptr;
    gimple *m_statement = nullptr;
    bool m_hides = false;
    auto_vec<ir_insn, 64> m_insns;
};

bool is_memory(tree operand)
{
    return DECL_P(operand) ||
           (REFERENCE_CLASS_P(operand) && TREE_CODE(get_base_address(operand)) != SSA_NAME);
}

/* OpenMP passes a region's variables in a struct of its own making, whose fields bear their names.
 */
bool is_shared_variable(tree reference)
{
    return flag_openmp && TREE_CODE(reference) == COMPONENT_REF &&
           TYPE_ARTIFICIAL(DECL_CONTEXT(TREE_OPERAND(reference, 1)));
}

/* When GCC 11 folds a memcpy into a load and a store, only the store gets its location. */
location_t nearest_location(gimple *statement)
{
    return gimple_location(gimple_has_location(statement) || !statement->next ? statement
                                                                              : statement->next);
}

} // namespace

ir_insn *lowering::add(ir_opcode opcode, location_t site, tree result)
{
    ir_insn *insn = m_insns.safe_push(ir_insn());
    insn->opcode = opcode;
    insn->site = site;
    insn->is_unchecked = is_marked(MARK_UNCHECKED, site);
    insn->var = m_operands.new_var(m_block, result && POINTER_TYPE_P(TREE_TYPE(result)));
    return insn;
}

ir_insn *lowering::access(ir_opcode opcode, tree reference, tree result)
{
    term address = m_operands.address(reference);
    if (!address)
        return nullptr;
    location_t site =
        EXPR_HAS_LOCATION(reference) ? EXPR_LOCATION(reference) : nearest_location(m_statement);
    ir_insn *insn = add(opcode, site, result);
    bool is_named = DECL_P(reference) || TREE_CODE(reference) == COMPONENT_REF;
    insn->address = address;
    insn->type = is_named ? address->decl->type : type_of(TREE_TYPE(reference));
    insn->size = insn->type->size;
    insn->is_volatile = TREE_THIS_VOLATILE(reference);
    /* In `RT_UNCHECKED (n) += 1` the statement is outside; in a folded `*p`, only it is inside. */
    insn->is_unchecked |= site != gimple_location(m_statement) &&
                          is_marked(MARK_UNCHECKED, gimple_location(m_statement));
    return insn;
}

/* The bits of WORD that its one use keeps, perhaps after a change of sign. */
static uint64_t bits_wanted(tree word)
{
    use_operand_p use;
    gimple *user;
    if (TREE_CODE(word) != SSA_NAME || !single_imm_use(word, &use, &user) ||
        !is_gimple_assign(user))
        return UINT64_MAX;
    tree result = gimple_assign_lhs(user);
    if (CONVERT_EXPR_CODE_P(gimple_assign_rhs_code(user)) &&
        tree_nop_conversion_p(TREE_TYPE(result), TREE_TYPE(word)))
        return bits_wanted(result);
    return gimple_assign_rhs_code(user) == BIT_AND_EXPR &&
                   TREE_CODE(gimple_assign_rhs2(user)) == INTEGER_CST
               ? TREE_INT_CST_LOW(gimple_assign_rhs2(user))
               : UINT64_MAX;
}

/* The front end reads neighbouring fields in one go, and masks out those it does not want. */
void lowering::read_bits(tree result, tree reference)
{
    term object = m_operands.address(TREE_OPERAND(reference, 0));
    uint64_t bits = tree_to_uhwi(TREE_OPERAND(reference, 1)),
             position = tree_to_uhwi(TREE_OPERAND(reference, 2));
    uint64_t mask = bits_wanted(result), bytes = CEIL(bits, 8);
    if (!object || bytes > 8)
        return;
    for (uint64_t byte = 0; byte < bytes; byte++)
        if (mask >> 8 * (BYTES_BIG_ENDIAN ? bytes - 1 - byte : byte) & 0xff) {
            ir_insn *insn = add(IR_READ, gimple_location(m_statement), NULL_TREE);
            insn->address = term_offset(object, term_constant(position / 8 + byte));
            insn->size = 1;
        }
    /* The word as a whole is at an address that no field has. */
    ir_insn *insn = add(IR_READ, gimple_location(m_statement), result);
    insn->address = term_operator(OP_BITS, object, term_constant(position + (bits << 40)));
    m_operands.define(result, term_read(insn->address, insn->var));
}

void lowering::lower_select(gassign *assignment)
{
    tree result = gimple_assign_lhs(assignment), a = gimple_assign_rhs1(assignment),
         b = gimple_assign_rhs2(assignment);
    term test = m_operands.comparison(LT_EXPR, a, b);
    if (!test)
        return;
    bool is_min = gimple_assign_rhs_code(assignment) == MIN_EXPR;
    term_list choices = {};
    list_push(lasting(), &choices, m_operands.value(is_min ? a : b));
    list_push(lasting(), &choices, m_operands.value(is_min ? b : a));
    ir_insn *insn = add(IR_SELECT, gimple_location(assignment), result);
    insn->value = test;
    insn->arguments = choices;
    m_operands.define(result, term_var(insn->var, nullptr));
}

void lowering::lower_assignment(gassign *assignment)
{
    tree target = gimple_assign_lhs(assignment), source = gimple_assign_rhs1(assignment);
    tree_code code = gimple_assign_rhs_code(assignment);
    if (code == MIN_EXPR || code == MAX_EXPR)
        return lower_select(assignment);
    if (!gimple_vuse(assignment) && !gimple_assign_load_p(assignment))
        return;
    if (gimple_clobber_p(assignment)) {
        if (VAR_P(target) && AGGREGATE_TYPE_P(TREE_TYPE(target)) && bb_loop_depth(m_block))
            access(IR_FORGET, target, NULL_TREE);
        return;
    }
    bool defines = TREE_CODE(target) == SSA_NAME;
    if (defines && code == BIT_FIELD_REF && is_memory(source))
        return read_bits(target, source);
    ir_insn *read = is_memory(source) ? access(IR_READ, source, target) : nullptr;
    term value = !read ? nullptr
                 : read->address->weight < TERM_WEIGHT_LIMIT / 2
                     ? term_read(read->address, read->var)
                     : term_var(read->var, nullptr);
    if (defines) {
        if (value && is_shared_variable(source))
            value = term_named(value, read->address->decl);
        if (value)
            m_operands.define(target, value);
        return;
    }
    if (!read)
        value = code == CONSTRUCTOR ? term_constant(0) : m_operands.value(source);
    if (ir_insn *write = access(IR_WRITE, target, NULL_TREE))
        write->value = value;
}

void lowering::note_store(tree target)
{
    if (!target || TREE_CODE(target) == SSA_NAME ||
        (!POINTER_TYPE_P(TREE_TYPE(target)) && !AGGREGATE_TYPE_P(TREE_TYPE(target))))
        return;
    tree base = get_base_address(target), place = target;
    if (DECL_P(base) && !is_global_var(base))
        return;
    while (TREE_CODE(place) == ARRAY_REF)
        place = TREE_OPERAND(place, 0);
    if (TREE_CODE(place) == COMPONENT_REF)
        place = TREE_OPERAND(place, 1);
    m_body->moved_locks |=
        locks_moved_by(type_of(TREE_TYPE(target)), DECL_P(place) ? decl_of(place) : nullptr);
}

void lowering::outline_assignment(gassign *assignment)
{
    tree target = gimple_assign_lhs(assignment), source = gimple_assign_rhs1(assignment);
    if (!gimple_vuse(assignment)) {
        tree_code code = gimple_assign_rhs_code(assignment);
        if (TREE_CODE(source) == ADDR_EXPR)
            m_hides |= outline_hides(assignment);
        else if (code == MIN_EXPR || code == MAX_EXPR || (code >= LT_EXPR && code <= GE_EXPR))
            m_hides |= may_rank_locks(source, gimple_assign_rhs2(assignment));
        return;
    }
    if (gimple_clobber_p(assignment))
        return;
    m_hides |= outline_hides(assignment);
    if ((TREE_CODE(target) != SSA_NAME && may_reach_annotated(target)) ||
        (is_memory(source) && may_reach_annotated(source)))
        lower_assignment(assignment);
}

void lowering::outline_test(ir_block *lowered, gimple *test)
{
    tree left = gimple_cond_lhs(test), right = gimple_cond_rhs(test);
    tree_code code = gimple_cond_code(test);
    if (TREE_CODE(right) == INTEGER_CST && is_number_param(left))
        lowered->value = m_operands.comparison(code, left, right);
    else if (code != EQ_EXPR && code != NE_EXPR)
        m_hides |= may_rank_locks(left, right);
}

/* A struct passed or returned by value is known by its address, if it is our own copy. */
term lowering::argument(tree operand)
{
    if (!is_memory(operand))
        return m_operands.value(operand);
    ir_insn *read = access(IR_READ, operand, NULL_TREE);
    return read && read->address->kind == TERM_LOCAL ? read->address : nullptr;
}

bool is_instrumentation(gimple *statement)
{
    if (!(flag_instrument_function_entry_exit || flag_sanitize) || !statement ||
        !is_gimple_call(statement))
        return false;
    tree callee = gimple_call_fndecl(statement);
    if (!callee || !fndecl_built_in_p(callee, BUILT_IN_NORMAL))
        return false;
    built_in_function code = DECL_FUNCTION_CODE(callee);
    return code == BUILT_IN_PROFILE_FUNC_ENTER || code == BUILT_IN_PROFILE_FUNC_EXIT ||
           code == BUILT_IN_OBJECT_SIZE || code == BUILT_IN_DYNAMIC_OBJECT_SIZE ||
           (code > BEGIN_SANITIZER_BUILTINS && code < END_SANITIZER_BUILTINS);
}

void lowering::lower_call(gcall *call)
{
    if (gimple_call_internal_p(call) || is_instrumentation(call))
        return;
    tree result = gimple_call_lhs(call);
    term callee = m_operands.value(gimple_call_fn(call));
    unsigned count = gimple_call_num_args(call);
    term_list arguments = {count ? NEW_ARRAY(lasting(), term, count) : nullptr, count, 0};
    bool passes_annotated = false;
    for (unsigned i = 0; i < count; i++) {
        tree passed = gimple_call_arg(call, i);
        if (!m_body->is_outline || shows_in_outline(passed, callee))
            arguments.at[i] = argument(passed);
        if (!m_body->is_outline || !POINTER_TYPE_P(TREE_TYPE(passed)))
            continue;
        passes_annotated |= is_annotated_address(passed);
        m_hides |= TREE_CODE(TREE_TYPE(TREE_TYPE(passed))) == FUNCTION_TYPE &&
                   TREE_CODE(passed) != INTEGER_CST;
    }
    /* A nested function gets its parent's frame as one argument more. */
    if (gimple_call_chain(call))
        list_push(lasting(), &arguments, m_operands.value(gimple_call_chain(call)));
    ir_insn *insn = add(IR_CALL, gimple_location(call), result);
    insn->passes_annotated = passes_annotated;
    insn->has_result = result;
    insn->address = callee ? callee : term_var(insn->var, term_constant(0));
    insn->arguments = arguments;
    bool is_direct = insn->address->kind == TERM_GLOBAL && insn->address->decl->kind == IR_ROUTINE;
    insn->type = is_direct ? callee->decl->type : type_of(gimple_call_fntype(call));
    if (!result)
        return;
    term value = term_var(insn->var, nullptr);
    if (TREE_CODE(result) == SSA_NAME && !m_body->is_outline)
        insn->name = operands::variable_of(result);
    if (TREE_CODE(result) == SSA_NAME)
        m_operands.define(result, is_direct ? term_named(value, callee->decl) : value);
    else if (ir_insn *write = access(IR_WRITE, result, NULL_TREE))
        write->value = AGGREGATE_TYPE_P(TREE_TYPE(result)) ? term_load(value, nullptr) : value;
}

void lowering::lower_asm(gasm *statement)
{
    for (unsigned i = 0; i < gimple_asm_ninputs(statement); i++)
        if (is_memory(TREE_VALUE(gimple_asm_input_op(statement, i))))
            access(IR_READ, TREE_VALUE(gimple_asm_input_op(statement, i)), NULL_TREE);
    for (unsigned i = 0; i < gimple_asm_noutputs(statement); i++)
        if (is_memory(TREE_VALUE(gimple_asm_output_op(statement, i))))
            access(IR_WRITE, TREE_VALUE(gimple_asm_output_op(statement, i)), NULL_TREE);
}

static void add_cases(ir_block *lowered, function *fn, gswitch *statement,
                      const vec<uint32_t> &numbers)
{
    for (unsigned i = gimple_switch_num_labels(statement); i-- > 0;) {
        tree label = gimple_switch_label(statement, i), low = CASE_LOW(label),
             high = CASE_HIGH(label);
        ir_edge jump = {};
        jump.target = numbers[label_to_block(fn, CASE_LABEL(label))->index];
        jump.is_default = !low;
        if (low)
            jump.when = {constant_of(low)->number, constant_of(high ? high : low)->number, false};
        /* An unsigned range across the sign bit is, for us, all but the numbers between its ends.
         */
        if (jump.when.low > jump.when.high)
            jump.when = {jump.when.high + 1, jump.when.low - 1, true};
        list_push(lasting(), &lowered->edges, jump);
    }
}

void lowering::lower_exit(basic_block block, gimple *last, location_t early_return)
{
    ir_block *lowered = &m_body->blocks.at[m_numbers[block->index]];
    enum gimple_code code = last ? gimple_code(last) : GIMPLE_NOP;
    lowered->site = last ? gimple_location(last) : 0;
    if (code == GIMPLE_RETURN) {
        tree result = gimple_return_retval(as_a<greturn *>(last));
        lowered->returns = true;
        m_hides |= m_body->is_outline && result && outline_hides_result(result);
        if (result && (!m_body->is_outline || is_memory(result)))
            lowered->value = argument(result);
    } else if (code == GIMPLE_SWITCH) {
        tree index = gimple_switch_index(as_a<gswitch *>(last));
        lowered->value =
            !m_body->is_outline || is_number_param(index) ? m_operands.value(index) : nullptr;
        return add_cases(lowered, m_fn, as_a<gswitch *>(last), m_numbers);
    } else if (code == GIMPLE_COND && m_body->is_outline) {
        outline_test(lowered, last);
    } else if (code == GIMPLE_COND) {
        lowered->value = m_operands.comparison(gimple_cond_code(last), gimple_cond_lhs(last),
                                               gimple_cond_rhs(last));
    }
    edge each;
    edge_iterator edges;
    lowered->edges.at = NEW_ARRAY(lasting(), ir_edge, EDGE_COUNT(block->succs));
    FOR_EACH_EDGE (each, edges, block->succs)
        if (is_followed(each)) {
            ir_edge *jump = &lowered->edges.at[lowered->edges.count++];
            jump->target = m_numbers[each->dest->index];
            jump->when.outside = each->flags & EDGE_TRUE_VALUE;
            jump->site = early_return;
        }
}

/* A parameter that lives in memory starts as a copy of what was passed. */
void lowering::copy_params(tree decl)
{
    for (tree each = DECL_ARGUMENTS(decl); each; each = DECL_CHAIN(each)) {
        ir_decl *param = decl_of(each);
        list_push(lasting(), &m_body->params, param);
        m_has_annotated_variables |= param->annotations || param->discipline;
        if (m_body->is_outline || is_gimple_reg(each))
            continue;
        ir_insn *insn = add(IR_WRITE, param->site, NULL_TREE);
        term passed = term_param(param->number);
        insn->address = term_address(param);
        insn->type = param->type;
        insn->size = param->type->size;
        insn->value =
            type_is_record(param->type) ? term_load(passed, nullptr) : term_named(passed, param);
    }
}

void lowering::add_note(ir_opcode opcode, tree pointer)
{
    term value = m_operands.value(pointer);
    if (value && (opcode != IR_ASSIGN || value->kind == TERM_NAMED))
        add(opcode, gimple_location(m_statement), NULL_TREE)->address = value;
}

void lowering::note_rebind(bool is_after)
{
    tree *pointer = m_rebinds->get(m_statement);
    if (!pointer || (*pointer == gimple_get_lhs(m_statement)) != is_after)
        return;
    add_note(IR_REBIND, *pointer);
}

void lowering::note_assignment()
{
    tree target = gimple_get_lhs(m_statement);
    ir_decl *variable = target && TREE_CODE(target) == SSA_NAME && POINTER_TYPE_P(TREE_TYPE(target))
                            ? operands::variable_of(target)
                            : nullptr;
    if (variable && (variable->annotations || variable->discipline))
        add_note(IR_ASSIGN, target);
}

bool lowering::lower_block(basic_block block)
{
    location_t early_return = UNKNOWN_LOCATION;
    m_block = block;
    m_statement = nullptr;
    for (gimple_stmt_iterator at = gsi_start_bb(block);
         block->index != ENTRY_BLOCK && !gsi_end_p(at); gsi_next(&at)) {
        gimple *statement = gsi_stmt(at);
        enum gimple_code code = gimple_code(statement);
        if (code == GIMPLE_DEBUG)
            continue;
        m_statement = statement;
        if (m_rebinds)
            note_rebind(false);
        if (gimple_vdef(statement))
            note_store(gimple_get_lhs(statement));
        if (code == GIMPLE_ASSIGN && m_body->is_outline)
            outline_assignment(as_a<gassign *>(statement));
        else if (code == GIMPLE_ASSIGN)
            lower_assignment(as_a<gassign *>(statement));
        else if (code == GIMPLE_CALL)
            lower_call(as_a<gcall *>(statement));
        else if (code == GIMPLE_ASM)
            lower_asm(as_a<gasm *>(statement));
        else if (code == GIMPLE_PREDICT &&
                 gimple_predict_predictor(statement) == PRED_TREE_EARLY_RETURN)
            early_return = gimple_location(statement);
        if (m_rebinds)
            note_rebind(true);
        if (m_has_annotated_variables)
            note_assignment();
    }
    lower_exit(block, m_statement, early_return);
    ir_block *lowered = &m_body->blocks.at[m_numbers[block->index]];
    lowered->insns.count = m_insns.length();
    lowered->insns.at =
        (ir_insn *)arena_copy(lasting(), m_insns.address(), m_insns.length() * sizeof(ir_insn));
    m_insns.truncate(0);
    return !m_body->is_outline ||
           !(m_hides || (block->index != ENTRY_BLOCK && outline_hides(block)));
}

void lowering::add_moves()
{
    uint32_t var;
    while (gphi *phi = m_operands.next_wanted_phi(&var))
        for (unsigned i = 0; i < gimple_phi_num_args(phi); i++) {
            edge from = gimple_phi_arg_edge(phi, i);
            if (m_numbers[from->src->index] == UNREACHED || !is_followed(from))
                continue;
            term value = m_operands.value(gimple_phi_arg_def(phi, i));
            if (!value)
                value = term_var(m_operands.new_var(from->src, false), nullptr);
            list_each (jump, m_body->blocks.at[m_numbers[from->src->index]].edges)
                if (jump->target == m_numbers[from->dest->index])
                    list_push(lasting(), &jump->moves,
                              {var, value, operands::variable_of(gimple_phi_result(phi))});
        }
}

void lower_body(cgraph_node *node, bool in_outline)
{
    function *fn = DECL_STRUCT_FUNCTION(node->decl);
    ir_function *routine = decl_of(node->decl)->function;
    ir_body *body = routine->body = NEW(lasting(), ir_body);
    auto_vec<basic_block, 64> blocks;
    auto_vec<uint32_t, 64> numbers;
    order_blocks(fn, &blocks);
    numbers.safe_grow(last_basic_block_for_fn(fn));
    for (uint32_t &number : numbers)
        number = UNREACHED;
    for (unsigned i = 0; i < blocks.length(); i++)
        numbers[blocks[i]->index] = i;
    routine->mentions.count = 0;
    body->is_outline = in_outline;
    body->end = fn->function_end_locus;
    body->blocks = {NEW_ARRAY(lasting(), ir_block, blocks.length()), blocks.length(), 0};
    lowering lowered(routine, fn, numbers);
    lowered.copy_params(node->decl);
    for (basic_block block : blocks)
        if (!lowered.lower_block(block))
            return lower_body(node, false);
    lowered.add_moves();
    mark_bare_variables(node->decl, body);
}
