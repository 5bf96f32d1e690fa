/* The translation unit as IR: its functions, its variables and their initial values. */
#include "adapter.h"

static term initial_value(tree value)
{
    STRIP_NOPS(value);
    if (TREE_CODE(value) == INTEGER_CST)
        return constant_of(value);
    if (TREE_CODE(value) != ADDR_EXPR)
        return nullptr;
    value = TREE_OPERAND(value, 0);
    if (VAR_P(value) || TREE_CODE(value) == FUNCTION_DECL)
        return term_address(decl_of(value));
    if (TREE_CODE(value) != COMPONENT_REF && TREE_CODE(value) != ARRAY_REF)
        return nullptr;
    term base = initial_value(build_fold_addr_expr(TREE_OPERAND(value, 0)));
    tree part = TREE_OPERAND(value, 1);
    if (base && TREE_CODE(part) == FIELD_DECL)
        return term_field(base, decl_of(part));
    return base && TREE_CODE(part) == INTEGER_CST
               ? term_index(base, constant_of(part), int_size_in_bytes(TREE_TYPE(value)))
               : nullptr;
}

/* Looks ahead, so that tables of plain numbers cost no terms. */
static bool is_worth_reading(tree value, bool is_in_lock)
{
    STRIP_NOPS(value);
    if (TREE_CODE(value) == ADDR_EXPR)
        return TREE_CODE(TREE_OPERAND(value, 0)) != STRING_CST;
    if (TREE_CODE(value) == CONSTRUCTOR)
        return is_in_lock || !INTEGRAL_TYPE_P(strip_array_types(TREE_TYPE(value)));
    return is_in_lock && !integer_zerop(value);
}

static void read_initializer(ir_unit *unit, term address, tree value, location_t site,
                             bool is_in_lock)
{
    if (TREE_CODE(value) != CONSTRUCTOR) {
        if (term initial = initial_value(value))
            list_push(lasting(), &unit->initializers,
                      {address, initial, EXPR_HAS_LOCATION(value) ? EXPR_LOCATION(value) : site});
        return;
    }
    is_in_lock |= type_is_lock(type_of(TREE_TYPE(value)));
    unsigned i;
    tree part, inner;
    FOR_EACH_CONSTRUCTOR_ELT(CONSTRUCTOR_ELTS(value), i, part, inner)
    {
        if (!inner || !is_worth_reading(inner, is_in_lock))
            continue;
        term at = part && TREE_CODE(part) == FIELD_DECL
                      ? term_field(address, decl_of(part))
                      : term_index(address,
                                   part && TREE_CODE(part) == INTEGER_CST ? constant_of(part)
                                                                          : term_constant(i),
                                   int_size_in_bytes(TREE_TYPE(inner)));
        read_initializer(unit, at, inner, site, is_in_lock);
    }
}

static void lower_variable(ir_unit *unit, varpool_node *node)
{
    tree initial = DECL_INITIAL(node->decl);
    ir_decl *decl = decl_of(node->decl);
    if (!DECL_ARTIFICIAL(node->decl))
        list_push(lasting(), &unit->globals, decl);
    if (initial && initial != error_mark_node && is_worth_reading(initial, false))
        read_initializer(unit, term_address(decl), initial, decl->site, false);
}

/* GCC keeps the body of an `extern inline` only when it optimises. We must see the same at every
   level. A fortified `printf` hands on its arguments in a way that its body does not show. */
static bool is_in_view(cgraph_node *node)
{
    function *fn = DECL_STRUCT_FUNCTION(node->decl);
    return fn && gimple_in_ssa_p(fn) &&
           (!DECL_EXTERNAL(node->decl) ||
            (DECL_DISREGARD_INLINE_LIMITS(node->decl) && !stdarg_p(TREE_TYPE(node->decl))));
}

static bool is_address_taken(cgraph_node *node)
{
    ipa_ref *use;
    for (unsigned i = 0; node->address_taken && node->iterate_referring(i, use); i++)
        if (!is_instrumentation(use->stmt))
            return true;
    return node->address_taken && !flag_instrument_function_entry_exit;
}

static void mention(ir_function *routine, tree mentioned, gimple *statement)
{
    if (is_instrumentation(statement))
        return;
    ir_decl *decl = decl_of(mentioned);
    if (decl->function->mentioned_in != routine)
        list_push(lasting(), &routine->mentions, decl);
    decl->function->mentioned_in = routine;
}

static void list_mentions(ir_function *routine, cgraph_node *node)
{
    cgraph_edge *call = node->callees;
    while (call && call->next_callee)
        call = call->next_callee;
    for (; call; call = call->prev_callee)
        mention(routine, call->callee->decl, call->call_stmt);
    ipa_ref *reference;
    for (unsigned i = 0; node->iterate_reference(i, reference); i++)
        if (is_a<cgraph_node *>(reference->referred) && !is_comparison(reference->stmt))
            mention(routine, reference->referred->decl, reference->stmt);
}

static void lower_function(ir_unit *unit, cgraph_node *node)
{
    tree decl = node->decl;
    ir_function *routine = decl_of(decl)->function;
    routine->is_address_taken = is_address_taken(node);
    routine->is_inline_only = DECL_EXTERNAL(decl);
    routine->runs_unseen = DECL_STATIC_CONSTRUCTOR(decl) || DECL_STATIC_DESTRUCTOR(decl) ||
                           DECL_PRESERVE_P(decl) || node->has_aliases_p();
    list_mentions(routine, node);
    ir_body *body = routine->body = NEW(lasting(), ir_body);
    body->is_outline = true;
    body->end = DECL_STRUCT_FUNCTION(decl)->function_end_locus;
    if (DECL_ARGUMENTS(decl))
        body->params = routine->decl->type->members;
    if (!unit->lower)
        lower_body(routine, false);
    list_push(lasting(), &unit->functions, routine);
}

static decl_list file_scope()
{
    static decl_list decls;
    if (!decls.count)
        for (tree variable : file_scope_variables())
            list_push(lasting(), &decls, decl_of(variable));
    return decls;
}

void lower_unit(ir_unit *unit, bool outlines)
{
    auto_vec<symtab_node *> nodes;
    symtab_node *node;
    unit->name = main_input_filename;
    unit->locate = locate;
    unit->file_scope = file_scope;
    for (tree decl : annotated_decls())
        if (TREE_CODE(decl) != FIELD_DECL || DECL_CONTEXT(decl))
            list_push(lasting(), &unit->annotated, decl_of(decl));
    for (tree each = constant_pointers(); each; each = TREE_CHAIN(each)) {
        ir_decl *pointer = decl_of(TREE_PURPOSE(each));
        read_initializer(unit, term_address(pointer), TREE_VALUE(each), pointer->site, false);
    }
    if (outlines) {
        unit->lower = lower_body;
        prepare_outlines();
    }
    FOR_EACH_SYMBOL (node)
        if (node->definition && !node->alias && !is_anchor(node))
            nodes.safe_push(node);
    nodes.reverse(); /* GCC lists the newest first. */
    for (symtab_node *each : nodes)
        if (varpool_node *variable = dyn_cast<varpool_node *>(each))
            lower_variable(unit, variable);
        else if (is_in_view(dyn_cast<cgraph_node *>(each)))
            lower_function(unit, dyn_cast<cgraph_node *>(each));
}
