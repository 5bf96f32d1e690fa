/* Shared and confined structs. Each field of a shared struct must have a discipline. Confined data
   must be out of other threads' reach: that is a question of types, except where a pointer to it
   goes into a `void *` or to a new thread, which the solver watches. */
#include "typing.h"

static struct map *set_of(struct map **set)
{
    return *set ? *set : (*set = map_new(lasting()));
}

bool is_first_time(struct map **set, const void *key)
{
    void **slot = map_slot(set_of(set), key);
    bool is_first = !*slot;
    *slot = set;
    return is_first;
}

/* ---- Disciplines ---- */

/* RT_GUARDED asks for some lock, so two threads may each hold another. */
static bool has_discipline(struct ir_decl *decl)
{
    const struct discipline *discipline = discipline_of(decl);
    return decl->is_const || decl->is_atomic || (decl->is_bit_field && !decl->name) ||
           (discipline && (discipline->guards.locks.count || discipline->readonly ||
                           (discipline->any_lock && !typing.is_strict)));
}

bool is_self_disciplined(struct ir_type *type)
{
    static struct map *known;
    type = type_element(type);
    if (type->lock != LOCK_NONE || type->is_shared || type->kind == IR_FUNCTION)
        return true;
    if (!type_is_record(type))
        return false;
    if (!map_get(set_of(&known), type)) {
        decl_list members = type_members(type);
        bool is_so = members.count;
        list_each (member, members)
            is_so = is_so && (has_discipline(*member) || is_self_disciplined((*member)->type));
        *map_slot(known, type) = is_so ? (void *)type : &known;
    }
    return map_get(known, type) == type;
}

bool has_some_discipline(struct ir_type *type)
{
    type = type_element(type);
    decl_list members = type_is_record(type) ? type_members(type) : (decl_list){0};
    list_each (member, members)
        if (discipline_of(*member) || (*member)->is_atomic ||
            type_element((*member)->type)->lock != LOCK_NONE ||
            has_some_discipline((*member)->type))
            return true;
    return type->lock_params.count;
}

void check_members(struct ir_type *record, const struct finding_note *why)
{
    decl_list members = type_members(record);
    list_each (member, members)
        check_storage(*member, why);
}

void check_storage(struct ir_decl *decl, const struct finding_note *why)
{
    static struct map *checked;
    struct ir_type *type = type_element(decl->type);
    if (has_discipline(decl) || is_self_disciplined(type) || type->is_confined ||
        !is_first_time(&checked, decl))
        return;
    if (type_is_record(type) && (!decl->name || has_some_discipline(type))) {
        check_members(type, why);
        return;
    }
    struct finding *finding = finding_add(typing.findings, TAG_SHARING, decl->site,
                                          "%s'%s' is shared between threads, but %s",
                                          decl->kind == IR_FIELD ? "field " : "", decl->name,
                                          discipline_of(decl) && decl->discipline->any_lock
                                              ? "RT_GUARDED does not say which lock guards it"
                                              : "is not guarded, read-only or atomic");
    if (why->site != decl->site)
        finding_add_note(finding, why->site, "%s", why->text);
    advise_storage(finding, decl);
}

/* ---- Confinement ---- */

/* The last step on the way to confined data. */
struct route {
    struct ir_type *confined;
    struct ir_decl *field;
};

typedef LIST(struct route) route_list;

static struct route route_to_confined(struct ir_type *start)
{
    static struct map *harmless;
    struct arena *arena = arena_new();
    struct map *seen = map_new(arena);
    route_list work = {0};
    struct route found = {0};
    list_push(arena, &work, {start, NULL});
    for (uint32_t i = 0; i < work.count && !found.confined; i++) {
        struct ir_type *type = work.at[i].confined = innermost_type(work.at[i].confined);
        if (type->is_confined)
            found = work.at[i];
        /* A shared struct answers for what is in it. */
        if (!type_is_record(type) || type->is_shared || map_get(set_of(&harmless), type) ||
            !is_first_time(&seen, type))
            continue;
        decl_list members = type_members(type);
        list_each (member, members)
            list_push(arena, &work, {(*member)->type, *member});
    }
    if (!found.confined)
        list_each (step, work)
            is_first_time(&harmless, step->confined);
    arena_free(arena);
    return found;
}

