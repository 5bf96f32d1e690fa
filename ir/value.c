/* The values of terms: an interned normal form.

   Sums are ((base + a * n) + b * m) + constant, so that a field, an element and pointer
   arithmetic that reach one address have one value. Integer conversions are not represented, and
   powers of two are taken as the masks and shifts that the front end may have made of them. */
#include "ir.h"

#include <libiberty/hashtab.h>

enum { FIRST_TABLE_SIZE = 1021 };

static hashval_t hash_term(const void *entry)
{
    term value = entry;
    uint64_t mixed = ((uintptr_t)value->left * 31 + (uintptr_t)value->right) * 31 +
                     (uint64_t)value->number * 16 + value->kind;
    return (hashval_t)(mixed ^ mixed >> 32);
}

static int same_parts(const void *left, const void *right)
{
    term a = left, b = right;
    return a->kind == b->kind && a->left == b->left && a->right == b->right &&
           a->number == b->number;
}

static void **find_slot(term parts)
{
    static htab_t table;
    if (!table)
        table = htab_create_alloc_ex(FIRST_TABLE_SIZE, hash_term, same_parts, NULL, lasting(),
                                     arena_calloc, NULL);
    return htab_find_slot_with_hash(table, parts, hash_term(parts), INSERT);
}

/* SHAPE's operands are values already, so it can serve as its own. */
static term intern(term shape)
{
    void **slot = find_slot(shape);
    if (!*slot) {
        *slot = (void *)shape;
        ((struct term_node *)shape)->value = shape;
    }
    return *slot;
}

static term intern_parts(enum term_kind kind, term left, term right, int64_t number)
{
    struct term_node parts = {.kind = kind, .left = left, .right = right, .number = number};
    void **slot = find_slot(&parts);
    if (!*slot) {
        *slot = (void *)term_rebuild(&parts, left, right);
        ((struct term_node *)*slot)->value = *slot;
    }
    return *slot;
}

static term constant(int64_t number)
{
    return term_value(term_constant(number));
}

static term apply(enum term_operator_kind op, term left, term right)
{
    return intern_parts(TERM_OPERATOR, left, right, op);
}

static bool has_constant(term value, enum term_operator_kind op)
{
    return term_is_operator(value, op) && value->right->kind == TERM_CONSTANT;
}

static term add_constant(term value, uint64_t number)
{
    if (!number)
        return value;
    if (value->kind == TERM_CONSTANT)
        return constant((int64_t)(number + value->number));
    if (has_constant(value, OP_ADD))
        return add_constant(value->left, number + value->right->number);
    return apply(OP_ADD, value, constant((int64_t)number));
}

static term add(term left, term right)
{
    if (right->kind == TERM_CONSTANT)
        return add_constant(left, right->number);
    if (left->kind == TERM_CONSTANT)
        return add_constant(right, left->number);
    if (term_is_operator(right, OP_ADD))
        return add(add(left, right->left), right->right);
    if (has_constant(left, OP_ADD))
        return add_constant(add(left->left, right), left->right->number);
    return apply(OP_ADD, left, right);
}

static term scale(term value, uint64_t factor)
{
    if (factor == 1)
        return value;
    if (factor == 0 || value->kind == TERM_CONSTANT)
        return constant(factor ? (int64_t)(factor * value->number) : 0);
    if (term_is_operator(value, OP_ADD))
        return add(scale(value->left, factor), scale(value->right, factor));
    if (has_constant(value, OP_MULTIPLY))
        return scale(value->left, factor * value->right->number);
    return apply(OP_MULTIPLY, value, constant((int64_t)factor));
}

static bool is_address(term value)
{
    return value->kind == TERM_GLOBAL || value->kind == TERM_LOCAL;
}

static term operate(enum term_operator_kind op, term left, term right);

