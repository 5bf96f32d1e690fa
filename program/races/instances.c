/* Unfolding the call graph. Each call gets an instance of its callee to itself, with its own
   locals, allocations and pointers, as if the callee were inlined; so a wrapper does not mix up its
   users. The copies have a fixed budget: a small program is unfolded whole, and in a large one each
   routine is one shared instance. Calls through pointers are added as their targets are found. */
#include "instances.h"

enum { SPARE_STEPS = 150000, MOST_COPIES = 512, DEEPEST_COPY = 48 };
enum { SPOTS_WHEN_SMALL = 64, SPOTS_WHEN_LARGE = 6, SMALL_COPIES = 8 };

struct function_record {
    struct layout *layout;
    uint32_t copies;
};

/* The calls of one step that goes through a pointer. */
struct dispatch {
    struct unfolding *unfolding;
    struct instance *caller;
    const struct call *calls;
    uint32_t count;
    bool *is_linked;
};

static term ground_node(term shape, void *context)
{
    const struct instance *instance = context;
    if (!(shape->traits & (HAS_PARAM | HAS_VAR)))
        return shape;
    if (shape->kind == TERM_PARAM && instance->arguments &&
        shape->number < function_of(instance)->body->params.count &&
        instance->arguments[shape->number])
        return instance->arguments[shape->number];
    return shape->kind == TERM_PARAM || shape->kind == TERM_VAR ? term_var(instance->index, shape)
                                                                : NULL;
}

term ground(const struct instance *instance, term shape)
{
    return term_rewrite(shape, ground_node, (void *)instance);
}

bool instance_reaches(const struct instance *instance, const struct step *step)
{
    uint32_t count = instance->arguments ? function_of(instance)->body->params.count : 0;
    return step_is_reached(step, instance->arguments, count) &&
           routine_reaches(instance->routine, step);
}

static struct function_record *record_of(struct unfolding *unfolding, struct ir_function *function)
{
    void **slot = map_slot(unfolding->functions, function);
    if (!*slot) {
        *slot = NEW(unfolding->arena, struct function_record);
        ((struct function_record *)*slot)->layout = layout_new(unfolding->arena, function);
    }
    return *slot;
}

static struct instance *add_instance(struct unfolding *unfolding, const struct routine *routine)
{
    const struct ir_body *body = routine->function->body;
    struct instance *instance = NEW(unfolding->arena, struct instance);
    instance->routine = routine;
    instance->layout = record_of(unfolding, routine->function)->layout;
    instance->index = unfolding->instances.count;
    instance->params = NEW_ARRAY(unfolding->arena, struct targets *, body->params.count);
    instance->vars = NEW_ARRAY(unfolding->arena, struct targets *, body->vars.count);
    instance->result = targets_new(unfolding->aliases);
    for (uint32_t i = 0; i < body->params.count; i++)
        if (body->params.at[i]->type->kind != IR_SCALAR)
            instance->params[i] = targets_new(unfolding->aliases);
    list_push(unfolding->arena, &unfolding->instances, instance);
    return instance;
}

static struct instance *shared_instance(struct unfolding *unfolding, const struct routine *routine)
{
    if (!unfolding->shared[routine->index])
        unfolding->shared[routine->index] = add_instance(unfolding, routine);
    return unfolding->shared[routine->index];
}

static bool may_copy(struct unfolding *unfolding, const struct link *link)
{
    struct ir_function *function = link->call->callee->function;
    const struct instance *outer = link->caller;
    bool is_full = unfolding->steps_left < 0 ||
                   record_of(unfolding, function)->copies >= unfolding->most_copies;
    unfolding->is_whole &= unfolding->steps_left >= 0 && unfolding->most_copies >= SMALL_COPIES;
    if (is_full || link->call->step->kind == STEP_ONCE || link->is_guess)
        return false;
    for (unsigned depth = 0; function_of(outer) != function && depth < DEEPEST_COPY; depth++) {
        if (!outer->parent)
            return true;
        outer = outer->parent->caller;
    }
    return false;
}

