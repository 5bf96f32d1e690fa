/* From a lock, as a function names it, to its class.

   The class is the innermost field or variable on the way to the lock that is more than a wrapper.
   Where the way ends at a pointer, it is the class of whatever is stored in that pointer, or else
   the pointer itself. Locks at constant addresses get nodes of their own within their class, since
   `a.lock` before `b.lock` is an order, and not a class nested in itself. */
#include "classes.h"

static bool is_reentrant(const struct ir_decl *decl)
{
    return decl->is_recursive || (decl->discipline && decl->discipline->reentrant);
}

static struct ir_type *lock_type(const struct ir_decl *decl)
{
    struct ir_type *type = decl->type;
    for (;;) {
        if (type->kind == IR_ARRAY || type->kind == IR_POINTER)
            type = type_target(type);
        else if (!type_is_lock(type) && is_lock_storage(type))
            type = type_members(type).at[0]->type;
        else
            return type;
    }
}

static struct lock_class *class_of(struct classes *classes, struct ir_decl *decl)
{
    void **slot = map_slot(classes->by_decl, decl);
    if (!*slot) {
        const struct ir_type *type = lock_type(decl);
        struct lock_class class = {
            .decl = decl,
            .index = classes->all.count,
            .is_reentrant =
                is_reentrant(decl) || type->is_reentrant || type->lock == LOCK_RECURSIVE,
            .prefers_readers = type->lock == LOCK_RWLOCK && !decl->prefers_writers,
        };
        *slot = arena_copy(classes->graph->arena, &class, sizeof class);
        list_push(classes->graph->arena, &classes->all, *slot);
    }
    return *slot;
}

static node_list node_of(struct classes *classes, struct ir_decl *decl, term address)
{
    struct arena *arena = classes->graph->arena;
    /* A global that is one lock has no other instance. */
    if (decl->kind == IR_GLOBAL && !decl->is_thread_local && type_is_lock(decl->type) && !address)
        address = term_address(decl);
    void **slot =
        map_slot(classes->by_address, (const void *[]){decl, address ? term_value(address) : NULL});
    if (!*slot) {
        struct lock_node *node = *slot = NEW(arena, struct lock_node);
        *node = (struct lock_node){
            .class = class_of(classes, decl), .address = address, .index = classes->nodes.count};
        list_push(arena, &node->alone, node);
        list_push(arena, &node->class->nodes, node);
        list_push(arena, &classes->nodes, node);
    }
    return ((struct lock_node *)*slot)->alone;
}

/* IS_OFFSET says that the lock is some way on from where HOME points. */
static node_list nodes_behind(struct classes *classes, struct ir_decl *home, bool is_offset)
{
    struct arena *arena = classes->graph->arena;
    void **slot = map_slot(classes->by_home, (uint64_t[]){(uintptr_t)home, is_offset});
    if (*slot)
        return *(node_list *)*slot;
    node_list *nodes = *slot = NEW(arena, node_list);
    term_list targets = pointer_targets(classes->graph->pointers, home);
    list_each (target, targets) {
        if (term_function(*target))
            continue;
        term address = !is_offset && term_is_fixed(*target) ? *target : NULL;
        struct lock_node *node = node_of(classes, nearest_decl(*target), address).at[0];
        node->class->is_reentrant |= is_reentrant(home);
        if (!nodes->count || nodes->at[nodes->count - 1] != node)
            list_push(arena, nodes, node);
    }
    if (!nodes->count)
        *nodes = node_of(classes, home, NULL);
    return *nodes;
}

node_list decl_nodes(struct classes *classes, struct ir_decl *decl)
{
    return type_element(decl->type)->kind == IR_POINTER ? nodes_behind(classes, decl, false)
                                                        : node_of(classes, decl, NULL);
}

/* Goes from a lock out to the term that decides its class. */
static term skip_wrappers(term lock, bool *is_offset, struct ir_decl *inside)
{
    for (;;) {
        term bare = term_bare(lock);
        if (bare->kind == TERM_LOAD && bare->right && term_decl(bare->right)) {
            lock = bare->right;
        } else if (bare->kind == TERM_INDEX) {
            *is_offset = true;
            lock = bare->left;
        } else if (bare->kind == TERM_FIELD && is_wrapped_lock(bare->decl)) {
            inside->is_recursive |= is_reentrant(bare->decl);
            inside->prefers_writers |= bare->decl->prefers_writers;
            lock = bare->left;
        } else {
            return lock;
        }
    }
}