static term negate(term value)
{
    if (value->kind == TERM_CONSTANT)
        return constant(!value->number);
    if (term_is_operator(value, OP_NOT) && term_is_truth(value->left))
        return value->left;
    /* When it optimises, the front end makes `a || b` into `(a | b) != 0`. */
    if (term_is_operator(value, OP_BIT_OR))
        return operate(OP_BOTH, negate(value->left), negate(value->right));
    return is_address(term_object(value)) ? constant(0) : apply(OP_NOT, value, NULL);
}

static term equal(term left, term right)
{
    if (right->kind == TERM_CONSTANT && right->number == 0)
        return negate(left);
    if (right->kind == TERM_CONSTANT && right->number == 1 && term_is_truth(left))
        return left;
    /* Two reads of one place may differ: another thread can write between them. */
    if (left == right && !(left->traits & HAS_LOAD))
        return constant(1);
    if (is_address(left) && is_address(right))
        return constant(0);
    /* Any fixed order will do, so long as a constant is last. */
    bool swaps = right->kind != TERM_CONSTANT && (uintptr_t)right < (uintptr_t)left;
    return apply(OP_EQUAL, swaps ? right : left, swaps ? left : right);
}

/* Follows flags that are set and cleared in one word. */
static term mask(term value, int64_t bits)
{
    if (has_constant(value, OP_BIT_AND))
        return mask(value->left, bits & value->right->number);
    if (!bits || (has_constant(value, OP_BIT_OR) && (value->right->number & bits) == bits))
        return constant(bits);
    if (has_constant(value, OP_BIT_OR) && !(value->right->number & bits))
        return mask(value->left, bits);
    return bits == 1 && term_is_truth(value) ? value : apply(OP_BIT_AND, value, constant(bits));
}

static term fold_constants(enum term_operator_kind op, int64_t left, int64_t right)
{
    bool can_shift = right >= 0 && right < 64;
    switch (op) {
    case OP_DIVIDE:
        return right > 0 ? constant(left / right) : NULL;
    case OP_REMAINDER:
        return right > 0 ? constant(left % right) : NULL;
    case OP_BIT_AND:
        return constant(left & right);
    case OP_BIT_OR:
        return constant(left | right);
    case OP_BIT_XOR:
        return constant(left ^ right);
    case OP_SHIFT_RIGHT:
        return can_shift && left >= 0 ? constant(left >> right) : NULL;
    case OP_EQUAL:
        return constant(left == right);
    case OP_LESS:
        return constant(left < right);
    case OP_BELOW:
        return constant((uint64_t)left < (uint64_t)right);
    default:
        return NULL;
    }
}

static bool commutes(enum term_operator_kind op)
{
    return op == OP_MULTIPLY || op == OP_BIT_AND || op == OP_BIT_OR || op == OP_BIT_XOR ||
           op == OP_EQUAL || op == OP_BOTH || op == OP_EITHER;
}

static term with_constant(enum term_operator_kind op, term left, term right)
{
    int64_t number = right->number;
    bool is_power_of_two = number > 0 && !(number & (number - 1));
    if (op == OP_MULTIPLY)
        return scale(left, number);
    if (op == OP_SHIFT_LEFT && number >= 0 && number < 63)
        return scale(left, UINT64_C(1) << number);
    if (op == OP_REMAINDER && is_power_of_two)
        return mask(left, number - 1);
    if (op == OP_BIT_AND)
        return mask(left, number);
    if ((op == OP_BIT_OR || op == OP_BIT_XOR) && !number)
        return left;
    if (op == OP_BIT_XOR && number == 1 && term_is_truth(left))
        return negate(left);
    if (op == OP_DIVIDE && is_power_of_two)
        return apply(OP_SHIFT_RIGHT, left, constant(__builtin_ctzll(number)));
    if (op == OP_BOTH)
        return number ? left : right;
    if (op == OP_EITHER)
        return number ? right : left;
    return op == OP_EQUAL ? equal(left, right) : apply(op, left, right);
}

