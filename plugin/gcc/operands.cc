/* GIMPLE operands as terms. An SSA name is translated when it is first wanted, by folding in the
   statement that computes it, so arithmetic that leads to no address, call or test costs nothing.
 */
#include "lowering.h"

enum { DEEPEST_FOLDING = 24, HEAVIEST = TERM_WEIGHT_LIMIT / 2 };

operands::operands(ir_body *body, function *fn, arena *scratch)
    : m_body(body), m_fn(fn), m_scratch(scratch)
{
    body->vars.count = 0;
    new_var(nullptr, false);
}

/* Words and wider are sign-extended, so that a cast between signed and unsigned changes nothing. */
term constant_of(tree integer)
{
    unsigned precision = TYPE_PRECISION(TREE_TYPE(integer));
    HOST_WIDE_INT low = TREE_INT_CST_LOW(integer);
    return term_constant(precision >= 32 && precision < 64 ? sext_hwi(low, precision) : low);
}

void operands::define(tree name, term meaning)
{
    ir_decl *variable = meaning->kind == TERM_CONSTANT ? nullptr : variable_of(name);
    entry_of(name)->meaning = variable ? term_named(meaning, variable) : meaning;
}

gphi *operands::next_wanted_phi(uint32_t *var)
{
    if (!m_phis.count)
        return nullptr;
    *var = m_phis.at[--m_phis.count].var;
    return m_phis.at[m_phis.count].phi;
}

static term truth_of(term value)
{
    return term_is_truth(value) ? value : term_not(term_not(value));
}

static term negative(term value)
{
    return value->kind == TERM_CONSTANT ? term_constant(-(uint64_t)value->number)
                                        : term_operator(OP_MULTIPLY, value, term_constant(-1));
}

term operands::comparison(tree_code code, tree left_operand, tree right_operand)
{
    term left = value(left_operand), right = value(right_operand);
    tree type = TREE_TYPE(left_operand);
    if (!left || !right ||
        !(INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type) || SCALAR_FLOAT_TYPE_P(type)))
        return nullptr;
    term_operator_kind less = TYPE_UNSIGNED(type) ? OP_BELOW : OP_LESS;
    switch (code) {
    case EQ_EXPR:
        return term_operator(OP_EQUAL, left, right);
    case NE_EXPR:
        return term_not(term_operator(OP_EQUAL, left, right));
    case LT_EXPR:
        return term_operator(less, left, right);
    case GT_EXPR:
        return term_operator(less, right, left);
    case LE_EXPR:
        return term_not(term_operator(less, right, left));
    case GE_EXPR:
        return term_not(term_operator(less, left, right));
    default:
        return nullptr;
    }
}

term operands::convert(tree type, tree operand)
{
    term converted = value(operand);
    unsigned precision = TYPE_PRECISION(type);
    if (converted && TREE_CODE(TREE_TYPE(operand)) == BOOLEAN_TYPE &&
        !term_is_truth(term_bare(converted)))
        return truth_of(converted);
    if (!converted || precision >= 32 || precision > TYPE_PRECISION(TREE_TYPE(operand)))
        return converted;
    term low = term_operator(OP_BIT_AND, converted, term_constant((1 << precision) - 1));
    if (TYPE_UNSIGNED(type))
        return low;
    term sign = term_constant(1 << (precision - 1));
    return term_operator(OP_ADD, term_operator(OP_BIT_XOR, low, sign), negative(sign));
}

static bool plain_operator(tree_code code, term_operator_kind *op)
{
    static const struct {
        tree_code code;
        term_operator_kind op;
    } operators[] = {
        {PLUS_EXPR, OP_ADD},           {MULT_EXPR, OP_MULTIPLY},       {BIT_AND_EXPR, OP_BIT_AND},
        {BIT_IOR_EXPR, OP_BIT_OR},     {BIT_XOR_EXPR, OP_BIT_XOR},     {TRUNC_DIV_EXPR, OP_DIVIDE},
        {EXACT_DIV_EXPR, OP_DIVIDE},   {TRUNC_MOD_EXPR, OP_REMAINDER}, {LSHIFT_EXPR, OP_SHIFT_LEFT},
        {RSHIFT_EXPR, OP_SHIFT_RIGHT},
    };
    for (const auto &each : operators)
        if (each.code == code) {
            *op = each.op;
            return true;
        }
    return false;
}

