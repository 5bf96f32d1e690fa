/* What an outline of a body leaves in, and what it cannot show. The questions are asked of trees,
   so that a statement which has nothing to do with annotated data costs a few comparisons. */
#include "lowering.h"

/* By DECL_UID: annotated data, and functions with an annotated local. */
static uid_set annotated;

void prepare_outlines()
{
    for (tree decl : annotated_decls()) {
        if (TREE_CODE(decl) != FUNCTION_DECL)
            annotated.add(DECL_UID(decl));
        if (VAR_P(decl) && !is_global_var(decl) && DECL_CONTEXT(decl))
            annotated.add(DECL_UID(DECL_CONTEXT(decl)));
    }
    for (tree each = constant_pointers(); each; each = TREE_CHAIN(each))
        if (annotated.has(DECL_UID(TREE_PURPOSE(each))) && VAR_P(TREE_OPERAND(TREE_VALUE(each), 0)))
            annotated.add(DECL_UID(TREE_OPERAND(TREE_VALUE(each), 0)));
}

/* The innermost annotated field or variable on the way to REFERENCE, or null. */
static inline tree annotated_part(tree reference)
{
    for (;; reference = TREE_OPERAND(reference, 0)) {
        tree_code code = TREE_CODE(reference);
        if (code == COMPONENT_REF) {
            if (annotated.has(DECL_UID(TREE_OPERAND(reference, 1))))
                return TREE_OPERAND(reference, 1);
        } else if (code == VAR_DECL) {
            return annotated.has(DECL_UID(reference)) ? reference : NULL_TREE;
        } else if (code != ADDR_EXPR && !REFERENCE_CLASS_P(reference)) {
            return NULL_TREE;
        }
    }
}

static bool has_annotated_field(tree type)
{
    static uid_set searched, found;
    type = TYPE_MAIN_VARIANT(strip_array_types(type));
    if (!RECORD_OR_UNION_TYPE_P(type) || !annotated.room)
        return false;
    if (searched.has(TYPE_UID(type)))
        return found.has(TYPE_UID(type));
    searched.add(TYPE_UID(type));
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        if (annotated.has(DECL_UID(field)) ||
            (AGGREGATE_TYPE_P(TREE_TYPE(field)) && has_annotated_field(TREE_TYPE(field)))) {
            found.add(TYPE_UID(type));
            return true;
        }
    return false;
}

static inline tree definition_source(tree operand)
{
    gimple *definition = TREE_CODE(operand) == SSA_NAME ? SSA_NAME_DEF_STMT(operand) : nullptr;
    return definition && is_gimple_assign(definition) ? gimple_assign_rhs1(definition) : operand;
}

/* Whether OPERAND, a pointer or a place, is derived from a struct that has an annotated field.
   Bytes that are reached so, and not by name, may be those of any field. */
static bool lies_in_annotated_struct(tree operand)
{
    enum { LONGEST_DERIVATION = 32 };
    for (int steps = 0; steps < LONGEST_DERIVATION; steps++) {
        tree type = TREE_TYPE(operand);
        if (TREE_CODE(operand) != SSA_NAME) {
            if (AGGREGATE_TYPE_P(type) && has_annotated_field(type))
                return true;
            if (TREE_CODE(operand) != ADDR_EXPR && !REFERENCE_CLASS_P(operand))
                return false;
            operand = TREE_OPERAND(operand, 0);
            continue;
        }
        if (POINTER_TYPE_P(type) && AGGREGATE_TYPE_P(TREE_TYPE(type)) &&
            has_annotated_field(TREE_TYPE(type)))
            return true;
        gimple *definition = SSA_NAME_DEF_STMT(operand);
        if (!is_gimple_assign(definition) || gimple_vuse(definition))
            return false;
        operand = gimple_assign_rhs1(definition);
    }
    return true;
}

/* For a REFERENCE that has no annotated part. */
static inline bool may_overlap_annotated(tree reference)
{
    if (AGGREGATE_TYPE_P(TREE_TYPE(reference)) && has_annotated_field(TREE_TYPE(reference)))
        return true;
    while (TREE_CODE(reference) == ARRAY_REF || TREE_CODE(reference) == VIEW_CONVERT_EXPR)
        reference = TREE_OPERAND(reference, 0);
    return (TREE_CODE(reference) == MEM_REF || TREE_CODE(reference) == BIT_FIELD_REF) &&
           lies_in_annotated_struct(reference);
}

static bool may_reach_annotated(tree reference)
{
    return annotated_part(reference) || may_overlap_annotated(reference);
}

static bool is_annotated_address(tree operand)
{
    operand = definition_source(operand);
    return TREE_CODE(operand) == ADDR_EXPR && annotated_part(operand);
}

