/* GIMPLE statements as instructions: one for each load, store and call. */
#include "lowering.h"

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

statements::statements(ir_body *body, function *fn, arena *scratch)
    : values(body, fn, scratch), m_fn(fn), m_body(body), m_scratch(scratch),
      m_rebinds(body->is_outline ? nullptr : find_rebinds(fn))
{
}

void statements::hand_over(ir_block *lowered)
{
    lowered->insns.at =
        (ir_insn *)arena_copy(lasting(), m_insns.at, m_insns.count * sizeof(ir_insn));
    lowered->insns.count = m_insns.count;
    m_insns.count = 0;
}

ir_insn *statements::add(ir_opcode opcode, location_t site, tree result)
{
    ir_insn *insn = list_append(m_scratch, &m_insns);
    *insn = {};
    insn->opcode = opcode;
    insn->site = site;
    insn->is_unchecked = is_marked(MARK_UNCHECKED, site);
    insn->var = values.new_var(m_block, result && POINTER_TYPE_P(TREE_TYPE(result)));
    return insn;
}

ir_insn *statements::access(ir_opcode opcode, tree reference, tree result)
{
    term address = values.address(reference);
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
void statements::read_bits(tree result, tree reference)
{
    term object = values.address(TREE_OPERAND(reference, 0));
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
    values.define(result, term_read(insn->address, insn->var));
}

void statements::lower_select(gassign *assignment)
{
    tree result = gimple_assign_lhs(assignment), a = gimple_assign_rhs1(assignment),
         b = gimple_assign_rhs2(assignment);
    term test = values.comparison(LT_EXPR, a, b);
    if (!test)
        return;
    bool is_min = gimple_assign_rhs_code(assignment) == MIN_EXPR;
    term_list choices = {};
    list_push(lasting(), &choices, values.value(is_min ? a : b));
    list_push(lasting(), &choices, values.value(is_min ? b : a));
    ir_insn *insn = add(IR_SELECT, gimple_location(assignment), result);
    insn->value = test;
    insn->arguments = choices;
    values.define(result, term_var(insn->var, nullptr));
}

void statements::lower_assignment(gassign *assignment)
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
            values.define(target, value);
        return;
    }
    if (!read)
        value = code == CONSTRUCTOR ? term_constant(0) : values.value(source);
    if (ir_insn *write = access(IR_WRITE, target, NULL_TREE))
        write->value = value;
}

/* The field or variable that TARGET is, or is an element of; or null. */
static tree named_place(tree target)
{
    while (TREE_CODE(target) == ARRAY_REF)
        target = TREE_OPERAND(target, 0);
    return TREE_CODE(target) == COMPONENT_REF ? TREE_OPERAND(target, 1)
           : DECL_P(target)                   ? target
                                              : NULL_TREE;
}

void statements::note_store(tree target)
{
    if (!target || TREE_CODE(target) == SSA_NAME)
        return;
    tree place = named_place(target), type = TREE_TYPE(target);
    if (!POINTER_TYPE_P(type) && !AGGREGATE_TYPE_P(type)) {
        if (!place || TREE_CODE(place) == FIELD_DECL || is_global_var(place))
            m_body->stored_numbers |= number_bit(
                place && DECL_NAME(place) ? IDENTIFIER_POINTER(DECL_NAME(place)) : nullptr);
        return;
    }
    tree base = get_base_address(target);
    if (DECL_P(base) && !is_global_var(base))
        return;
    m_body->stores_pointers = true;
    m_body->moved_locks |= locks_moved_by(type_of(type), place ? decl_of(place) : nullptr);
}

/* A struct passed or returned by value is known by its address, if it is our own copy. */
term statements::argument(tree operand)
{
    if (!is_memory(operand))
        return values.value(operand);
    ir_insn *read = access(IR_READ, operand, NULL_TREE);
    return read && read->address->kind == TERM_LOCAL ? read->address : nullptr;
}

bool is_added_call(gimple *statement)
{
    if (!is_gimple_call(statement))
        return false;
    tree callee = gimple_call_fndecl(statement);
    if (!callee || !fndecl_built_in_p(callee, BUILT_IN_NORMAL))
        return false;
    built_in_function code = DECL_FUNCTION_CODE(callee);
    return code == BUILT_IN_PROFILE_FUNC_ENTER || code == BUILT_IN_PROFILE_FUNC_EXIT ||
           code == BUILT_IN_OBJECT_SIZE || code == BUILT_IN_DYNAMIC_OBJECT_SIZE ||
           (code > BEGIN_SANITIZER_BUILTINS && code < END_SANITIZER_BUILTINS);
}

bool is_assertion(gcall *call)
{
    for (unsigned i = 0; i < gimple_call_num_args(call); i++) {
        tree passed = gimple_call_arg(call, i);
        tree text = TREE_CODE(passed) == ADDR_EXPR ? TREE_OPERAND(passed, 0) : passed;
        /* As `__func__` and its kin are. */
        if (VAR_P(text) && DECL_ARTIFICIAL(text) && DECL_INITIAL(text) &&
            TREE_CODE(DECL_INITIAL(text)) == STRING_CST)
            return gimple_call_noreturn_p(call);
    }
    return false;
}