static void tell_route(struct finding *finding, struct route route)
{
    if (route.field && route.field->name)
        finding_add_note(finding, route.field->site, "it is reached through '%s' of %s",
                         route.field->name, spell_type(route.field->parent));
    finding_add_note(finding, route.confined->site, "%s is declared RT_CONFINED here",
                     spell_type(route.confined));
}

static struct finding *check_holder(struct ir_decl *decl, const char *holder)
{
    struct route route = route_to_confined(decl->type);
    if (!route.confined)
        return NULL;
    struct finding *finding = finding_add(
        typing.findings, TAG_SHARING, decl->site, "confined %s can be reached from '%s', %s",
        spell_type(route.confined), decl->name ? decl->name : "this member", holder);
    tell_route(finding, route);
    return finding;
}

void check_shared_type(struct ir_type *type)
{
    static struct map *checked;
    if (!type->is_shared || !type_is_record(type) || !is_first_time(&checked, type))
        return;
    if (type->is_confined) {
        finding_add(typing.findings, TAG_ANNOTATION, type->site,
                    "%s cannot be both RT_SHARED and RT_CONFINED", spell_type(type));
        return;
    }
    const char *name = spell_type(type);
    check_members(
        type, &(struct finding_note){.site = type->site,
                                     .text = text_format("%s is declared RT_SHARED here", name)});
    decl_list members = typing.has_confined ? type_members(type) : (decl_list){0};
    list_each (member, members)
        check_holder(*member, text_format("a field of shared %s", name));
}

void check_confined_global(struct ir_decl *global)
{
    struct finding *finding =
        global->is_thread_local ? NULL : check_holder(global, "which every thread can use");
    if (finding)
        finding_add_note(finding, global->site, "_Thread_local would give each thread its own");
}

/* The nearest struct around ADDRESS that is confined, or else shared; or null. */
static struct ir_type *declared_container(term address)
{
    for (;
         address->kind == TERM_NAMED || address->kind == TERM_FIELD || address->kind == TERM_INDEX;
         address = address->left)
        if (address->kind == TERM_FIELD &&
            (address->decl->parent->is_confined || address->decl->parent->is_shared))
            return address->decl->parent;
    return NULL;
}

bool lies_in_confined_data(term address)
{
    struct ir_type *container = declared_container(address);
    return container && container->is_confined;
}

bool is_shared_place(const struct state *state, term address)
{
    struct ir_type *container = declared_container(address);
    term object = term_object(address);
    if (container)
        return container->is_shared;
    if (object->kind == TERM_GLOBAL)
        return !object->decl->is_thread_local;
    return lies_in_guarded_data(address) || is_given_to_running_thread(state, object) ||
           (object->kind == TERM_LOAD && is_shared_place(state, object->left));
}

/* By its type, or by what we know to have been stored in it. */
static struct route route_from(const struct state *state, term pointer, uint32_t depth)
{
    struct ir_type *type = term_pointee(pointer);
    struct route route = {0};
    if (lies_in_confined_data(pointer))
        return (struct route){declared_container(pointer), NULL};
    if (type)
        route = route_to_confined(type);
    list_each (cell, state->cells)
        if (!route.confined && depth && cell->kind == CELL_VALUE && !cell->is_number &&
            term_object(cell->address) == term_object(pointer))
            route = route_from(state, cell->value, depth - 1);
    return route;
}

void check_confined_escape(struct solver *solver, struct state *state, const struct event *escape)
{
    term place = destination_of(escape);
    struct ir_type *type = place ? term_pointee(place) : NULL;
    bool is_thread = escape->purpose == FOR_THREAD;
    /* A place whose type leads to confined data is refused where it is declared. */
    if (is_muted(solver, state) ||
        (!is_thread && (!place || !is_shared_place(state, place) ||
                        (type && route_to_confined(type).confined &&
                         (term_object(place)->traits & HAS_GLOBAL || declared_container(place))))))
        return;
    struct route route = route_from(state, escape->subject, MOST_LOAD_DEPTH);
    struct finding *finding =
        !route.confined ? NULL
                        : report(solver, TAG_SHARING, escape->site,
                                 "confined %s is %s through '%s'", spell_type(route.confined),
                                 is_thread ? "handed to another thread"
                                           : text_format("shared in '%s'", spell_object(place)),
                                 spell_value(escape->subject));
    if (finding)
        tell_route(finding, route);
}

term destination_of(const struct event *escape)
{
    while (!escape->data && escape->inner)
        escape = escape->inner;
    return escape->data;
}