static bool only_passes_or_tests(gimple *user)
{
    return is_gimple_call(user) || is_comparison(user) || is_gimple_debug(user);
}

static bool is_only_passed_or_tested(tree name)
{
    use_operand_p use;
    imm_use_iterator uses;
    FOR_EACH_IMM_USE_FAST(use, uses, name)
    {
        if (!only_passes_or_tests(USE_STMT(use)))
            return false;
    }
    return true;
}

static bool guards_pointee(tree decl)
{
    const ir_decl *translated = decl_of(decl);
    for (const ir_annotation *each = translated->annotations; each; each = each->next)
        if (each->kind == AN_PT_GUARDED_BY)
            return true;
    return translated->discipline && translated->discipline->pointee_guards.locks.count;
}

bool points_at_code_or_lock(tree type)
{
    if (!POINTER_TYPE_P(type))
        return false;
    tree target = TREE_TYPE(type);
    return TREE_CODE(target) == FUNCTION_TYPE ||
           (!VOID_TYPE_P(target) && type_is_lock(type_of(target)));
}

/* The one number that OPERAND is computed from, if that cannot change: a parameter, or the result
   of a call that may take a lock. Else null. */
static tree steady_source(tree operand)
{
    enum { LONGEST_COMPUTATION = 4 };
    for (int steps = 0; steps < LONGEST_COMPUTATION; steps++) {
        if (TREE_CODE(operand) != SSA_NAME || !INTEGRAL_TYPE_P(TREE_TYPE(operand)))
            break;
        if (SSA_NAME_IS_DEFAULT_DEF(operand))
            return operand;
        gimple *definition = SSA_NAME_DEF_STMT(operand);
        tree callee = is_gimple_call(definition) ? gimple_call_fndecl(definition) : NULL_TREE;
        if (callee && decl_of(callee)->function->omissions.tests_of_result_matter)
            return operand;
        if (!is_gimple_assign(definition) || gimple_num_ops(definition) > 3 ||
            (gimple_num_ops(definition) == 3 &&
             TREE_CODE(gimple_assign_rhs2(definition)) != INTEGER_CST))
            break;
        operand = gimple_assign_rhs1(definition);
    }
    return NULL_TREE;
}

/* Whether some caller may know the value of PARAM: it passes a constant, or a parameter of its own.
 */
static bool may_be_flag(tree param)
{
    enum { MOST_CALLS = 16 };
    tree function = DECL_CONTEXT(param);
    cgraph_node *node = cgraph_node::get(function);
    unsigned index = decl_of(param)->number, calls = 0;
    if (is_public(function) || node->address_taken || decl_of(function)->contract)
        return true;
    for (cgraph_edge *call = node->callers; call; call = call->next_caller) {
        if (++calls > MOST_CALLS || !call->call_stmt ||
            index >= gimple_call_num_args(call->call_stmt))
            return true;
        tree passed = definition_source(gimple_call_arg(call->call_stmt, index));
        if (TREE_CODE(passed) == INTEGER_CST || steady_source(passed))
            return true;
    }
    return false;
}

static bool is_worth_testing(tree operand)
{
    tree source = steady_source(operand);
    tree variable = source && SSA_NAME_IS_DEFAULT_DEF(source) ? SSA_NAME_VAR(source) : NULL_TREE;
    return variable ? TREE_CODE(variable) == PARM_DECL && may_be_flag(variable)
                    : source != NULL_TREE;
}

/* Two pointers, two parameters, or one field of two objects: how locks are put in order. */
bool may_rank_locks(tree left, tree right)
{
    if (TREE_CODE(right) != SSA_NAME)
        return false;
    tree a = definition_source(left), b = definition_source(right);
    if (POINTER_TYPE_P(TREE_TYPE(a)) && POINTER_TYPE_P(TREE_TYPE(b)))
        return RECORD_OR_UNION_TYPE_P(TREE_TYPE(TREE_TYPE(a))) ||
               VOID_TYPE_P(TREE_TYPE(TREE_TYPE(a)));
    if (TREE_CODE(a) == COMPONENT_REF && TREE_CODE(b) == COMPONENT_REF)
        return TREE_OPERAND(a, 1) == TREE_OPERAND(b, 1);
    return steady_source(left) && steady_source(right);
}

/* As in `for (p = first; p < end; p++)`, over things that have no lock. */
static bool only_ends_walk(gimple *test)
{
    basic_block block = gimple_bb(test);
    tree type = TREE_TYPE(gimple_cond_lhs(test));
    return block->loop_father && block->loop_father->header == block && POINTER_TYPE_P(type) &&
           EDGE_SUCC(block, 0)->dest->loop_father != EDGE_SUCC(block, 1)->dest->loop_father &&
           !has_lock_within(type_of(TREE_TYPE(type)));
}

