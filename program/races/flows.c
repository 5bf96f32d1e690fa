/* From the IR to points-to constraints. They are taken from bodies, which hold for all paths; the
   terms of steps, which the checker has narrowed to some paths, are looked up in the result. */
#include "instances.h"

#include <stdlib.h>

enum { MOST_COPIED_POINTERS = 48, POINTER_ALIGNMENT = 4 };

struct scope {
    struct unfolding *unfolding;
    struct aliases *aliases;
    struct instance *instance;
};

static struct scope scope_of(struct unfolding *unfolding, struct instance *instance)
{
    return (struct scope){unfolding, unfolding->aliases, instance};
}

static struct pointer evaluate(struct scope scope, term shape);

/* Whether SHAPE is an offset from something that only the checker has a name for. */
static bool has_label(term shape)
{
    term base = base_shape(shape);
    return (base->kind == TERM_VAR && base->left) || term_is_operator(base, OP_APPLY) ||
           (base->kind == TERM_LOAD && has_label(base->left));
}

static struct pointer wild(struct scope scope)
{
    return (struct pointer){.targets = scope.aliases->wild};
}

/* KEY tells apart the objects of one maker. */
static struct pointer address_of(struct scope scope, const void *key, struct object model)
{
    void **slot = map_slot(scope.unfolding->objects, (const void *[]){model.maker, key});
    if (!*slot) {
        struct object *object = *slot = object_new(scope.aliases, model);
        const struct ir_decl *decl = model.decl;
        if (decl && decl->kind == IR_GLOBAL && decl->is_public && !decl->is_defined)
            add_store(scope.aliases, (struct pointer){object->address, ANY_OFFSET}, wild(scope));
    }
    return (struct pointer){.targets = ((struct object *)*slot)->address};
}

/* An array of one element may be a flexible one in disguise. */
static int32_t room_in(struct ir_type *type)
{
    return type->kind == IR_ARRAY && type->size > type_target(type)->size ? clamp_offset(type->size)
                                                                          : 0;
}

static struct pointer variable_address(struct scope scope, term shape)
{
    struct object model = {shape->decl, .maker = shape->kind == TERM_LOCAL ? scope.instance : NULL};
    model.is_shared = !model.maker && !shape->decl->is_thread_local;
    struct pointer address = address_of(scope, shape->decl, model);
    address.move.room = room_in(shape->decl->type);
    return address;
}

static struct pointer fresh_object(struct scope scope, const struct ir_insn *insn)
{
    const struct layout *layout = scope.instance->layout;
    const struct step *step = layout->steps[layout->vars[insn->var].position];
    return step ? address_of(scope, insn, (struct object){NULL, scope.instance, .allocation = step})
                : (struct pointer){0};
}

static bool is_constant_in(struct scope scope, term shape, int64_t *number)
{
    bool may_be_bound = scope.instance && scope.instance->arguments && shape->traits == HAS_PARAM;
    return term_is_constant(may_be_bound ? ground(scope.instance, shape) : shape, number);
}

/* Whether INDEX takes the values FROM to below BELOW in a loop. */
static bool has_range(struct scope scope, term index, int64_t *from, int64_t *below)
{
    const struct instance *instance = scope.instance;
    int64_t added;
    term counter = term_split(index, &added);
    term bound =
        instance ? counter_bound(instance->layout, function_of(instance)->body, counter) : NULL;
    if (!bound || !is_constant_in(scope, bound, below) ||
        !is_constant_in(scope, instance->layout->vars[counter->number].choices.at[0], from))
        return false;
    *from = (int64_t)clamp_offset(*from) + clamp_offset(added);
    *below = (int64_t)clamp_offset(*below) + clamp_offset(added);
    return *from < *below;
}

/* INDEX elements of STRIDE bytes on. */
static struct offsets indexed(struct scope scope, term index, int64_t stride)
{
    int64_t number, added = 0, from, below;
    if (is_constant_in(scope, index, &number))
        return (struct offsets){.first = clamp_offset((int64_t)clamp_offset(number) * stride)};
    term value = term_value(index);
    /* A count of bytes shows the elements, and the field within them. */
    if (stride == 1)
        value = term_split(value, &added);
    if (term_is_operator(value, OP_MULTIPLY) && term_is_constant(value->right, &number)) {
        stride *= labs(clamp_offset(number));
        value = number > 0 ? value->left : value;
    }
    stride = stride > 0 ? clamp_offset(stride) : 1;
    if (has_range(scope, value, &from, &below))
        return (struct offsets){clamp_offset(from * stride + clamp_offset(added)), stride,
                                .span = clamp_offset((below - from) * stride)};
    return (struct offsets){.first = (added % stride + stride) % stride, .stride = stride};
}

