/* Building the call graph.

   Every function gets one routine that knows nothing of its arguments. A call that passes
   something of interest leads to another routine instead, which is shared by all calls that pass
   the same outline: `&any->lock` for a field, the very address for a global. Copies may add only
   a fixed multiple of the program's size. */
#include "calls.h"

enum { GROWTH = 16, SPARE_STEPS = 200000, HEAVIEST_OUTLINE = 12, DEEPEST_LOADS = 4 };

struct builder {
    struct call_graph *graph;
    const struct interest *interests;
    struct map *outlines, *specialised;
    struct map *threads; /* From where a handle is kept to a list of its spawns. */
    int64_t steps_left;
};

typedef LIST(const struct call *) call_list;

static bool has_thread_local(term shape)
{
    if (!shape || !(shape->traits & HAS_GLOBAL))
        return false;
    return shape->kind == TERM_GLOBAL
               ? shape->decl->is_thread_local
               : has_thread_local(shape->left) || has_thread_local(shape->right);
}

bool term_is_global(term shape)
{
    return !(shape->traits & ~(HAS_GLOBAL | HAS_LOAD | HAS_EACH)) && !has_thread_local(shape);
}

bool term_is_fixed(term shape)
{
    return !(shape->traits & ~HAS_GLOBAL) && !has_thread_local(shape);
}

static term replace_bound(term shape, void *context)
{
    const struct routine *routine = context;
    if (!(shape->traits & HAS_PARAM))
        return shape;
    term bare = term_bare(shape);
    bool is_bound = bare->kind == TERM_PARAM && bare->number < routine->binding_count;
    return is_bound ? routine->bindings[bare->number] : NULL;
}

term routine_bind(const struct routine *routine, term shape)
{
    return routine->is_specialised ? term_rewrite(shape, replace_bound, (void *)routine) : shape;
}

struct ir_decl *routine_pointer_home(struct call_graph *graph, const struct routine *routine,
                                     term pointer)
{
    struct ir_decl *home = pointer_home(graph->pointers, routine->function, pointer);
    if (term_bare(pointer)->kind != TERM_PARAM)
        return home;
    /* What the callers in view pass has routines of its own, so this is none of that. */
    void **slot = map_slot(graph->strangers, home);
    if (!*slot)
        *slot = arena_copy(graph->arena, home, sizeof *home);
    return *slot;
}

bool step_is_reached(const struct step *step, const term *arguments, uint32_t count)
{
    list_each (precondition, step->preconditions) {
        uint32_t param = precondition->param;
        term bound = param < count && arguments[param] ? term_value(arguments[param]) : NULL;
        struct range when = precondition->when;
        if (bound && bound->kind == TERM_CONSTANT &&
            (when.low <= bound->number && bound->number <= when.high) == when.outside)
            return false;
    }
    return true;
}

bool routine_reaches(const struct routine *routine, const struct step *step)
{
    return step_is_reached(step, routine->bindings, routine->binding_count);
}

term call_translate(const struct call *call, term shape)
{
    if (!shape || shape->traits & (HAS_VAR | HAS_LOCAL | HAS_RESULT))
        return NULL;
    shape = term_substitute(shape, call->arguments.at, call->arguments.count);
    return shape && shape->weight <= TERM_WEIGHT_LIMIT && term_load_depth(shape) <= DEEPEST_LOADS
               ? shape
               : NULL;
}

/* ---- Outlines: what is left of an argument once all that is local to the caller is gone ---- */

static term anything(void)
{
    static term unknown;
    if (!unknown)
        unknown = term_var(0, NULL);
    return unknown;
}

/* Equal outlines are one pointer. */
static term intern(struct builder *builder, term model, term left, term right)
{
    uint64_t key[] = {model->kind, (uintptr_t)left, (uintptr_t)right,
                      model->kind == TERM_LOAD ? 0 : model->number};
    void **slot = map_slot(builder->outlines, key);
    if (!*slot)
        *slot = (void *)(left ? term_rebuild(model, left, right) : model);
    return *slot;
}

static term outline(struct builder *builder, const struct routine *caller, term shape)
{
    term bare = term_bare(shape), left;
    int64_t number;
    switch (bare->kind) {
    case TERM_CONSTANT:
    case TERM_GLOBAL:
    case TERM_LOCAL:
        return intern(builder, bare, NULL, NULL);
    case TERM_FIELD:
        left = term_is_fixed(bare) || is_wrapped_lock(bare->decl)
                   ? outline(builder, caller, bare->left)
                   : NULL;
        return intern(builder, bare, left ? left : anything(), NULL);
    case TERM_INDEX:
        left = outline(builder, caller, bare->left);
        if (!left || left->weight > HEAVIEST_OUTLINE)
            return left && left->kind == TERM_INDEX ? intern(builder, left, left->left, anything())
                                                    : NULL;
        return intern(builder, bare, left,
                      term_is_constant(bare->right, &number) ? term_value(bare->right)
                                                             : anything());
    case TERM_LOAD:
        if (bare->right && term_decl(bare->right))
            return outline(builder, caller, bare->right);
        left = outline(builder, caller, bare->left);
        return left && left->weight <= HEAVIEST_OUTLINE ? intern(builder, bare, left, NULL) : NULL;
    case TERM_PARAM:
    case TERM_VAR:
        left = term_address(routine_pointer_home(builder->graph, caller, shape));
        return intern(builder, term_load(left, NULL), intern(builder, left, NULL, NULL), NULL);
    default:
        return NULL;
    }
}