bool statements::outline_test(gimple *test, ir_block *lowered)
{
    if (gswitch *choice = dyn_cast<gswitch *>(test)) {
        tree index = gimple_switch_index(choice);
        lowered->value = is_worth_testing(index) ? values.value(index) : nullptr;
    }
    if (!is_a<gcond *>(test))
        return true;
    tree left = gimple_cond_lhs(test), right = gimple_cond_rhs(test);
    tree_code code = gimple_cond_code(test);
    if (TREE_CODE(right) == INTEGER_CST && is_worth_testing(left))
        lowered->value = values.comparison(code, left, right);
    return code == EQ_EXPR || code == NE_EXPR || !may_rank_locks(left, right) ||
           only_ends_walk(test);
}

static bool is_local(tree reference)
{
    tree base = get_base_address(reference);
    return DECL_P(base) && !is_global_var(base);
}

/* Whether OPERAND is a parameter, or what one read or call gave, and not one of several. */
static bool is_one_value(tree operand)
{
    gimple *definition = TREE_CODE(operand) == SSA_NAME ? SSA_NAME_DEF_STMT(operand) : nullptr;
    if (!definition || SSA_NAME_IS_DEFAULT_DEF(operand))
        return definition;
    if (gimple_assign_load_p(definition))
        return !is_local(gimple_assign_rhs1(definition));
    tree callee = is_gimple_call(definition) ? gimple_call_fndecl(definition) : NULL_TREE;
    return callee && !decl_of(callee)->function->body;
}

static inline bool can_omit_computation(gassign *assignment)
{
    tree_code code = (tree_code)assignment->subcode;
    tree source = gimple_assign_rhs1(assignment);
    if (TREE_CODE(source) == ADDR_EXPR)
        return !annotated_part(source) || is_only_passed_or_tested(gimple_assign_lhs(assignment));
    return code < LT_EXPR || code > GE_EXPR ||
           !may_rank_locks(source, gimple_assign_rhs2(assignment));
}

inline bool statements::outline_access(gassign *assignment)
{
    tree target = gimple_assign_lhs(assignment), source = gimple_assign_rhs1(assignment);
    if (TREE_CODE(target) == SSA_NAME) {
        tree part = annotated_part(source);
        if (part || may_overlap_annotated(source))
            lower_assignment(assignment);
        return !part || !POINTER_TYPE_P(TREE_TYPE(target)) || !guards_pointee(part);
    }
    if (gimple_clobber_p(assignment))
        return true;
    note_store(target);
    bool is_followed =
        TREE_CODE(source) != INTEGER_CST && points_at_code_or_lock(TREE_TYPE(target));
    if (is_followed && (!is_one_value(source) || is_local(target)))
        return false;
    if (is_followed || may_reach_annotated(target) ||
        (is_memory(source) && may_reach_annotated(source)))
        lower_assignment(assignment);
    return !is_annotated_address(source);
}

namespace
{

enum notability { PLAIN, NOTABLE, HIDDEN };

/* What the checker must see of a pointer that is passed, whatever the callee. FORMAL is the type of
   the parameter, or null. */
inline notability notability_of(tree passed, tree formal)
{
    tree source = definition_source(passed);
    if (TREE_CODE(source) == ADDR_EXPR) {
        tree place = TREE_OPERAND(source, 0);
        if (TREE_CODE(place) == STRING_CST)
            return PLAIN;
        if (TREE_CODE(place) == FUNCTION_DECL || POINTER_TYPE_P(TREE_TYPE(place)) ||
            annotated_part(place))
            return NOTABLE;
    }
    if (TREE_CODE(passed) == INTEGER_CST)
        return PLAIN;
    if (TREE_CODE(TREE_TYPE(TREE_TYPE(passed))) == FUNCTION_TYPE)
        return is_one_value(passed) ? NOTABLE : HIDDEN;
    bool is_taken_as_struct =
        formal && POINTER_TYPE_P(formal) && RECORD_OR_UNION_TYPE_P(TREE_TYPE(formal));
    return !is_taken_as_struct && lies_in_annotated_struct(passed) ? NOTABLE : PLAIN;
}

/* Text names no lock, and a computed number only as an index, for a function that says so or is in
   view. */
bool may_name_lock(tree passed, const ir_decl *callee)
{
    tree type = TREE_TYPE(passed);
    if (POINTER_TYPE_P(type))
        return TYPE_MAIN_VARIANT(TREE_TYPE(type)) != char_type_node;
    if (is_memory(passed))
        return !callee || callee->is_defined;
    return TREE_CODE(passed) != SSA_NAME || !callee || callee->is_defined || callee->contract ||
           steady_source(passed) || is_thread_handle(type_of(type));
}

/* The most notable of CALL's arguments. NOTABLE gets bit N for argument N, and all for any later.
 */
inline notability study_arguments(gcall *call, uint32_t *notable)
{
    notability most = PLAIN;
    tree formals = TYPE_ARG_TYPES(gimple_call_fntype(call));
    for (unsigned i = 0, count = gimple_call_num_args(call); i < count; i++) {
        tree passed = gimple_call_arg(call, i), type = TREE_TYPE(passed);
        notability note = POINTER_TYPE_P(type)
                              ? notability_of(passed, formals ? TREE_VALUE(formals) : NULL_TREE)
                          : AGGREGATE_TYPE_P(type) && may_reach_annotated(passed) ? NOTABLE
                                                                                  : PLAIN;
        if (note != PLAIN)
            *notable |= i < 32 ? 1u << i : UINT32_MAX;
        most = MAX(most, note);
        formals = formals ? TREE_CHAIN(formals) : NULL_TREE;
    }
    return most;
}

} // namespace

