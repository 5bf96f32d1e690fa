/* Whether two accesses to one address hold one lock.

   They do if each holds the only lock that its pointer may lead to. Otherwise the lock must follow
   from the data, and in the same way for both: it is in the same object, it belongs to what the
   object was reached from, or it is picked by the same index. So `a->lock` guards `a->n` and the
   list at `a->head`, but never `b->n`. */
#include "races.h"

enum { MOST_PARTS = 48, DEEPEST_OWNER = 10 };

/* A value on the way to an address. */
struct part {
    term value;
    bool is_index;
    bool is_owner; /* A pointer lies between it and the address. */
};

struct trail {
    struct races *races;
    struct part parts[MOST_PARTS];
    uint32_t count;
    uint32_t inside_params, over_params; /* Those of a shared instance that it starts at. */
};

struct match {
    const struct part *object, *index;
    bool has_load;
};

static void add_part(struct trail *trail, term shape, bool is_index, bool is_owner)
{
    if (trail->count < MOST_PARTS)
        trail->parts[trail->count++] = (struct part){term_value(shape), is_index, is_owner};
}

/* Whether ADDRESS is `p[i]`, which is another object than `*p`. */
static bool steps_to_sibling(term address)
{
    term base = term_bare(address->left);
    struct ir_type *type = term_pointee(address->left);
    int64_t number;
    if (base->kind == TERM_GLOBAL || base->kind == TERM_LOCAL || (type && type->kind == IR_ARRAY))
        return false;
    return !term_is_constant(address->right, &number) ||
           (type && type_is_record(type) && number * address->number >= type->size);
}

static void follow_symbol(struct trail *trail, term symbol, bool is_owner, unsigned depth);

static void follow_address(struct trail *trail, term address, bool is_owner, unsigned depth)
{
    term base = base_shape(address);
    bool is_in_object = true;
    for (term at = address; at != base; at = at->left) {
        if (is_in_object && at->kind != TERM_NAMED)
            add_part(trail, at, false, is_owner);
        if (at->kind == TERM_INDEX) {
            if (is_in_object)
                add_part(trail, at->right, true, is_owner);
            is_in_object &= !steps_to_sibling(at);
        }
    }
    if (is_in_object)
        add_part(trail, base, false, is_owner);
    if (depth == DEEPEST_OWNER)
        return;
    if (base->kind == TERM_LOAD)
        follow_address(trail, base->left, true, depth + 1);
    if (base->kind == TERM_LOAD && base->right)
        follow_address(trail, base->right, is_owner, depth + 1);
    if (base->kind == TERM_VAR && base->left)
        follow_symbol(trail, base, is_owner, depth + 1);
    /* A lookup that changes nothing is known by its arguments. */
    for (; term_is_operator(base, OP_APPLY); base = base->left)
        follow_address(trail, base->right, true, depth + 1);
}

static void follow_first(struct trail *trail, struct instance *instance, term_list choices,
                         unsigned depth)
{
    list_each (choice, choices)
        if (base_shape(*choice)->kind != TERM_CONSTANT) {
            follow_address(trail, ground(instance, *choice), true, depth);
            return;
        }
}

/* A cursor, or what a lookup gives, belongs to whatever the search began at. */
static void follow_symbol(struct trail *trail, term symbol, bool is_owner, unsigned depth)
{
    struct unfolding *unfolding = trail->races->unfolding;
    struct instance *instance = unfolding->instances.at[symbol->number];
    term own = symbol->left;
    if (own->kind == TERM_PARAM) {
        if (!instance->parent)
            *(is_owner ? &trail->over_params : &trail->inside_params) |= param_bit(own);
        return;
    }
    if (own->number >= function_of(instance)->body->vars.count)
        return;
    const struct definition *definition = &instance->layout->vars[own->number];
    const struct link *link = link_at(unfolding, instance, definition->position);
    if (definition->choices.count)
        follow_first(trail, instance, definition->choices, depth);
    else if (link && link->callee->parent)
        follow_first(trail, link->callee, link->callee->layout->results, depth);
    else if (link && link->call->arguments.count && link->call->arguments.at[0])
        follow_address(trail, ground(instance, link->call->arguments.at[0]), true, depth);
}

