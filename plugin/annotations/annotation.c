/* Turns the annotations of a declaration into its discipline (for data) and its contract (for
   functions and pointers to them). Whatever cannot be understood is an `annotation` finding. */
#include "annotation.h"
#include "../solver/effects.h"
#include "expression.h"

#include <string.h>

const struct annotation_form annotation_forms[AN_COUNT] = {
    [AN_GUARDED_BY] = {"guarded_by", "RT_GUARDED_BY", ON_DATA, true},
    [AN_GUARDED] = {"guarded", "RT_GUARDED", ON_DATA, false},
    [AN_READONLY] = {"readonly", "RT_READONLY", ON_DATA, false},
    [AN_PT_GUARDED_BY] = {"pt_guarded_by", "RT_PT_GUARDED_BY", ON_DATA, true},
    [AN_REQUIRES] = {"requires", "RT_REQUIRES", ON_FUNCTION, true},
    [AN_REQUIRES_SHARED] = {"requires_shared", "RT_REQUIRES_SHARED", ON_FUNCTION, true},
    [AN_ACQUIRES] = {"acquires", "RT_ACQUIRES", ON_FUNCTION, true},
    [AN_ACQUIRES_SHARED] = {"acquires_shared", "RT_ACQUIRES_SHARED", ON_FUNCTION, true},
    [AN_RELEASES] = {"releases", "RT_RELEASES", ON_FUNCTION, true},
    [AN_RELEASES_SHARED] = {"releases_shared", "RT_RELEASES_SHARED", ON_FUNCTION, true},
    [AN_TRY_ACQUIRES] = {"try_acquires", "RT_TRY_ACQUIRES", ON_FUNCTION, true},
    [AN_TRY_ACQUIRES_SHARED] = {"try_acquires_shared", "RT_TRY_ACQUIRES_SHARED", ON_FUNCTION, true},
    [AN_REQUIRES_IF] = {"requires_if", "RT_REQUIRES_IF", ON_FUNCTION, true},
    [AN_ACQUIRES_IF] = {"acquires_if", "RT_ACQUIRES_IF", ON_FUNCTION, true},
    [AN_RELEASES_IF] = {"releases_if", "RT_RELEASES_IF", ON_FUNCTION, true},
    [AN_EXCLUDES] = {"excludes", "RT_EXCLUDES", ON_FUNCTION, true},
    [AN_ASSERTS] = {"asserts", "RT_ASSERTS", ON_FUNCTION, true},
    [AN_ASSERTS_SHARED] = {"asserts_shared", "RT_ASSERTS_SHARED", ON_FUNCTION, true},
    [AN_RETURNS_LOCK] = {"returns_lock", "RT_RETURNS_LOCK", ON_FUNCTION, true},
    [AN_UNSHARED] = {"unshared", "RT_UNSHARED", ON_FUNCTION, true},
    [AN_INITIALIZES] = {"initializes", "RT_INITIALIZES", ON_FUNCTION, true},
    [AN_DESTROYS] = {"destroys", "RT_DESTROYS", ON_FUNCTION, true},
    [AN_NO_ANALYSIS] = {"no_analysis", "RT_NO_ANALYSIS", ON_FUNCTION, false},
    [AN_LOCKABLE] = {"lockable", "RT_LOCKABLE", ON_TYPE, false},
    [AN_REENTRANT] = {"reentrant", "RT_REENTRANT", ON_DATA | ON_TYPE, false},
    [AN_ORDERED] = {"lock_ordered", "RT_ORDERED", ON_DATA, false},
    [AN_ACQUIRED_BEFORE] = {"acquired_before", "RT_ACQUIRED_BEFORE", ON_DATA, true},
    [AN_ACQUIRED_AFTER] = {"acquired_after", "RT_ACQUIRED_AFTER", ON_DATA, true},
    [AN_LOCK_PARAMS] = {"lock_params", "RT_LOCK_PARAMS", ON_TYPE, true},
    [AN_BIND] = {"bind", "RT_BIND", ON_DATA | ON_FUNCTION, true},
    [AN_SHARED] = {"thread_shared", "RT_SHARED", ON_TYPE, false},
    [AN_CONFINED] = {"thread_confined", "RT_CONFINED", ON_TYPE, false},
};

