/* A recursive-descent parser for the C that lock expressions are written in. It types each
   operand as it goes, since a field's name means nothing without its struct. After the first
   error the input reads as ended, and every rule unwinds with a harmless operand. */
#include "expression.h"

#include <libiberty/safe-ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NESTING_LIMIT = 48, MOST_ARGUMENTS = 16 };

struct parser {
    const struct scope *scope;
    const char *at;
    const char *error;
    unsigned nesting;
};

static struct ir_type integer_type = {.kind = IR_SCALAR, .name = "int"};
static struct ir_type byte_type = {.kind = IR_SCALAR, .name = "char", .size = 1};
static struct ir_type void_type = {.kind = IR_VOID, .name = "void", .size = 1};

static struct operand parse_binary(struct parser *parser, int tightness);
static struct operand parse_unary(struct parser *parser);

static struct operand integer(term value)
{
    return (struct operand){value, &integer_type, false};
}

static PRINTF_LIKE(2, 3) struct operand fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!parser->error)
        parser->error = text_vformat(format, arguments);
    va_end(arguments);
    parser->at = "";
    return integer(term_constant(0));
}

/* ---- Tokens ---- */

static inline char peek(struct parser *parser)
{
    while (ISSPACE(*parser->at))
        parser->at++;
    return *parser->at;
}

static inline bool accept(struct parser *parser, const char *sign)
{
    if (peek(parser) != *sign || !starts_with(parser->at, sign))
        return false;
    parser->at += strlen(sign);
    return true;
}

static struct operand expected(struct parser *parser, const char *what)
{
    return peek(parser) ? fail(parser, "expected %s before '%s'", what, parser->at)
                        : fail(parser, "expected %s at its end", what);
}

static void expect(struct parser *parser, const char *sign)
{
    if (!accept(parser, sign))
        expected(parser, text_format("'%s'", sign));
}

static const char *accept_name(struct parser *parser)
{
    peek(parser);
    size_t length = identifier_length(parser->at);
    parser->at += length;
    return length ? arena_text(lasting(), parser->at - length, length) : NULL;
}

static bool is_one_of(const char *name, const char *const *words)
{
    while (*words && strcmp(name, *words) != 0)
        words++;
    return *words;
}

/* ---- Types ---- */

static struct ir_type *pointer_to(struct ir_type *target)
{
    struct ir_type pointer = {.kind = IR_POINTER, .target = target};
    return arena_copy(lasting(), &pointer, sizeof pointer);
}

static struct ir_type *parse_tagged_type(struct parser *parser)
{
    const char *tag = accept_name(parser);
    struct ir_type *type = tag ? find_type_name(parser->scope, tag, true) : NULL;
    if (!type)
        fail(parser, "no struct or union '%s' is declared", tag ? tag : "");
    return type ? type : &void_type;
}

/* The type that the next word names, or continues; null if it is no part of a type. */
static struct ir_type *accept_type_word(struct parser *parser, struct ir_type *so_far)
{
    static const char *const numeric[] = {"int",      "long",  "short", "signed",
                                          "unsigned", "_Bool", "bool",  NULL};
    static const char *const qualifiers[] = {"const", "volatile", "restrict", NULL};
    const char *start = parser->at, *word;
    struct operand shadowing;
    while ((word = accept_name(parser)) && is_one_of(word, qualifiers))
        start = parser->at;
    if (!word)
        return NULL;
    if (strcmp(word, "struct") == 0 || strcmp(word, "union") == 0)
        return parse_tagged_type(parser);
    if (strcmp(word, "char") == 0)
        return &byte_type;
    if (strcmp(word, "void") == 0)
        return &void_type;
    if (is_one_of(word, numeric))
        return so_far ? so_far : &integer_type;
    struct ir_type *type = find_type_name(parser->scope, word, false);
    if (type && !find_name(parser->scope, word, &shadowing))
        return type;
    parser->at = start;
    return NULL;
}

static struct ir_type *accept_type(struct parser *parser)
{
    struct ir_type *type = NULL;
    for (;;) {
        struct ir_type *longer = accept_type_word(parser, type);
        if (!longer && type && accept(parser, "*"))
            longer = pointer_to(type);
        if (!longer)
            return type;
        type = longer;
    }
}

static struct ir_type *accept_type_in_parentheses(struct parser *parser)
{
    const char *start = parser->at;
    struct ir_type *type = accept(parser, "(") ? accept_type(parser) : NULL;
    if (type)
        expect(parser, ")");
    else
        parser->at = start;
    return type;
}

/* ---- Operands ---- */

term operand_value(struct operand operand)
{
    bool decays = operand.type->kind != IR_SCALAR && operand.type->kind != IR_POINTER;
    return operand.is_lvalue && !decays ? term_load(operand.term, NULL) : operand.term;
}

static bool points(struct operand operand)
{
    return operand.type->kind == IR_POINTER || operand.type->kind == IR_ARRAY;
}