/* A lockable struct that guards data of its own is an object, of which there may be many, and not
   a mere lock. Yields the lock inside it. */
static struct ir_decl *lock_of_object(struct ir_type *type)
{
    decl_list members = type && type->lock == LOCK_DECLARED ? type_members(type) : (decl_list){0};
    list_each (member, members)
        if ((*member)->discipline && (*member)->discipline->guards.locks.count)
            return type_only_lock(type);
    return NULL;
}

node_list lock_nodes(struct classes *classes, const struct routine *routine, term lock)
{
    bool is_offset = false;
    struct ir_decl inside = {0};
    if (routine)
        lock = routine_bind(routine, lock);
    /* A callee that is given a null pointer does not lock through it. */
    if (term_object(lock)->kind == TERM_CONSTANT && !term_object(lock)->number)
        return (node_list){0};
    term holder = skip_wrappers(lock, &is_offset, &inside), bare = term_bare(holder);
    struct ir_decl *decl =
        bare->kind == TERM_GHOST || bare->kind == TERM_OUTER ? bare->decl : term_decl(bare);
    node_list nodes = {0};
    if (decl) {
        nodes = node_of(classes, decl, term_is_fixed(lock) ? lock : NULL);
    } else {
        decl =
            routine ? routine_pointer_home(classes->graph, routine, holder) : nearest_decl(holder);
        struct ir_decl *inner = decl ? lock_of_object(term_pointee(holder)) : NULL;
        if (inner && !pointer_targets(classes->graph->pointers, decl).count)
            nodes = node_of(classes, inner, NULL);
        else if (decl)
            nodes = nodes_behind(classes, decl, is_offset);
    }
    for (uint32_t i = 0; (inside.is_recursive || inside.prefers_writers) && i < nodes.count; i++) {
        nodes.at[i]->class->is_reentrant |= inside.is_recursive;
        nodes.at[i]->class->prefers_readers &= !inside.prefers_writers;
    }
    return nodes;
}

const char *spell_class(const struct lock_class *class)
{
    const struct ir_decl *decl = class->decl;
    const char *name = decl->name ? decl->name : "(...)";
    bool has_owner = decl->kind == IR_FIELD && decl->parent->name;
    return has_owner ? text_format("%s.%s", decl->parent->name, name) : name;
}

const char *spell_node(const struct lock_node *node)
{
    return node->address ? spell_lock(node->address) : spell_class(node->class);
}

site_id node_site(const struct lock_node *node)
{
    term object = node->address ? term_object(node->address) : NULL;
    return object && object->kind == TERM_GLOBAL ? object->decl->site : node->class->decl->site;
}

/* The checker has marked the locks that are set up within one file. */
static void apply_settings(struct classes *classes, const struct call *call)
{
    list_each (setting, call->callee->function->settings) {
        term lock = call_translate(call, setting->subject),
             value = call_translate(call, setting->value);
        int64_t number;
        if (setting->is_attribute || !lock || !value || !term_is_constant(value, &number) ||
            number != setting->flavour)
            continue;
        node_list nodes = lock_nodes(classes, call->caller, lock);
        list_each (node, nodes) {
            (*node)->class->is_reentrant |= setting->flavour == FLAVOUR_RECURSIVE;
            (*node)->class->prefers_readers &= setting->flavour != FLAVOUR_PREFERS_WRITERS;
        }
    }
}

struct classes *classes_new(struct call_graph *graph)
{
    struct classes *classes = NEW(graph->arena, struct classes);
    *classes = (struct classes){.graph = graph,
                                .by_decl = map_new(graph->arena),
                                .by_address = map_new_by_bytes(graph->arena, 2 * sizeof(void *)),
                                .by_home = map_new_by_bytes(graph->arena, 2 * sizeof(uint64_t))};
    list_each (routine, graph->routines)
        list_each (call, (*routine)->calls)
            if (!call->is_local)
                apply_settings(classes, call);
    return classes;
}