enum first_argument { FIRST_IS_LOCK, FIRST_IS_RESULT, FIRST_IS_CONDITION };

static const struct clause_form {
    enum clause_kind kind;
    enum lock_mode mode;
    enum first_argument first;
} clause_forms[AN_COUNT] = {
    [AN_REQUIRES] = {CLAUSE_REQUIRES, MODE_EXCLUSIVE, FIRST_IS_LOCK},
    [AN_REQUIRES_SHARED] = {CLAUSE_REQUIRES, MODE_SHARED, FIRST_IS_LOCK},
    [AN_ACQUIRES] = {CLAUSE_ACQUIRES, MODE_EXCLUSIVE, FIRST_IS_LOCK},
    [AN_ACQUIRES_SHARED] = {CLAUSE_ACQUIRES, MODE_SHARED, FIRST_IS_LOCK},
    [AN_RELEASES] = {CLAUSE_RELEASES, MODE_EITHER, FIRST_IS_LOCK},
    [AN_RELEASES_SHARED] = {CLAUSE_RELEASES, MODE_SHARED, FIRST_IS_LOCK},
    [AN_TRY_ACQUIRES] = {CLAUSE_TRIES, MODE_EXCLUSIVE, FIRST_IS_RESULT},
    [AN_TRY_ACQUIRES_SHARED] = {CLAUSE_TRIES, MODE_SHARED, FIRST_IS_RESULT},
    [AN_REQUIRES_IF] = {CLAUSE_REQUIRES, MODE_EXCLUSIVE, FIRST_IS_CONDITION},
    [AN_ACQUIRES_IF] = {CLAUSE_ACQUIRES, MODE_EXCLUSIVE, FIRST_IS_CONDITION},
    [AN_RELEASES_IF] = {CLAUSE_RELEASES, MODE_EITHER, FIRST_IS_CONDITION},
    [AN_EXCLUDES] = {CLAUSE_EXCLUDES, MODE_EITHER, FIRST_IS_LOCK},
    [AN_ASSERTS] = {CLAUSE_ASSERTS, MODE_EXCLUSIVE, FIRST_IS_LOCK},
    [AN_ASSERTS_SHARED] = {CLAUSE_ASSERTS, MODE_SHARED, FIRST_IS_LOCK},
    [AN_RETURNS_LOCK] = {CLAUSE_RETURNS, MODE_EITHER, FIRST_IS_LOCK},
    [AN_UNSHARED] = {CLAUSE_UNSHARED, MODE_EITHER, FIRST_IS_LOCK},
    [AN_INITIALIZES] = {CLAUSE_INITIALIZES, MODE_EITHER, FIRST_IS_LOCK},
    [AN_DESTROYS] = {CLAUSE_DESTROYS, MODE_EITHER, FIRST_IS_LOCK},
};

/* Annotations are read on demand from anywhere in the checker, so these are not passed along. */
static struct ir_unit *current_unit;
static finding_list *current_findings;

static term returned_lock(struct ir_decl *routine)
{
    const struct contract *contract = contract_of(routine);
    if (contract)
        list_each (clause, contract->clauses)
            if (clause->kind == CLAUSE_RETURNS)
                return clause->subject;
    return NULL;
}

static struct scope scope_of(struct ir_decl *decl, const struct ir_annotation *annotation)
{
    struct scope scope = {.annotation = annotation,
                          .file_scope = current_unit->file_scope,
                          .returned_lock = returned_lock};
    if (annotation_forms[annotation->kind].subjects == ON_FUNCTION || decl->kind == IR_ROUTINE ||
        (annotation->kind == AN_BIND && type_signature(type_element(decl->type))))
        scope.signature = type_signature(type_element(decl->type));
    else if (decl->kind == IR_PARAM)
        scope.signature = decl->parent;
    if (decl->kind == IR_FIELD) {
        scope.record = decl->parent;
        scope.self = term_param(scope.signature ? type_members(scope.signature).count : 0);
    }
    return scope;
}

