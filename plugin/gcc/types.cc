/* Types and declarations. Each tree is translated once, and a type's insides only when the checker
   asks for them. No collection runs while the check does, so a type can keep its tree. */
#include "adapter.h"

translation_table translated_types, translated_decls;

/* Pages that are never touched cost nothing. */
static OUT_OF_LINE void grow(translation_table *table, unsigned uid)
{
    enum { FEWEST = 1 << 16 };
    uint32_t count = MAX(2 * uid, (unsigned)FEWEST);
    void **larger = NEW_ARRAY(lasting(), void *, count);
    if (table->at)
        memcpy(larger, table->at, table->count * sizeof *larger);

    *table = {larger, count, count};
}

static inline void **slot_for(tree node)
{
    translation_table *table = DECL_P(node) ? &translated_decls : &translated_types;
    unsigned uid = DECL_P(node) ? DECL_UID(node) : TYPE_UID(node);
    if (uid >= table->count)
        grow(table, uid);
    return &table->at[uid];
}

static const char *name_of(tree name)
{
    if (name && DECL_P(name))
        name = DECL_NAME(name);
    return name ? IDENTIFIER_POINTER(name) : nullptr;
}

static tree typedef_of(tree type)
{
    tree name = type ? TYPE_NAME(type) : NULL_TREE;
    return name && TREE_CODE(name) == TYPE_DECL && DECL_ORIGINAL_TYPE(name) ? name : NULL_TREE;
}

static ir_decl *new_param(ir_type *signature, tree type)
{
    ir_decl *param = NEW(lasting(), ir_decl);
    param->kind = IR_PARAM;
    param->type = type_of(type);
    param->parent = signature;
    param->number = signature->members.count;
    list_push(lasting(), &signature->members, param);
    return param;
}

/* Bit N is set if parameter N has the attribute `access` with MODE. */
static uint32_t params_with_access(tree signature, access_mode mode)
{
    uint32_t params = 0;
    for (tree each = TYPE_ATTRIBUTES(signature); (each = lookup_attribute("access", each));
         each = TREE_CHAIN(each)) {
        /* GCC keeps the attribute as a string: a letter for each mode, and an index from 0. */
        tree text = TREE_VALUE(each) ? TREE_VALUE(TREE_VALUE(each)) : NULL_TREE;
        if (!text || TREE_CODE(text) != STRING_CST)
            continue;
        for (const char *at = TREE_STRING_POINTER(text);
             (at = strchr(at, attr_access::mode_chars[mode])); at++)
            if (ISDIGIT(at[1]) && atoi(at + 1) < 32)
                params |= 1u << atoi(at + 1);
    }
    return params;
}

static ir_type *as_pointer_to_const(const ir_type *pointer)
{
    ir_type *copy = (ir_type *)arena_copy(lasting(), pointer, sizeof *pointer);
    copy->stored_as = {};
    copy->target_is_const = true;
    return copy;
}

static void complete_type(ir_type *type)
{
    tree node = (tree)type->origin;
    if (type_is_record(type)) {
        for (tree field = TYPE_FIELDS(TYPE_MAIN_VARIANT(node)); field; field = DECL_CHAIN(field))
            if (TREE_CODE(field) == FIELD_DECL)
                list_push(lasting(), &type->members, decl_of(field));
        return;
    }
    type->target = type_of(TREE_TYPE(node));
    if (type->kind == IR_FUNCTION && !type->members.count)
        for (tree each = TYPE_ARG_TYPES(node); each && each != void_list_node;
             each = TREE_CHAIN(each))
            new_param(type, TREE_VALUE(each));
    uint32_t only_read = type->kind == IR_FUNCTION && TYPE_ATTRIBUTES(node)
                             ? params_with_access(node, access_read_only)
                             : 0;
    for (uint32_t i = 0; i < MIN(type->members.count, 32u) && only_read >> i; i++)
        if (only_read >> i & 1)
            type->members.at[i]->type = as_pointer_to_const(type->members.at[i]->type);
}

static ir_type_kind kind_of(tree type)
{
    switch (TREE_CODE(type)) {
    case VOID_TYPE:
        return IR_VOID;
    case POINTER_TYPE:
    case REFERENCE_TYPE:
        return IR_POINTER;
    case ARRAY_TYPE:
        return IR_ARRAY;
    case RECORD_TYPE:
        return IR_STRUCT;
    case UNION_TYPE:
        return IR_UNION;
    case FUNCTION_TYPE:
        return IR_FUNCTION;
    default:
        return IR_SCALAR;
    }
}

