/* Writing terms and types as the source would. */
#include "ir.h"

#include <inttypes.h>
#include <libiberty/safe-ctype.h>
#include <string.h>

#define UNNAMED "(...)"

static const char *const operator_signs[] = {
    [OP_ADD] = "+",          [OP_MULTIPLY] = "*", [OP_DIVIDE] = "/",  [OP_REMAINDER] = "%",
    [OP_BIT_AND] = "&",      [OP_BIT_OR] = "|",   [OP_BIT_XOR] = "^", [OP_SHIFT_LEFT] = "<<",
    [OP_SHIFT_RIGHT] = ">>", [OP_EQUAL] = "==",   [OP_LESS] = "<",    [OP_BELOW] = "<",
    [OP_BOTH] = "&&",        [OP_EITHER] = "||",  [OP_BITS] = "+",
};

const char *spell_type(const struct ir_type *type)
{
    const char *keyword = type->kind == IR_UNION ? "union" : "struct";
    if (!type->name)
        return type_is_record(type) ? text_format("an unnamed %s", keyword) : "an unnamed type";
    return type->is_tagged ? text_format("%s %s", keyword, type->name) : type->name;
}

static bool is_named(term shape)
{
    /* What a function is known to return says more than its name. */
    return shape->kind == TERM_NAMED && shape->decl->name &&
           (shape->decl->kind != IR_ROUTINE || term_bare(shape)->kind != TERM_FIELD);
}

static term skip_temporaries(term shape)
{
    while (shape->kind == TERM_NAMED && !is_named(shape))
        shape = shape->left;
    return shape;
}

/* Whether the source wrote the object, and ADDRESS is only its address. */
static bool is_designator(term address)
{
    return address->kind == TERM_GLOBAL || address->kind == TERM_LOCAL ||
           address->kind == TERM_FIELD || address->kind == TERM_INDEX ||
           address->kind == TERM_GHOST;
}

/* TEXT as the operand of a postfix operator. */
static const char *tight(const char *text)
{
    return *text == '*' || *text == '&' ? text_format("(%s)", text) : text;
}

static const char *operand(term value)
{
    value = skip_temporaries(value);
    bool is_binary = value->kind == TERM_OPERATOR && value->right && value->number != OP_APPLY;
    return is_binary ? text_format("(%s)", spell_value(value)) : spell_value(value);
}

static const char *spell_member(term object, const char *name)
{
    object = skip_temporaries(object);
    while (object->kind == TERM_FIELD && !object->decl->name)
        object = skip_temporaries(object->left);
    if (!name)
        return spell_object(object);
    if (is_designator(object))
        return text_format("%s.%s", tight(spell_object(object)), name);
    return text_format("%s->%s", tight(operand(object)), name);
}

static const char *spell_element(term address)
{
    term base = skip_temporaries(address->left), index = address->right;
    struct ir_type *type = term_pointee(base);
    bool is_array = is_designator(base) && type && type->kind == IR_ARRAY;
    const char *whole = is_array ? spell_object(base) : operand(base);
    int64_t bytes, size = type ? type_element(type)->size : 0;
    if (address->number == 1 && size != 1 && term_is_constant(index, &bytes)) {
        if (!size || bytes % size || bytes < 0)
            return bytes < 0 ? text_format("*container_of(%s)", spell_value(base))
                             : spell_object(base);
        index = term_constant(bytes / size);
    }
    return text_format("%s[%s]", tight(whole), spell_value(index));
}

const char *spell_object(term address)
{
    address = skip_temporaries(address);
    switch (address->kind) {
    case TERM_GLOBAL:
    case TERM_LOCAL:
        return address->decl->name ? address->decl->name : UNNAMED;
    case TERM_FIELD:
    case TERM_GHOST:
        return spell_member(address->left, address->decl->name);
    case TERM_INDEX:
        return spell_element(address);
    default:
        return text_format("*%s", operand(address));
    }
}

static const char *spell_call(term call)
{
    if (!term_is_operator(call, OP_APPLY))
        return text_format("%s(", spell_object(call));
    const char *before = spell_call(call->left);
    struct ir_function *function = term_function(call->left);
    bool takes_nothing = function && !type_members(function->decl->type).count;
    return text_format("%s%s%s", before, before[strlen(before) - 1] == '(' ? "" : ", ",
                       takes_nothing ? "" : spell_value(call->right));
}

static const char *spell_operation(term value)
{
    if (value->number == OP_APPLY)
        return text_format("%s)", spell_call(value));
    if (value->number == OP_NOT)
        return text_format("!%s", operand(value->left));
    if (value->number == OP_ADD && value->right->kind == TERM_CONSTANT && value->right->number < 0)
        return text_format("%s - %" PRIu64, operand(value->left), -(uint64_t)value->right->number);
    return text_format("%s %s %s", operand(value->left), operator_signs[value->number],
                       operand(value->right));
}

static const char *spell_address(term address)
{
    struct ir_type *type = term_pointee(address);
    const char *object = spell_object(address);
    if (type && (type->kind == IR_ARRAY || type->kind == IR_FUNCTION))
        return object;
    return *object == '*' ? object + 1 : text_format("&%s", object);
}

/* In GNU C's notation for a range, which includes its end. */
static const char *spell_range(term each)
{
    term last = term_operator(OP_ADD, each->right, term_constant(-1));
    int64_t number;
    return text_format("%s ... %s", spell_value(each->left),
                       spell_value(term_is_constant(last, &number) ? term_constant(number) : last));
}

const char *spell_value(term value)
{
    value = skip_temporaries(value);
    if (is_designator(value))
        return spell_address(value);
    switch (value->kind) {
    case TERM_CONSTANT:
        return text_format("%" PRId64, value->number);
    case TERM_RESULT:
        return "return";
    case TERM_NAMED:
        return value->decl->kind == IR_ROUTINE ? text_format("%s(...)", value->decl->name)
                                               : value->decl->name;
    case TERM_OUTER:
        return text_format("container_of(%s)", spell_value(value->left));
    case TERM_LOAD:
        return spell_object(value->left);
    case TERM_OPERATOR:
        return spell_operation(value);
    case TERM_EACH:
        return value->left ? spell_range(value) : "...";
    default:
        return UNNAMED;
    }
}

const char *spell_lock(term lock)
{
    term at = skip_temporaries(lock);
    while (at->kind == TERM_FIELD && at->decl->parent->lock == LOCK_DECLARED &&
           type_only_lock(at->decl->parent) == at->decl)
        at = skip_temporaries(at->left);
    const char *object = spell_object(at);
    return *object == '*' ? object + 1 : object;
}

size_t identifier_length(const char *text)
{
    size_t length = 0;
    for (unsigned char c; (c = text[length]); length++)
        if (!ISIDST(c) && c != '$' && c < 0x80 && !(length && ISDIGIT(c)))
            break;
    return length;
}
