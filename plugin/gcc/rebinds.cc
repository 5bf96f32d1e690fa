/* Finds the pointers that RT_REBIND is given. One that is computed has a statement whose location
   came out of the macro. A bare variable has none, and a call's argument is given that of the call;
   these are known by their names, at their first use from that line on. */
#include "adapter.h"

static bool is_inside(gimple *statement)
{
    tree source = gimple_assign_single_p(statement) ? gimple_assign_rhs1(statement) : NULL_TREE;
    return is_marked(MARK_REBIND, gimple_location(statement)) ||
           (source && EXPR_HAS_LOCATION(source) && is_marked(MARK_REBIND, EXPR_LOCATION(source)));
}

/* The pointer that STATEMENT computes, if that is the whole of a mark's expression. */
static tree computed_pointer(gimple *statement)
{
    tree result = gimple_get_lhs(statement);
    imm_use_iterator uses;
    use_operand_p use;
    if (!result || TREE_CODE(result) != SSA_NAME || !POINTER_TYPE_P(TREE_TYPE(result)) ||
        !is_inside(statement))
        return NULL_TREE;
    if (!SSA_NAME_VAR(result))
        FOR_EACH_IMM_USE_FAST(use, uses, result)
    if (!is_gimple_debug(USE_STMT(use)) && is_inside(USE_STMT(use)))
        return NULL_TREE;
    return result;
}

/* Whether DECL is named in TEXT, and not merely on the way to a member. */
static bool is_mentioned(tree decl, const char *text)
{
    if (!decl || !DECL_P(decl) || !DECL_NAME(decl))
        return false;
    const char *name = IDENTIFIER_POINTER(DECL_NAME(decl));
    for (size_t length; *text; text += length ? length : 1)
        if ((length = identifier_length(text)) == strlen(name) &&
            strncmp(text, name, length) == 0 && strncmp(text + length, "->", 2) != 0 &&
            text[length] != '.')
            return true;
    return false;
}

/* The function, field or variable that gives the temporary POINTER its value. */
static tree source_of(tree pointer)
{
    gimple *definition = SSA_NAME_DEF_STMT(pointer);
    if (is_gimple_call(definition))
        return gimple_call_fndecl(definition);
    tree source = gimple_assign_load_p(definition) ? gimple_assign_rhs1(definition) : NULL_TREE;
    while (source && (TREE_CODE(source) == ARRAY_REF || TREE_CODE(source) == MEM_REF))
        source = TREE_OPERAND(source, 0);
    if (source && TREE_CODE(source) == SSA_NAME)
        return SSA_NAME_VAR(source);
    return source && TREE_CODE(source) == COMPONENT_REF ? TREE_OPERAND(source, 1) : source;
}

static bool claim_operand(gimple *statement, const char *text, bool is_bare, rebind_map *rebinds)
{
    ssa_op_iter operands;
    tree used;
    if (rebinds->get(statement))
        return false;
    FOR_EACH_SSA_TREE_OPERAND(used, statement, operands, SSA_OP_USE)
    if (POINTER_TYPE_P(TREE_TYPE(used)) &&
        (SSA_NAME_VAR(used) ? is_bare && is_mentioned(SSA_NAME_VAR(used), text)
                            : is_mentioned(source_of(used), text))) {
        rebinds->put(statement, used);
        return true;
    }
    return false;
}

struct placed_statement {
    gimple *statement;
    int first_line, last_line;
    unsigned order;
};

static int compare_places(const void *left, const void *right)
{
    const placed_statement *a = (const placed_statement *)left,
                           *b = (const placed_statement *)right;
    return a->last_line != b->last_line ? a->last_line - b->last_line
                                        : (int)a->order - (int)b->order;
}

static void match(function *fn, const vec<marked_text> &marks, rebind_map *rebinds)
{
    auto_vec<placed_statement> statements;
    auto_bitmap computed_lines;
    basic_block block;
    FOR_EACH_BB_FN (block, fn)
        for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block); !gsi_end_p(at);
             gsi_next_nondebug(&at)) {
            gimple *statement = gsi_stmt(at);
            location_t location = gimple_location(statement);
            int last_line = expand_location(get_finish(location)).line;
            int first_line = MIN(expand_location(get_start(location)).line, last_line);
            statements.safe_push({statement, first_line, last_line, statements.length()});
            if (tree pointer = computed_pointer(statement)) {
                rebinds->put(statement, pointer);
                bitmap_set_range(computed_lines, first_line, last_line - first_line + 1);
            }
        }
    statements.qsort(compare_places);
    unsigned first = 0;
    for (const marked_text &mark : marks) {
        while (first < statements.length() && statements[first].last_line < mark.line)
            first++;
        bool is_bare = mark.text[identifier_length(mark.text)] == '\0';
        bool is_found = !is_bare && bitmap_bit_p(computed_lines, mark.line);
        for (unsigned i = first; !is_bare && !is_found && i < statements.length() &&
                                 statements[i].first_line <= mark.line;
             i++)
            is_found = claim_operand(statements[i].statement, mark.text, false, rebinds);
        for (unsigned i = first; i < statements.length() && !is_found; i++)
            is_found = claim_operand(statements[i].statement, mark.text, true, rebinds);
    }
}

rebind_map *find_rebinds(function *fn)
{
    auto_vec<marked_text> marks;
    find_marks(MARK_REBIND, fn, &marks);
    if (marks.is_empty())
        return nullptr;
    rebind_map *rebinds = new rebind_map;
    match(fn, marks, rebinds);
    return rebinds;
}
