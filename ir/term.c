/* Making and rewriting the shapes of terms. Shapes are cheap, and their identity means nothing;
   their values, in value.c, are what is compared. The commonest leaves are made once, and are their
   own values. */
#include "ir.h"

static inline term make(enum term_kind kind, uint8_t traits, term left, term right, int64_t number)
{
    struct term_node made = {kind, traits, 1, 0, left, right, {number}, NULL};
    unsigned weight = 1;
    if (left) {
        made.traits |= left->traits;
        made.vars = left->vars;
        weight += left->weight;
    }
    if (right) {
        made.traits |= right->traits;
        made.vars |= right->vars;
        weight += right->weight;
    }
    if (kind == TERM_VAR || (kind == TERM_LOAD && number))
        made.vars |= UINT32_C(1) << (number % 32);
    made.weight = weight < UINT16_MAX ? weight : UINT16_MAX;
    return arena_copy(lasting(), &made, sizeof made);
}

static term make_with_decl(enum term_kind kind, uint8_t traits, term left, struct ir_decl *decl)
{
    struct term_node *made = (struct term_node *)make(kind, traits, left, NULL, 0);
    made->decl = decl;
    return made;
}

static term as_own_value(term leaf)
{
    return ((struct term_node *)leaf)->value = leaf;
}

/* A table of leaves by number, which are made when they are first wanted. */
static OUT_OF_LINE term add_leaf(term_list *leaves, enum term_kind kind, uint8_t traits,
                                 uint32_t number)
{
    while (leaves->count <= number)
        list_push(lasting(), leaves, NULL);
    return leaves->at[number] = as_own_value(make(kind, traits, NULL, NULL, number));
}

static inline term leaf(term_list *leaves, enum term_kind kind, uint8_t traits, uint32_t number)
{
    return number < leaves->count && leaves->at[number] ? leaves->at[number]
                                                        : add_leaf(leaves, kind, traits, number);
}

term term_constant(int64_t number)
{
    static term small[1024];
    static term_list leaves = {small, COUNT_OF(small), 0};
    return (uint64_t)number < COUNT_OF(small) ? leaf(&leaves, TERM_CONSTANT, 0, number)
                                              : make(TERM_CONSTANT, 0, NULL, NULL, number);
}

term term_param(uint32_t index)
{
    enum { MOST_LEAVES = 256 };
    static term_list leaves;
    return index < MOST_LEAVES ? leaf(&leaves, TERM_PARAM, HAS_PARAM, index)
                               : make(TERM_PARAM, HAS_PARAM, NULL, NULL, index);
}

term term_result(void)
{
    return make(TERM_RESULT, HAS_RESULT, NULL, NULL, 0);
}

term term_var(uint32_t var, term part)
{
    enum { MOST_LEAVES = 1 << 16 };
    static term_list leaves;
    if (!part && var < MOST_LEAVES)
        return leaf(&leaves, TERM_VAR, HAS_VAR, var);
    /* PART is only a label: nothing in it counts as occurring here. */
    struct term_node *made = (struct term_node *)make(TERM_VAR, HAS_VAR, NULL, NULL, var);
    made->left = part ? term_value(part) : NULL;
    return made;
}

term term_address(struct ir_decl *decl)
{
    /* A copy of a declaration has its model's memo. */
    if (decl->address && decl->address->decl == decl)
        return decl->address;
    bool is_local = decl->kind == IR_LOCAL || decl->kind == IR_PARAM;
    return decl->address =
               as_own_value(is_local ? make_with_decl(TERM_LOCAL, HAS_LOCAL, NULL, decl)
                                     : make_with_decl(TERM_GLOBAL, HAS_GLOBAL, NULL, decl));
}

term term_named(term value, struct ir_decl *variable)
{
    return make_with_decl(TERM_NAMED, 0, value, variable);
}

term term_field(term object, struct ir_decl *field)
{
    return make_with_decl(TERM_FIELD, 0, object, field);
}

/* The struct that lies BYTES before ADDRESS, if ADDRESS was reached as a field of it. */
static term container(term address, int64_t bytes)
{
    while (bytes > 0 && term_bare(address)->kind == TERM_FIELD) {
        address = term_bare(address);
        bytes -= address->decl->bit_offset / 8;
        address = address->left;
    }
    return bytes == 0 ? address : NULL;
}

term term_index(term base, term index, int64_t stride)
{
    if (stride == 1 && index->kind == TERM_CONSTANT && index->number < 0 &&
        index->number != INT64_MIN) {
        term outer = container(base, -index->number);
        if (outer)
            return outer;
    }
    return make(TERM_INDEX, 0, base, index, stride);
}

term term_offset(term base, term bytes)
{
    int64_t number;
    if (term_is_constant(bytes, &number))
        return number ? term_index(base, term_constant(number), 1) : base;
    if (term_is_operator(bytes, OP_MULTIPLY) && term_is_constant(bytes->right, &number))
        return term_index(base, bytes->left, number);
    return term_index(base, bytes, 1);
}

term term_outer(term member, struct ir_decl *field)
{
    term at = term_bare(member);
    while (at->kind == TERM_INDEX)
        at = term_bare(at->left);
    if (at->kind == TERM_FIELD && at->decl == field)
        return at->left;
    return make_with_decl(TERM_OUTER, 0, member, field);
}

term term_load(term address, term known)
{
    return make(TERM_LOAD, HAS_LOAD, address, known, 0);
}

term term_read(term address, uint32_t var)
{
    return make(TERM_LOAD, HAS_LOAD, address, NULL, var);
}

