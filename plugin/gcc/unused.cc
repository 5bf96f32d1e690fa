/* GCC drops an unused static function before any pass sees it. This keeps such functions until they
   have been checked, and then lets them go, so that the code is the same as without us. */
#include "adapter.h"

static uid_set kept_for_us; /* By DECL_UID, which outlasts a collection. */
static uid_set public_in_source;
static varpool_node *anchor;

static bool is_in_main_file(tree decl)
{
    /* One macro may define hundreds of functions. All from LOW up to HIGH came of the last such. */
    static location_t low, high;
    static bool answer;
    location_t location = LOCATION_LOCUS(DECL_SOURCE_LOCATION(decl));
    if (location >= low && location < high)
        return answer;
    low = high = location;
    while (const line_map_macro *map = macro_map_of(location)) {
        high = MAP_START_LOCATION(map) + MACRO_MAP_NUM_MACRO_TOKENS(map);
        location = expansion_point_of(map);
    }
    const line_map *map = linemap_lookup(line_table, location);
    return answer = map && MAIN_FILE_P(linemap_check_ordinary(map));
}

/* The inline functions of headers are checked where they are used, unless they declare something.
 */
static bool is_function_to_keep(tree decl)
{
    return (!TREE_PUBLIC(decl) || flag_whole_program) &&
           (!DECL_DECLARED_INLINE_P(decl) || has_annotations_to_check(decl) ||
            is_in_main_file(decl)) &&
           !decl_function_context(decl);
}

/* An unused variable may still hold a function that does not fit it, or confined data. */
static bool is_table_to_keep(tree decl)
{
    return !TREE_USED(decl) && !TREE_PUBLIC(decl) && DECL_FILE_SCOPE_P(decl) &&
           !DECL_ARTIFICIAL(decl) && !INTEGRAL_TYPE_P(strip_array_types(TREE_TYPE(decl))) &&
           !in_system_header_at(DECL_SOURCE_LOCATION(decl));
}

static bool is_to_keep(symtab_node *node)
{
    return !node->force_output && !node->alias && !DECL_PRESERVE_P(node->decl) &&
           (VAR_P(node->decl) ? is_table_to_keep(node->decl) : is_function_to_keep(node->decl));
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
    symtab_node *node;
    FOR_EACH_DEFINED_SYMBOL (node) {
        if (flag_whole_program && TREE_PUBLIC(node->decl))
            public_in_source.add(DECL_UID(node->decl));
        if (!is_to_keep(node))
            continue;
        kept_for_us.add(DECL_UID(node->decl));
        if (!TREE_USED(node->decl) && !TREE_PUBLIC(node->decl)) {
            node->force_output = true;
        } else {
            anchor = anchor ? anchor : new_anchor();
            anchor->create_reference(node, IPA_REF_ADDR);
        }
    }
}

/* -fwhole-program has made everything static by the time of our pass. */
bool is_public(tree decl)
{
    return TREE_PUBLIC(decl) || public_in_source.has(DECL_UID(decl));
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
    FOR_EACH_DEFINED_SYMBOL (node)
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
    symtab_node *node;
    FOR_EACH_DEFINED_SYMBOL (node)
        if (kept_for_us.has(DECL_UID(node->decl))) {
            node->force_output = false;
            kept.safe_push(node);
        }
    if (anchor)
        anchor->remove();
    return !kept.is_empty() && !are_all_in_use(kept);
}
