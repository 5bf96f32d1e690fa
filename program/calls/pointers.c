/* Where the addresses of functions and locks flow.

   Each field, variable, parameter and result is one cell, whatever object or call it belongs to.
   Stores, arguments and returns join cells, and addresses are pushed along until nothing changes.
   A call through a pointer joins more cells as its targets become known. */
#include "pointers.h"

enum slot_kind { SLOT_PARAM, SLOT_VAR, SLOT_RESULT };

struct indirect_call {
    struct ir_function *caller;
    const struct step *step;
};

struct cell {
    struct ir_decl *decl;
    term_list targets;
    uint32_t passed_on; /* How many of TARGETS its followers and calls have had. */
    LIST(struct cell *) followers;
    LIST(struct indirect_call) calls;
    bool is_queued, is_copy;
};

struct pointers {
    struct arena *arena;
    struct ir_unit *unit;
    struct map *cells, *slots, *members;
    LIST(struct cell *) queue, lock_pointers;
    bool is_solved;
};

struct ir_decl *nearest_decl(term address)
{
    while (address->kind == TERM_NAMED || address->kind == TERM_INDEX || address->kind == TERM_LOAD)
        address = address->left;
    return term_decl(address);
}

bool is_lock_storage(struct ir_type *type)
{
    type = type_element(type);
    if (type_is_lock(type) || !type_is_record(type))
        return type_is_lock(type);
    decl_list members = type_members(type);
    return members.count == 1 && is_lock_storage(members.at[0]->type);
}

bool is_wrapped_lock(const struct ir_decl *field)
{
    return is_lock_storage(field->parent);
}

/* Or may be: TYPE is null if unknown. */
static bool is_code_or_lock(struct ir_type *type)
{
    while (type && (type->kind == IR_POINTER || type->kind == IR_ARRAY))
        type = type_target(type);
    return !type || type->kind == IR_VOID || type->kind == IR_FUNCTION || is_lock_storage(type);
}

bool may_lead_to_code_or_lock(term pointer)
{
    return is_code_or_lock(term_pointee(pointer));
}

term_list step_arguments(const struct step *step)
{
    term_list arguments = step->arguments;
    if (step->kind == STEP_SPAWN && arguments.count)
        arguments.count = 1;
    else if (step->kind != STEP_CALL)
        arguments.count = 0;
    return arguments;
}

static bool points_to_lock(struct ir_type *type)
{
    type = type_element(type);
    return type->kind == IR_POINTER && is_lock_storage(type_target(type));
}

static struct cell *cell_of(struct pointers *pointers, struct ir_decl *decl)
{
    void **slot = map_slot(pointers->cells, decl);
    if (!*slot) {
        *slot = arena_copy(pointers->arena, &(struct cell){.decl = decl}, sizeof(struct cell));
        if (points_to_lock(decl->type))
            list_push(pointers->arena, &pointers->lock_pointers, *slot);
    }
    return *slot;
}

static struct cell *slot_cell(struct pointers *pointers, struct ir_function *function,
                              enum slot_kind kind, uint64_t number)
{
    static struct ir_type untyped;
    uint64_t key[] = {(uintptr_t)function, number * 4 + kind};
    void **slot = map_slot(pointers->slots, key);
    if (!*slot) {
        struct ir_decl decl = {.kind = IR_LOCAL, .site = function->decl->site, .type = &untyped};
        *slot = cell_of(pointers, arena_copy(pointers->arena, &decl, sizeof decl));
    }
    return *slot;
}

static bool is_address(term value)
{
    while (value->kind == TERM_NAMED || value->kind == TERM_INDEX)
        value = value->left;
    return term_decl(value);
}

struct ir_decl *pointer_home(struct pointers *pointers, struct ir_function *function, term pointer)
{
    const char *name = NULL;
    if (is_address(pointer))
        return NULL;
    for (;; pointer = pointer->left) {
        if (pointer->kind == TERM_NAMED && !name)
            name = pointer->decl->name;
        if (pointer->kind != TERM_NAMED && pointer->kind != TERM_INDEX &&
            pointer->kind != TERM_LOAD)
            break;
    }
    if (pointer->kind != TERM_PARAM && pointer->kind != TERM_VAR)
        return term_decl(pointer);
    enum slot_kind kind = pointer->kind == TERM_PARAM ? SLOT_PARAM : SLOT_VAR;
    struct ir_decl *home = slot_cell(pointers, function, kind, pointer->number)->decl;
    if (!home->name)
        home->name = name;
    return home;
}

static void add_target(struct pointers *pointers, struct cell *cell, term address)
{
    /* Locks that are neither global nor of different classes are not told apart. */
    bool is_global = address->traits == HAS_GLOBAL;
    const void *key[] = {cell, is_global ? (void *)term_value(address) : nearest_decl(address)};
    void **slot = map_slot(pointers->members, key);
    if (*slot)
        return;
    *slot = cell;
    list_push(pointers->arena, &cell->targets, address);
    if (!cell->is_queued)
        list_push(pointers->arena, &pointers->queue, cell);
    cell->is_queued = true;
}

static void join(struct pointers *pointers, struct cell *from, struct cell *to)
{
    list_push(pointers->arena, &from->followers, to);
    for (uint32_t i = 0; i < from->passed_on; i++)
        add_target(pointers, to, from->targets.at[i]);
}

static bool is_followed(term value)
{
    return value && value->traits && may_lead_to_code_or_lock(value);
}