bool statements::outline_call(gcall *call)
{
    tree result = gimple_call_lhs(call);
    bool stores = result && TREE_CODE(result) != SSA_NAME;
    if (stores)
        note_store(result);
    if (gimple_call_internal_p(call) || is_instrumentation(call))
        return true;
    uint32_t notable = 0;
    if (study_arguments(call, &notable) == HIDDEN)
        return false;
    ir_decl *callee = gimple_call_fndecl(call) ? decl_of(gimple_call_fndecl(call)) : nullptr;
    omissions omitted =
        callee && !notable && !gimple_call_chain(call) ? callee->function->omissions : omissions{};
    if ((omitted.is_idle ||
         (omitted.is_quiet && gimple_call_ctrl_altering_p(call) && is_assertion(call))) &&
        !(stores && may_reach_annotated(result)))
        return true;
    unsigned count = gimple_call_num_args(call);
    term_list arguments = {(term *)arena_take(lasting(), count * sizeof(term)), count, 0};
    for (unsigned i = 0; i < count; i++) {
        tree passed = gimple_call_arg(call, i);
        bool is_shown = notable >> i % 32 & 1 ||
                        (!(i < 32 && omitted.params >> i & 1) && may_name_lock(passed, callee));
        arguments.at[i] = is_shown ? argument(passed) : nullptr;
    }
    ir_insn *insn = add_call(call, arguments);
    insn->passes_notable = notable;
    if (omitted.params && count)
        m_body->vars.at[insn->var].abridged = callee->function;
    return true;
}

bool statements::outline_return(greturn *statement, ir_block *lowered)
{
    tree result = gimple_return_retval(statement);
    lowered->returns = true;
    if (result && is_memory(result) && may_reach_annotated(result))
        lowered->value = argument(result);
    return !result || !(is_annotated_address(result) || points_at_code_or_lock(TREE_TYPE(result)));
}

bool statements::outline_block(basic_block block, ir_block *lowered)
{
    m_block = block;
    for (gimple *statement = bb_seq(block); statement; statement = statement->next) {
        enum gimple_code code = gimple_code(statement);
        m_statement = statement;
        if (code == GIMPLE_ASSIGN
                ? !(gimple_vuse(statement) ? outline_access(as_a<gassign *>(statement))
                                           : can_omit_computation(as_a<gassign *>(statement)))
            : code == GIMPLE_CALL   ? !outline_call(as_a<gcall *>(statement))
            : code == GIMPLE_RETURN ? !outline_return(as_a<greturn *>(statement), lowered)
                                    : false)
            return false;
        if (code == GIMPLE_ASM)
            lower_asm(as_a<gasm *>(statement));
    }
    if (m_insns.count)
        hand_over(lowered);
    return true;
}

bool can_be_outlined(const ir_function *routine)
{
    tree decl = (tree)routine->origin;
    cgraph_node *node = cgraph_node::get(decl);
    ipa_ref *reference;
    for (unsigned i = 0; node->iterate_reference(i, reference); i++)
        if (is_a<cgraph_node *>(reference->referred) &&
            (!reference->stmt || !only_passes_or_tests(reference->stmt)))
            return false;
    list_each (param, routine->body->params)
        if ((*param)->annotations || (*param)->discipline || (*param)->contract)
            return false;
    return !annotated.has(DECL_UID(decl)) && !has_marks(MARK_REBIND, DECL_STRUCT_FUNCTION(decl));
}
