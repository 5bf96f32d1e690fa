/* What a name in a lock expression means: a parameter, a sibling, a lock parameter or a global,
   in that order; and what it may have been meant to be. */
#include "expression.h"

#include <string.h>

enum { LONGEST_SUGGESTED = 64, FEW_MEMBERS = 128 };

static bool is_called(const struct ir_decl *decl, const char *name)
{
    return decl->name && strcmp(decl->name, name) == 0;
}

/* The members that NAME may be, or be in. Every field of a wide struct may ask for its lock. */
static decl_list members_to_search(struct ir_type *record, const char *name)
{
    static struct map *indexes;
    decl_list members = type_members(record);
    if (members.count <= FEW_MEMBERS)
        return members;
    indexes = indexes ? indexes : map_new(lasting());
    void **index = map_slot(indexes, record);
    if (!*index) {
        *index = map_new_by_text(lasting());
        list_each (member, members)
            if ((*member)->name)
                *map_slot(*index, (*member)->name) = member;
    }
    struct ir_decl **named = map_get(*index, name);
    return named ? (decl_list){named, 1, 0} : members;
}

bool find_member(struct ir_type *record, term object, const char *name, struct operand *found)
{
    decl_list members = members_to_search(record, name);
    list_each (member, members) {
        struct ir_decl *field = *member;
        if (is_called(field, name)) {
            *found = (struct operand){term_field(object, field), field->type, true};
            return true;
        }
        if (!field->name && type_is_record(field->type) &&
            find_member(field->type, term_field(object, field), name, found))
            return true;
    }
    list_each (parameter, record->lock_params)
        if (is_called(*parameter, name)) {
            *found = (struct operand){term_ghost(object, *parameter), (*parameter)->type, true};
            return true;
        }
    return false;
}

static bool find_param(const struct scope *scope, const char *name, struct operand *found)
{
    decl_list params = type_members(scope->signature);
    for (uint32_t i = 0; i < scope->annotation->params.count && i < params.count; i++)
        if (strcmp(scope->annotation->params.at[i], name) == 0) {
            /* A struct passed by value is known by its address. */
            struct ir_type *type = params.at[i]->type;
            *found = (struct operand){term_param(i), type, type_is_record(type)};
            return true;
        }
    if (strcmp(name, "return") != 0 || type_target(scope->signature)->kind == IR_VOID)
        return false;
    struct ir_type *type = type_target(scope->signature);
    *found = (struct operand){term_result(), type, type_is_record(type)};
    return true;
}

static bool find_sibling(const struct scope *scope, const char *name, struct operand *found)
{
    term object = scope->self;
    for (struct ir_type *record = scope->record;; record = record->enclosing->parent) {
        if (find_member(record, object, name, found))
            return true;
        if (!record->enclosing)
            return false;
        object = term_outer(object, record->enclosing);
    }
}

static bool find_declared(const struct scope *scope, decl_list decls, const char *name,
                          struct operand *found)
{
    list_each (each, decls) {
        struct ir_decl *decl = *each;
        if (decl->kind == IR_TYPEDEF || !is_called(decl, name))
            continue;
        if (decl->kind == IR_PARAM && !type_is_record(decl->type)) {
            *found = (struct operand){term_param(decl->number), decl->type, false};
            return true;
        }
        /* A local pointer has no one value to name; for a binding, bindings_locals.c finds it. */
        if (decl->kind == IR_LOCAL && decl->type->kind == IR_POINTER &&
            scope->annotation->kind != AN_BIND)
            return false;
        bool is_number = decl->kind == IR_ENUMERATOR;
        *found = (struct operand){is_number ? term_constant(decl->number) : term_address(decl),
                                  decl->type, !is_number};
        return true;
    }
    return false;
}

bool find_name(const struct scope *scope, const char *name, struct operand *found)
{
    return (scope->signature && find_param(scope, name, found)) ||
           (scope->record && find_sibling(scope, name, found)) ||
           find_declared(scope, scope->annotation->visible, name, found) ||
           (scope->file_scope && find_declared(scope, scope->file_scope(), name, found));
}

struct ir_type *find_type_name(const struct scope *scope, const char *name, bool is_tag)
{
    list_each (each, scope->annotation->visible) {
        struct ir_type *type = (*each)->type;
        if ((*each)->kind == IR_TYPEDEF &&
            (is_tag ? type->is_tagged && strcmp(type->name, name) == 0 : is_called(*each, name)))
            return type;
    }
    return NULL;
}

struct suggestion {
    const char *wanted, *best;
    size_t distance;
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_SUGGESTED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            row[j] =
                smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

static void consider(struct suggestion *suggestion, const char *name)
{
    size_t length = strlen(name), wanted_length = strlen(suggestion->wanted);
    if (length > LONGEST_SUGGESTED || wanted_length > LONGEST_SUGGESTED)
        return;
    size_t distance = edit_distance(suggestion->wanted, wanted_length, name, length);
    if (distance <= (wanted_length + 2) / 3 && distance < length &&
        (!suggestion->best || distance < suggestion->distance))
        *suggestion = (struct suggestion){suggestion->wanted, name, distance};
}

static void consider_all(struct suggestion *suggestion, decl_list decls)
{
    list_each (decl, decls)
        if ((*decl)->name)
            consider(suggestion, (*decl)->name);
        else if (type_is_record((*decl)->type))
            consider_all(suggestion, type_members((*decl)->type));
}

static const char *ask(const char *name)
{
    return name ? text_format("; did you mean '%s'?", name) : "";
}

/* A struct with one lock leaves little doubt, however it was misspelt. */
static const char *only_lock(struct ir_type *record)
{
    struct ir_decl *lock = type_only_lock(record);
    return lock ? lock->name : NULL;
}

const char *suggest_member(struct ir_type *record, const char *name)
{
    struct suggestion suggestion = {name, NULL, 0};
    consider_all(&suggestion, type_members(record));
    consider_all(&suggestion, record->lock_params);
    return ask(suggestion.best ? suggestion.best : only_lock(record));
}

/* A field of a parameter, written as if it were in scope. */
static const char *reach_through_param(const struct scope *scope, const char *name)
{
    struct operand param, member;
    list_each (param_name, scope->annotation->params)
        if (find_param(scope, *param_name, &param) && param.type->kind == IR_POINTER &&
            type_is_record(type_target(param.type)) &&
            find_member(type_target(param.type), param.term, name, &member))
            return text_format("%s->%s", *param_name, name);
    return NULL;
}

const char *suggest_name(const struct scope *scope, const char *name)
{
    struct suggestion suggestion = {name, NULL, 0};
    const char *reached = scope->signature ? reach_through_param(scope, name) : NULL;
    if (reached)
        return ask(reached);
    list_each (param_name, scope->annotation->params)
        consider(&suggestion, *param_name);
    for (struct ir_type *record = scope->record; record;
         record = record->enclosing ? record->enclosing->parent : NULL) {
        consider_all(&suggestion, type_members(record));
        consider_all(&suggestion, record->lock_params);
    }
    if (scope->file_scope)
        consider_all(&suggestion, scope->file_scope());
    return ask(suggestion.best || !scope->record ? suggestion.best : only_lock(scope->record));
}