/* ---- Routines ---- */

static bool implements_lock(const struct contract *contract)
{
    if (contract && contract->no_analysis)
        list_each (clause, contract->clauses)
            if (clause->kind == CLAUSE_ACQUIRES || clause->kind == CLAUSE_TRIES ||
                clause->kind == CLAUSE_RELEASES)
                return true;
    return false;
}

static struct routine *add_routine(struct builder *builder, struct ir_function *function)
{
    struct call_graph *graph = builder->graph;
    struct routine *routine = NEW(graph->arena, struct routine);
    routine->function = function;
    routine->implements_lock = implements_lock(function->decl->contract);
    routine->index = graph->routines.count;
    list_push(graph->arena, &graph->routines, routine);
    return routine;
}

/* A routine's slot is found from the plain one, by adding one binding at a time. */
static struct routine *routine_for(struct builder *builder, const struct call *call,
                                   struct ir_function *function)
{
    const struct interest *interest = &builder->interests[function->node];
    struct routine *plain = builder->graph->routines.at[function->node];
    uint32_t wanted = interest->if_fixed | interest->always, count = 0;
    if (!wanted)
        return plain;
    term bindings[32] = {0};
    void **slot = NULL;
    for (uint32_t i = 0; i < call->arguments.count && i < COUNT_OF(bindings) && wanted >> i; i++) {
        if (!(wanted >> i & 1) || !call->arguments.at[i])
            continue;
        term argument = routine_bind(call->caller, call->arguments.at[i]);
        if (interest->always >> i & 1 || term_is_fixed(argument))
            bindings[i] = outline(builder, call->caller, argument);
        if (!bindings[i])
            continue;
        uint64_t key[] = {slot ? (uintptr_t)slot : (uintptr_t)plain, i, (uintptr_t)bindings[i]};
        slot = map_slot(builder->specialised, key);
        count = i + 1;
    }
    if (!slot || *slot)
        return slot ? *slot : plain;
    if (builder->steps_left < 0) {
        if (!builder->graph->overflow)
            builder->graph->overflow = call->step;
        return plain;
    }
    builder->steps_left -= function->summary->steps.count + 1;
    struct routine *routine = *slot = add_routine(builder, function);
    routine->is_specialised = true;
    routine->bindings = arena_copy(builder->graph->arena, bindings, count * sizeof(term));
    routine->binding_count = count;
    return routine;
}

static void add_call(struct builder *builder, struct routine *caller, const struct step *step,
                     struct ir_function *callee, bool is_by_name)
{
    for (; is_summarized(callee); callee = callee->rival) {
        bool is_own = callee->file == caller->function->file;
        struct call call = {caller, NULL, step, step_arguments(step), is_by_name && is_own};
        call.callee = routine_for(builder, &call, callee);
        list_push(builder->graph->arena, &caller->calls, call);
        if (is_own)
            return;
    }
}

static void add_calls(struct builder *builder, struct routine *caller, const struct step *step)
{
    term target = routine_bind(caller, step->target);
    struct ir_function *callee = term_function(target);
    if (callee) {
        add_call(builder, caller, step, callee, term_function(step->target));
        return;
    }
    struct ir_decl *home = routine_pointer_home(builder->graph, caller, target);
    term_list targets = home ? pointer_targets(builder->graph->pointers, home) : (term_list){0};
    list_each (address, targets)
        add_call(builder, caller, step, term_function(*address), false);
}

/* ---- Joins ---- */

static void note_handle(struct builder *builder, const struct call *spawn)
{
    term handle = spawn->step->arguments.count > 1 ? spawn->step->arguments.at[1] : NULL;
    struct ir_decl *home = handle ? nearest_decl(routine_bind(spawn->caller, handle)) : NULL;
    if (!home)
        return;
    void **slot = map_slot(builder->threads, home);
    if (!*slot)
        *slot = NEW(builder->graph->arena, call_list);
    struct call *kept = arena_copy(builder->graph->arena, spawn, sizeof *spawn);
    list_push(builder->graph->arena, (call_list *)*slot, kept);
}

