/* What an outline of a body leaves in, and what it cannot show. The questions are asked of trees,
   so that a statement which has nothing to do with annotated data costs a few comparisons. */
#include "adapter.h"

/* By DECL_UID: annotated data, and functions with an annotated local. */
static auto_vec<bool> &annotated_uids()
{
    static auto_vec<bool> *uids = new auto_vec<bool>;
    return *uids;
}

static void note_uid(tree decl)
{
    if (annotated_uids().length() <= DECL_UID(decl))
        annotated_uids().safe_grow_cleared(DECL_UID(decl) + 1);
    annotated_uids()[DECL_UID(decl)] = true;
}

static bool is_annotated(tree decl)
{
    return DECL_UID(decl) < annotated_uids().length() && annotated_uids()[DECL_UID(decl)];
}

void prepare_outlines()
{
    for (tree decl : annotated_decls()) {
        if (TREE_CODE(decl) != FUNCTION_DECL)
            note_uid(decl);
        if (VAR_P(decl) && !is_global_var(decl) && DECL_CONTEXT(decl))
            note_uid(DECL_CONTEXT(decl));
    }
    for (tree each = annotated_constants(); each; each = TREE_CHAIN(each))
        if (VAR_P(TREE_OPERAND(TREE_VALUE(each), 0)))
            note_uid(TREE_OPERAND(TREE_VALUE(each), 0));
}

/* The innermost annotated field or variable on the way to REFERENCE, or null. */
static tree annotated_part(tree reference)
{
    for (;; reference = TREE_OPERAND(reference, 0)) {
        tree_code code = TREE_CODE(reference);
        if (code == COMPONENT_REF && is_annotated(TREE_OPERAND(reference, 1)))
            return TREE_OPERAND(reference, 1);
        if (code == VAR_DECL)
            return is_annotated(reference) ? reference : NULL_TREE;
        if (code != MEM_REF && code != ADDR_EXPR && !handled_component_p(reference))
            return NULL_TREE;
    }
}

static bool has_annotated_field(tree type)
{
    static hash_map<tree, bool> *known = new hash_map<tree, bool>;
    type = TYPE_MAIN_VARIANT(strip_array_types(type));
    if (!RECORD_OR_UNION_TYPE_P(type))
        return false;
    if (bool *answer = known->get(type))
        return *answer;
    bool found = false;
    for (tree field = TYPE_FIELDS(type); field && !found; field = DECL_CHAIN(field))
        found = is_annotated(field) ||
                (AGGREGATE_TYPE_P(TREE_TYPE(field)) && has_annotated_field(TREE_TYPE(field)));
    known->put(type, found);
    return found;
}

bool may_reach_annotated(tree reference)
{
    if (annotated_uids().is_empty())
        return false;
    if (annotated_part(reference) ||
        (AGGREGATE_TYPE_P(TREE_TYPE(reference)) && has_annotated_field(TREE_TYPE(reference))))
        return true;
    /* Bytes or bits that are not reached by name may be those of any field. */
    while (TREE_CODE(reference) == ARRAY_REF || TREE_CODE(reference) == VIEW_CONVERT_EXPR)
        reference = TREE_OPERAND(reference, 0);
    return TREE_CODE(reference) == MEM_REF || TREE_CODE(reference) == BIT_FIELD_REF;
}

static tree definition_source(tree operand)
{
    gimple *definition = TREE_CODE(operand) == SSA_NAME ? SSA_NAME_DEF_STMT(operand) : nullptr;
    return definition && is_gimple_assign(definition) ? gimple_assign_rhs1(definition) : operand;
}

bool is_annotated_address(tree operand)
{
    operand = definition_source(operand);
    return TREE_CODE(operand) == ADDR_EXPR && annotated_part(operand);
}

static bool is_only_passed_or_tested(tree name)
{
    use_operand_p use;
    imm_use_iterator uses;
    FOR_EACH_IMM_USE_FAST(use, uses, name)
    {
        enum gimple_code code = gimple_code(USE_STMT(use));
        if (code != GIMPLE_CALL && code != GIMPLE_COND && code != GIMPLE_DEBUG)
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
    return false;
}

static bool points_at_code_or_lock(tree type)
{
    if (!POINTER_TYPE_P(type))
        return false;
    tree target = TREE_TYPE(type);
    return TREE_CODE(target) == FUNCTION_TYPE ||
           (!VOID_TYPE_P(target) && type_is_lock(type_of(target)));
}

bool outline_hides(gassign *assignment)
{
    tree target = gimple_assign_lhs(assignment), source = gimple_assign_rhs1(assignment);
    if (TREE_CODE(target) != SSA_NAME)
        return is_annotated_address(source) ||
               (TREE_CODE(source) != INTEGER_CST && points_at_code_or_lock(TREE_TYPE(target)));
    if (TREE_CODE(source) == ADDR_EXPR)
        return annotated_part(source) && !is_only_passed_or_tested(target);
    if (!POINTER_TYPE_P(TREE_TYPE(target)) || TREE_CODE(source) == SSA_NAME)
        return false;
    tree part = annotated_part(source);
    return part && guards_pointee(part);
}

bool is_number_param(tree operand)
{
    if (TREE_CODE(operand) == SSA_NAME && !SSA_NAME_IS_DEFAULT_DEF(operand))
        operand = definition_source(operand);
    return TREE_CODE(operand) == SSA_NAME && SSA_NAME_IS_DEFAULT_DEF(operand) &&
           INTEGRAL_TYPE_P(TREE_TYPE(operand));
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
    return is_number_param(left) && is_number_param(right);
}

bool outline_hides(basic_block block)
{
    for (gphi_iterator at = gsi_start_phis(block); !gsi_end_p(at); gsi_next(&at))
        for (unsigned i = 0; POINTER_TYPE_P(TREE_TYPE(gimple_phi_result(at.phi()))) &&
                             i < gimple_phi_num_args(at.phi());
             i++)
            if (is_annotated_address(gimple_phi_arg_def(at.phi(), i)))
                return true;
    return false;
}

bool outline_hides_result(tree result)
{
    return is_annotated_address(result) || points_at_code_or_lock(TREE_TYPE(result));
}

bool outline_hides(cgraph_node *node)
{
    ipa_ref *reference;
    for (unsigned i = 0; node->iterate_reference(i, reference); i++)
        if (is_a<cgraph_node *>(reference->referred))
            return true;
    decl_list params = decl_of(node->decl)->type->members;
    list_each (param, params)
        if ((*param)->annotations)
            return true;
    return is_annotated(node->decl);
}

/* Text names no lock, and a computed number only as an index, for a function that says so or is in
 * view. */
bool shows_in_outline(tree argument, term callee)
{
    tree type = TREE_TYPE(argument);
    if (POINTER_TYPE_P(type))
        return TYPE_MAIN_VARIANT(TREE_TYPE(type)) != char_type_node ||
               is_annotated_address(argument);
    if (TREE_CODE(argument) != SSA_NAME || is_number_param(argument) || !callee ||
        callee->kind != TERM_GLOBAL)
        return true;
    const ir_decl *routine = callee->decl;
    return routine->is_defined || routine->annotations || routine->contract ||
           is_thread_handle(type_of(type));
}
