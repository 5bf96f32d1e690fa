/* What puts the two locks of a nesting in order.

   Two locks of one class are safe if every such nesting ranks them alike. A rank is by address
   (which is also by index), by a key that was compared, or along a link. Each is named by a term
   that means the same in every function. */
#include "order.h"

#include <string.h>

enum { MOST_HOPS = 24 };

/* ---- The names of ranks ---- */

static term by_address(unsigned indirections)
{
    return term_constant(indirections);
}

static term by_ancestry(void)
{
    return term_constant(-1);
}

/* ---- Comparisons ---- */

/* The next thing out from a lock that tells it from others of its class, or null. */
static term enclosing(term shape)
{
    shape = term_bare(shape);
    bool has_one = shape->kind == TERM_FIELD || shape->kind == TERM_OUTER ||
                   shape->kind == TERM_LOAD || shape->kind == TERM_INDEX;
    return has_one ? term_bare(shape->left) : NULL;
}

/* The rank that LESSER <= GREATER gives to FIRST and SECOND, if both sides are read alike. */
static term rank_by_comparison(term first, term second, unsigned indirections, term lesser,
                               term greater)
{
    first = term_value(first);
    second = term_value(second);
    if (first == second || first->kind == TERM_CONSTANT || second->kind == TERM_CONSTANT)
        return NULL;
    term key = term_value(term_replace(lesser, first, term_result()));
    if (!(key->traits & HAS_RESULT) ||
        !term_same(key, term_replace(greater, second, term_result())))
        return NULL;
    if (term_object(key)->kind == TERM_RESULT)
        return by_address(indirections);
    term read = term_bare(lesser);
    struct ir_decl *field = read->kind == TERM_LOAD ? term_decl(read->left) : NULL;
    if (!field)
        return key;
    bool can_change = field->is_atomic ||
                      (field->discipline &&
                       (field->discipline->guards.locks.count || field->discipline->any_lock));
    return can_change ? NULL : term_load(term_address(field), NULL);
}

static void add_rank(struct arena *arena, fact_list *found, term key, bool is_forward)
{
    if (key)
        facts_add(
            arena, found,
            (struct fact){.kind = is_forward ? FACT_RANK : FACT_REVERSE_RANK, .subject = key});
}

static void compare_parts(struct arena *arena, fact_list *found, term held, term wanted,
                          unsigned indirections, fact_list facts)
{
    list_each (fact, facts) {
        if (fact->kind != FACT_ORDERED)
            continue;
        add_rank(arena, found,
                 rank_by_comparison(held, wanted, indirections, fact->subject, fact->other), true);
        add_rank(arena, found,
                 rank_by_comparison(wanted, held, indirections, fact->subject, fact->other), false);
    }
}

/* Whether A is known to be below B by arithmetic alone, or by a comparison of the very two. */
static bool is_below(term a, term b, fact_list facts)
{
    term low = term_value(a), high = term_value(b);
    if (facts_contain(facts, (struct fact){.kind = FACT_ORDERED, .subject = low, .other = high}))
        return true;
    if (low->kind == TERM_EACH)
        return low->right && (low->right == high || is_below(low->right, high, facts));
    if (high->kind == TERM_EACH)
        return high->left && is_below(low, high->left, facts);
    if (low->kind == TERM_CONSTANT && high->kind == TERM_CONSTANT)
        return low->number < high->number;
    int64_t from, to;
    return term_split(low, &from) == term_split(high, &to) && from < to;
}

static void compare_positions(struct arena *arena, fact_list *found, term held, term wanted,
                              unsigned indirections, fact_list facts)
{
    if (is_below(held, wanted, facts))
        add_rank(arena, found, by_address(indirections), true);
    else if (is_below(wanted, held, facts))
        add_rank(arena, found, by_address(indirections), false);
}

static void add_compared_ranks(struct arena *arena, fact_list *found, struct lock_pair pair,
                               fact_list facts)
{
    unsigned indirections = 0;
    term held = term_bare(pair.held), wanted = term_bare(pair.wanted);
    while (held && wanted) {
        compare_parts(arena, found, held, wanted, indirections, facts);
        if (pair.is_one_class && !indirections)
            compare_positions(arena, found, held, wanted, 0, facts);
        if (held->kind != wanted->kind)
            return;
        if (held->kind == TERM_INDEX && held->number == wanted->number &&
            term_same(held->left, wanted->left)) {
            compare_positions(arena, found, held->right, wanted->right, indirections, facts);
            compare_parts(arena, found, held->right, wanted->right, indirections, facts);
        }
        indirections += held->kind == TERM_LOAD;
        held = enclosing(held);
        wanted = enclosing(wanted);
    }
}

/* ---- Links ---- */

/* How one object is reached from another: by which link first. */
struct route {
    term link; /* Null if they are the same object. */
    bool is_forward, is_found;
};