static ir_type *new_type(tree node)
{
    ir_type *type = NEW(lasting(), ir_type);
    type->kind = kind_of(node);
    type->origin = node;
    tree size = TYPE_SIZE_UNIT(node);
    type->size = size && tree_fits_shwi_p(size) ? tree_to_shwi(size) : 0;
    if (type->kind != IR_VOID && type->kind != IR_SCALAR)
        type->complete = complete_type;
    if (type->kind == IR_POINTER) {
        tree target = strip_array_types(TREE_TYPE(node));
        type->target_is_const = TYPE_READONLY(target);
        type->target_is_atomic = TYPE_ATOMIC(target);
    }
    if (type->kind == IR_FUNCTION && TYPE_ATTRIBUTES(node))
        type->untouched_params = params_with_access(node, access_none);
    return type;
}

static void describe_record(ir_type *type, tree record)
{
    type->name = name_of(TYPE_NAME(record));
    type->is_tagged = type->name;
    for (tree variant = record; variant && !type->is_tagged; variant = TYPE_NEXT_VARIANT(variant))
        if (typedef_of(variant) && DECL_ORIGINAL_TYPE(typedef_of(variant)) == record)
            type->name = name_of(TYPE_NAME(variant));
    if (type->name)
        type_learn_name(type, type->name);
    if (TYPE_STUB_DECL(record))
        type->site = DECL_SOURCE_LOCATION(TYPE_STUB_DECL(record));
    type->annotations = read_attributes(TYPE_ATTRIBUTES(record), -1);
    type_learn_annotations(type, type->annotations);
    if (tree field = enclosing_field(record))
        type->enclosing = decl_of(field);
}

static tree annotated_typedef(tree type)
{
    tree name = typedef_of(type);
    while (name && !(DECL_ATTRIBUTES(name) && has_annotation(DECL_ATTRIBUTES(name), nullptr)))
        name = typedef_of(DECL_ORIGINAL_TYPE(name));
    return name;
}

static void describe_params(ir_type *signature, tree attributes)
{
    decl_list params = type_members(signature);
    for (uint32_t i = 0; i < params.count; i++)
        params.at[i]->annotations = read_attributes(attributes, i);
}

/* A pointer to a function whose parameters are annotated has a signature of its own. */
static ir_type *with_annotated_params(tree node, tree attributes)
{
    ir_type *type = new_type(node);
    if (type->kind == IR_FUNCTION) {
        describe_params(type, attributes);
    } else {
        type->complete = nullptr;
        type->target = with_annotated_params(TREE_TYPE(node), attributes);
    }
    return type;
}

/* An annotated typedef is a type of its own. */
static ir_type *alias_type(tree node, tree alias)
{
    bool has_own_params = annotates_params(DECL_ATTRIBUTES(alias));
    ir_type *type =
        has_own_params
            ? with_annotated_params(node, DECL_ATTRIBUTES(alias))
            : (ir_type *)arena_copy(lasting(), type_of(DECL_ORIGINAL_TYPE(alias)), sizeof(ir_type));
    *slot_for(node) = type;
    type->stored_as = {};
    type->alias = decl_of(alias);
    type_learn_annotations(type, type->alias->annotations);
    return type;
}

ir_type *translate_type(tree node)
{
    ir_type *type;
    tree alias = annotated_typedef(node);
    if (alias && TREE_TYPE(alias) == node)
        return alias_type(node, alias);
    if (alias || (RECORD_OR_UNION_TYPE_P(node) && node != TYPE_MAIN_VARIANT(node))) {
        type = type_of(alias ? TREE_TYPE(alias) : TYPE_MAIN_VARIANT(node));
        return (ir_type *)(*slot_for(node) = type);
    }
    *slot_for(node) = type = new_type(node);
    if (type_is_record(type))
        describe_record(type, node);
    else if (type->kind == IR_SCALAR)
        for (tree name = typedef_of(node); name && !type->lock;
             name = typedef_of(DECL_ORIGINAL_TYPE(name)))
            type_learn_name(type, type->name = name_of(name));
    return type;
}