static struct targets *var_targets(struct scope scope, uint32_t var)
{
    if (!scope.instance->vars[var])
        scope.instance->vars[var] = targets_new(scope.aliases);
    return scope.instance->vars[var];
}

/* The checker labels a variable with a callee's own term, or with the address that it is at. */
static struct pointer labelled_var(struct scope scope, term shape)
{
    const struct instance *instance = scope.instance;
    const struct link *link =
        shape->number < function_of(instance)->body->vars.count
            ? link_at(scope.unfolding, instance, instance->layout->vars[shape->number].position)
            : NULL;
    if (link && link->call->step->kind == STEP_CALL && shape->left->kind == TERM_VAR)
        return evaluate(scope_of(scope.unfolding, link->callee), shape->left);
    return link ? wild(scope) : pointer_loaded(scope.aliases, evaluate(scope, shape->left));
}

static struct pointer evaluate_var(struct scope scope, term shape)
{
    const struct ir_body *body = function_of(scope.instance)->body;
    if (shape->left)
        return labelled_var(scope, shape);
    if (shape->number >= body->vars.count)
        return wild(scope);
    const struct ir_insn *insn = scope.instance->layout->vars[shape->number].insn;
    if (insn && insn->opcode == IR_READ)
        return pointer_loaded(scope.aliases, evaluate(scope, insn->address));
    if (is_allocation(insn))
        return fresh_object(scope, insn);
    bool may_point = body->vars.at[shape->number].is_pointer || (insn && insn->opcode == IR_CALL);
    return (struct pointer){.targets = may_point ? var_targets(scope, shape->number) : NULL};
}

static struct pointer evaluate_operator(struct scope scope, term shape)
{
    switch (shape->number) {
    case OP_ADD:
        return pointer_moved(evaluate(scope, shape->left), indexed(scope, shape->right, 1));
    case OP_BITS: /* The high bits of the position are a count of bits. */
        return pointer_moved(
            evaluate(scope, shape->left),
            (struct offsets){.first = clamp_offset((uint32_t)shape->right->number / 8)});
    case OP_BIT_AND:
    case OP_BIT_OR:
        return evaluate(scope, shape->left);
    default:
        return shape->number == OP_APPLY ? wild(scope) : (struct pointer){0};
    }
}

static struct pointer evaluate(struct scope scope, term shape)
{
    struct pointer known;
    switch (shape ? shape->kind : TERM_CONSTANT) {
    case TERM_NAMED:
        return evaluate(scope, shape->left);
    case TERM_GLOBAL:
    case TERM_LOCAL:
        return variable_address(scope, shape);
    case TERM_PARAM:
        return shape->number < function_of(scope.instance)->body->params.count
                   ? (struct pointer){.targets = scope.instance->params[shape->number]}
                   : wild(scope);
    case TERM_VAR:
        return evaluate_var(scope, shape);
    case TERM_FIELD:
        return pointer_moved(evaluate(scope, shape->left),
                             (struct offsets){.first = clamp_offset(shape->decl->bit_offset / 8),
                                              .room = room_in(shape->decl->type)});
    case TERM_OUTER:
        return pointer_moved(evaluate(scope, shape->left),
                             (struct offsets){.first = clamp_offset(-shape->decl->bit_offset / 8)});
    case TERM_INDEX:
        return pointer_moved(evaluate(scope, shape->left),
                             indexed(scope, shape->right, clamp_offset(shape->number)));
    case TERM_LOAD:
        known = evaluate(scope, shape->right && !has_label(shape->right) ? shape->right : NULL);
        return known.targets ? known : pointer_loaded(scope.aliases, evaluate(scope, shape->left));
    case TERM_OPERATOR:
        return evaluate_operator(scope, shape);
    case TERM_CONSTANT:
        return (struct pointer){0};
    default:
        return wild(scope);
    }
}

struct pointer pointer_of(struct unfolding *unfolding, struct instance *instance, term shape)
{
    return evaluate(scope_of(unfolding, instance), shape);
}

struct pointer pointer_on_path(struct unfolding *unfolding, struct instance *instance, term shape,
                               term written)
{
    return pointer_of(unfolding, instance,
                      written && (!shape || has_label(shape)) ? written : shape);
}

