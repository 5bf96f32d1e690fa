/* Which lock a lock parameter stands for.

   A binding belongs to a pointer's type, through any number of `*` and `[]`, and is read off the
   way the pointer was reached: from the nearest declaration that has one. Where that way ends in
   something undeclared, such as a PHI, a call or a fresh object, the state has a table. What is
   not there either stays a ghost: of a parameter, for any caller to supply, or else unbound. */
#include "typing.h"

#include <string.h>

enum { MOST_GHOSTS = 1024 };

struct ir_decl *ghost_at(uint32_t position)
{
    static struct ir_type type = {.kind = IR_STRUCT, .lock = LOCK_MUTEX, .name = "lock"};
    static struct ir_decl ghosts[ORIGIN_POSITION + 1];
    if (!ghosts[position].name)
        ghosts[position] = (struct ir_decl){.kind = IR_LOCK_PARAM,
                                            .name = "(its lock)",
                                            .type = &type,
                                            .parent = &type,
                                            .number = position};
    return &ghosts[position];
}

term placeholder(uint32_t var, enum placeholder kind, struct ir_decl *parameter)
{
    return term_ghost(term_var(var, term_constant(kind)), parameter);
}

bool is_placeholder(term lock, enum placeholder kind)
{
    term object = lock->kind == TERM_GHOST ? term_value(lock->left) : NULL;
    return object && object->kind == TERM_VAR && object->left == term_value(term_constant(kind));
}

bool is_any_placeholder(term lock)
{
    return is_placeholder(lock, PLACEHOLDER_FRESH) || is_placeholder(lock, PLACEHOLDER_OWN) ||
           is_placeholder(lock, PLACEHOLDER_LOST);
}

const struct ghost *find_ghost(const struct state *state, term object, uint32_t position)
{
    list_each (ghost, state->ghosts)
        if (ghost->position == position && ghost->object == term_value(object))
            return ghost;
    return NULL;
}

void set_ghost(struct solver *solver, struct state *state, struct ghost ghost)
{
    ghost.object = term_value(ghost.object);
    list_remove_if(solver->arena, &state->ghosts, old,
                   old->object == ghost.object && old->position == ghost.position);
    if (ghost.lock && !term_same(ghost.lock, term_ghost(ghost.object, ghost_at(ghost.position))))
        list_push(solver->arena, &state->ghosts, ghost);
    if (state->ghosts.count > MOST_GHOSTS)
        hit_limit(solver, text_format("it has more than %d bindings in use at once", MOST_GHOSTS));
}

term current_lock(const struct state *state, term lock)
{
    for (uint32_t steps = state->ghosts.count; steps-- > 0 && lock->kind == TERM_GHOST;) {
        const struct ghost *ghost = find_ghost(state, lock->left, lock->decl->number);
        if (!ghost)
            break;
        lock = ghost->lock;
    }
    return lock;
}

/* A search for one lock, from a pointer back towards where it came from. */
struct search {
    const struct state *state;
    struct ir_decl *parameter;
    term named; /* The best name so far for the pointer that the search is at. */
};

static term search_from(struct search search, term pointer);

/* LOCKS is declared of something in OWNER, or with no owner, over the function's own terms. */
static term declared_lock(const struct search *search, term_list locks, term owner)
{
    uint32_t position = search->parameter->number;
    term own[] = {owner};
    if (position >= locks.count)
        return NULL;
    if (owner)
        return import_term(&(struct call){.arguments = {own, 1, 0}}, search->state,
                           locks.at[position]);
    return import_term(&(struct call){.arguments = typing.params}, search->state,
                       evaluate((struct state *)search->state, locks.at[position]));
}

static term unresolved(const struct search *search, term pointer)
{
    struct ir_decl *parameter = search->parameter;
    term named = search->named && term_same(search->named, pointer) ? search->named : pointer;
    struct ir_type *type = term_pointee(named);
    type = type ? bound_record(type) : NULL;
    if (type && parameter->number < type->lock_params.count)
        parameter = type->lock_params.at[parameter->number];
    return current_lock(search->state, term_ghost(named, parameter));
}

/* The field of RECORD that starts at OFFSET, if it passes bindings on. */
static struct ir_decl *link_at(struct ir_type *record, int64_t offset)
{
    decl_list members = type_members(record);
    list_each (member, members)
        if ((*member)->bit_offset == offset * 8 && type_is_record((*member)->type) &&
            declared_binding(*member).count)
            return *member;
    return NULL;
}

/* container_of: the struct's parameter is whichever of the member's was bound to it. */
static bool step_into_member(struct search *search, int64_t offset)
{
    struct ir_decl *link = link_at(search->parameter->parent, offset);
    term_list locks = link ? declared_binding(link) : (term_list){0};
    for (uint32_t i = 0; i < locks.count; i++)
        if (locks.at[i]->kind == TERM_GHOST && locks.at[i]->decl == search->parameter) {
            struct ir_decl *inner = arena_copy(lasting(), search->parameter, sizeof *inner);
            inner->number = i;
            inner->parent = link->type;
            search->parameter = inner;
            return true;
        }
    return !link;
}

static term search_field(struct search search, term address)
{
    struct ir_decl *field = address->decl;
    if (declared_binding(field).count)
        return declared_lock(&search, declared_binding(field), address->left);
    bool inherits =
        is_carrier(field->parent) || (field->parent->lock_params.count &&
                                      type_is_record(field->type) && is_carrier(field->type));
    if (!inherits) {
        lacks_binding(field);
        return unresolved(&search, address);
    }
    search.parameter = ghost_at(search.parameter->number);
    return search_from(search, address->left);
}

