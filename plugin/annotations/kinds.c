/* Finds the locks that a unit visibly makes recursive, or makes prefer writers. It runs before
   any function is solved, since the lock is seldom set up where it is used. A function that does
   it to a lock it is given passes the mark on to its callers' arguments. */
#include "annotation.h"
#include "known.h"

#include <string.h>

struct finder {
    struct ir_unit *unit;
    setting_list attributes;
};

static bool only_wraps(struct ir_type *type)
{
    return type->lock != LOCK_NONE || type_members(type).count == 1;
}

/* The declaration that stands for LOCK: itself, or the pointer it is reached by. */
static struct ir_decl *holder_of(term lock)
{
    lock = term_bare(lock);
    return term_decl(lock->kind == TERM_LOAD ? lock->left : lock);
}

term lock_unwrapped(term lock)
{
    lock = term_bare(lock);
    while (lock->kind == TERM_FIELD && only_wraps(lock->decl->parent))
        lock = term_bare(lock->left);
    return lock;
}

static void mark(struct finder *finder, struct ir_function *function, term lock,
                 enum lock_flavour flavour)
{
    term outer = lock_unwrapped(lock);
    struct ir_decl *decl = holder_of(outer);
    /* Where nobody else can make one, every lock of a wrapper type is made this way. */
    if (!decl && (!function || function->decl->is_public || outer->kind != TERM_PARAM))
        decl =
            term_bare(lock)->kind == TERM_FIELD && term_bare(lock)->decl->parent->lock == LOCK_NONE
                ? holder_of(lock)
                : NULL;
    if (decl) {
        decl->is_recursive |= flavour == FLAVOUR_RECURSIVE;
        decl->prefers_writers |= flavour == FLAVOUR_PREFERS_WRITERS;
        list_push(lasting(), &finder->unit->special_locks, decl);
    }
}

static void apply(struct finder *finder, struct ir_function *function, struct setting setting)
{
    int64_t number;
    bool is_constant = term_is_constant(setting.value, &number);
    if (is_constant ? number != setting.flavour : term_value(setting.value)->kind != TERM_PARAM)
        return;
    if (lock_unwrapped(setting.subject)->kind == TERM_PARAM)
        list_push(lasting(), &function->settings, setting);
    if (setting.is_attribute)
        list_push(lasting(), &finder->attributes, setting);
    else if (is_constant)
        mark(finder, function, setting.subject, setting.flavour);
}

static void study_known(struct finder *finder, struct ir_function *function,
                        const struct known_function *known, term_list arguments)
{
    term lock = known_argument(known, arguments, 'l'), kind = known_argument(known, arguments, 'k');
    int64_t number = 0;
    if (!lock)
        return;
    if (kind)
        term_is_constant(kind, &number);
    if (kind && (known->role == KNOWN_SET_MUTEX_TYPE || known->role == KNOWN_SET_RWLOCK_KIND))
        apply(finder, function,
              (struct setting){lock, kind,
                               known->role == KNOWN_SET_MUTEX_TYPE ? FLAVOUR_RECURSIVE
                                                                   : FLAVOUR_PREFERS_WRITERS,
                               true});
    else if (known->role == KNOWN_INIT_RECURSIVE ||
             (known->role == KNOWN_INIT && number & FLAVOUR_RECURSIVE))
        apply(finder, function,
              (struct setting){lock, term_constant(FLAVOUR_RECURSIVE), FLAVOUR_RECURSIVE, false});
    else if (known->role == KNOWN_INIT && kind)
        list_each (attribute, finder->attributes)
            if (term_same(attribute->subject, kind))
                apply(finder, function,
                      (struct setting){lock, attribute->value, attribute->flavour, false});
}

static void study_call(struct finder *finder, struct ir_function *function,
                       const struct ir_insn *call)
{
    struct ir_function *callee = term_function(call->address);
    if (!callee || callee == function)
        return;
    if (callee->known) {
        study_known(finder, function, callee->known, call->arguments);
        return;
    }
    list_each (inner, callee->settings) {
        struct setting setting = *inner;
        setting.subject =
            term_substitute(inner->subject, call->arguments.at, call->arguments.count);
        setting.value = term_substitute(inner->value, call->arguments.at, call->arguments.count);
        if (setting.subject && setting.value)
            apply(finder, function, setting);
    }
}

static bool may_make_locks(const struct ir_function *function)
{
    list_each (routine, function->mentions) {
        const struct known_function *known = (*routine)->function->known;
        if (known ? strchr(known->arguments, 'k') || known->role == KNOWN_INIT_RECURSIVE
                  : (*routine)->function->settings.count)
            return true;
    }
    return false;
}

/* The static initialisers of glibc put the kind in a field of the lock. */
static void study_initializer(struct finder *finder, const struct ir_initializer *initializer)
{
    term part = initializer->address;
    int64_t number;
    if (part->kind != TERM_FIELD || !part->decl->name ||
        !term_is_constant(initializer->value, &number))
        return;
    if ((number == FLAVOUR_RECURSIVE && strcmp(part->decl->name, "__kind") == 0) ||
        (number == FLAVOUR_PREFERS_WRITERS && strcmp(part->decl->name, "__flags") == 0))
        mark(finder, NULL, part->left, (enum lock_flavour)number);
}

void find_lock_kinds(struct ir_unit *unit, struct ir_function *const *callees_first, uint32_t count)
{
    struct finder finder = {.unit = unit};
    list_each (initializer, unit->initializers)
        study_initializer(&finder, initializer);
    for (uint32_t i = 0; i < count; i++) {
        struct ir_function *function = callees_first[i];
        function->settings.count = 0;
        if (!may_make_locks(function))
            continue;
        if (!function->body->blocks.count)
            unit->lower(function, true);
        list_each (block, function->body->blocks)
            list_each (insn, block->insns)
                if (insn->opcode == IR_CALL)
                    study_call(&finder, function, insn);
    }
}

bool lock_is_reentrant(term lock)
{
    for (;; lock = term_bare(lock)->left) {
        struct ir_decl *decl = holder_of(lock);
        struct ir_type *type = term_pointee(lock);
        const struct discipline *discipline = decl ? discipline_of(decl) : NULL;
        if ((decl && decl->is_recursive) || (discipline && discipline->reentrant) ||
            (decl && type_element(decl->type)->is_reentrant) ||
            (type && (type->is_reentrant || type->lock == LOCK_RECURSIVE)))
            return true;
        if (term_bare(lock)->kind != TERM_FIELD || !only_wraps(decl->parent))
            return false;
    }
}