static struct operand pointee(struct operand pointer)
{
    return (struct operand){operand_value(pointer), type_target(pointer.type), true};
}

term operand_lock(struct operand operand)
{
    while (points(operand)) {
        bool is_array = operand.type->kind == IR_ARRAY;
        int64_t size = operand.type->size;
        operand = pointee(operand);
        if (is_array && operand.type->size) {
            term end = size ? term_constant(size / operand.type->size) : NULL;
            term each = term_each(end ? term_constant(0) : NULL, end);
            operand.term = term_index(operand.term, each, operand.type->size);
        }
    }
    if (operand.type->kind == IR_FUNCTION || term_value(operand.term)->kind == TERM_CONSTANT)
        return NULL;
    return lock_within(operand.term, operand.type);
}

static struct operand dereference(struct parser *parser, struct operand pointer, const char *sign)
{
    return points(pointer) ? pointee(pointer)
                           : fail(parser, "the operand of '%s' is not a pointer", sign);
}

static struct operand advance(struct operand pointer, term steps)
{
    struct ir_type *element = type_target(pointer.type);
    term address = term_index(operand_value(pointer), steps, element->size ? element->size : 1);
    return (struct operand){address, pointer_to(element), false};
}

static struct operand parse_member(struct parser *parser, struct operand object)
{
    const char *name = accept_name(parser);
    struct operand member;
    if (!name)
        return expected(parser, "the name of a field");
    if (object.type->kind == IR_POINTER)
        return fail(parser, "'%s' is reached through a pointer; did you mean '->'?", name);
    if (!type_is_record(object.type))
        return fail(parser, "'%s' is looked for in something that is not a struct", name);
    if (find_member(object.type, object.term, name, &member))
        return member;
    if (!object.type->size && !type_members(object.type).count)
        return fail(parser, "'%s' is incomplete in this file", spell_type(object.type));
    return fail(parser, "'%s' has no member '%s'%s", spell_type(object.type), name,
                suggest_member(object.type, name));
}

static struct operand parse_call(struct parser *parser, struct operand callee)
{
    term arguments[MOST_ARGUMENTS];
    uint32_t count = 0;
    if (callee.type->kind != IR_FUNCTION || callee.term->kind != TERM_GLOBAL)
        return fail(parser, "what is called is not a function");
    if (!accept(parser, ")")) {
        do
            arguments[count++] = operand_value(parse_binary(parser, 0));
        while (count < MOST_ARGUMENTS && accept(parser, ","));
        expect(parser, ")");
    }
    const char *name = callee.term->decl->name;
    term lock = parser->scope->returned_lock(callee.term->decl);
    if (!lock)
        return fail(parser, "'%s' is called, but is not declared RT_RETURNS_LOCK", name);
    lock = term_substitute(lock, arguments, count);
    return lock ? (struct operand){lock, type_target(callee.type), false}
                : fail(parser, "too few arguments to '%s'", name);
}

static struct operand parse_offsetof(struct parser *parser)
{
    expect(parser, "(");
    struct ir_type *type = accept_type(parser);
    if (!type)
        return expected(parser, "a type");
    expect(parser, ",");
    struct operand member = {term_constant(0), type, true};
    do
        member = parse_member(parser, member);
    while (member.term->weight < TERM_WEIGHT_LIMIT && accept(parser, "."));
    expect(parser, ")");
    return integer(term_value(member.term));
}

static struct operand parse_sizeof(struct parser *parser)
{
    struct ir_type *type = accept_type_in_parentheses(parser);
    if (!type)
        type = parse_unary(parser).type;
    return type->size ? integer(term_constant(type->size))
                      : fail(parser, "the size of the operand of 'sizeof' is not known");
}

static struct operand parse_primary(struct parser *parser)
{
    struct operand found;
    if (accept(parser, "(")) {
        found = parse_binary(parser, 0);
        expect(parser, ")");
        return found;
    }
    if (ISDIGIT(peek(parser))) {
        char *end;
        int64_t number = (int64_t)strtoull(parser->at, &end, 0);
        parser->at = end + strspn(end, "uUlL");
        return integer(term_constant(number));
    }
    const char *name = accept_name(parser);
    if (!name)
        return expected(parser, "a name");
    if (find_name(parser->scope, name, &found))
        return found;
    if (strcmp(name, "sizeof") == 0)
        return parse_sizeof(parser);
    if (strcmp(name, "__builtin_offsetof") == 0)
        return parse_offsetof(parser);
    if (is_one_of(name, (const char *const[]){"true", "false", "nullptr", "NULL", NULL}))
        return integer(term_constant(*name == 't'));
    return fail(parser, "nothing is called '%s' here%s", name, suggest_name(parser->scope, name));
}

