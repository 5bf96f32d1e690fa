/* Carries locks from callers down to callees.

   Asking that every caller hold a lock would let one faulty call wipe out all that is known of the
   code below it. So the calls vote, and a lock that half of them hold counts as held, with a note
   of one call that lacks it. A call that has no need of a lock, because no other thread is running
   or can reach the object, abstains. */
#include "habits.h"

/* Recursion settles in two or three visits; a vote could swing for ever. */
enum { MOST_VISITS = 8, MOST_CANDIDATES = 64 };

struct node {
    struct habit habit;
    struct ir_function *function;
    LIST(const struct call *) calls;
    uint32_t index, visits;
    bool is_main, is_entry, is_known, is_queued;
};

struct habits {
    struct arena *arena;
    struct map *by_function;
    LIST(struct node *) nodes;
    usual_list at_step, passed;
};

static struct node *node_of(const struct habits *habits, const struct ir_function *function)
{
    return map_get(habits->by_function, function);
}

const struct habit *habit_of(const struct habits *habits, const struct ir_function *function)
{
    return &node_of(habits, function)->habit;
}

term outer_lock(term lock)
{
    while (term_bare(lock)->kind == TERM_FIELD && is_wrapped_lock(term_bare(lock)->decl))
        lock = term_bare(lock)->left;
    return lock;
}

struct ir_decl *class_of_lock(term lock)
{
    return nearest_decl(outer_lock(lock));
}

struct relation {
    term object, param;
    bool is_rooted, has_stranger;
};

static term relate(term shape, void *context)
{
    struct relation *relation = context;
    /* A first field has its struct's value, but says more. */
    bool is_first_field = shape->kind == TERM_FIELD && term_same(shape->left, relation->object) &&
                          term_pointee(relation->object) != shape->decl->type;
    if (!is_first_field && term_same(shape, relation->object)) {
        relation->is_rooted = true;
        return relation->param;
    }
    switch (shape->kind) {
    case TERM_NAMED:
        return term_rewrite(shape->left, relate, context);
    case TERM_LOAD:
        return term_load(term_rewrite(shape->left, relate, context), NULL);
    case TERM_PARAM:
    case TERM_VAR:
    case TERM_LOCAL:
        relation->has_stranger = true;
        return shape;
    default:
        return NULL;
    }
}

static bool may_be_reached_from(term shape, term object)
{
    for (; shape; shape = shape->kind == TERM_VAR ? NULL : shape->left)
        if (term_same(shape, object))
            return true;
    return false;
}

term lock_relative_to(term lock, term object, uint32_t index)
{
    if (!may_be_reached_from(lock, object))
        return NULL;
    struct relation relation = {.object = object, .param = term_param(index)};
    term related = term_rewrite(lock, relate, &relation);
    return relation.is_rooted && !relation.has_stranger ? related : NULL;
}

static bool is_same_lock(const struct usual_lock *a, const struct usual_lock *b)
{
    return a->lock && b->lock ? term_same(a->lock, b->lock)
                              : a->lock == b->lock && a->class == b->class;
}

static struct usual_lock *find_lock(usual_list locks, const struct usual_lock *wanted)
{
    list_each (lock, locks)
        if (is_same_lock(lock, wanted))
            return lock;
    return NULL;
}

static void add_lock(struct arena *arena, usual_list *locks, struct usual_lock lock)
{
    if (!find_lock(*locks, &lock))
        list_push(arena, locks, lock);
}

static bool is_released(const struct step *step, const struct usual_lock *usual)
{
    list_each (lock, step->released)
        if (usual->lock ? term_same(*lock, usual->lock) : class_of_lock(*lock) == usual->class)
            return true;
    return false;
}

usual_list usual_locks_at(struct habits *habits, const struct ir_function *function,
                          const struct step *step)
{
    usual_list *locks = &habits->at_step;
    locks->count = 0;
    list_each (lock, habit_of(habits, function)->locks)
        if (!is_released(step, lock))
            list_push(habits->arena, locks, *lock);
    list_each (held, step->held) {
        struct usual_lock own = {
            held->lock, class_of_lock(held->lock), held->mode, held->site, NULL, WHOLE_SHARE};
        struct usual_lock *known = find_lock(*locks, &own);
        /* A contract does not make its callers any more careful. */
        if (known && held->from_caller)
            own.share = known->share;
        *(known ? known : list_append(habits->arena, locks)) = own;
    }
    return *locks;
}

bool is_alone_at(const struct habits *habits, const struct ir_function *function,
                 const struct step *step)
{
    return habit_of(habits, function)->is_alone && !step->running.count;
}

