/* Questions about types, and about what an address points at. */
#include "ir.h"

#include <string.h>

void type_complete(struct ir_type *type)
{
    void (*fill)(struct ir_type *) = type->complete;
    type->complete = NULL;
    fill(type);
}

struct ir_type *type_signature(struct ir_type *type)
{
    if (type->kind == IR_POINTER)
        type = type_target(type);
    return type->kind == IR_FUNCTION ? type : NULL;
}

static struct ir_type *pointee_of(struct ir_type *pointer)
{
    struct ir_type *target = pointer && pointer->kind == IR_POINTER ? type_target(pointer) : NULL;
    return target && target->kind != IR_VOID ? target : NULL;
}

static struct ir_type *element_at(term address)
{
    struct ir_type *base = term_pointee(address->left);
    if (!base)
        return NULL;
    /* The stride tells which dimension is indexed. */
    while (base->kind == IR_ARRAY && type_target(base)->size >= address->number)
        if ((base = type_target(base))->size == address->number)
            return base;
    int64_t index;
    if (term_is_constant(address->right, &index) && address->number == 1) {
        base = type_element(base);
        return base->size && index % base->size == 0 ? base : NULL;
    }
    return base->size == address->number ? base : NULL;
}

struct ir_type *term_derive_pointee(term address)
{
    struct ir_type *type;
    switch (address->kind) {
    case TERM_NAMED:
        type = pointee_of(address->decl->type);
        return type ? type : term_pointee(address->left);
    case TERM_INDEX:
        return element_at(address);
    case TERM_OUTER:
        return address->decl->parent;
    case TERM_LOAD:
        type = term_pointee(address->left);
        type = pointee_of(type ? type_element(type) : NULL);
        return type || !address->right ? type : term_pointee(address->right);
    default:
        return NULL;
    }
}

bool term_steps_out(term address)
{
    int64_t offset;
    if (address->kind == TERM_INDEX)
        return address->number == 1 && term_is_constant(address->right, &offset) && offset < 0 &&
               (!term_pointee(address->left) ||
                type_element(term_pointee(address->left))->size != 1);
    struct ir_type *inner = term_pointee(address->left);
    return inner && inner != address->decl->parent && type_is_record(inner) && inner->size &&
           inner->size < address->decl->parent->size;
}

bool is_or_wraps_lock(struct ir_type *type)
{
    if (type->lock != LOCK_NONE || type->kind != IR_STRUCT)
        return type_is_lock(type);
    decl_list members = type_members(type);
    return members.count == 1 && is_or_wraps_lock(members.at[0]->type);
}

struct ir_decl *type_only_lock(struct ir_type *record)
{
    struct ir_decl *only = NULL;
    decl_list members = type_members(record);
    list_each (member, members) {
        if (!is_or_wraps_lock((*member)->type))
            continue;
        if (only)
            return NULL;
        only = *member;
    }
    return only;
}

term lock_within(term address, struct ir_type *type)
{
    bool may_wrap = type->lock == LOCK_NONE || type->lock == LOCK_DECLARED;
    struct ir_decl *inner = type->kind == IR_STRUCT && may_wrap ? type_only_lock(type) : NULL;
    if (!inner)
        return address;
    term lock = lock_within(term_field(address, inner), inner->type);
    return type->lock == LOCK_DECLARED && term_same(lock, address) ? address : lock;
}

bool lock_has_readers(term lock)
{
    struct ir_type *type = term_pointee(lock);
    while (type && type->lock != LOCK_RWLOCK && type->kind == IR_STRUCT && type_only_lock(type))
        type = type_only_lock(type)->type;
    return type && type->lock == LOCK_RWLOCK;
}

bool is_thread_handle(const struct ir_type *type)
{
    return type->kind == IR_SCALAR && type->size >= 4 && type->name &&
           (strcmp(type->name, "pthread_t") == 0 || strstr(type->name, "thrd_t"));
}

bool has_lock_within(struct ir_type *type)
{
    enum { UNKNOWN, NO, YES };
    type = type_element(type);
    if (type->lock != LOCK_NONE || !type_is_record(type))
        return type_is_lock(type) || is_thread_handle(type);
    if (type->locks_within == UNKNOWN) {
        decl_list members = type_members(type);
        type->locks_within = NO;
        list_each (member, members)
            if (has_lock_within((*member)->type))
                type->locks_within = YES;
    }
    return type->locks_within == YES;
}

uint64_t locks_moved_by(struct ir_type *type, struct ir_decl *place)
{
    static unsigned places;
    type = type_element(type);
    if (type->kind == IR_POINTER) {
        if (!has_lock_within(type_target(type)))
            return 0;
        uint8_t *bit = place ? &place->move_bit : &type_target(type)->move_bit;
        if (!*bit)
            *bit = 1 + places++ % 64;
        return UINT64_C(1) << (*bit - 1);
    }
    uint64_t moved = 0;
    decl_list members = type_is_record(type) ? type_members(type) : (decl_list){0};
    list_each (member, members)
        moved |= (*member)->type->kind == IR_SCALAR ? 0 : locks_moved_by((*member)->type, *member);
    return moved;
}