term operands::binary(tree_code code, tree type, tree left_operand, tree right_operand)
{
    term left = value(left_operand), right = value(right_operand);
    term_operator_kind op;
    if (!left || !right)
        return nullptr;
    if (code == POINTER_PLUS_EXPR)
        return term_offset(left, right);
    if (TREE_CODE(type) == BOOLEAN_TYPE && (code == BIT_AND_EXPR || code == BIT_IOR_EXPR))
        return term_operator(code == BIT_AND_EXPR ? OP_BOTH : OP_EITHER, truth_of(left),
                             truth_of(right));
    term result = code == MINUS_EXPR || code == POINTER_DIFF_EXPR
                      ? term_operator(OP_ADD, left, negative(right))
                  : plain_operator(code, &op) ? term_operator(op, left, right)
                                              : nullptr;
    /* Narrow arithmetic wraps where ours would not. */
    bool wraps = TYPE_PRECISION(type) < 32 && (code == PLUS_EXPR || code == MINUS_EXPR ||
                                               code == MULT_EXPR || code == LSHIFT_EXPR);
    return !wraps ? result
           : TYPE_UNSIGNED(type)
               ? term_operator(OP_BIT_AND, result, term_constant((1 << TYPE_PRECISION(type)) - 1))
               : nullptr;
}

/* Whether an outline gives each read of the pointer at PLACE a value of its own. It does where it
   could not tell that a store had come between, and no caller could name the place anyway. */
static bool is_read_anew(term place, tree type)
{
    if (!POINTER_TYPE_P(type) || !(place->traits & (HAS_LOCAL | HAS_VAR)) ||
        points_at_code_or_lock(type))
        return false;
    return (place->traits & HAS_LOCAL && term_object(place)->kind == TERM_LOCAL) ||
           (place->traits & HAS_VAR &&
            (place->kind != TERM_FIELD || !has_lock_within(type_of(TREE_TYPE(type)))));
}

term operands::compute_assignment(gassign *assignment)
{
    tree_code code = gimple_assign_rhs_code(assignment);
    tree type = TREE_TYPE(gimple_assign_lhs(assignment)), first = gimple_assign_rhs1(assignment);
    if (!INTEGRAL_TYPE_P(type) && !POINTER_TYPE_P(type))
        return nullptr;
    /* An outline has no instruction for most reads. */
    if (gimple_assign_load_p(assignment)) {
        term place = code != BIT_FIELD_REF && !TREE_THIS_VOLATILE(first) ? address(first) : nullptr;
        if (!place || !is_read_anew(place, type))
            return place ? term_load(place, nullptr) : nullptr;
        return term_load(place, term_var(new_var(gimple_bb(assignment), true), nullptr));
    }
    /* Recent GCCs pass a pointer to an atomic builtin so. */
    if (code == VIEW_CONVERT_EXPR)
        return value(TREE_OPERAND(first, 0));
    if (gimple_assign_single_p(assignment))
        return value(first);
    if (CONVERT_EXPR_CODE_P(code))
        return convert(type, first);
    if (TREE_CODE_CLASS(code) == tcc_comparison)
        return comparison(code, first, gimple_assign_rhs2(assignment));
    if (code == MIN_EXPR || code == MAX_EXPR)
        has_lost_rank |= may_rank_locks(first, gimple_assign_rhs2(assignment));
    if (gimple_num_ops(assignment) == 3)
        return binary(code, type, first, gimple_assign_rhs2(assignment));
    term operand = code == NEGATE_EXPR || code == BIT_NOT_EXPR ? value(first) : nullptr;
    if (!operand || code == NEGATE_EXPR)
        return operand ? negative(operand) : nullptr;
    return TREE_CODE(type) == BOOLEAN_TYPE ? term_not(operand)
                                           : term_operator(OP_BIT_XOR, operand, term_constant(-1));
}