static const struct part *find_part(const struct trail *trail, term shape, bool is_index)
{
    term value = term_value(shape);
    for (uint32_t i = 0; i < trail->count; i++)
        if (trail->parts[i].value == value && trail->parts[i].is_index == is_index)
            return &trail->parts[i];
    return NULL;
}

static bool follows_from(const struct trail *trail, term shape, bool is_index, struct match *match)
{
    const struct part *part = find_part(trail, shape, is_index);
    if (!part && is_index && term_value(shape)->kind != TERM_CONSTANT)
        part = find_part(trail, shape, false);
    if (part) {
        *(is_index ? &match->index : &match->object) = part;
        return true;
    }
    switch (shape->kind) {
    case TERM_CONSTANT:
    case TERM_GLOBAL:
    case TERM_EACH:
        return true;
    case TERM_LOCAL:
        return match->index != NULL;
    case TERM_VAR:
        return false;
    case TERM_LOAD:
        match->has_load |= !is_index;
        return follows_from(trail, shape->left, false, match) ||
               (shape->right && follows_from(trail, shape->right, is_index, match));
    default:
        if (shape->right && !follows_from(trail, shape->right, true, match))
            return false;
        /* Once the index matches, the array of locks may be any that the pointers agree on. */
        return follows_from(trail, shape->left, is_index, match) ||
               (shape->kind == TERM_INDEX && match->index);
    }
}

/* The index of LOCK, with `return` for that of the data. */
static term index_formula(term lock, term index)
{
    for (; lock->left && lock->kind != TERM_VAR; lock = lock->left)
        if (lock->kind == TERM_INDEX && term_contains(lock->right, index))
            return term_value(term_replace(lock->right, index, term_result()));
    return NULL;
}

/* How many bytes lie from DATA to LOCK, if that is a constant. */
static term distance(term data, term lock)
{
    int64_t from, to;
    return term_split(term_value(data), &from) == term_split(term_value(lock), &to)
               ? term_value(term_constant(to - from))
               : NULL;
}

struct protection relate(struct races *races, struct instance *instance, struct hold hold,
                         term address)
{
    struct trail trail;
    struct match match = {0};
    trail.races = races;
    trail.count = trail.inside_params = trail.over_params = 0;
    address = ground(instance, address);
    follow_address(&trail, address, false, 0);
    if (!hold.lock || !follows_from(&trail, hold.lock, false, &match))
        match = (struct match){0};
    if (match.index && match.index->value->kind == TERM_CONSTANT && match.object)
        match.index = NULL;
    if (match.index)
        return (struct protection){hold, RELATION_INDEXED,
                                   match.index->value->kind == TERM_CONSTANT
                                       ? NULL
                                       : index_formula(hold.lock, match.index->value)};
    if (match.object && !match.object->is_owner && !match.has_load)
        return (struct protection){hold, RELATION_INSIDE, distance(address, hold.lock)};
    if (trail.inside_params & hold.inside_params)
        return (struct protection){hold, RELATION_INSIDE, NULL};
    bool is_linked = match.object || (trail.inside_params | trail.over_params) & hold.over_params;
    return (struct protection){hold, is_linked ? RELATION_LINKED : RELATION_NONE, NULL};
}

static bool is_same_spot(struct spot a, struct spot b)
{
    return a.object == b.object && (!a.object || !offsets_compare(a.at, b.at));
}

bool is_same_hold(const struct hold *a, const struct hold *b)
{
    if (a->source->mode != b->source->mode || !a->lock != !b->lock || a->lender != b->lender)
        return false;
    if (a->lock)
        return term_same(a->lock, b->lock);
    return nearest_decl(a->source->lock) == nearest_decl(b->source->lock) &&
           is_same_spot(pointer_sole_spot(a->pointer), pointer_sole_spot(b->pointer));
}

/* The spot that POINTER leads to, if that is one address in the whole program. */
static struct spot only_address(struct pointer pointer)
{
    struct spot spot = pointer_sole_spot(pointer);
    return spot.object && !spot.at.stride && !is_many(spot.object) ? spot : (struct spot){0};
}

