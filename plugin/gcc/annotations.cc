/* Collects annotations while the file is parsed.

   Attributes come to a handler. Pragmas are left unregistered, so that the parser never sees them,
   and come to libcpp's hook for unknown ones; in C that is just before the declaration they belong
   to is finished, and they wait for it here.

   Few declarations have one, so GCC's events are wanted only from an annotation to the end of its
   declaration. The parameters that it may name come before it, and are seen through a target hook.
 */
#include "adapter.h"

struct waiting_pragma {
    written_annotation annotation;
    tree param; /* The first declaration finished since, if it was a parameter. */
    tree its_params;
    location_t lexed_up_to;
};

static vec<waiting_pragma> waiting;
static LIST(tree) recent_params;
static vec<tree> annotated, variables;
static tree last_annotated_field, constants;
static location_t last_declaration_end;
static bool attribute_was_seen, param_is_annotated;
static bool is_amid_annotation; /* From one to the end of its declaration. */
static bool params_are_stale;   /* RECENT_PARAMS are those of a declaration that has ended. */
static attribute_spec attribute_specs[AN_COUNT];
static void (*next_decl_hook)(tree, tree *);
static void (*next_pragma_hook)(cpp_reader *, location_t);
static int (*next_has_attribute_hook)(cpp_reader *, bool);

location_t current_declaration()
{
    return last_declaration_end;
}

const vec<tree> &annotated_decls()
{
    return annotated;
}

tree constant_pointers()
{
    return constants;
}

const vec<tree> &file_scope_variables()
{
    return variables;
}

static void forget_stale_params()
{
    if (params_are_stale)
        recent_params.count = 0;
    params_are_stale = false;
}

static void begin_annotation()
{
    is_amid_annotation = true;
    want_events(true);
}

static OUT_OF_LINE void see_with_care(tree decl, tree *attributes)
{
    if (TREE_CODE(decl) == PARM_DECL)
        list_push(lasting(), &recent_params, decl);
    else
        want_events(true);
    next_decl_hook(decl, attributes);
}

static_assert(FUNCTION_DECL < FIELD_DECL && FIELD_DECL < VAR_DECL && VAR_DECL < PARM_DECL &&
                  PARM_DECL < TYPE_DECL,
              "what C declares is one range of codes");

/* GCC calls this for every type and declarator of every header, just before it applies attributes.
 */
static void see_declarator(tree decl, tree *attributes)
{
    tree_code code = TREE_CODE(decl);
    if (code < FUNCTION_DECL || code > TYPE_DECL)
        return next_decl_hook(decl, attributes);
    if (code == PARM_DECL) {
        forget_stale_params();
        if (recent_params.count == recent_params.capacity)
            return see_with_care(decl, attributes);
        recent_params.at[recent_params.count++] = decl;
    } else if (!is_amid_annotation) {
        forget_stale_params();
        params_are_stale = true;
    }
    if (code == VAR_DECL && !current_function_decl)
        return see_with_care(decl, attributes);
    next_decl_hook(decl, attributes);
}

static tree signature_of(tree type)
{
    while (POINTER_TYPE_P(type) || TREE_CODE(type) == ARRAY_TYPE)
        type = TREE_TYPE(type);
    return TREE_CODE(type) == FUNCTION_TYPE ? type : NULL_TREE;
}

static bool are_params_of(tree params, tree signature)
{
    tree types = TYPE_ARG_TYPES(signature);
    for (; params && types && types != void_list_node;
         params = DECL_CHAIN(params), types = TREE_CHAIN(types))
        if (TREE_TYPE(params) == error_mark_node || TREE_VALUE(types) == error_mark_node ||
            TYPE_MAIN_VARIANT(TREE_TYPE(params)) != TYPE_MAIN_VARIANT(TREE_VALUE(types)))
            return false;
    return !params && (!types || types == void_list_node);
}

/* The parameters in the declarator that is just being finished. Inner lists end first, so the one
   wanted is the last that fits. */
static tree params_of(tree decl)
{
    tree signature = signature_of(TREE_TYPE(decl));
    for (unsigned i = recent_params.count; signature && i-- > 0;)
        if (recent_params.at[i] != decl && are_params_of(recent_params.at[i], signature))
            return recent_params.at[i];
    return NULL_TREE;
}

/* The struct's stub stands for it among the annotated declarations. */
void annotate_type(tree type, const written_annotation &annotation)
{
    attach_annotation(type, annotation, NULL_TREE);
    if (TYPE_STUB_DECL(type))
        annotated.safe_push(TYPE_STUB_DECL(type));
}