/* -fsanitize=undefined has turned arithmetic into calls. */
term operands::compute_internal(gcall *call)
{
    internal_fn fn = gimple_call_internal_fn(call);
    tree_code code = fn == IFN_UBSAN_CHECK_ADD   ? PLUS_EXPR
                     : fn == IFN_UBSAN_CHECK_SUB ? MINUS_EXPR
                                                 : MULT_EXPR;
    if (fn == IFN_BUILTIN_EXPECT)
        return value(gimple_call_arg(call, 0));
    if (code == MULT_EXPR && fn != IFN_UBSAN_CHECK_MUL)
        return nullptr;
    return binary(code, TREE_TYPE(gimple_call_lhs(call)), gimple_call_arg(call, 0),
                  gimple_call_arg(call, 1));
}

term operands::compute(tree name)
{
    gimple *definition = SSA_NAME_DEF_STMT(name);
    tree variable = SSA_NAME_VAR(name);
    if (SSA_NAME_IS_DEFAULT_DEF(name) && variable && TREE_CODE(variable) == PARM_DECL &&
        decl_of(variable)->kind == IR_PARAM)
        return term_param(decl_of(variable)->number);
    if (SSA_NAME_IS_DEFAULT_DEF(name) && variable && TREE_CODE(variable) == PARM_DECL)
        return term_param(m_body->params.count); /* A nested function's chain. */
    term meaning = nullptr;
    if (++m_depth < DEEPEST_FOLDING && is_gimple_assign(definition))
        meaning = compute_assignment(as_a<gassign *>(definition));
    else if (m_depth < DEEPEST_FOLDING && is_gimple_call(definition) &&
             gimple_call_internal_p(definition))
        meaning = compute_internal(as_a<gcall *>(definition));
    m_depth--;
    if (meaning && meaning->weight <= HEAVIEST)
        return meaning;
    tree callee = is_gimple_call(definition) ? gimple_call_fndecl(definition) : NULL_TREE;
    uint32_t var = entry_of(name)->result;
    if (!var) {
        var = new_var(gimple_bb(definition), POINTER_TYPE_P(TREE_TYPE(name)));
        m_body->vars.at[var].abridged =
            callee && m_body->is_outline ? decl_of(callee)->function : nullptr;
    }
    if (gphi *phi = dyn_cast<gphi *>(definition))
        list_push(m_scratch, &m_phis, {phi, var});
    return callee ? term_named(term_var(var, nullptr), decl_of(callee)) : term_var(var, nullptr);
}

term operands::value(tree operand)
{
    switch (TREE_CODE(operand)) {
    case SSA_NAME:
        if (!entry_of(operand)->meaning)
            define(operand, compute(operand));
        return entry_of(operand)->meaning;
    case INTEGER_CST:
        return constant_of(operand);
    case REAL_CST:
        /* No number of ours, but the same each time, so that a repeated test is recognised. */
        return term_var(0, term_constant(real_hash(TREE_REAL_CST_PTR(operand))));
    case ADDR_EXPR:
        return address(TREE_OPERAND(operand, 0));
    default:
        return nullptr;
    }
}

term operands::address(tree reference)
{
    tree_code code = TREE_CODE(reference);
    if (code == VAR_DECL || code == FUNCTION_DECL || code == PARM_DECL || code == RESULT_DECL)
        return term_address(decl_of(reference));
    if (code == MEM_REF) {
        term base = value(TREE_OPERAND(reference, 0));
        tree offset = TREE_OPERAND(reference, 1);
        return base && !integer_zerop(offset) ? term_offset(base, constant_of(offset)) : base;
    }
    term base = handled_component_p(reference) ? address(TREE_OPERAND(reference, 0)) : nullptr;
    if (base && code == COMPONENT_REF)
        return term_field(base, decl_of(TREE_OPERAND(reference, 1)));
    if (!base || code != ARRAY_REF)
        return base;
    term index = value(TREE_OPERAND(reference, 1));
    int64_t size = int_size_in_bytes(TREE_TYPE(reference));
    return index ? term_index(base, index, size > 0 ? size : 1) : base;
}