static void assign(struct pointers *pointers, struct cell *cell, struct ir_function *function,
                   term value)
{
    term bare = term_bare(value);
    while (bare->kind == TERM_FIELD && is_wrapped_lock(bare->decl))
        value = bare->left, bare = term_bare(value);
    if (bare->kind == TERM_LOAD && bare->right && is_address(bare->right))
        value = bare->right;
    struct ir_decl *home = pointer_home(pointers, function, value);
    if (home) {
        join(pointers, cell_of(pointers, home), cell);
    } else if (is_address(value)) {
        struct ir_decl *decl = term_decl(value);
        if (decl->function || is_lock_storage(decl->type))
            add_target(pointers, cell, value);
        else /* A table of pointers, which is one cell with the pointers to it. */
            join(pointers, cell_of(pointers, decl), cell);
    }
}

static void store(struct pointers *pointers, struct ir_function *function, term address, term value)
{
    if (!is_followed(value))
        return;
    struct ir_decl *home = nearest_decl(address);
    if (home)
        assign(pointers, cell_of(pointers, home), function, value);
}

/* A stored summary does not have the types of parameters. */
static bool may_take_code_or_lock(const struct ir_function *callee, uint32_t index)
{
    if (!callee->body || index >= callee->body->params.count)
        return true;
    struct ir_decl *param = callee->body->params.at[index];
    return param->type->kind == IR_POINTER && is_code_or_lock(param->type);
}

static void pass_arguments(struct pointers *pointers, struct ir_function *caller,
                           const struct step *step, struct ir_function *callee)
{
    term_list arguments = step_arguments(step);
    for (; is_summarized(callee); callee = callee->rival) {
        for (uint32_t i = 0; i < arguments.count; i++)
            if (is_followed(arguments.at[i]) && may_take_code_or_lock(callee, i))
                assign(pointers, slot_cell(pointers, callee, SLOT_PARAM, i), caller,
                       arguments.at[i]);
        if (step->result && step->kind == STEP_CALL)
            join(pointers, slot_cell(pointers, callee, SLOT_RESULT, 0),
                 slot_cell(pointers, caller, SLOT_VAR, step->result));
    }
}

static void note_call(struct pointers *pointers, struct ir_function *caller,
                      const struct step *step)
{
    struct ir_function *callee = term_function(step->target);
    struct ir_decl *home = callee ? NULL : pointer_home(pointers, caller, step->target);
    if (home) {
        struct cell *cell = cell_of(pointers, home);
        list_push(pointers->arena, &cell->calls, (struct indirect_call){caller, step});
    }
    pass_arguments(pointers, caller, step, callee);
}

static void note_function(struct pointers *pointers, struct ir_function *function)
{
    list_each (step, function->summary->steps) {
        if (step_calls(step))
            note_call(pointers, function, step);
        else if (step->kind == STEP_STORE)
            store(pointers, function, step->target, step->arguments.at[0]);
        else if (step->kind == STEP_RETURN && is_followed(step->target))
            assign(pointers, slot_cell(pointers, function, SLOT_RESULT, 0), function, step->target);
    }
    list_each (merge, function->summary->merges)
        list_each (value, merge->values)
            if (is_followed(*value))
                assign(pointers, slot_cell(pointers, function, SLOT_VAR, merge->var), function,
                       *value);
}

static void propagate(struct pointers *pointers)
{
    for (uint32_t head = 0; head < pointers->queue.count; head++) {
        struct cell *cell = pointers->queue.at[head];
        while (cell->passed_on < cell->targets.count) {
            term address = cell->targets.at[cell->passed_on++];
            list_each (follower, cell->followers)
                add_target(pointers, *follower, address);
            list_each (call, cell->calls)
                pass_arguments(pointers, call->caller, call->step, term_function(address));
        }
        cell->is_queued = false;
    }
    pointers->queue.count = 0;
}

/* A lock from the heap is known by the first field or variable that points to it. */
static void name_heap_locks(struct pointers *pointers)
{
    list_each (cell, pointers->lock_pointers)
        if (!(*cell)->targets.count)
            list_push(pointers->arena, &pointers->queue, *cell);
    for (uint32_t head = 0; head < pointers->queue.count; head++)
        list_each (follower, pointers->queue.at[head]->followers)
            if (!(*follower)->is_copy) {
                (*follower)->is_copy = true;
                list_push(pointers->arena, &pointers->queue, *follower);
            }
    pointers->queue.count = 0;
    list_each (cell, pointers->lock_pointers)
        if (!(*cell)->is_copy && !(*cell)->targets.count)
            add_target(pointers, *cell, term_load(term_address((*cell)->decl), NULL));
}

static void solve(struct pointers *pointers)
{
    pointers->is_solved = true;
    list_each (initializer, pointers->unit->initializers)
        if (initializer->value->traits == HAS_GLOBAL)
            store(pointers, NULL, initializer->address, initializer->value);
    list_each (function, pointers->unit->functions)
        if (is_summarized(*function))
            note_function(pointers, *function);
    propagate(pointers);
    name_heap_locks(pointers);
    propagate(pointers);
}

term_list pointer_targets(struct pointers *pointers, struct ir_decl *home)
{
    if (!pointers->is_solved)
        solve(pointers);
    struct cell *cell = map_get(pointers->cells, home);
    return cell ? cell->targets : (term_list){0};
}

struct pointers *pointers_new(struct arena *arena, struct ir_unit *unit)
{
    struct pointers pointers = {
        .arena = arena,
        .unit = unit,
        .cells = map_new(arena),
        .slots = map_new_by_bytes(arena, 2 * sizeof(uint64_t)),
        .members = map_new_by_bytes(arena, 2 * sizeof(void *)),
    };
    return arena_copy(arena, &pointers, sizeof pointers);
}