static tree handle_attribute(tree *node, tree name, tree arguments, int flags, bool *no_add)
{
    written_annotation annotation = {AN_COUNT, "",
                                     DECL_P(*node) ? DECL_SOURCE_LOCATION(*node) : input_location};
    find_annotation_kind(IDENTIFIER_POINTER(name), &annotation.kind);
    *no_add = true;
    begin_annotation();
    withdraw_type_annotation(annotation.kind);
    /* The `copy` attribute brings back what we stored. */
    if (arguments && TREE_CODE(TREE_VALUE(arguments)) == TREE_VEC)
        return NULL_TREE;
    bool is_for_types = annotation_forms[annotation.kind].subjects & ON_TYPE;
    /* Inside a declarator, it is meant for what is being declared. */
    if (!DECL_P(*node) && !is_for_types &&
        flags & (ATTR_FLAG_DECL_NEXT | ATTR_FLAG_FUNCTION_NEXT | ATTR_FLAG_ARRAY_NEXT))
        return build_tree_list(name, arguments);
    for (; arguments; arguments = TREE_CHAIN(arguments)) {
        tree argument = TREE_VALUE(arguments);
        const char *text = TREE_CODE(argument) == STRING_CST ? TREE_STRING_POINTER(argument)
                           : tree_fits_shwi_p(argument)
                               ? text_format("%ld", (long)tree_to_shwi(argument))
                               : nullptr;
        if (!text && argument != error_mark_node)
            refuse_annotation(
                annotation.location,
                text_format("the argument of '%s' must be a string", IDENTIFIER_POINTER(name)));
        if (!text)
            return NULL_TREE;
        annotation.text = *annotation.text ? text_format("%s, %s", annotation.text, text) : text;
    }
    if (!DECL_P(*node) && !(is_for_types && RECORD_OR_UNION_TYPE_P(*node)))
        refuse_annotation(annotation.location,
                          text_format("'%s' belongs %s", annotation_forms[annotation.kind].macro,
                                      is_for_types ? "on a struct, before its tag"
                                                   : "after a declarator, not on a type"));
    else if (DECL_P(*node))
        attach_annotation(*node, annotation, params_of(*node));
    else
        annotate_type(*node, annotation);
    /* A field gets its attributes only after it has been announced as finished. */
    if (TREE_CODE(*node) == FIELD_DECL)
        annotated.safe_push(last_annotated_field = *node);
    else
        attribute_was_seen |= DECL_P(*node);
    return NULL_TREE;
}

void register_attributes(attribute_handler *handler)
{
    for (int i = 0; i < AN_COUNT; i++) {
        attribute_spec &spec = attribute_specs[i];
        spec.name = annotation_forms[i].attribute;
        spec.max_length = -1;

        spec.handler = handler;
        register_attribute(&spec);
    }
}

static void register_handlers(void *, void *)
{
    register_attributes(handle_attribute);
}

/* Headers that find `guarded_by` go on to write Clang's form of it, which GCC cannot parse. */
static int hide_attributes(cpp_reader *reader, bool is_standard)
{
    init_attributes();
    for (attribute_spec &spec : attribute_specs)
        spec.name = "";
    int answer = next_has_attribute_hook(reader, is_standard);
    for (int i = 0; i < AN_COUNT; i++)
        attribute_specs[i].name = annotation_forms[i].attribute;
    return answer;
}

static const char *rest_of_pragma(cpp_reader *reader)
{
    auto_vec<char, 128> text;
    for (const cpp_token *token; (token = cpp_get_token(reader))->type != CPP_EOF;) {
        if (token->type == CPP_PADDING)
            continue;
        const char *word = token->type == CPP_NAME ? (const char *)NODE_NAME(token->val.node.node)
                                                   : (const char *)cpp_token_as_text(reader, token);
        if (token->flags & PREV_WHITE && !text.is_empty())
            text.safe_push(' ');
        while (*word)
            text.safe_push(*word++);
    }
    return arena_text(lasting(), text.is_empty() ? "" : text.address(), text.length());
}

bool is_our_pragma(cpp_reader *reader)
{
    const cpp_token *first = cpp_peek_token(reader, 0);
    return first->type == CPP_NAME &&
           strcmp((const char *)NODE_NAME(first->val.node.node), "racetype") == 0;
}

/* A pragma has a line but no column. The macro that made it, the last one expanded, has both. */
static location_t macro_behind(location_t pragma)
{
    if (!LINEMAPS_MACRO_USED(line_table))
        return pragma;
    location_t use = outermost_use(expansion_point_of(LINEMAPS_LAST_MACRO_MAP(line_table)));
    return get_pure_location(use) >= pragma ? use : pragma;
}