/* A pointer that is moved on from its own old value may go over a whole array. */
static struct pointer as_cursor(struct pointer pointer)
{
    int32_t step = pointer.move.first;
    if (step && !pointer.move.stride)
        pointer.move = step > 0 ? (struct offsets){.stride = step} : (struct offsets){0};
    return pointer;
}

static void copy_pointer(struct scope scope, struct pointer to, struct pointer from,
                         struct offsets at)
{
    add_store(scope.aliases, pointer_moved(to, at),
              pointer_loaded(scope.aliases, pointer_moved(from, at)));
}

/* Copies the pointers in a TYPE at AT, while there is room. */
static void copy_members(struct scope scope, struct pointer to, struct pointer from,
                         struct ir_type *type, struct offsets at, int *room)
{
    if (type->kind == IR_POINTER && --*room >= 0) {
        copy_pointer(scope, to, from, at);
    } else if (type->kind == IR_ARRAY && type_target(type)->size) {
        struct offsets each = {.stride = clamp_offset(type_target(type)->size),
                               .span = clamp_offset(type->size)};
        copy_members(scope, to, from, type_target(type), offsets_moved(at, each), room);
    } else if (type_is_record(type) && type->lock == LOCK_NONE) {
        decl_list members = type_members(type);
        list_each (member, members) {
            struct offsets field = {.first = clamp_offset((*member)->bit_offset / 8)};
            if (*room >= 0)
                copy_members(scope, to, from, (*member)->type, offsets_moved(at, field), room);
        }
    }
}

/* TYPE may be null, and SIZE 0, if unknown. */
static void copy_memory(struct scope scope, struct pointer to, struct pointer from,
                        struct ir_type *type, int64_t size)
{
    int room = MOST_COPIED_POINTERS;
    if (type && type->size) {
        struct offsets each = {.stride = clamp_offset(type->size), .span = clamp_offset(size)};
        copy_members(scope, to, from, type, size == type->size ? (struct offsets){0} : each, &room);
    }
    if (!type || !type->size || room < 0)
        copy_pointer(scope, to, from,
                     (struct offsets){.stride = POINTER_ALIGNMENT, .span = clamp_offset(size)});
}

/* The front end turns a short memcpy into the move of a wide integer, or of an array of bytes. */
static bool moves_bytes(const struct ir_insn *write)
{
    struct ir_type *type = write->type;
    return type && type_element(type)->kind == IR_SCALAR && write->size >= POINTER_ALIGNMENT &&
           type != term_pointee(write->address) && term_pointee(write->address) &&
           type_element(term_pointee(write->address))->kind != IR_SCALAR;
}

static void add_write_flows(struct scope scope, const struct ir_insn *insn)
{
    term value = insn->value, base = value ? base_shape(value) : NULL;
    if (!value || base->kind == TERM_CONSTANT || map_get(scope.unfolding->overwritten, insn))
        return;
    if (moves_bytes(insn) || (insn->type && type_is_record(insn->type))) {
        if (base->kind == TERM_LOAD)
            copy_memory(scope, evaluate(scope, insn->address), evaluate(scope, base->left),
                        moves_bytes(insn) ? term_pointee(insn->address) : insn->type, insn->size);
    } else if (!insn->type || insn->type->kind == IR_POINTER || term_pointee(value)) {
        struct pointer stored = evaluate(scope, value);
        bool moves_itself = base->kind == TERM_LOAD && term_same(base->left, insn->address);
        add_store(scope.aliases, evaluate(scope, insn->address),
                  moves_itself ? as_cursor(stored) : stored);
    }
}

static void add_copy_flows(struct scope scope, const struct ir_insn *insn)
{
    term to = call_argument(insn, 0), from = call_argument(insn, 1), count = call_argument(insn, 2);
    int64_t size = 0;
    if (!to || !from)
        return;
    if (count)
        term_is_constant(count, &size);
    struct ir_type *type = term_pointee(to) ? term_pointee(to) : term_pointee(from);
    copy_memory(scope, evaluate(scope, to), evaluate(scope, from), type, size);
}

/* What the C library hands out is the caller's own; anything else may be any lost object. */
static struct pointer unseen_result(struct scope scope, const struct ir_insn *insn)
{
    const struct ir_function *callee = term_function(insn->address);
    return callee && callee->decl->in_system_header ? fresh_object(scope, insn) : wild(scope);
}

/* Each key is like a thread-local variable. */
static struct pointer specific_slot(struct scope scope, term key)
{
    static struct ir_decl slot = {.kind = IR_GLOBAL, .is_thread_local = true};
    return address_of(scope, key && term_is_global(key) ? term_value(key) : NULL,
                      (struct object){.decl = &slot});
}

