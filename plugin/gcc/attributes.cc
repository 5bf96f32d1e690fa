/* How annotations are kept: as attributes, whichever way they were written, so that GCC merges
   redeclarations for us and a precompiled header carries them. The argument is one TREE_VEC. */
#include "adapter.h"

enum slot { TEXT, SITE, DECLARATION, PARAM, PARAM_NAMES, VISIBLE, SLOT_COUNT };

static const char enclosing_attribute[] = "racetype enclosing";

bool find_annotation_kind(const char *attribute, annotation_kind *kind)
{
    for (int i = 0; i < AN_COUNT; i++)
        if (*attribute == *annotation_forms[i].attribute &&
            strcmp(attribute, annotation_forms[i].attribute) == 0) {
            *kind = (annotation_kind)i;
            return true;
        }
    return false;
}

static tree slots_of(tree attribute, annotation_kind *kind)
{
    tree slots = TREE_VALUE(attribute) && TREE_CODE(TREE_VALUE(attribute)) == TREE_LIST
                     ? TREE_VALUE(TREE_VALUE(attribute))
                     : NULL_TREE;
    return slots && TREE_CODE(slots) == TREE_VEC &&
                   find_annotation_kind(IDENTIFIER_POINTER(get_attribute_name(attribute)), kind)
               ? slots
               : NULL_TREE;
}

static bool can_be_named(tree decl)
{
    if (TREE_CODE(decl) == PARM_DECL)
        return current_function_decl && DECL_CONTEXT(decl) == current_function_decl;
    return VAR_P(decl) || TREE_CODE(decl) == FUNCTION_DECL || TREE_CODE(decl) == CONST_DECL ||
           TREE_CODE(decl) == TYPE_DECL;
}

/* Scopes are gone by the time the text is parsed, so every word in it is looked up now. */
static tree look_up_words(const char *text)
{
    tree visible = NULL_TREE;
    bool is_tag = false;
    for (const char *at = text; *at;) {
        size_t length = identifier_length(at);
        bool is_member =
            at > text && (at[-1] == '.' || (at - text > 1 && at[-1] == '>' && at[-2] == '-'));
        if (length && !is_member) {
            tree name = get_identifier_with_length(at, length);
            tree found = is_tag ? identifier_global_tag(name) : lookup_name(name);
            if (found && (is_tag || can_be_named(found)))
                visible = tree_cons(NULL_TREE, found, visible);
            is_tag = id_equal(name, "struct") || id_equal(name, "union");
        }
        at += length ? length : 1;
    }
    return visible;
}

static tree names_of(tree params)
{
    tree names = make_tree_vec(list_length(params));
    for (int i = 0; params; params = DECL_CHAIN(params))
        TREE_VEC_ELT(names, i++) = DECL_NAME(params);
    return names;
}

static void add_attribute(tree *attributes, tree name, tree argument)
{
    *attributes = tree_cons(name, build_tree_list(NULL_TREE, argument), *attributes);
}

void attach_annotation(tree node, const written_annotation &annotation, tree params)
{
    tree slots = make_tree_vec(SLOT_COUNT);
    TREE_VEC_ELT(slots, TEXT) = get_identifier(annotation.text);
    TREE_VEC_ELT(slots, SITE) = build_int_cstu(long_long_unsigned_type_node, annotation.location);
    if (DECL_P(node)) {
        TREE_VEC_ELT(slots, DECLARATION) =
            build_int_cstu(long_long_unsigned_type_node, current_declaration());
        TREE_VEC_ELT(slots, PARAM_NAMES) = params ? names_of(params) : NULL_TREE;
        TREE_VEC_ELT(slots, VISIBLE) = look_up_words(annotation.text);
    }
    add_attribute(DECL_P(node) ? &DECL_ATTRIBUTES(node) : &TYPE_ATTRIBUTES(node),
                  get_identifier(annotation_forms[annotation.kind].attribute), slots);
}

/* A prototype's parameters are thrown away, so their annotations move to its function. */
void copy_param_annotations(tree owner, tree params)
{
    int index = 0;
    annotation_kind kind;
    for (tree param = params; param; param = DECL_CHAIN(param), index++) {
        for (tree attribute = DECL_ATTRIBUTES(param); attribute;
             attribute = TREE_CHAIN(attribute)) {
            tree slots = slots_of(attribute, &kind);
            if (!slots || TREE_VEC_ELT(slots, PARAM))
                continue;
            TREE_VEC_ELT(slots, PARAM) = build_int_cst(integer_type_node, index);
            if (annotation_forms[kind].subjects != ON_FUNCTION)
                TREE_VEC_ELT(slots, PARAM_NAMES) = names_of(params);
            add_attribute(&DECL_ATTRIBUTES(owner), get_attribute_name(attribute), slots);
        }
        strip_annotations(param);
    }
}