static term operate(enum term_operator_kind op, term left, term right)
{
    if (op == OP_NOT)
        return negate(left);
    if (op == OP_ADD)
        return add(left, right);
    if (left->kind == TERM_CONSTANT && right->kind == TERM_CONSTANT) {
        term folded = fold_constants(op, left->number, right->number);
        if (folded)
            return folded;
    } else if (left->kind == TERM_CONSTANT && commutes(op)) {
        return with_constant(op, right, left);
    }
    if (right->kind == TERM_CONSTANT)
        return with_constant(op, left, right);
    if (term_is_truth(left) && term_is_truth(right) && (op == OP_BIT_AND || op == OP_BIT_OR))
        return apply(op == OP_BIT_AND ? OP_BOTH : OP_EITHER, left, right);
    return op == OP_EQUAL ? equal(left, right) : apply(op, left, right);
}

/* A lock parameter is known by its position, so that it is the same through a cast. */
static struct ir_decl *first_at_position(struct ir_decl *parameter)
{
    static struct map *firsts;
    if (!firsts)
        firsts = map_new_by_bytes(lasting(), sizeof parameter->number);
    void **first = map_slot(firsts, &parameter->number);
    return *first ? *first : (*first = parameter);
}

static term normalize(term shape)
{
    if (!shape->left || shape->kind == TERM_VAR)
        return intern(shape);
    if (shape->kind == TERM_LOAD && shape->right)
        return term_value(shape->right);
    term left = term_value(shape->left);
    if (shape->kind == TERM_LOAD && left->kind == TERM_GLOBAL && left->decl->constant)
        return term_value(left->decl->constant);
    term right = shape->right ? term_value(shape->right) : NULL;
    switch (shape->kind) {
    case TERM_FIELD:
        return shape->decl->is_bit_field ? apply(OP_BITS, left, constant(shape->decl->bit_offset))
                                         : add_constant(left, shape->decl->bit_offset / 8);
    case TERM_INDEX:
        return add(left, scale(right, shape->number));
    case TERM_OUTER:
        return add_constant(left, -(uint64_t)(shape->decl->bit_offset / 8));
    case TERM_OPERATOR:
        return operate(shape->number, left, right);
    case TERM_GHOST:
        return intern(term_ghost(left, first_at_position(shape->decl)));
    case TERM_LOAD:
    case TERM_EACH:
        return intern_parts(shape->kind, left, right, 0);
    default:
        return left;
    }
}

term term_compute_value(term shape)
{
    return ((struct term_node *)shape)->value = normalize(shape);
}

term term_as_leaf(term shape)
{
    /* Most shapes can be ruled out without working out their values. */
    term bare = term_bare(shape);
    if (bare->traits && ((bare->kind == TERM_LOAD && !bare->right) ||
                         (bare->kind == TERM_FIELD && bare->decl->bit_offset &&
                          term_bare(bare->left)->kind != TERM_INDEX &&
                          bare->traits & (HAS_PARAM | HAS_VAR | HAS_LOCAL))))
        return NULL;
    term value = term_value(bare);
    return value->kind == TERM_CONSTANT || value->kind == TERM_PARAM || value->kind == TERM_VAR
               ? value
               : NULL;
}

bool term_is_constant(term shape, int64_t *number)
{
    term value = shape->kind == TERM_CONSTANT ? shape : term_value(shape);
    if (value->kind == TERM_CONSTANT)
        *number = value->number;
    return value->kind == TERM_CONSTANT;
}

term term_split(term value, int64_t *added)
{
    bool is_sum = has_constant(value, OP_ADD);
    *added = is_sum ? value->right->number : 0;
    return is_sum ? value->left : value;
}

static bool occurs(term value, term part)
{
    if (value == part)
        return true;
    if (!value->left || value->kind == TERM_VAR || value->weight <= part->weight)
        return false;
    return occurs(value->left, part) || (value->right && occurs(value->right, part));
}

bool term_contains(term whole, term part)
{
    return occurs(term_value(whole), part);
}