static struct pointer library_result(struct scope scope, const struct ir_insn *insn)
{
    enum library_role role = library_role(insn);
    if (role == LIBRARY_OTHER)
        return function_of(scope.instance)->body->vars.at[insn->var].is_pointer
                   ? unseen_result(scope, insn)
                   : (struct pointer){0};
    struct pointer first = evaluate(scope, call_argument(insn, 0));
    if (role == LIBRARY_COPY)
        add_copy_flows(scope, insn);
    else if (role == LIBRARY_REALLOCATE)
        copy_memory(scope, fresh_object(scope, insn), first, NULL, 0);
    else if (role == LIBRARY_ALLOCATE_INTO)
        add_store(scope.aliases, first, fresh_object(scope, insn));
    else if (role == LIBRARY_ATOMIC_STORE || role == LIBRARY_ATOMIC_EXCHANGE)
        add_store(scope.aliases, first, evaluate(scope, call_argument(insn, 1)));
    else if (role == LIBRARY_ATOMIC_COMPARE)
        add_store(scope.aliases, first, evaluate(scope, call_argument(insn, 2)));
    else if (role == LIBRARY_SET_SPECIFIC)
        add_store(scope.aliases, specific_slot(scope, call_argument(insn, 0)),
                  evaluate(scope, call_argument(insn, 1)));
    if (role == LIBRARY_GET_SPECIFIC)
        return pointer_loaded(scope.aliases, specific_slot(scope, call_argument(insn, 0)));
    if (is_atomic_role(role))
        return pointer_loaded(scope.aliases, first);
    return role == LIBRARY_COPY || role == LIBRARY_FIRST_ARGUMENT ? first : (struct pointer){0};
}

static void add_var_flows(struct scope scope, uint32_t var)
{
    const struct definition *definition = &scope.instance->layout->vars[var];
    const struct ir_insn *insn = definition->insn;
    bool is_pointer = function_of(scope.instance)->body->vars.at[var].is_pointer;
    if (insn && insn->opcode == IR_WRITE) {
        add_write_flows(scope, insn);
    } else if (calls_library(insn) || library_role(insn)) {
        struct pointer result = library_result(scope, insn);
        if (result.targets)
            add_flow(scope.aliases, result, var_targets(scope, var));
    } else if (is_pointer && !insn && !definition->choices.count) {
        add_flow(scope.aliases, wild(scope), var_targets(scope, var));
    } else if (is_pointer) {
        list_each (choice, definition->choices) {
            struct pointer value = evaluate(scope, *choice);
            bool moves_itself = value.targets == var_targets(scope, var);
            add_flow(scope.aliases, moves_itself ? as_cursor(value) : value,
                     var_targets(scope, var));
        }
    }
}

void add_body_flows(struct unfolding *unfolding, struct instance *instance)
{
    struct scope scope = scope_of(unfolding, instance);
    struct ir_function *function = function_of(instance);
    for (uint32_t var = 1; var < function->body->vars.count; var++)
        add_var_flows(scope, var);
    if (type_target(function->decl->type)->kind != IR_SCALAR)
        list_each (result, instance->layout->results)
            add_flow(scope.aliases, evaluate(scope, *result), instance->result);
}

void add_link_flows(struct unfolding *unfolding, const struct link *link)
{
    struct scope scope = scope_of(unfolding, link->caller);
    const struct call *call = link->call;
    const struct ir_function *callee = function_of(link->callee);
    for (uint32_t i = 0; i < call->arguments.count && i < callee->body->params.count; i++)
        if (link->callee->params[i])
            add_flow(scope.aliases,
                     pointer_on_path(unfolding, link->caller, call->arguments.at[i],
                                     link_argument(link, i)),
                     link->callee->params[i]);
    enum ir_type_kind result = type_target(callee->decl->type)->kind;
    if (call->step->kind == STEP_CALL && call->step->result && result > IR_SCALAR)
        add_flow(scope.aliases, (struct pointer){.targets = link->callee->result},
                 var_targets(scope, call->step->result));
}

void add_initial_flows(struct unfolding *unfolding)
{
    struct scope scope = scope_of(unfolding, NULL);
    list_each (initializer, unfolding->graph->unit->initializers)
        if (!map_get(unfolding->overwritten, term_value(initializer->address)))
            add_store(scope.aliases, evaluate(scope, initializer->address),
                      evaluate(scope, initializer->value));
}