term term_operator(enum term_operator_kind op, term left, term right)
{
    return make(TERM_OPERATOR, 0, left, right, op);
}

term term_not(term operand)
{
    return term_operator(OP_NOT, operand, NULL);
}

term term_each(term from, term below)
{
    return make(TERM_EACH, HAS_EACH, from, below, 0);
}

term term_ghost(term object, struct ir_decl *parameter)
{
    return make_with_decl(TERM_GHOST, HAS_GHOST, object, parameter);
}

term term_rebuild(term model, term left, term right)
{
    switch (model->kind) {
    case TERM_NAMED:
        return term_named(left, model->decl);
    case TERM_FIELD:
        return term_field(left, model->decl);
    case TERM_INDEX:
        return term_index(left, right, model->number);
    case TERM_OUTER:
        return term_outer(left, model->decl);
    case TERM_LOAD:
        return make(TERM_LOAD, HAS_LOAD, left, right, model->number);
    case TERM_OPERATOR:
        return term_operator(model->number, left, right);
    case TERM_EACH:
        return term_each(left, right);
    case TERM_GHOST:
        return term_ghost(left, model->decl);
    default:
        return model;
    }
}

term term_rewrite(term shape, term_replacer *replace, void *context)
{
    term replaced = replace(shape, context);
    if (replaced)
        return replaced;
    if (!shape->left || shape->kind == TERM_VAR)
        return shape;
    term left = term_rewrite(shape->left, replace, context);
    term right = shape->right ? term_rewrite(shape->right, replace, context) : NULL;
    return left == shape->left && right == shape->right ? shape : term_rebuild(shape, left, right);
}

struct replacement {
    term old_value, new_term;
};

static term replace_value(term shape, void *context)
{
    const struct replacement *replacement = context;
    /* A first field has its struct's value; keep it, since it says what is there. */
    bool keeps_shape = shape->kind == TERM_FIELD && shape->decl->bit_offset == 0;
    return !keeps_shape && term_value(shape) == replacement->old_value ? replacement->new_term
                                                                       : NULL;
}

term term_replace(term shape, term old_value, term new_term)
{
    return term_rewrite(shape, replace_value, &(struct replacement){old_value, new_term});
}

struct substitution {
    const term *arguments;
    uint32_t count;
    bool missing;
};

static term replace_param(term shape, void *context)
{
    struct substitution *substitution = context;
    if (!(shape->traits & HAS_PARAM))
        return shape;
    if (shape->kind == TERM_NAMED)
        return term_rewrite(shape->left, replace_param, context);
    if (shape->kind != TERM_PARAM)
        return NULL;
    if (shape->number < substitution->count && substitution->arguments[shape->number])
        return substitution->arguments[shape->number];
    substitution->missing = true;
    return shape;
}

term term_substitute(term shape, const term *arguments, uint32_t count)
{
    struct substitution substitution = {arguments, count, false};
    term result = term_rewrite(shape, replace_param, &substitution);
    return substitution.missing ? NULL : result;
}

unsigned term_load_depth(term shape)
{
    if (!shape || !(shape->traits & HAS_LOAD))
        return 0;
    unsigned left = term_load_depth(shape->left), right = term_load_depth(shape->right);
    if (shape->kind == TERM_LOAD)
        return shape->right ? right : left + 1;
    return left > right ? left : right;
}

/* Whether INDEX, itself perhaps a range, may lie within the range EACH. */
static bool within(term each, term index)
{
    int64_t bound, number;
    if (!each->left)
        return true;
    index = term_bare(index);
    bool is_range = index->kind == TERM_EACH;
    if (is_range && !index->left)
        return true;
    if (term_is_constant(each->left, &bound) &&
        term_is_constant(is_range ? index->left : index, &number) && number < bound)
        return false;
    if (!is_range && term_same(index, each->right))
        return false;
    if (is_range &&
        term_split(term_value(each->right), &bound) ==
            term_split(term_value(index->right), &number) &&
        number > bound)
        return false;
    return !(term_is_constant(each->right, &bound) &&
             term_is_constant(is_range ? index->right : index, &number) &&
             number >= bound + is_range);
}

static bool covers_element(term pattern, term lock)
{
    term index = term_bare(pattern->right);
    bool is_element = lock->kind == TERM_INDEX && term_covers(pattern->left, lock->left);
    if (!(index->traits & HAS_EACH))
        return is_element && term_same(index, lock->right);
    if (!is_element)
        return term_covers(pattern->left, lock) &&
               (index->kind != TERM_EACH || within(index, term_constant(0)));
    int64_t bytes;
    if (lock->number != pattern->number && pattern->number > 0 &&
        term_is_constant(lock->right, &bytes))
        return index->kind != TERM_EACH ||
               within(index, term_constant(bytes * lock->number / pattern->number));
    return index->kind != TERM_EACH || within(index, lock->right);
}

bool term_covers(term pattern, term lock)
{
    if (term_same(pattern, lock))
        return true;
    if (!(pattern->traits & HAS_EACH))
        return false;
    pattern = term_bare(pattern);
    lock = term_bare(lock);
    switch (pattern->kind) {
    case TERM_EACH:
        return true;
    case TERM_INDEX:
        return covers_element(pattern, lock);
    case TERM_FIELD:
    case TERM_OUTER:
    case TERM_GHOST:
        return lock->kind == pattern->kind && lock->decl == pattern->decl &&
               term_covers(pattern->left, lock->left);
    case TERM_LOAD:
        return lock->kind == TERM_LOAD && term_covers(pattern->left, lock->left);
    default:
        return false;
    }
}