static const char *misplacement(struct ir_decl *decl, enum annotation_kind kind)
{
    unsigned subjects = annotation_forms[kind].subjects;
    struct ir_type *type = type_element(decl->type);
    if (subjects == ON_FUNCTION)
        return type_signature(type) ? NULL : "it belongs on a function or a pointer to one";
    if (decl->kind == IR_TYPEDEF)
        return subjects & ON_TYPE ? NULL : "it belongs on a field or a variable, not on a type";
    if (subjects == ON_TYPE)
        return "it belongs on a struct, before its tag";
    if (decl->kind == IR_ROUTINE && !(subjects & ON_FUNCTION))
        return "it belongs on a field or a variable, not on a function";
    if (kind == AN_PT_GUARDED_BY && type->kind != IR_POINTER && decl->type->kind != IR_ARRAY)
        return "it belongs on a pointer; did you mean RT_GUARDED_BY?";
    return NULL;
}

static const char *to_locks(const struct operand *operands, uint32_t count, term_list *locks)
{
    for (uint32_t i = 0; i < count; i++) {
        term lock = operand_lock(operands[i]);
        if (!lock)
            return "a constant or a function is not a lock";
        list_push(lasting(), locks, lock);
    }
    return count ? NULL : "it names no lock";
}

static const char *read_condition(struct clause *clause, const struct clause_form *form,
                                  struct operand first, struct ir_type *signature)
{
    int64_t success;
    clause->tested = operand_value(first);
    clause->when = (struct range){0, 0, true};
    if (form->first == FIRST_IS_CONDITION)
        return NULL;
    if (!term_is_constant(clause->tested, &success))
        return "its first argument must be the result that means success";
    if (type_target(signature)->kind == IR_VOID)
        return "the function has no result to tell success by";
    clause->tested = term_result();
    if (success != 1)
        clause->when = (struct range){success, success, false};
    return NULL;
}

/* A getter returns what its type says, which may be the struct around the lock. */
static term as_returned(term lock, struct ir_type *signature)
{
    struct ir_type *result = type_target(signature);
    for (term at = lock; result->kind == IR_POINTER && at->kind == TERM_FIELD; at = at->left)
        if (at->decl->parent == type_target(result))
            return at->left;
    return lock;
}

static const char *read_clauses(struct contract *contract, const struct scope *scope,
                                operand_list operands)
{
    const struct ir_annotation *annotation = scope->annotation;
    const struct clause_form *form = &clause_forms[annotation->kind];
    struct clause clause = {.kind = form->kind,
                            .mode = form->mode,
                            .site = annotation->site,
                            .declaration = annotation->declaration};
    uint32_t skipped = form->first != FIRST_IS_LOCK;
    term_list subjects = {0};
    const char *error =
        skipped ? read_condition(&clause, form, operands.at[0], scope->signature) : NULL;
    if (!error)
        error = to_locks(operands.at + skipped, operands.count - skipped, &subjects);
    if (error)
        return error;
    if (form->kind == CLAUSE_RETURNS && subjects.count > 1)
        return "a function returns only one lock";
    bool gains = form->kind == CLAUSE_ACQUIRES || form->kind == CLAUSE_TRIES ||
                 form->kind == CLAUSE_ASSERTS || form->kind == CLAUSE_INITIALIZES;
    if (form->kind == CLAUSE_REQUIRES && clause.tested && clause.tested->traits & HAS_RESULT)
        return "what a call requires cannot depend on its result";
    for (uint32_t i = 0; i < subjects.count; i++) {
        clause.subject =
            form->kind == CLAUSE_UNSHARED ? operand_value(operands.at[i]) : subjects.at[i];
        if (form->kind == CLAUSE_RETURNS)
            clause.subject = as_returned(clause.subject, scope->signature);
        if (!gains && clause.subject->traits & HAS_RESULT)
            return "'return' has no value yet when the function is entered";
        list_push(lasting(), &contract->clauses, clause);
    }
    return clause.tested ? check_conditions(contract) : NULL;
}