static struct operand parse_postfix(struct parser *parser)
{
    struct operand operand = parse_primary(parser);
    while (operand.term->weight <= TERM_WEIGHT_LIMIT && peek(parser)) {
        if (accept(parser, "->")) {
            operand = parse_member(parser, dereference(parser, operand, "->"));
        } else if (accept(parser, ".")) {
            operand = parse_member(parser, operand);
        } else if (accept(parser, "(")) {
            operand = parse_call(parser, operand);
        } else if (accept(parser, "[")) {
            term index = operand_value(parse_binary(parser, 0));
            expect(parser, "]");
            operand =
                dereference(parser, points(operand) ? advance(operand, index) : operand, "[]");
        } else {
            break;
        }
    }
    return operand;
}

static term negative(term value)
{
    term negated = term_operator(OP_MULTIPLY, value, term_constant(-1));
    return term_value(negated)->kind == TERM_CONSTANT ? term_value(negated) : negated;
}

static struct operand parse_prefixed(struct parser *parser)
{
    struct ir_type *cast = accept_type_in_parentheses(parser);
    if (cast)
        return (struct operand){operand_value(parse_unary(parser)), cast, false};
    if (accept(parser, "*"))
        return dereference(parser, parse_unary(parser), "*");
    if (accept(parser, "!"))
        return integer(term_not(operand_value(parse_unary(parser))));
    if (accept(parser, "-"))
        return integer(negative(operand_value(parse_unary(parser))));
    if (!accept(parser, "&"))
        return parse_postfix(parser);
    /* `&m` and `m` are one lock, also where M is a parameter that points at it. */
    struct operand operand = parse_unary(parser);
    return operand.is_lvalue ? (struct operand){operand.term, pointer_to(operand.type), false}
                             : operand;
}

static struct operand within_limits(struct parser *parser, struct operand operand)
{
    return operand.term->weight > TERM_WEIGHT_LIMIT ? fail(parser, "it is too long") : operand;
}

static struct operand parse_unary(struct parser *parser)
{
    if (parser->nesting == NESTING_LIMIT)
        return fail(parser, "it is nested too deeply");
    parser->nesting++;
    struct operand operand = ISIDST(peek(parser)) ? parse_postfix(parser) : parse_prefixed(parser);
    parser->nesting--;
    return within_limits(parser, operand);
}

/* A longer sign comes before its prefix. */
static const struct binary {
    const char *sign;
    int tightness;
    enum term_operator_kind op;
    bool swaps, negates;
} binaries[] = {
    {"||", 1, OP_EITHER, false, false},      {"&&", 2, OP_BOTH, false, false},
    {"|", 3, OP_BIT_OR, false, false},       {"^", 4, OP_BIT_XOR, false, false},
    {"&", 5, OP_BIT_AND, false, false},      {"==", 6, OP_EQUAL, false, false},
    {"!=", 6, OP_EQUAL, false, true},        {"<<", 8, OP_SHIFT_LEFT, false, false},
    {">>", 8, OP_SHIFT_RIGHT, false, false}, {"<=", 7, OP_LESS, true, true},
    {">=", 7, OP_LESS, false, true},         {"<", 7, OP_LESS, false, false},
    {">", 7, OP_LESS, true, false},          {"+", 9, OP_ADD, false, false},
    {"-", 9, OP_ADD, false, false},          {"*", 10, OP_MULTIPLY, false, false},
    {"/", 10, OP_DIVIDE, false, false},      {"%", 10, OP_REMAINDER, false, false},
};

static const struct binary *peek_binary(struct parser *parser)
{
    char first = peek(parser);
    for (size_t i = 0; first && i < COUNT_OF(binaries); i++)
        if (first == *binaries[i].sign && starts_with(parser->at, binaries[i].sign))
            return &binaries[i];
    return NULL;
}

static struct operand combine(const struct binary *binary, struct operand left,
                              struct operand right)
{
    term a = operand_value(left), b = operand_value(right);
    if (*binary->sign == '-')
        b = negative(b);
    if (binary->op == OP_ADD && points(left))
        return advance(left, b);
    if (binary->op == OP_BOTH || binary->op == OP_EITHER) {
        a = term_not(term_not(a));
        b = term_not(term_not(b));
    }
    term result = term_operator(binary->op, binary->swaps ? b : a, binary->swaps ? a : b);
    return integer(binary->negates ? term_not(result) : result);
}

static struct operand parse_binary(struct parser *parser, int tightness)
{
    struct operand left = parse_unary(parser);
    const struct binary *binary;
    while ((binary = peek_binary(parser)) && binary->tightness > tightness) {
        accept(parser, binary->sign);
        left =
            within_limits(parser, combine(binary, left, parse_binary(parser, binary->tightness)));
    }
    return left;
}

const char *parse_operands(const struct scope *scope, operand_list *operands)
{
    struct parser parser = {scope, scope->annotation->text, NULL, 0};
    do
        list_push(lasting(), operands, parse_binary(&parser, 0));
    while (accept(&parser, ","));
    if (peek(&parser))
        expected(&parser, "','");
    return parser.error;
}