/* Whether no pointer or index in LOCK, which is global, changes while USER may be running. */
static bool is_stable(struct races *races, term lock, const struct access *user)
{
    if (!lock || !(lock->traits & HAS_LOAD))
        return true;
    struct pointer cell = {0};
    if (lock->kind == TERM_LOAD)
        cell = pointer_of(races->unfolding, NULL, lock->left);
    for (uint32_t i = 0; i < pointer_spot_count(cell); i++) {
        struct spot spot = pointer_spot(cell, i);
        if (spot.object->location)
            list_each (access, spot.object->location->accesses)
                if ((*access)->is_write && !(*access)->doubt &&
                    !((*access)->progress.holding & races->signals->of_kind[CHANNEL_ONCE]) &&
                    offsets_overlap((*access)->spot.at, (*access)->size, spot.at, 1) &&
                    moments_overlap((*access)->moment, user->moment))
                    return false;
    }
    return is_stable(races, lock->left, user) && is_stable(races, lock->right, user);
}

static bool may_be_one_lock(const struct hold *a, const struct hold *b)
{
    if (!pointer_is_wild(a->pointer) && !pointer_is_wild(b->pointer) &&
        pointer_spot_count(a->pointer) && pointer_spot_count(b->pointer))
        return pointers_may_meet(a->pointer, b->pointer);
    struct ir_decl *x = term_decl(a->source->lock), *y = term_decl(b->source->lock);
    return x == y || !x || !y;
}

/* Many owners, each with a lock of its own, may all point at one thing. */
static enum relation relation_of(const struct access *access, const struct protection *guard)
{
    bool is_common = access->spot.object && !access->spot.at.stride && access->is_sole_spot &&
                     !is_many(access->spot.object);
    bool has_rivals = !pointer_is_wild(guard->hold.pointer) &&
                      pointer_spot_count(guard->hold.pointer) &&
                      !only_address(guard->hold.pointer).object;
    return guard->relation != RELATION_INSIDE && is_common && has_rivals ? RELATION_NONE
                                                                         : guard->relation;
}

static bool is_whole_range(const struct protection *guard)
{
    return guard->hold.source->lock->traits & HAS_EACH;
}

static const struct instance *holder_of(const struct access *access, const struct protection *guard)
{
    return guard->hold.lender ? guard->hold.lender : access->visit->thread;
}

static bool is_one_lock(struct races *races, const struct access *a, const struct protection *x,
                        const struct access *b, const struct protection *y)
{
    if ((x->hold.lender && holder_of(b, y) == x->hold.lender) ||
        (y->hold.lender && holder_of(a, x) == y->hold.lender))
        return false;
    struct spot first = only_address(x->hold.pointer), second = only_address(y->hold.pointer);
    if (first.object && second.object)
        return is_same_spot(first, second);
    if (x->hold.lock && y->hold.lock && term_is_global(x->hold.lock) &&
        term_same(x->hold.lock, y->hold.lock) && is_stable(races, x->hold.lock, a) &&
        is_stable(races, x->hold.lock, b))
        return true;
    if (x->hold.lender && !y->hold.lender && may_be_one_lock(&x->hold, &y->hold))
        return false;
    if (is_whole_range(x) || is_whole_range(y))
        return true;
    enum relation one = relation_of(a, x), other = relation_of(b, y);
    if (!one || !other)
        return false;
    if (one != other)
        return one == RELATION_INDEXED || other == RELATION_INDEXED;
    return !x->formula || !y->formula || x->formula == y->formula ||
           (one == RELATION_INSIDE && a->size != b->size);
}

static bool are_both_readers(const struct protection *x, const struct protection *y)
{
    return x->hold.source->mode == MODE_SHARED && y->hold.source->mode == MODE_SHARED;
}

bool hold_alike_locks(const struct access *a, const struct access *b)
{
    list_each (x, a->guards)
        list_each (y, b->guards)
            if (!are_both_readers(x, y) && may_be_one_lock(&x->hold, &y->hold))
                return true;
    return false;
}

bool have_common_lock(struct races *races, const struct access *a, const struct access *b)
{
    list_each (x, a->guards)
        list_each (y, b->guards)
            if (!are_both_readers(x, y) && is_one_lock(races, a, x, b, y))
                return true;
    return false;
}
