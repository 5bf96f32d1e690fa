/* A proposal as the user would have typed it. The terms are dressed so that spell.c, which writes
   for reports, writes valid C: parameters get the declaration's names and any casts they need, and
   a field's siblings stand alone. */
#include "infer.h"

#include <inttypes.h>
#include <string.h>

struct tailor {
    const struct proposal *proposal;
    const char *const *names;
    bool has_failed;
};

static term called(term value, const char *name, struct ir_type *type)
{
    struct ir_decl decl = {.kind = IR_LOCAL, .name = name, .type = type};
    struct ir_decl *kept = arena_copy(lasting(), &decl, sizeof decl);
    return value ? term_named(value, kept) : term_address(kept);
}

static bool is_own_struct(term object)
{
    object = term_bare(object);
    while (object->kind == TERM_OUTER || (object->kind == TERM_FIELD && !object->decl->name))
        object = term_bare(object->left);
    return object->kind == TERM_PARAM;
}

static term dress(term shape, void *context);

static term dress_field(struct tailor *tailor, term field)
{
    struct ir_decl *decl = field->decl;
    if (!tailor->proposal->signature && decl->name && is_own_struct(field->left))
        return called(NULL, decl->name, decl->type);
    term object = term_rewrite(field->left, dress, tailor);
    if (term_pointee(object) == decl->parent)
        return term_field(object, decl);
    tailor->has_failed |= !decl->parent->name || !tailor->proposal->signature;
    const char *cast = text_format("((%s *)%s)", spell_type(decl->parent), spell_value(object));
    return term_field(called(object, cast, decl->type), decl);
}

static term dress_param(struct tailor *tailor, term param)
{
    struct ir_type *signature = tailor->proposal->signature;
    decl_list params = signature ? type_members(signature) : (decl_list){0};
    if (param->number >= params.count) {
        tailor->has_failed = true;
        return param;
    }
    const struct ir_decl *decl = params.at[param->number];
    tailor->has_failed |= type_is_record(decl->type);
    return called(param, tailor->names ? tailor->names[param->number] : decl->name, decl->type);
}

static term dress(term shape, void *context)
{
    struct tailor *tailor = context;
    struct ir_type *element;
    switch (shape->kind) {
    case TERM_NAMED:
        return term_rewrite(shape->left, dress, context);
    case TERM_PARAM:
        return dress_param(tailor, shape);
    case TERM_RESULT:
        return called(shape, "return", type_target(tailor->proposal->signature));
    case TERM_FIELD:
        return dress_field(tailor, shape);
    case TERM_LOAD:
        return term_load(term_rewrite(shape->left, dress, context), NULL);
    case TERM_INDEX:
        shape = term_index(term_rewrite(shape->left, dress, context),
                           term_rewrite(shape->right, dress, context), shape->number);
        element = term_pointee(shape);
        tailor->has_failed |= !element || term_steps_out(shape);
        /* An array of locks stands for all of them. */
        return term_bare(shape->right)->kind == TERM_EACH && term_decl(shape->left) &&
                       term_decl(shape->left)->type->kind == IR_ARRAY && element &&
                       is_lock_storage(element)
                   ? shape->left
                   : shape;
    case TERM_OPERATOR:
        tailor->has_failed |= shape->number > OP_SHIFT_RIGHT;
        return NULL;
    case TERM_GLOBAL:
        tailor->has_failed |= !shape->decl->name || shape->decl->function;
        return shape;
    default:
        tailor->has_failed |=
            shape->kind != TERM_CONSTANT && shape->kind != TERM_EACH && shape->kind != TERM_GHOST;
        return NULL;
    }
}

bool can_spell(const struct proposal *proposal)
{
    struct tailor tailor = {proposal, NULL, false};
    term dressed = term_rewrite(proposal->clause.subject, dress, &tailor);
    return !tailor.has_failed && !(dressed->traits & HAS_EACH);
}

static const char *spell_condition(struct tailor *tailor)
{
    const struct clause *clause = &tailor->proposal->clause;
    if (clause->kind == CLAUSE_TRIES)
        return clause->when.outside ? "1" : "0";
    const char *tested = spell_value(term_rewrite(clause->tested, dress, tailor));
    if (!clause->when.low && clause->tested->kind == TERM_PARAM)
        return text_format("%s%s", clause->when.outside ? "" : "!", tested);
    return text_format("%s %s %" PRId64, tested,
                       clause->when.outside ? "!=" : "==", clause->when.low);
}

const char *spell_proposal(const struct proposal *proposal, const char *const *names)
{
    struct tailor tailor = {proposal, names, false};
    const struct clause *clause = &proposal->clause;
    term dressed = term_rewrite(clause->subject, dress, &tailor);
    const char *lock = spell_lock(dressed);
    if (clause->tested)
        return text_format("%s(%s, %s)", proposal->macro, spell_condition(&tailor), lock);
    return text_format("%s(%s)", proposal->macro, lock);
}

bool proposal_names_param(const struct proposal *proposal, uint32_t index)
{
    term param = term_value(term_param(index)), tested = proposal->clause.tested;
    return term_contains(proposal->clause.subject, param) ||
           (tested && term_value(tested) == param);
}
