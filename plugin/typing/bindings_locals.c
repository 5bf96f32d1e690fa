/* A local's binding may name another local: `struct node *n RT_BIND(list->lock)`. That means the
   one value that `list` is ever given, which is put in its place before the function is solved. */
#include "typing.h"

struct locals {
    struct arena *arena;
    struct map *values; /* By variable: its value, or its address if it has several. */
    decl_list bound;
    struct ir_decl *user;
};

static void scan(struct locals *locals, term shape)
{
    for (; shape && shape->kind != TERM_VAR; shape = shape->left) {
        scan(locals, shape->right);
        if ((shape->kind != TERM_NAMED && shape->kind != TERM_LOCAL) ||
            shape->decl->kind != IR_LOCAL)
            continue;
        void **slot = map_slot(locals->values, shape->decl);
        if (!*slot && declared_binding(shape->decl).count)
            list_push(locals->arena, &locals->bound, shape->decl);
        *slot = (void *)(!*slot || term_same(*slot, shape) ? shape : term_address(shape->decl));
    }
}

static term value_of_local(term shape, void *context)
{
    struct locals *locals = context;
    if (shape->kind != TERM_LOAD || shape->left->kind != TERM_LOCAL)
        return NULL;
    term value = map_get(locals->values, shape->left->decl);
    if (value && value->kind == TERM_NAMED)
        return value;
    finding_add(typing.findings, TAG_BINDING, binding_site(locals->user),
                "'%s' is bound through '%s', which must be given one value and keep it",
                locals->user->name, shape->left->decl->name);
    return term_constant(0);
}

void resolve_locals(struct solver *solver)
{
    struct locals locals = {.arena = solver->arena, .values = map_new(solver->arena)};
    list_each (block, solver->body->blocks)
        list_each (insn, block->insns) {
            scan(&locals, insn->address);
            scan(&locals, insn->value);
            list_each (argument, insn->arguments)
                scan(&locals, *argument);
        }
    list_each (decl, locals.bound) {
        term_list *locks = &(*decl)->discipline->binding.locks;
        locals.user = *decl;
        list_each (lock, *locks)
            if (is_of_null(*lock = term_rewrite(*lock, value_of_local, &locals)))
                locks->count = 0;
    }
}