static struct lock_set *set_for(struct ir_decl *decl, enum annotation_kind kind)
{
    struct discipline *discipline = decl->discipline;
    switch (kind) {
    case AN_GUARDED_BY:
        return &discipline->guards;
    case AN_PT_GUARDED_BY:
        return type_element(decl->type)->kind == IR_POINTER ? &discipline->pointee_guards
                                                            : &discipline->guards;
    case AN_ACQUIRED_BEFORE:
        return &discipline->before;
    case AN_ACQUIRED_AFTER:
        return &discipline->after;
    default:
        return &discipline->binding;
    }
}

static const char *read_discipline(struct ir_decl *decl, const struct ir_annotation *annotation,
                                   operand_list operands)
{
    if (!decl->discipline)
        decl->discipline = NEW(lasting(), struct discipline);
    struct discipline *discipline = decl->discipline;
    discipline->any_lock |= annotation->kind == AN_GUARDED;
    discipline->readonly |= annotation->kind == AN_READONLY;
    discipline->reentrant |= annotation->kind == AN_REENTRANT;
    discipline->ordered |= annotation->kind == AN_ORDERED;
    if (annotation->kind == AN_GUARDED || annotation->kind == AN_READONLY)
        discipline->guards.site = annotation->site;
    if (!annotation_forms[annotation->kind].takes_arguments)
        return NULL;
    struct lock_set *set = set_for(decl, annotation->kind);
    term_list earlier = annotation->kind == AN_BIND ? set->locks : (term_list){0};
    if (earlier.count)
        set->locks =
            (term_list){0}; /* By position: a redeclaration repeats it, and adds nothing. */
    set->site = annotation->site;
    const char *error = to_locks(operands.at, operands.count, &set->locks);
    return error || !earlier.count || same_binding(earlier, set->locks)
               ? error
               : "an earlier declaration binds other locks";
}

static const char *read_annotation(struct ir_decl *decl, const struct ir_annotation *annotation)
{
    const struct annotation_form *form = &annotation_forms[annotation->kind];
    const char *error = misplacement(decl, annotation->kind);
    if (error || (decl->kind == IR_TYPEDEF && form->subjects & ON_TYPE))
        return error;
    if (form->takes_arguments != (*annotation->text != '\0'))
        return form->takes_arguments ? "it names no lock" : "it takes no arguments";
    struct scope scope = scope_of(decl, annotation);
    operand_list operands = {0};
    if (form->takes_arguments && (error = parse_operands(&scope, &operands)))
        return error;
    if (form->subjects != ON_FUNCTION)
        return read_discipline(decl, annotation, operands);
    if (!decl->contract)
        decl->contract = NEW(lasting(), struct contract);
    decl->contract->no_analysis |= annotation->kind == AN_NO_ANALYSIS;
    return form->takes_arguments ? read_clauses(decl->contract, &scope, operands) : NULL;
}

void read_annotations_of(struct ir_decl *decl)
{
    const struct ir_annotation *annotation = decl->annotations;
    decl->annotations = NULL; /* First: a lock expression may call this very function. */
    for (; annotation; annotation = annotation->next) {
        const char *error = read_annotation(decl, annotation);
        const char *macro = annotation_forms[annotation->kind].macro;
        if (error && *annotation->text)
            finding_add(current_findings, TAG_ANNOTATION, annotation->site, "in '%s(%s)': %s",
                        macro, annotation->text, error);
        else if (error)
            finding_add(current_findings, TAG_ANNOTATION, annotation->site, "in '%s': %s", macro,
                        error);
    }
    if (decl->kind == IR_ROUTINE && decl->contract)
        check_redeclarations(decl, current_findings);
}