static term search_load(struct search search, term load)
{
    struct ir_type *type = term_pointee(load->left);
    struct ir_decl *decl = term_decl(load->left);
    bool is_typed = !type || bound_record(type) || (decl && declared_binding(decl).count);
    if (find_ghost(search.state, load, search.parameter->number))
        return unresolved(&search, load);
    if (is_typed)
        return search_from(search, load->left);
    return load->right ? search_from(search, load->right) : unresolved(&search, load);
}

static term search_variable(struct search search, term root, struct ir_decl *decl)
{
    if (!decl || find_ghost(search.state, root, search.parameter->number))
        return unresolved(&search, root);
    if (declared_binding(decl).count)
        return declared_lock(&search, declared_binding(decl), NULL);
    if (root->kind == TERM_GLOBAL)
        lacks_binding(decl);
    return unresolved(&search, root);
}

static term search_from(struct search search, term pointer)
{
    int64_t offset = 0;
    struct ir_type *type = term_pointee(pointer), *wanted = search.parameter->parent;
    if (type && wanted->lock_params.count && type_is_record(type) && type != wanted &&
        link_at(wanted, 0) && link_at(wanted, 0)->type == type && !step_into_member(&search, 0))
        return unresolved(&search, pointer);
    if (type && type->lock_params.count > search.parameter->number && !wanted->lock_params.count)
        search.parameter = type->lock_params.at[search.parameter->number];
    switch (pointer->kind) {
    case TERM_CONSTANT:
        return NULL;
    case TERM_NAMED:
        if (!search.named || !term_same(search.named, pointer))
            search.named = pointer;
        return search_from(search, pointer->left);
    case TERM_INDEX:
        if (pointer->number == 1 && term_is_constant(pointer->right, &offset) && offset < 0 &&
            !step_into_member(&search, -offset))
            return unresolved(&search, pointer);
        return search_from(search, pointer->left);
    case TERM_OUTER:
    case TERM_OPERATOR:
        return pointer->kind == TERM_OUTER || pointer->number == OP_ADD ||
                       pointer->number == OP_BIT_AND || pointer->number == OP_BIT_OR
                   ? search_from(search, pointer->left)
                   : unresolved(&search, pointer);
    case TERM_FIELD:
        return search_field(search, pointer);
    case TERM_LOAD:
        return search_load(search, pointer);
    case TERM_PARAM:
        return search_variable(
            search, pointer,
            pointer->number < typing.params.count ? typing.params.at[pointer->number]->decl : NULL);
    case TERM_GLOBAL:
    case TERM_LOCAL:
        return search_variable(search, pointer, pointer->decl);
    default:
        return unresolved(&search, pointer);
    }
}

term resolve_ghost(const struct state *state, term pointer, struct ir_decl *parameter)
{
    term lock = search_from((struct search){state, parameter, NULL}, pointer);
    return lock ? lock : term_ghost(pointer, parameter);
}

term bound_lock(const struct state *state, term pointer, uint32_t position)
{
    struct ir_type *type = term_pointee(pointer);
    type = type ? bound_record(type) : NULL;
    if (term_value(pointer)->kind == TERM_CONSTANT ||
        (type && type->lock_params.count && position >= type->lock_params.count))
        return NULL;
    return search_from((struct search){state, ghost_at(position), NULL}, pointer);
}

static struct ir_decl *param_of(const struct solver *solver, term lock)
{
    term object = lock->kind == TERM_GHOST ? term_value(lock->left) : NULL;
    return object && object->kind == TERM_PARAM && object->number < solver->params.count
               ? solver->params.at[object->number]->decl
               : NULL;
}

bool has_only_seen_calls(const struct solver *solver)
{
    const struct ir_function *function = solver->function;
    return !function->is_address_taken && !function->runs_unseen &&
           (solver->infers || !function->decl->is_public);
}

bool is_left_to_callers(const struct solver *solver, term lock)
{
    return param_of(solver, lock) && has_only_seen_calls(solver);
}

bool is_of_null(term lock)
{
    return term_object(lock->kind == TERM_GHOST ? lock->left : lock)->kind == TERM_CONSTANT;
}

void choose_binding(struct solver *solver, struct state *state, term open, term lock, site_id site)
{
    set_ghost(
        solver, state,
        (struct ghost){
            .object = open->left, .position = open->decl->number, .lock = lock, .site = site});
}

bool is_unbound(const struct solver *solver, term lock)
{
    if (lock->kind != TERM_GHOST || is_placeholder(lock, PLACEHOLDER_LOST) ||
        is_left_to_callers(solver, lock))
        return false;
    /* A function must work for every binding of a parameter whose type says that it has one. */
    struct ir_decl *param = param_of(solver, lock);
    struct ir_type *record = param ? bound_record(param->type) : NULL;
    return !record || (is_carrier(record) && !leads_to_lock_params(record));
}

const char *spell_declared_lock(term lock)
{
    /* A sibling is a member of parameter 0, which has no name. */
    return without_start(spell_lock(lock), text_format("%s->", spell_value(term_param(0))));
}

const char *spell_bound_type(struct ir_type *type, term_list locks)
{
    const char *list = "";
    list_each (lock, locks)
        list = text_format("%s%s%s", list, *list ? ", " : "",
                           is_any_placeholder(*lock) ? "?" : spell_lock(*lock));
    return text_format("%s<%s>", type ? spell_type(type) : "void", list);
}