static struct instance *copy_for(struct unfolding *unfolding, const struct link *link)
{
    struct instance *copy = add_instance(unfolding, link->call->callee);
    struct ir_function *function = function_of(copy);
    term_list arguments = link->call->arguments;
    record_of(unfolding, function)->copies++;
    unfolding->steps_left -= function->summary->steps.count + 1;
    copy->parent = link;
    copy->arguments = NEW_ARRAY(unfolding->arena, term, function->body->params.count);
    for (uint32_t i = 0; i < function->body->params.count && i < arguments.count; i++) {
        term argument = arguments.at[i] ? ground(link->caller, arguments.at[i]) : NULL;
        if (argument && argument->weight > TERM_WEIGHT_LIMIT)
            argument = term_value(argument);
        if (argument && argument->weight <= TERM_WEIGHT_LIMIT)
            copy->arguments[i] = argument;
    }
    return copy;
}

/* The paths that reach one call with different locks still enter one instance. */
static bool is_same_call(const struct call *a, const struct call *b)
{
    if (a->callee != b->callee || a->arguments.count != b->arguments.count)
        return false;
    for (uint32_t i = 0; i < a->arguments.count; i++) {
        term x = a->arguments.at[i], y = b->arguments.at[i];
        if (x != y && !(x && y && term_same(x, y)))
            return false;
    }
    return true;
}

const struct link *link_at(const struct unfolding *unfolding, const struct instance *instance,
                           uint32_t position)
{
    return map_get(unfolding->links_at, (uint32_t[]){instance->index, position});
}

term link_argument(const struct link *link, uint32_t index)
{
    const struct step *step = link->call->step;
    term_list passed = link->call->arguments;
    if (index >= passed.count)
        return NULL;
    if (step->kind == STEP_SPAWN)
        return spawn_argument(step->insn);
    bool is_as_written = step->insn && step->insn->arguments.count == passed.count;
    return is_as_written ? step->insn->arguments.at[index] : passed.at[index];
}

static void add_link(struct unfolding *unfolding, struct instance *caller, const struct call *call,
                     bool is_guess)
{
    if (!is_in_view(call->callee->function))
        return;
    struct link *link = NEW(unfolding->arena, struct link);
    void **first = map_slot(unfolding->links_at, (uint32_t[]){caller->index, call->step->position});
    const struct link *twin = *first;
    *link = (struct link){caller, NULL, call, is_guess};
    bool is_repeat = twin && is_same_call(twin->call, call);
    if (is_repeat)
        link->callee = twin->callee;
    else
        link->callee = may_copy(unfolding, link) ? copy_for(unfolding, link)
                                                 : shared_instance(unfolding, call->callee);
    if (!twin)
        *first = link;
    list_push(unfolding->arena, &caller->links, link);
    list_push(unfolding->arena, &link->callee->callers, link);
    if (!is_repeat)
        add_link_flows(unfolding, link);
}

static void dispatch_to(void *context, struct ir_function *callee)
{
    struct dispatch *dispatch = context;
    for (uint32_t i = 0; i < dispatch->count; i++) {
        const struct call *call = &dispatch->calls[i];
        if (dispatch->is_linked[i] || (callee && call->callee->function != callee))
            continue;
        dispatch->is_linked[i] = true;
        add_link(dispatch->unfolding, dispatch->caller, call, !callee && dispatch->count > 1);
    }
}

static void link_step(struct unfolding *unfolding, struct instance *caller,
                      const struct call *calls, uint32_t count)
{
    const struct step *step = calls->step;
    if (step->kind == STEP_JOIN || !instance_reaches(caller, step))
        return;
    if (count == 1 || term_function(step->target)) {
        for (uint32_t i = 0; i < count; i++)
            add_link(unfolding, caller, &calls[i], false);
        return;
    }
    struct dispatch *dispatch = NEW(unfolding->arena, struct dispatch);
    *dispatch = (struct dispatch){unfolding, caller, calls, count,
                                  NEW_ARRAY(unfolding->arena, bool, count)};
    term written =
        step->kind == STEP_CALL && !calls_library(step->insn) ? step->insn->address : NULL;
    watch_callees(unfolding->aliases, pointer_on_path(unfolding, caller, step->target, written),
                  dispatch_to, dispatch);
}