/* Nobody can race on a constant pointer, and GCC folds it away: its guard is for what it points at.
 */
static void guard_target_of_constant(const struct ir_initializer *initializer)
{
    term pointer = initializer->address, target = initializer->value;
    if (pointer->kind != TERM_GLOBAL || !pointer->decl->is_const || target->kind != TERM_GLOBAL ||
        target->decl->kind != IR_GLOBAL)
        return;
    const struct discipline *own = discipline_of(pointer->decl);
    if (!own || discipline_of(target->decl))
        return;
    target->decl->discipline = NEW(lasting(), struct discipline);
    target->decl->discipline->guards =
        own->pointee_guards.locks.count ? own->pointee_guards : own->guards;
    target->decl->discipline->any_lock = own->any_lock;
}

void read_annotations(struct ir_unit *unit, finding_list *findings)
{
    current_unit = unit;
    current_findings = findings;
    list_each (each, unit->initializers)
        if (each->address->kind == TERM_GLOBAL && each->address->decl->is_const)
            each->address->decl->constant = each->value;
    struct map *checked = map_new(lasting());
    list_each (each, unit->annotated) {
        struct ir_decl *decl = *each;
        if (decl->annotations)
            read_annotations_of(decl);
        struct ir_type *signature = type_signature(type_element(decl->type));
        if (signature) {
            decl_list params = type_members(signature);
            list_each (param, params)
                discipline_of(*param);
        }
        void **seen = decl->is_bit_field ? map_slot(checked, decl->parent) : NULL;
        if (seen && !*seen) {
            *seen = decl;
            check_bit_fields(decl->parent, findings);
        }
    }
    list_each (initializer, unit->initializers)
        guard_target_of_constant(initializer);
}

struct contract *contract_of_type(struct ir_type *type)
{
    for (; !type->alias; type = type_target(type))
        if (type->kind != IR_ARRAY && type->kind != IR_POINTER)
            return NULL;
    discipline_of(type->alias);
    return type->alias->contract;
}

bool has_guards_within(struct ir_type *type)
{
    enum { UNKNOWN, NO, YES };
    type = type_element(type);
    if (!type_is_record(type))
        return false;
    if (type->guards_within == UNKNOWN) {
        decl_list members = type_members(type);
        type->guards_within = NO;
        list_each (member, members)
            if (discipline_of(*member) || has_guards_within((*member)->type))
                type->guards_within = YES;
    }
    return type->guards_within == YES;
}

static void learn_lock_params(struct ir_type *type, const struct ir_annotation *annotation)
{
    static struct ir_type ghost_type = {.kind = IR_STRUCT, .lock = LOCK_MUTEX, .name = "lock"};
    type->lock_params.count = 0;
    for (const char *at = annotation->text; *at;) {
        size_t length = identifier_length(at);
        struct ir_decl parameter = {.kind = IR_LOCK_PARAM,
                                    .site = annotation->site,
                                    .type = &ghost_type,
                                    .parent = type,
                                    .number = type->lock_params.count};
        if (length) {
            parameter.name = arena_text(lasting(), at, length);
            list_push(lasting(), &type->lock_params,
                      arena_copy(lasting(), &parameter, sizeof parameter));
        }
        at += length ? length : 1;
    }
}

void type_learn_annotations(struct ir_type *type, struct ir_annotation *annotations)
{
    for (const struct ir_annotation *each = annotations; each; each = each->next) {
        if (each->kind == AN_LOCKABLE && !type_is_lock(type))
            type->lock = LOCK_DECLARED;
        else if (each->kind == AN_LOCK_PARAMS)
            learn_lock_params(type, each);
        type->is_reentrant |= each->kind == AN_REENTRANT;
        type->is_shared |= each->kind == AN_SHARED;
        type->is_confined |= each->kind == AN_CONFINED;
    }
}