/* A proof in progress. A merge that is met again is taken to behave as it did the first time. */
struct walk {
    const struct ir_function *function;
    const struct merge *visited[MOST_HOPS];
    unsigned visited_count;
};

static const struct merge *merge_of(const struct ir_function *function, term shape)
{
    if (shape->kind == TERM_VAR && !shape->left)
        list_each (merge, function->summary->merges)
            if (merge->var == shape->number)
                return merge;
    return NULL;
}

/* A tree has several links down and one up, and nothing but their names says so. */
static struct route route_along(struct ir_decl *field)
{
    static const char *const downward[] = {"left", "right", "kids"};
    const char *name = field->name ? field->name : "";
    for (size_t i = 0; i < COUNT_OF(downward); i++)
        if (strcmp(name, downward[i]) == 0)
            return (struct route){by_ancestry(), true, true};
    if (strstr(name, "child") || strcmp(name, "parent") == 0)
        return (struct route){by_ancestry(), strstr(name, "child"), true};
    return (struct route){term_address(field), true, true};
}

static struct route find_route(struct walk *walk, term from, term to, struct route so_far);

static bool same_route(struct route a, struct route b)
{
    return a.is_forward == b.is_forward && term_same(a.link, b.link);
}

/* Every way into a merge must lead back to FROM, and by one link if by any. */
static struct route route_through(struct walk *walk, term from, const struct merge *merge,
                                  struct route so_far)
{
    struct route result = {.is_found = true};
    for (unsigned i = 0; i < walk->visited_count; i++)
        if (walk->visited[i] == merge)
            return (struct route){.is_found = true};
    if (walk->visited_count == MOST_HOPS)
        return (struct route){0};
    walk->visited[walk->visited_count++] = merge;
    const struct merge *twin = merge_of(walk->function, term_bare(from));
    bool moves_in_step =
        twin && twin->block == merge->block && twin->values.count == merge->values.count;
    for (uint32_t i = 0; i < merge->values.count; i++) {
        term source = moves_in_step ? twin->values.at[i] : from;
        if (!merge->values.at[i]->traits || !source->traits)
            continue; /* Null. */
        struct route route = find_route(walk, source, merge->values.at[i], so_far);
        if (!route.is_found || (route.link && result.link && !same_route(route, result)))
            return (struct route){0};
        if (route.link)
            result = route;
    }
    return result.link ? result : (struct route){so_far.link, so_far.is_forward, true};
}

static struct route find_route(struct walk *walk, term from, term to, struct route so_far)
{
    for (to = term_bare(to); !term_same(from, to);) {
        const struct merge *merge = merge_of(walk->function, to);
        if (merge)
            return route_through(walk, from, merge, so_far);
        struct ir_decl *field = to->kind == TERM_LOAD ? nearest_decl(to) : NULL;
        if (field && field->kind == IR_FIELD)
            so_far = route_along(field);
        if (!(to = enclosing(to)))
            return (struct route){0};
    }
    so_far.is_found = true;
    return so_far;
}

/* The pointer to the object that LOCK lies in. */
static term owner_of(term lock)
{
    for (lock = term_bare(lock); lock->kind == TERM_FIELD; lock = term_bare(lock->left))
        ;
    return lock;
}

static void add_link_rank(struct arena *arena, fact_list *found, const struct ir_function *function,
                          term first, term second, bool is_forward)
{
    struct walk walk = {.function = function};
    struct route route = find_route(&walk, owner_of(first), owner_of(second), (struct route){0});
    if (route.is_found)
        add_rank(arena, found, route.link, route.is_forward == is_forward);
}

static term replace_by_entry(term shape, void *context)
{
    const struct merge *merge = merge_of(context, shape);
    if (!merge || merge->values.count != 2)
        return NULL;
    term first = merge->values.at[0], second = merge->values.at[1], var = term_value(shape);
    return term_contains(second, var) ? first : term_contains(first, var) ? second : NULL;
}

term first_link_to(const struct ir_function *function, term lock)
{
    term link = NULL;
    if (lock->traits & HAS_VAR)
        lock = term_rewrite(lock, replace_by_entry, (void *)function);
    for (lock = term_bare(lock); lock; lock = enclosing(lock))
        if (lock->kind == TERM_LOAD)
            link = lock;
    return is_given(link) ? link : NULL;
}

void add_ranks(struct arena *arena, fact_list *found, struct lock_pair pair, fact_list facts)
{
    if (!pair.held)
        return;
    if (pair.wanted)
        add_compared_ranks(arena, found, pair, facts);
    if (!pair.is_one_class)
        return;
    if (pair.wanted) {
        add_link_rank(arena, found, pair.function, pair.held, pair.wanted, true);
        add_link_rank(arena, found, pair.function, pair.wanted, pair.held, false);
    }
    list_each (fact, facts)
        if (fact->kind == FACT_BEYOND)
            add_link_rank(arena, found, pair.function, pair.held, fact->subject, true);
}
