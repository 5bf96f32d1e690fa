/* How annotations are kept: as attributes, whichever way they were written, so that GCC merges
   redeclarations for us and a precompiled header carries them. The argument is one TREE_VEC. */
#include "adapter.h"

enum slot { PLAIN, PARAM_NAMES, VISIBLE, SLOT_COUNT };

/* The part that has no tree in it, as the bytes of a STRING_CST. The text follows. */
struct plain_part {
    location_t site, declaration;
    annotation_kind kind;
    int param; /* -1 if it is not a parameter's. */
};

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

static plain_part plain_part_of(tree slots)
{
    plain_part plain;
    memcpy(&plain, TREE_STRING_POINTER(TREE_VEC_ELT(slots, PLAIN)), sizeof plain);
    return plain;
}

static tree make_plain_part(const plain_part &plain, const char *text)
{
    tree bytes = build_string(sizeof plain + strlen(text));
    char *at = const_cast<char *>(TREE_STRING_POINTER(bytes));
    strcpy((char *)mempcpy(at, &plain, sizeof plain), text);
    return bytes;
}

static const char *text_of(tree slots)
{
    return TREE_STRING_POINTER(TREE_VEC_ELT(slots, PLAIN)) + sizeof(plain_part);
}

/* Null for an attribute that is not ours. No argument that a user can write is a TREE_VEC. */
static tree slots_of(tree attribute)
{
    tree arguments = TREE_VALUE(attribute);
    tree slots = arguments && TREE_CODE(arguments) == TREE_LIST ? TREE_VALUE(arguments) : NULL_TREE;
    return slots && TREE_CODE(slots) == TREE_VEC && TREE_VEC_LENGTH(slots) == SLOT_COUNT &&
                   TREE_VEC_ELT(slots, PLAIN) && TREE_CODE(TREE_VEC_ELT(slots, PLAIN)) == STRING_CST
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

/* Whether TEXT is the name of the one variable that is VISIBLE, as most annotations are. */
static bool is_just_global(const char *text, tree visible, tree params)
{
    tree name = visible && VAR_P(TREE_VALUE(visible)) ? DECL_NAME(TREE_VALUE(visible)) : NULL_TREE;
    for (; name && params; params = DECL_CHAIN(params))
        if (DECL_NAME(params) == name)
            return false;
    return name && id_equal(name, text);
}

static void add_attribute(tree *attributes, tree name, tree argument)
{
    *attributes = tree_cons(name, build_tree_list(NULL_TREE, argument), *attributes);
}

void attach_annotation(tree node, const written_annotation &annotation, tree params)
{
    tree slots = make_tree_vec(SLOT_COUNT);
    TREE_VEC_ELT(slots, PLAIN) = make_plain_part(
        {annotation.location, DECL_P(node) ? current_declaration() : 0, annotation.kind, -1},
        annotation.text);
    if (DECL_P(node) && *annotation.text) {
        tree visible = TREE_VEC_ELT(slots, VISIBLE) = look_up_words(annotation.text);
        if (params && !is_just_global(annotation.text, visible, params))
            TREE_VEC_ELT(slots, PARAM_NAMES) = names_of(params);
    }
    add_attribute(DECL_P(node) ? &DECL_ATTRIBUTES(node) : &TYPE_ATTRIBUTES(node),
                  get_identifier(annotation_forms[annotation.kind].attribute), slots);
}

/* A prototype's parameters are thrown away, so their annotations move to its function. */
void copy_param_annotations(tree owner, tree params)
{
    int index = 0;
    for (tree param = params; param; param = DECL_CHAIN(param), index++) {
        for (tree attribute = DECL_ATTRIBUTES(param); attribute;
             attribute = TREE_CHAIN(attribute)) {
            tree slots = slots_of(attribute);
            if (!slots || plain_part_of(slots).param >= 0)
                continue;
            plain_part plain = plain_part_of(slots);
            plain.param = index;
            TREE_VEC_ELT(slots, PLAIN) = make_plain_part(plain, text_of(slots));
            if (annotation_forms[plain.kind].subjects != ON_FUNCTION)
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
    for (; attributes; attributes = TREE_CHAIN(attributes))
        if (tree slots = slots_of(attributes))
            if (!wanted || wanted(plain_part_of(slots).kind))
                return true;
    return false;
}

bool annotates_params(tree attributes)
{
    for (; attributes; attributes = TREE_CHAIN(attributes))
        if (tree slots = slots_of(attributes))
            if (plain_part_of(slots).param >= 0)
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

static ir_annotation *read_slots(tree slots)
{
    ir_annotation *annotation = NEW(lasting(), ir_annotation);
    tree names = TREE_VEC_ELT(slots, PARAM_NAMES);
    plain_part plain = plain_part_of(slots);
    annotation->kind = plain.kind;
    annotation->text = text_of(slots);
    annotation->site = plain.site;
    annotation->declaration = plain.declaration;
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
    for (; attributes; attributes = TREE_CHAIN(attributes)) {
        tree slots = slots_of(attributes);
        if (!slots || plain_part_of(slots).param != param)
            continue;
        /* In the order in which they were written. */
        ir_annotation *annotation = read_slots(slots), **link = &first;
        while (*link && (*link)->declaration < annotation->declaration)
            link = &(*link)->next;
        annotation->next = *link;
        *link = annotation;
    }
    return first;
}

void strip_annotations(tree decl)
{
    for (tree *link = &DECL_ATTRIBUTES(decl); *link;)
        if (slots_of(*link))
            *link = TREE_CHAIN(*link);
        else
            link = &TREE_CHAIN(*link);
}