static void read_pragma(cpp_reader *reader, location_t location)
{
    if (!is_our_pragma(reader)) {
        if (next_pragma_hook)
            next_pragma_hook(reader, location);
        return;
    }
    /* Nothing will point at these tokens, and giving each a location is half the cost of reading
     * it. */
    cpp_force_token_locations(reader, BUILTINS_LOCATION);
    cpp_get_token(reader);
    const cpp_token *quoted = cpp_get_token(reader);
    const char *name = "", *text = "";
    if (quoted->type == CPP_STRING) {
        name =
            arena_text(lasting(), (const char *)quoted->val.str.text + 1, quoted->val.str.len - 2);
        text = rest_of_pragma(reader);
    }
    cpp_stop_forcing_token_locations(reader);
    annotation_kind kind;
    bool is_annotation = find_annotation_kind(name, &kind);
    if (is_annotation) {
        forget_stale_params();
        begin_annotation();
    }
    if (is_annotation && annotation_forms[kind].subjects == ON_TYPE)
        announce_type_annotation({kind, text, macro_behind(location)});
    else if (is_annotation)
        waiting.safe_push({{kind, text, macro_behind(location)},
                           NULL_TREE,
                           NULL_TREE,
                           line_table->highest_location});
    else if (strcmp(name, "end") == 0)
        close_mark(location);
    else if (strcmp(name, "unchecked") == 0 || strcmp(name, "rebind") == 0)
        open_mark(*name == 'u' ? MARK_UNCHECKED : MARK_REBIND, text, location);
    else
        refuse_annotation(location,
                          "unknown racetype pragma; is annotations.h newer than the plugin?");
}

static void finish_param(tree param)
{
    for (waiting_pragma &pragma : waiting)
        if (!pragma.param) {
            pragma.param = param;
            pragma.its_params = params_of(param);
        }
    param_is_annotated |= attribute_was_seen;
    attribute_was_seen = false;
}

/* A pragma before a declaration also comes before its first parameter; but by then the lexer had
   not yet given out the location of the declaration's name. */
static bool is_for_param(const waiting_pragma &pragma, tree owner)
{
    if (!pragma.param || (annotation_forms[pragma.annotation.kind].subjects == ON_FUNCTION &&
                          !signature_of(TREE_TYPE(pragma.param))))
        return false;
    location_t name = outermost_use(DECL_SOURCE_LOCATION(owner));
    return get_pure_location(name) <= pragma.lexed_up_to;
}

static void attach_waiting(tree decl)
{
    tree params = params_of(decl);
    for (const waiting_pragma &pragma : waiting) {
        bool on_param = is_for_param(pragma, decl);
        attach_annotation(on_param ? pragma.param : decl, pragma.annotation,
                          on_param ? pragma.its_params : params);
        param_is_annotated |= on_param;
    }
    if (param_is_annotated)
        copy_param_annotations(decl, params);
    waiting.truncate(0);
    param_is_annotated = false;
}

static void finish_field(tree field, bool is_annotated)
{
    tree inner = last_annotated_field ? DECL_CONTEXT(last_annotated_field) : NULL_TREE;
    if (inner && inner == TYPE_MAIN_VARIANT(strip_array_types(TREE_TYPE(field)))) {
        link_to_enclosing(inner, field);
        is_annotated = true;
    }
    if (is_annotated)
        last_annotated_field = field;
}

/* GCC drops the value of a constant pointer along with its last use. It is wanted if the pointer is
   annotated, or could name a lock. */
static void keep_constant(tree variable, bool is_annotated)
{
    if (!TREE_STATIC(variable) || !TREE_READONLY(variable) || !DECL_INITIAL(variable))
        return;
    tree value = tree_strip_nop_conversions(DECL_INITIAL(variable));
    if (TREE_CODE(value) == ADDR_EXPR &&
        (is_annotated || RECORD_OR_UNION_TYPE_P(TREE_TYPE(TREE_OPERAND(value, 0)))))
        constants = tree_cons(variable, value, constants);
}

static void end_declaration()
{
    attribute_was_seen = is_amid_annotation = false;
    last_declaration_end = line_table->highest_location;
    want_events(current_function_decl || last_annotated_field || is_type_annotation_waiting());
}

static void finish_decl_event(void *event, void *)
{
    tree decl = (tree)event;
    if (decl == error_mark_node || !DECL_P(decl) || !TREE_TYPE(decl) ||
        TREE_TYPE(decl) == error_mark_node)
        return;
    if (TREE_CODE(decl) == PARM_DECL) {
        finish_param(decl);
        return;
    }
    bool is_annotated = attribute_was_seen || param_is_annotated || !waiting.is_empty();
    if (is_annotated) {
        attach_waiting(decl);
        annotated.safe_push(decl);
    }
    if (VAR_P(decl))
        keep_constant(decl, is_annotated);
    if (TREE_CODE(decl) == FIELD_DECL)
        finish_field(decl, is_annotated);
    else
        last_annotated_field = NULL_TREE;
    if (VAR_P(decl) && !current_function_decl)
        variables.safe_push(decl);
    /* A field's attributes are yet to come, and may name its parameters. */
    params_are_stale |= TREE_CODE(decl) != FIELD_DECL;
    end_declaration();
}