bool has_to_itself(const struct habits *habits, const struct ir_function *function,
                   const struct step *step, term address)
{
    term object = term_object(address);
    if (habit_of(habits, function)->private_params & param_bit(address))
        return true;
    list_each (teardown, function->summary->teardowns)
        if (teardown->object == object && step->position > teardown->after &&
            step->position <= teardown->at)
            return true;
    return false;
}

/* ---- The vote ---- */

/* Adds LOCK under each name that the callee has for it, and by its class. */
static void pass_lock(struct habits *habits, const struct call *call, struct usual_lock lock)
{
    term held = lock.lock;
    if (held && term_is_global(held))
        add_lock(habits->arena, &habits->passed, lock);
    for (uint32_t i = 0; held && i < call->arguments.count; i++) {
        term argument = call->arguments.at[i];
        lock.lock = argument ? lock_relative_to(held, argument, i) : NULL;
        if (lock.lock)
            add_lock(habits->arena, &habits->passed, lock);
    }
    lock.lock = NULL;
    if (lock.class && lock.class->kind == IR_FIELD)
        add_lock(habits->arena, &habits->passed, lock);
}

struct ballot {
    const struct call *call;
    usual_list locks;
    uint32_t private_params;
    bool is_alone;
    bool is_making; /* Its first argument is a new object, and not a buffer on the stack. */
};

static struct ballot ballot_of(struct habits *habits, const struct call *call)
{
    const struct ir_function *caller = call->caller->function;
    struct ballot ballot = {.call = call};
    if (call->step->kind == STEP_SPAWN)
        return ballot;
    usual_list held = usual_locks_at(habits, caller, call->step);
    habits->passed.count = 0;
    list_each (lock, held)
        pass_lock(habits, call, *lock);
    ballot.locks = habits->passed;
    ballot.locks.at =
        arena_copy(habits->arena, ballot.locks.at, ballot.locks.count * sizeof *ballot.locks.at);
    ballot.private_params = call->step->private_arguments;
    for (uint32_t i = 0; i < call->arguments.count && i < PARAMS_IN_SET; i++)
        if (call->arguments.at[i] &&
            has_to_itself(habits, caller, call->step, call->arguments.at[i]))
            ballot.private_params |= UINT32_C(1) << i;
    ballot.is_alone = is_alone_at(habits, caller, call->step);
    ballot.is_making =
        ballot.private_params & 1 && term_object(call->arguments.at[0])->kind != TERM_LOCAL;
    return ballot;
}

static bool abstains(const struct ballot *ballot, const struct usual_lock *lock)
{
    term root = lock->lock ? term_object(lock->lock) : NULL;
    if (root && root->kind == TERM_PARAM)
        return ballot->is_alone || ballot->private_params & param_bit(root);
    return ballot->is_alone || ballot->is_making;
}

typedef LIST(struct ballot) ballot_list;

static bool is_elected(struct usual_lock *candidate, ballot_list ballots)
{
    uint32_t ayes = 0, noes = 0, readers = 0;
    uint64_t shares = 0;
    candidate->lapse = NULL;
    list_each (ballot, ballots) {
        const struct usual_lock *held = find_lock(ballot->locks, candidate);
        if (held) {
            ayes++;
            shares += held->share;
            readers += held->mode == MODE_SHARED;
            candidate->lapse = candidate->lapse ? candidate->lapse : held->lapse;
        } else if (!abstains(ballot, candidate)) {
            noes++;
            candidate->lapse = ballot->call;
        }
    }
    candidate->mode = readers ? MODE_SHARED : MODE_EXCLUSIVE;
    candidate->share = ayes ? shares / (ayes + noes) : 0;
    return ayes >= noes;
}

static bool is_same_habit(const struct habit *a, const struct habit *b)
{
    if (a->locks.count != b->locks.count || a->private_params != b->private_params ||
        a->is_alone != b->is_alone)
        return false;
    list_each (lock, a->locks) {
        const struct usual_lock *other = find_lock(b->locks, lock);
        if (!other || other->mode != lock->mode || !other->lapse != !lock->lapse)
            return false;
    }
    return true;
}

