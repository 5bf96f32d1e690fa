/* GCC drops an unused static function before any pass sees it. This keeps such functions until they
   have been checked, and then lets them go, so that the code is the same as without us. */
#include "adapter.h"

static vec<int> kept_for_us; /* By DECL_UID, which outlasts a collection. */
static varpool_node *anchor;

/* The inline functions of headers are checked where they are used, unless they declare something.
 */
void keep_if_unused(tree function, bool is_in_main_file)
{
    if ((TREE_PUBLIC(function) && !flag_whole_program) ||
        (DECL_DECLARED_INLINE_P(function) && !is_in_main_file &&
         !has_annotations_to_check(function)))
        return;
    cgraph_node *node = decl_function_context(function) ? nullptr : cgraph_node::get(function);
    if (node && node->definition && !node->force_output)
        kept_for_us.safe_push(DECL_UID(function));
}

/* An unused variable may still hold a function that does not fit it, or confined data. */
static void keep_unused_tables()
{
    for (tree decl : file_scope_variables()) {
        bool is_unused = !TREE_USED(decl) && !TREE_PUBLIC(decl) && TREE_STATIC(decl);
        varpool_node *node = is_unused && !in_system_header_at(DECL_SOURCE_LOCATION(decl))
                                 ? varpool_node::get(decl)
                                 : nullptr;
        if (node && !node->force_output && !INTEGRAL_TYPE_P(strip_array_types(TREE_TYPE(decl))))
            kept_for_us.safe_push(DECL_UID(decl));
    }
}

static void list_kept(vec<symtab_node *> *nodes)
{
    uid_set kept = {};
    symtab_node *node;
    for (int uid : kept_for_us)
        kept.add(uid);
    FOR_EACH_DEFINED_SYMBOL(node)
    if (kept.has(DECL_UID(node->decl)) && !DECL_PRESERVE_P(node->decl))
        nodes->safe_push(node);
}

static varpool_node *new_anchor()
{
    tree decl =
        build_decl(UNKNOWN_LOCATION, VAR_DECL, get_identifier("racetype anchor"), char_type_node);
    TREE_STATIC(decl) = DECL_ARTIFICIAL(decl) = DECL_IGNORED_P(decl) = true;
    varpool_node *node = varpool_node::get_create(decl);
    node->definition = node->force_output = true;
    return node;
}

/* Forcing a function out would change the order in which GCC meets the others, and so its output.
   A reference from the newest symbol does not, since that is looked at last. It would silence
   -Wunused-function, though, so what is never named is forced after all. */
void anchor_unused()
{
    auto_vec<symtab_node *> nodes;

    keep_unused_tables();
    list_kept(&nodes);
    for (symtab_node *node : nodes)
        if (!TREE_USED(node->decl) && !TREE_PUBLIC(node->decl)) {
            node->force_output = true;
        } else {
            anchor = anchor ? anchor : new_anchor();
            anchor->create_reference(node, IPA_REF_ADDR);
        }
}

tree save_kept()
{
    tree saved = NULL_TREE;
    for (int uid : kept_for_us)
        saved = tree_cons(NULL_TREE, build_int_cst(integer_type_node, uid), saved);
    return saved;
}

void restore_kept(tree saved)
{
    for (; saved; saved = TREE_CHAIN(saved))
        kept_for_us.safe_push(tree_to_shwi(TREE_VALUE(saved)));
}

bool is_anchor(const symtab_node *node)
{
    return node == anchor;
}

static bool is_needed_itself(symtab_node *node)
{
    cgraph_node *function = dyn_cast<cgraph_node *>(node);
    return function ? !function->can_remove_if_no_direct_calls_and_refs_p()
                    : !as_a<varpool_node *>(node)->can_remove_if_no_refs_p();
}

/* Whether plain calls and references lead to each of NODES from what the file exports. That is far
   quicker to find than having GCC look for symbols to remove. */
static bool are_all_in_use(const vec<symtab_node *> &nodes)
{
    auto_vec<symtab_node *> reached;
    auto reach = [&](symtab_node *node) {
        if (!node->aux && node->definition && !DECL_EXTERNAL(node->decl))
            reached.safe_push((symtab_node *)(node->aux = node));
    };
    symtab_node *node;
    FOR_EACH_DEFINED_SYMBOL(node)
    if (TREE_PUBLIC(node->decl) && is_needed_itself(node))
        reach(node);
    for (unsigned i = 0; i < reached.length(); i++) {
        ipa_ref *reference;
        for (unsigned j = 0; reached[i]->iterate_reference(j, reference); j++)
            reach(reference->referred);
        if (cgraph_node *function = dyn_cast<cgraph_node *>(reached[i]))
            for (cgraph_edge *call = function->callees; call; call = call->next_callee)
                reach(call->callee);
    }
    bool are_all = true;
    for (symtab_node *each : nodes)
        are_all &= each->aux != nullptr;
    for (symtab_node *each : reached)
        each->aux = nullptr;
    return are_all;
}

bool release_unused()
{
    auto_vec<symtab_node *> kept;
    list_kept(&kept);
    for (symtab_node *node : kept)
        node->force_output = false;
    if (anchor)
        anchor->remove();
    return !kept.is_empty() && !are_all_in_use(kept);
}