/* GCC merges this declaration into any earlier one and frees it, so it must not be kept. */
static void start_function(void *event, void *)
{
    tree decl = (tree)event;
    if (decl && TREE_CODE(decl) == FUNCTION_DECL && (param_is_annotated || !waiting.is_empty()))
        attach_waiting(decl);
}

static void report_dangling()
{
    for (const waiting_pragma &pragma : waiting)
        refuse_annotation(pragma.annotation.location,
                          text_format("'%s' is not part of any declaration",
                                      annotation_forms[pragma.annotation.kind].macro));
    waiting.truncate(0);
}

static void finish_function(void *, void *)
{
    report_dangling();
    params_are_stale = true;
    end_declaration();
}

void finish_annotations()
{
    if (!seen_error())
        report_dangling();
    attach_type_annotations();
    recent_params = {};
}

static bool is_worth_checking(annotation_kind kind)
{
    return kind != AN_NO_ANALYSIS;
}

bool has_annotations_to_check(tree function)
{
    return has_annotation(DECL_ATTRIBUTES(function), is_worth_checking);
}

static void mark_roots(void *)
{
    for (vec<tree> *roots : {&annotated, &variables})
        for (tree root : *roots)
            gt_ggc_m_9tree_node(root);
    list_each (param, recent_params)
        gt_ggc_m_9tree_node(*param);
    gt_ggc_m_9tree_node(last_annotated_field);
    gt_ggc_m_9tree_node(constants);
}

/* Unlike PLUGIN_GGC_MARKING, a table of roots is heeded when we have stopped listening. */
static const ggc_root_tab roots[] = {{&constants, 1, sizeof(tree), mark_roots, nullptr},
                                     LAST_GGC_ROOT_TAB};

void forget_collected()
{
    annotated.release();
    variables.release();
    last_annotated_field = constants = NULL_TREE;
}

static tree as_chain(const vec<tree> &trees)
{
    tree chain = NULL_TREE;
    for (unsigned i = trees.length(); i-- > 0;)
        chain = tree_cons(NULL_TREE, trees[i], chain);
    return chain;
}

static void fill_from_chain(vec<tree> *trees, tree chain)
{
    for (trees->truncate(0); chain; chain = TREE_CHAIN(chain))
        trees->safe_push(TREE_VALUE(chain));
}

tree save_collected()
{
    return build_tree_list(as_chain(annotated), as_chain(variables));
}

void restore_collected(tree saved)
{
    fill_from_chain(&annotated, TREE_PURPOSE(saved));
    fill_from_chain(&variables, TREE_VALUE(saved));
}

/* This event comes under -E too, which must answer as the compile will. */
static void set_up_preprocessor(void *, void *)
{
    cpp_callbacks *callbacks = cpp_get_callbacks(parse_in);
    next_has_attribute_hook = callbacks->has_attribute;
    callbacks->has_attribute = hide_attributes;
}

/* The macro is defined as by -D, so that GCC knows when to leave it out and where to record it. */
void announce_annotations(const char *plugin)
{
    lang_hooks.handle_option(OPT_D, "__RACETYPE__", 1, 0, UNKNOWN_LOCATION, nullptr);
    register_callback(plugin, PLUGIN_PRAGMAS, set_up_preprocessor, nullptr);
}

static void install_hooks(void *, void *)
{
    cpp_callbacks *callbacks = cpp_get_callbacks(parse_in);
    next_pragma_hook = callbacks->def_pragma;
    callbacks->def_pragma = read_pragma;
    next_decl_hook = targetm.insert_attributes;
    targetm.insert_attributes = see_declarator;
}

void collect_annotations(const char *plugin)
{
    register_callback(plugin, PLUGIN_ATTRIBUTES, register_handlers, nullptr);
    register_callback(plugin, PLUGIN_START_UNIT, install_hooks, nullptr);
    register_callback(plugin, PLUGIN_FINISH_DECL, finish_decl_event, nullptr);
    register_callback(plugin, PLUGIN_START_PARSE_FUNCTION, start_function, nullptr);
    register_callback(plugin, PLUGIN_FINISH_PARSE_FUNCTION, finish_function, nullptr);
    register_callback(plugin, PLUGIN_REGISTER_GGC_ROOTS, nullptr,
                      const_cast<ggc_root_tab *>(roots));
}