void link_to_enclosing(tree record, tree field)
{
    if (TYPE_STUB_DECL(record) &&
        !lookup_attribute(enclosing_attribute, DECL_ATTRIBUTES(TYPE_STUB_DECL(record))))
        add_attribute(&DECL_ATTRIBUTES(TYPE_STUB_DECL(record)), get_identifier(enclosing_attribute),
                      field);
}

tree enclosing_field(tree record)
{
    tree stub = TYPE_STUB_DECL(record);
    tree link = stub ? lookup_attribute(enclosing_attribute, DECL_ATTRIBUTES(stub)) : NULL_TREE;
    tree field = link ? TREE_VALUE(TREE_VALUE(link)) : NULL_TREE;
    tree outer = field && DECL_CONTEXT(field) ? TYPE_STUB_DECL(DECL_CONTEXT(field)) : NULL_TREE;
    /* It may only have been defined just before that struct. */
    bool is_inside = outer && (!TYPE_NAME(record) ||
                               linemap_location_before_p(line_table, DECL_SOURCE_LOCATION(outer),
                                                         DECL_SOURCE_LOCATION(stub)));
    return is_inside ? field : NULL_TREE;
}

bool has_annotation(tree attributes, bool (*wanted)(annotation_kind))
{
    annotation_kind kind;
    for (; attributes; attributes = TREE_CHAIN(attributes))
        if (slots_of(attributes, &kind) && (!wanted || wanted(kind)))
            return true;
    return false;
}

bool annotates_params(tree attributes)
{
    annotation_kind kind;
    for (; attributes; attributes = TREE_CHAIN(attributes))
        if (tree slots = slots_of(attributes, &kind))
            if (TREE_VEC_ELT(slots, PARAM))
                return true;
    return false;
}

static ir_decl *visible_decl(tree found)
{
    if (DECL_P(found))
        return decl_of(found);
    ir_decl *tag = NEW(lasting(), ir_decl);
    tag->kind = IR_TYPEDEF;
    tag->type = type_of(found);
    return tag;
}

static ir_annotation *read_slots(tree slots, annotation_kind kind)
{
    ir_annotation *annotation = NEW(lasting(), ir_annotation);
    tree names = TREE_VEC_ELT(slots, PARAM_NAMES), declaration = TREE_VEC_ELT(slots, DECLARATION);
    annotation->kind = kind;
    annotation->text = IDENTIFIER_POINTER(TREE_VEC_ELT(slots, TEXT));
    annotation->site = tree_to_uhwi(TREE_VEC_ELT(slots, SITE));
    annotation->declaration = declaration ? tree_to_uhwi(declaration) : 0;
    for (int i = 0; names && i < TREE_VEC_LENGTH(names); i++)
        list_push(lasting(), &annotation->params,
                  TREE_VEC_ELT(names, i) ? IDENTIFIER_POINTER(TREE_VEC_ELT(names, i)) : "");
    for (tree each = TREE_VEC_ELT(slots, VISIBLE); each; each = TREE_CHAIN(each))
        list_push(lasting(), &annotation->visible, visible_decl(TREE_VALUE(each)));
    return annotation;
}

ir_annotation *read_attributes(tree attributes, int param)
{
    ir_annotation *first = nullptr;
    annotation_kind kind;
    for (; attributes; attributes = TREE_CHAIN(attributes)) {
        tree slots = slots_of(attributes, &kind);
        if (!slots ||
            (TREE_VEC_ELT(slots, PARAM) ? tree_to_shwi(TREE_VEC_ELT(slots, PARAM)) : -1) != param)
            continue;
        /* In the order in which they were written. */
        ir_annotation *annotation = read_slots(slots, kind), **link = &first;
        while (*link && (*link)->declaration < annotation->declaration)
            link = &(*link)->next;
        annotation->next = *link;
        *link = annotation;
    }
    return first;
}

void strip_annotations(tree decl)
{
    annotation_kind kind;
    for (tree *link = &DECL_ATTRIBUTES(decl); *link;)
        if (slots_of(*link, &kind))
            *link = TREE_CHAIN(*link);
        else
            link = &TREE_CHAIN(*link);
}