static ir_decl_kind decl_kind_of(tree decl)
{
    switch (TREE_CODE(decl)) {
    case FIELD_DECL:
        return IR_FIELD;
    case FUNCTION_DECL:
        return IR_ROUTINE;
    case TYPE_DECL:
        return IR_TYPEDEF;
    case CONST_DECL:
        return IR_ENUMERATOR;
    default:
        return VAR_P(decl) && is_global_var(decl) ? IR_GLOBAL : IR_LOCAL;
    }
}

static void describe_field(ir_decl *decl, tree field)
{
    tree offset = DECL_FIELD_OFFSET(field), size = DECL_SIZE(field);
    decl->parent = type_of(DECL_CONTEXT(field));
    decl->is_bit_field = DECL_BIT_FIELD_TYPE(field);
    /* Past a variable-length member there is no offset; any that is its own will do. */
    decl->bit_offset = offset && TREE_CODE(offset) == INTEGER_CST ? int_bit_position(field)
                                                                  : (int64_t)DECL_UID(field) << 32;
    decl->bit_size = size && tree_fits_shwi_p(size) ? tree_to_shwi(size) : INT32_MAX;
}

static void describe_routine(ir_decl *decl, tree node)
{
    ir_function *routine = decl->function = NEW(lasting(), ir_function);
    routine->decl = decl;
    routine->origin = node;
    routine->is_pure = TREE_READONLY(node) || DECL_PURE_P(node);
    routine->allocates = DECL_IS_MALLOC(node);
    routine->is_builtin = fndecl_built_in_p(node) && !DECL_INITIAL(node);
    if (!DECL_INITIAL(node) || !DECL_ARGUMENTS(node))
        return;
    /* A definition's parameters have names, and need no prototype. */
    decl->type = new_type(TREE_TYPE(node));
    for (tree each = DECL_ARGUMENTS(node); each; each = DECL_CHAIN(each)) {
        ir_decl *param = new_param(decl->type, TREE_TYPE(each));
        param->name = name_of(each);
        param->site = DECL_SOURCE_LOCATION(each);
        *slot_for(each) = param;
    }
}

ir_decl *translate_decl(tree node)
{
    if (TREE_CODE(node) == PARM_DECL && DECL_CONTEXT(node) && !*slot_for(DECL_CONTEXT(node))) {
        decl_of(DECL_CONTEXT(node));
        return decl_of(node);
    }
    ir_decl *decl = NEW(lasting(), ir_decl);
    *slot_for(node) = decl;
    tree element = strip_array_types(TREE_TYPE(node)), attributes = DECL_ATTRIBUTES(node);
    decl->kind = decl_kind_of(node);
    decl->name = DECL_ARTIFICIAL(node) && decl->kind == IR_LOCAL ? nullptr : name_of(node);
    decl->site = DECL_SOURCE_LOCATION(node);
    decl->is_const = TYPE_READONLY(element) || (decl->kind == IR_FIELD && TREE_READONLY(node));
    decl->is_atomic = TYPE_ATOMIC(element);
    if (decl->kind == IR_ROUTINE || decl->kind == IR_GLOBAL) {
        decl->is_public = is_public(node);
        decl->is_defined = !DECL_EXTERNAL(node);
        decl->is_thread_local = VAR_P(node) && DECL_THREAD_LOCAL_P(node);
        decl->in_system_header = decl->site <= BUILTINS_LOCATION || in_system_header_at(decl->site);
    }
    if (decl->kind == IR_ROUTINE)
        describe_routine(decl, node);
    else if (decl->kind == IR_FIELD)
        describe_field(decl, node);
    else if (decl->kind == IR_ENUMERATOR && DECL_INITIAL(node))
        decl->number = constant_of(DECL_INITIAL(node))->number;
    if (attributes)
        decl->annotations = read_attributes(attributes, -1);
    if (attributes && decl->kind != IR_TYPEDEF && annotates_params(attributes)) {
        if (decl->type)
            describe_params(decl->type, attributes);
        else
            decl->type = with_annotated_params(TREE_TYPE(node), attributes);
    }
    if (!decl->type)
        decl->type = type_of(TREE_TYPE(node));
    if (attributes && decl->kind != IR_TYPEDEF)
        strip_annotations(node);
    return decl;
}