ir_insn *statements::add_call(gcall *call, term_list arguments)
{
    tree result = gimple_call_lhs(call);
    term callee = values.value(gimple_call_fn(call));
    /* A nested function gets its parent's frame as one argument more. */
    if (gimple_call_chain(call))
        list_push(lasting(), &arguments, values.value(gimple_call_chain(call)));
    uint32_t index = m_insns.count;
    ir_insn *insn = add(IR_CALL, gimple_location(call), result);
    insn->has_result = result;
    insn->never_returns = gimple_call_ctrl_altering_p(call) && gimple_call_noreturn_p(call);
    insn->is_assertion = insn->never_returns && is_assertion(call);
    insn->address = callee ? callee : term_var(insn->var, term_constant(0));
    insn->arguments = arguments;
    bool is_direct = insn->address->kind == TERM_GLOBAL && insn->address->decl->kind == IR_ROUTINE;
    insn->type = is_direct ? callee->decl->type : type_of(gimple_call_fntype(call));
    if (!result)
        return insn;
    if (TREE_CODE(result) == SSA_NAME) {
        insn->name = m_body->is_outline ? nullptr : operands::variable_of(result);
        values.note_result(result, insn->var);
        return insn;
    }
    term value = term_var(insn->var, nullptr);
    if (ir_insn *write = access(IR_WRITE, result, NULL_TREE))
        write->value = AGGREGATE_TYPE_P(TREE_TYPE(result)) ? term_load(value, nullptr) : value;
    return &m_insns.at[index];
}

void statements::lower_call(gcall *call)
{
    if (gimple_call_internal_p(call) || is_instrumentation(call))
        return;
    unsigned count = gimple_call_num_args(call);
    term_list arguments = {(term *)arena_take(lasting(), count * sizeof(term)), count, 0};
    for (unsigned i = 0; i < count; i++)
        arguments.at[i] = argument(gimple_call_arg(call, i));
    add_call(call, arguments);
}

void statements::lower_asm(gasm *statement)
{
    for (unsigned i = 0; i < gimple_asm_ninputs(statement); i++)
        if (is_memory(TREE_VALUE(gimple_asm_input_op(statement, i))))
            access(IR_READ, TREE_VALUE(gimple_asm_input_op(statement, i)), NULL_TREE);
    for (unsigned i = 0; i < gimple_asm_noutputs(statement); i++)
        if (is_memory(TREE_VALUE(gimple_asm_output_op(statement, i))))
            access(IR_WRITE, TREE_VALUE(gimple_asm_output_op(statement, i)), NULL_TREE);
}

/* A parameter that lives in memory starts as a copy of what was passed. */
void statements::copy_params()
{
    m_has_annotated_variables = any_local_is_annotated();
    for (tree each = DECL_ARGUMENTS(m_fn->decl); each; each = DECL_CHAIN(each)) {
        ir_decl *param = decl_of(each);
        m_has_annotated_variables |= param->annotations || param->discipline;
        if (is_gimple_reg(each))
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

void statements::add_note(ir_opcode opcode, tree pointer)
{
    term value = values.value(pointer);
    if (value && (opcode != IR_ASSIGN || value->kind == TERM_NAMED))
        add(opcode, gimple_location(m_statement), NULL_TREE)->address = value;
}

void statements::note_rebind(bool is_after)
{
    tree *pointer = m_rebinds->get(m_statement);
    if (!pointer || (*pointer == gimple_get_lhs(m_statement)) != is_after)
        return;
    add_note(IR_REBIND, *pointer);
}

void statements::note_assignment()
{
    tree target = gimple_get_lhs(m_statement);
    ir_decl *variable = target && TREE_CODE(target) == SSA_NAME && POINTER_TYPE_P(TREE_TYPE(target))
                            ? operands::variable_of(target)
                            : nullptr;
    if (variable && (variable->annotations || variable->discipline))
        add_note(IR_ASSIGN, target);
}

void statements::lower_block(basic_block block, ir_block *lowered)
{
    m_block = block;
    if (block->index == ENTRY_BLOCK)
        copy_params();
    for (m_statement = bb_seq(block); m_statement; m_statement = m_statement->next) {
        enum gimple_code code = gimple_code(m_statement);
        if (code == GIMPLE_DEBUG)
            continue;
        if (m_rebinds)
            note_rebind(false);
        if (gimple_vdef(m_statement))
            note_store(gimple_get_lhs(m_statement));
        if (code == GIMPLE_ASSIGN)
            lower_assignment(as_a<gassign *>(m_statement));
        else if (code == GIMPLE_CALL)
            lower_call(as_a<gcall *>(m_statement));
        else if (code == GIMPLE_ASM)
            lower_asm(as_a<gasm *>(m_statement));
        if (m_rebinds)
            note_rebind(true);
        if (m_has_annotated_variables)
            note_assignment();
        if (greturn *leaving = dyn_cast<greturn *>(m_statement)) {
            tree result = gimple_return_retval(leaving);
            lowered->returns = true;
            lowered->value = result ? argument(result) : nullptr;
        }
    }
    hand_over(lowered);
}
