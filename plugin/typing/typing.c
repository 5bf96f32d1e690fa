/* Where the solver comes in: each thing that moves a pointer is shown to the rules for bindings,
   for confined data and for strict mode, whichever the unit uses. */
#include "typing.h"

#include <string.h>

struct typing typing;

/* Whether TEXT is a list of names, and no more. */
static bool lists_names(const char *text)
{
    for (;; text++) {
        size_t length = identifier_length(text += strspn(text, " "));
        text += length + strspn(text + length, " ");
        if (!length || *text != ',')
            return length && !*text;
    }
}

static void check_lock_params(const struct ir_type *type, const struct ir_annotation *annotation)
{
    const char *error = lists_names(annotation->text) ? NULL : "it takes a list of new names";
    for (uint32_t i = 0; i < type->lock_params.count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (strcmp(type->lock_params.at[i]->name, type->lock_params.at[j]->name) == 0)
                error = "a name is used twice";
    if (error)
        finding_add(typing.findings, TAG_ANNOTATION, type->site, "in 'RT_LOCK_PARAMS(%s)': %s",
                    annotation->text, error);
}

static void study_type(struct ir_type *type)
{
    uint32_t count = type->lock_params.count;
    if (count || type->is_shared || type->is_confined)
        list_push(lasting(), &typing.types, type);
    typing.has_confined |= type->is_confined;
    if (count > MOST_LOCK_PARAMS) {
        finding_add(typing.findings, TAG_LIMIT, type->site, "%s has more than %d lock parameters",
                    spell_type(type), MOST_LOCK_PARAMS);
        type->lock_params.count = count = MOST_LOCK_PARAMS;
    }
    if (count > typing.arity)
        typing.arity = count;
    for (const struct ir_annotation *each = type->annotations; each; each = each->next)
        if (each->kind == AN_LOCK_PARAMS)
            check_lock_params(type, each);
}

static bool has_binding(struct ir_decl *decl)
{
    return decl->discipline && decl->discipline->binding.locks.count;
}

/* GCC drops an unused static when it optimises, and reports must not depend on that. */
static void list_globals(void)
{
    struct map *seen = NULL;
    decl_list lists[] = {typing.unit->globals,
                         typing.unit->file_scope ? typing.unit->file_scope() : (decl_list){0}};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_each (global, lists[i])
            if ((*global)->is_defined && is_first_time(&seen, *global))
                list_push(lasting(), &typing.globals, *global);
}

void start_typing(struct ir_unit *unit, const struct check_options *options, finding_list *findings)
{
    typing = (struct typing){.is_strict = options->strict, .unit = unit, .findings = findings};
    unit->is_strict = options->strict;
    unit->escapes.count = unit->escapes.capacity = 0;
    bool is_wanted = options->strict;
    struct map *studied = NULL;
    list_each (decl, unit->annotated) {
        struct ir_type *type = (*decl)->type;
        if ((*decl)->kind == IR_TYPEDEF &&
            (type->annotations || type->lock_params.count || type->is_shared ||
             type->is_confined) &&
            is_first_time(&studied, type))
            study_type(type);
        is_wanted |= has_binding(*decl);
    }
    if (!is_wanted && !typing.types.count)
        return;
    /* An outline does not show where pointers go. */
    list_each (function, unit->functions)
        if ((*function)->body->is_outline)
            unit->lower(*function, false);
    list_globals();
    study_bindings();
    typing.is_used = typing.is_strict || typing.has_confined || typing.arity;
}

struct ir_type *signature_called(const struct call *call)
{
    return call->routine ? call->routine->type : call->signature;
}

struct bound_signature *own_signature(struct solver *solver)
{
    if (!solver->effects->bound)
        solver->effects->bound = NEW(lasting(), struct bound_signature);
    return solver->effects->bound;
}

void type_function(struct solver *solver)
{
    typing.params = solver->params;
    typing.merges = NULL;
    if (typing.binds_through_locals)
        resolve_locals(solver);
    solver->flow.concerns_locks |= typing.is_strict;
}

static struct event store_event(const struct solver *solver, term address, term value)
{
    return (struct event){.kind = EVENT_ESCAPE,
                          .purpose = FOR_WRITE,
                          .subject = value,
                          .data = address,
                          .function = solver->function,
                          .site = solver->insn->site};
}

/* Copying a struct stores each pointer in it. */
static void type_copy(struct solver *solver, struct state *state, term to, term from,
                      struct ir_type *type)
{
    for (; type->kind == IR_ARRAY; type = type_target(type)) {
        to = term_index(to, term_constant(0), type_target(type)->size);
        from = term_index(from, term_constant(0), type_target(type)->size);
    }
    if (type->kind == IR_POINTER) {
        struct event store = store_event(solver, to, memory_load(state, from));
        bind_store(solver, state, to, store.subject, store.site);
        if (term_value(store.subject)->kind != TERM_CONSTANT &&
            (typing.is_strict || typing.has_confined))
            judge(solver, state, &store);
    } else if (type_is_record(type) && type->lock == LOCK_NONE) {
        decl_list members = type_members(type);
        list_each (member, members)
            type_copy(solver, state, term_field(to, *member), term_field(from, *member),
                      (*member)->type);
    }
}

static void type_write(struct solver *solver, struct state *state)
{
    const struct ir_insn *insn = solver->insn;
    term address = evaluate(state, insn->address), value = evaluate(state, insn->value);
    if (typing.arity)
        check_lock_is_kept(solver, state, address, value);
    if (!value || !insn->type)
        return;
    struct ir_type *whole = type_is_record(type_element(insn->type)) ? insn->type : NULL;
    /* The front end makes a short memcpy into a copy of one wide integer. */
    if (!whole && value->kind == TERM_LOAD && term_pointee(address) &&
        term_pointee(address) == term_pointee(value->left) &&
        type_is_record(term_pointee(address)) && term_pointee(address)->size == insn->size)
        whole = term_pointee(address);
    if (whole && value->kind == TERM_LOAD)
        type_copy(solver, state, address, value->left, whole);
    else if (insn->type->kind == IR_POINTER)
        bind_store(solver, state, address, value, insn->site);
}

void type_insn(struct solver *solver, struct state *state)
{
    const struct ir_insn *insn = solver->insn;
    if (insn->opcode == IR_WRITE)
        type_write(solver, state);
    else if (insn->opcode == IR_REBIND)
        rebind(solver, state, evaluate(state, insn->address));
    else if (insn->opcode == IR_ASSIGN && typing.is_used)
        type_assignment(solver, state, evaluate(state, insn->address));
}

void type_assignment(struct solver *solver, struct state *state, term named)
{
    bind_variable(solver, state, named);
    if (typing.is_strict)
        check_guarded_variable(solver, state, named->decl, named->left, solver->params);
}

static void type_known_call(struct solver *solver, struct state *state, const struct call *call,
                            const struct known_function *known)
{
    term to = known_argument(known, call->arguments, 'W'),
         from = known_argument(known, call->arguments, 'R'),
         routine = known_argument(known, call->arguments, 'e'),
         argument = known_argument(known, call->arguments, 'x'),
         stored = known_argument(known, call->arguments, 'v');
    if (to && from && term_pointee(to) && term_pointee(to) == term_pointee(from))
        type_copy(solver, state, to, from, term_pointee(to));
    if (stored && call->arguments.at[0])
        bind_store(solver, state, call->arguments.at[0], stored, call->site);
    if (routine && term_function(routine) && argument)
        bind_arguments(solver, state,
                       &(struct call){.callee = routine,
                                      .routine = term_function(routine)->decl,
                                      .arguments = {&argument, 1, 0},
                                      .var = call->var,
                                      .site = call->site});
}

void type_call(struct solver *solver, struct state *state, const struct call *call)
{
    const struct known_function *known = call->routine ? call->routine->function->known : NULL;
    if (known) {
        type_known_call(solver, state, call, known);
        return;
    }
    if (typing.arity)
        bind_arguments(solver, state, call);
    if (typing.is_strict) {
        check_guarded_arguments(solver, state, call);
        check_leaked_arguments(solver, state, call);
    }
}

void type_result(struct solver *solver, struct state *state, const struct call *call)
{
    if (!solver->body->vars.at[call->var].is_pointer)
        return;
    if (typing.arity)
        bind_result(solver, state, call);
    if (typing.is_strict) {
        import_guard(solver, state, call);
        import_origin(solver, state, call);
    }
}

void type_return(struct solver *solver, struct state *state)
{
    if (!state->result || type_target(solver->function->decl->type)->kind != IR_POINTER)
        return;
    if (typing.arity)
        bind_return(solver, state);
    if (typing.is_strict) {
        check_returned_pointer(solver, state);
        note_result_origin(solver, state);
    }
}

void type_escape(struct solver *solver, struct state *state, const struct event *escape)
{
    if (term_function(escape->subject)) {
        struct ir_decl *pointer = escape->data ? term_decl(escape->data) : NULL;
        if (pointer && typing.arity)
            bind_function(solver, escape->subject, pointer, escape->site);
        return;
    }
    if (term_value(escape->subject)->kind == TERM_CONSTANT)
        return;
    if (typing.has_confined)
        check_confined_escape(solver, state, escape);
    if (typing.is_strict) {
        check_kept_pointer(solver, state, escape);
        check_leak(solver, state, escape);
        judge_origins(solver, state, escape);
    }
}

/* An initial value is a store, made in a function of its own. */
static void type_initializer(const struct ir_initializer *initializer, struct arena *arena)
{
    term variable = term_object(initializer->address);
    struct ir_type *type = term_pointee(initializer->address);
    if (!type || type->kind != IR_POINTER || !variable->decl->name)
        return;
    struct verdict verdict = {0};
    struct state state = {0};
    struct solver solver = {.function =
                                &(struct ir_function){.decl = variable->decl, .runs_unseen = true},
                            .insn = &(struct ir_insn){.site = initializer->site},
                            .options = &(struct check_options){.strict = typing.is_strict},
                            .arena = arena,
                            .verdict = &verdict};
    struct event store = store_event(&solver, initializer->address, initializer->value);
    bind_store(&solver, &state, store.data, store.subject, store.site);
    type_escape(&solver, &state, &store);
    list_each (finding, verdict.findings) {
        (*finding)->function = NULL;
        list_push(lasting(), typing.findings, *finding);
    }
}

void finish_typing(struct arena *arena)
{
    typing.params = (term_list){0};
    list_each (type, typing.types) {
        check_shared_type(*type);
        check_member_bindings(*type);
    }
    if (!typing.is_used)
        return;
    list_each (initializer, typing.unit->initializers)
        type_initializer(initializer, arena);
    if (typing.arity)
        check_declared_bindings();
    if (typing.has_confined)
        list_each (global, typing.globals)
            check_confined_global(*global);
    if (typing.is_strict) {
        check_strict_declarations();
        find_escapes();
    }
}