static void expand(struct unfolding *unfolding, struct instance *instance)
{
    const struct call *calls = instance->routine->calls.at;
    uint32_t count = instance->routine->calls.count;
    for (uint32_t first = 0, next = 0; first < count; first = next) {
        while (next < count && calls[next].step == calls[first].step)
            next++;
        link_step(unfolding, instance, calls + first, next - first);
    }
    add_body_flows(unfolding, instance);
}

static void mark_repeats(struct unfolding *unfolding)
{
    LIST(struct instance *) pending = {0};
    list_each (each, unfolding->instances) {
        struct instance *instance = *each;
        uint32_t ways = !instance->parent && instance->routine->entry;
        list_each (link, instance->callers)
            if ((*link)->call->step->kind != STEP_ONCE)
                ways += (*link)->call->step->in_loop ? 2 : !instance->parent;
        instance->repeats = ways > 1;
        if (instance->repeats)
            list_push(unfolding->arena, &pending, instance);
    }
    while (pending.count) {
        const struct instance *instance = pending.at[--pending.count];
        list_each (link, instance->links)
            if (!(*link)->callee->repeats && (*link)->call->step->kind != STEP_ONCE) {
                (*link)->callee->repeats = true;
                list_push(unfolding->arena, &pending, (*link)->callee);
            }
    }
}

/* Marks the objects that globals and threads' arguments lead to. */
static void find_shared_objects(struct unfolding *unfolding)
{
    struct aliases *aliases = unfolding->aliases;
    list_each (each, aliases->objects) {
        struct object *object = *each;
        if (object->is_lost || (!object->maker && object->is_shared))
            share_object(aliases, object);
    }
    list_each (instance, unfolding->instances)
        list_each (link, (*instance)->links) {
            const struct instance *thread = (*link)->callee;
            if ((*link)->call->step->kind == STEP_SPAWN &&
                function_of(thread)->body->params.count && thread->params[0])
                list_each (spot, thread->params[0]->spots)
                    share_object(aliases, spot->object);
        }
}

static void add_entry(struct unfolding *unfolding, const struct routine *routine)
{
    struct instance *instance = shared_instance(unfolding, routine);
    for (uint32_t i = 0; i < routine->function->body->params.count; i++)
        if (instance->params[i])
            add_flow(unfolding->aliases, (struct pointer){.targets = unfolding->aliases->wild},
                     instance->params[i]);
}

struct unfolding *unfold(struct call_graph *graph)
{
    struct arena *arena = graph->arena;
    uint64_t steps = 1;
    const struct ir_function *main = NULL;
    unsigned mains = 0;
    list_each (routine, graph->routines) {
        if (!(*routine)->is_specialised)
            steps += (*routine)->function->summary->steps.count;
        if ((*routine)->entry == ENTRY_MAIN && !mains++)
            main = (*routine)->function;
    }
    uint32_t copies = SPARE_STEPS / steps < MOST_COPIES ? SPARE_STEPS / steps : MOST_COPIES;
    struct unfolding *unfolding = NEW(arena, struct unfolding);
    *unfolding = (struct unfolding){
        .arena = arena,
        .graph = graph,
        .aliases = aliases_new(arena, copies >= SMALL_COPIES ? SPOTS_WHEN_SMALL : SPOTS_WHEN_LARGE),
        .shared = NEW_ARRAY(arena, struct instance *, graph->routines.count),
        .objects = map_new_by_bytes(arena, 2 * sizeof(void *)),
        .links_at = map_new_by_bytes(arena, 2 * sizeof(uint32_t)),
        .functions = map_new(arena),
        .overwritten = map_new(arena),
        .most_copies = copies >= SMALL_COPIES ? copies * SMALL_COPIES : copies,
        .steps_left = SPARE_STEPS,
        .is_whole = true,
    };
    if (mains == 1 && main->body)
        find_overwritten(unfolding, main->body);
    add_initial_flows(unfolding);
    list_each (routine, graph->routines)
        if ((*routine)->entry && (*routine)->function->body)
            add_entry(unfolding, *routine);
    for (uint32_t i = 0; i < unfolding->instances.count; i++) {
        expand(unfolding, unfolding->instances.at[i]);
        if (i + 1 == unfolding->instances.count)
            settle_aliases(unfolding->aliases);
    }
    mark_repeats(unfolding);
    find_shared_objects(unfolding);
    return unfolding;
}