/* A thread that is given the object that holds its handle is joined through that object too. */
static term_list arguments_at_join(struct builder *builder, const struct call *spawn, term handle)
{
    term given = spawn->arguments.count ? spawn->arguments.at[0] : NULL;
    term kept = term_bare(spawn->step->arguments.at[1]), argument = NULL;
    if (given && term_is_global(given))
        argument = given;
    while (given && !argument && kept->kind == handle->kind &&
           (kept->kind == TERM_FIELD || kept->kind == TERM_INDEX || kept->kind == TERM_LOAD)) {
        if (term_same(kept->left, given))
            argument = handle->left;
        kept = term_bare(kept->left);
        handle = term_bare(handle->left);
    }
    return (term_list){arena_copy(builder->graph->arena, &argument, sizeof(term)), 1, 1};
}

static void add_joins(struct builder *builder, struct routine *routine, const struct step *step)
{
    struct arena *arena = builder->graph->arena;
    bool is_found = false;
    routine->may_join = true;
    for (uint32_t i = 0, count = routine->calls.count; step->started && i < count; i++) {
        struct call call = routine->calls.at[i];
        if (call.step->kind == STEP_SPAWN && call.step->position == step->started) {
            list_push(arena, &routine->calls,
                      (struct call){routine, call.callee, step, call.arguments, false});
            is_found = true;
        }
    }
    term handle = step->target ? term_bare(routine_bind(routine, step->target)) : NULL;
    if (is_found || !handle || handle->kind != TERM_LOAD || !nearest_decl(handle))
        return;
    const call_list *spawns = map_get(builder->threads, nearest_decl(handle));
    for (uint32_t i = 0; spawns && i < spawns->count; i++) {
        const struct call *spawn = spawns->at[i];
        term kept = routine_bind(spawn->caller, spawn->step->arguments.at[1]);
        if (term_is_fixed(kept) && term_is_fixed(handle->left) && !term_same(kept, handle->left))
            continue;
        term_list arguments = arguments_at_join(builder, spawn, term_bare(handle->left));
        list_push(arena, &routine->calls,
                  (struct call){routine, spawn->callee, step, arguments, false});
    }
}

static void link_routine(struct builder *builder, struct routine *routine)
{
    list_each (step, routine->function->summary->steps)
        if (step->kind == STEP_JOIN && routine_reaches(routine, step))
            add_joins(builder, routine, step);
    list_each (call, routine->calls)
        list_push(builder->graph->arena, &call->callee->callers, call);
}

static void mark_joiners(struct call_graph *graph)
{
    bool *may_join = NEW_ARRAY(graph->arena, bool, graph->routines.count);
    list_each (routine, graph->routines)
        may_join[(*routine)->index] = (*routine)->may_join;
    mark_callers(graph, may_join);
    list_each (routine, graph->routines)
        (*routine)->may_join = may_join[(*routine)->index];
}

struct call_graph *build_call_graph(struct arena *arena, struct ir_unit *unit)
{
    struct call_graph *graph = NEW(arena, struct call_graph);
    *graph = (struct call_graph){.arena = arena,
                                 .unit = unit,
                                 .pointers = pointers_new(arena, unit),
                                 .strangers = map_new(arena)};
    struct builder builder = {
        .graph = graph,

        .outlines = map_new_by_bytes(arena, 4 * sizeof(uint64_t)),

        .specialised = map_new_by_bytes(arena, 3 * sizeof(uint64_t)),
        .threads = map_new(arena),
        .steps_left = SPARE_STEPS,
    };
    list_each (function, unit->functions)
        if (is_summarized(*function)) {
            (*function)->node = add_routine(&builder, *function)->index;
            builder.steps_left += (int64_t)GROWTH * (*function)->summary->steps.count;
        }
    builder.interests = find_interests(graph);
    for (uint32_t i = 0; i < graph->routines.count; i++) {
        struct routine *routine = graph->routines.at[i];
        list_each (step, routine->function->summary->steps)
            if (step_calls(step) && routine_reaches(routine, step))
                add_calls(&builder, routine, step);
        list_each (call, routine->calls)
            if (call->step->kind == STEP_SPAWN)
                note_handle(&builder, call);
    }
    list_each (routine, graph->routines)
        link_routine(&builder, *routine);
    mark_joiners(graph);
    find_entries(graph);
    return graph;
}

void mark_callers(const struct call_graph *graph, bool *is_marked)
{
    LIST(const struct routine *) pending = {0};
    list_each (routine, graph->routines)
        if (is_marked[(*routine)->index])
            list_push(graph->arena, &pending, *routine);
    while (pending.count) {
        const struct routine *routine = pending.at[--pending.count];
        list_each (call, routine->callers)
            if (!is_marked[(*call)->caller->index]) {
                is_marked[(*call)->caller->index] = true;
                list_push(graph->arena, &pending, (*call)->caller);
            }
    }
}