/* Callers that nothing is known of yet are left out. True if the outcome is news. */
static bool hold_vote(struct habits *habits, struct node *node)
{
    ballot_list ballots = {0};
    usual_list candidates = {0};
    list_each (call, node->habit.callers)
        if (node_of(habits, (*call)->caller->function)->is_known)
            list_push(habits->arena, &ballots, ballot_of(habits, *call));
    bool is_closed = ballots.count && !(node->is_entry && node->function->is_address_taken);
    struct habit habit = {.private_params = is_closed ? UINT32_MAX : 0,
                          .is_alone = (is_closed && !node->is_entry) || node->is_main,
                          .callers = node->habit.callers};
    list_each (ballot, ballots) {
        habit.private_params &= ballot->private_params;
        habit.is_alone &= ballot->is_alone;
        list_each (lock, ballot->locks)
            if (candidates.count < MOST_CANDIDATES)
                add_lock(habits->arena, &candidates, *lock);
    }
    list_each (candidate, candidates)
        if (is_elected(candidate, ballots))
            list_push(habits->arena, &habit.locks, *candidate);
    bool is_news = !node->is_known || !is_same_habit(&habit, &node->habit);
    node->habit = habit;
    node->is_known = true;
    return is_news;
}

/* ---- The order of the votes ---- */

static void add_nodes(struct habits *habits, const struct call_graph *graph)
{
    struct arena *arena = habits->arena;
    struct map *seen = map_new_by_bytes(arena, 2 * sizeof(void *));
    list_each (routine, graph->routines)
        if (!(*routine)->is_specialised) {
            struct node *node = NEW(arena, struct node);
            node->function = (*routine)->function;
            node->index = habits->nodes.count;
            node->is_main = (*routine)->entry == ENTRY_MAIN;
            node->is_entry = (*routine)->entry == ENTRY_OUTSIDE;
            *map_slot(habits->by_function, node->function) = node;
            list_push(arena, &habits->nodes, node);
        }
    list_each (routine, graph->routines)
        list_each (call, (*routine)->calls) {
            struct ir_function *callee = call->callee->function;
            if (call->step->kind == STEP_JOIN ||
                (callee == (*routine)->function && call->step->kind != STEP_SPAWN))
                continue;
            void **slot = map_slot(seen, (const void *[]){call->step, callee});
            if (!*slot) {
                list_push(arena, &node_of(habits, callee)->habit.callers, call);
                list_push(arena, &node_of(habits, (*routine)->function)->calls, call);
            }
            *slot = call;
        }
}

static struct components order_nodes(struct habits *habits)
{
    uint32_t count = habits->nodes.count, *first = NEW_ARRAY(habits->arena, uint32_t, count + 1);
    LIST(uint32_t) targets = {0};
    for (uint32_t i = 0; i < count; i++) {
        list_each (call, habits->nodes.at[i]->calls)
            list_push(habits->arena, &targets, node_of(habits, (*call)->callee->function)->index);
        first[i + 1] = targets.count;
    }
    return find_components(habits->arena, &(struct digraph){count, first, targets.at});
}

typedef LIST(struct node *) node_queue;

static void enqueue(struct habits *habits, node_queue *queue, struct node *node)
{
    if (!node->is_queued && node->visits < MOST_VISITS)
        list_push(habits->arena, queue, node);
    node->is_queued = true;
}

static bool has_known_caller(const struct habits *habits, const struct node *node)
{
    list_each (call, node->habit.callers)
        if (node_of(habits, (*call)->caller->function)->is_known)
            return true;
    return false;
}

/* Functions that call each other are entered where they are called from outside. */
static void settle_component(struct habits *habits, const struct components *components, uint32_t c)
{
    node_queue queue = {0};
    for (uint32_t i = components->first[c]; i < components->first[c + 1]; i++)
        if (has_known_caller(habits, habits->nodes.at[components->nodes[i]]))
            enqueue(habits, &queue, habits->nodes.at[components->nodes[i]]);
    if (!queue.count)
        enqueue(habits, &queue, habits->nodes.at[components->nodes[components->first[c]]]);
    for (uint32_t next = 0; next < queue.count; next++) {
        struct node *node = queue.at[next];
        node->is_queued = false;
        node->visits++;
        if (hold_vote(habits, node))
            list_each (call, node->calls) {
                struct node *callee = node_of(habits, (*call)->callee->function);
                if (components->of_node[callee->index] == c)
                    enqueue(habits, &queue, callee);
            }
    }
}

struct habits *find_habits(struct call_graph *graph)
{
    struct habits *habits = NEW(graph->arena, struct habits);
    habits->arena = graph->arena;
    habits->by_function = map_new(graph->arena);
    add_nodes(habits, graph);
    struct components components = order_nodes(habits);
    for (uint32_t c = components.count; c-- > 0;)
        settle_component(habits, &components, c);
    return habits;
}
