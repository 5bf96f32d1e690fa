/* The places where a strict file's guarantee rests on trust, for `racetype check --escapes`.

   A cast leaves no instruction, but it shows: a pointer turns up in a variable, a field access, a
   store or an argument that has another type than it came with. Only conversions to a typed pointer
   count, since nothing can be done with a `void *` until it is converted back. */
#include "typing.h"

void note_escape(enum escape_kind kind, site_id site, const char *text)
{
    static struct map *noted;
    struct place place = typing.unit->locate(site);
    if (!noted)
        noted = map_new_by_text(lasting());
    if (place.file && is_first_time(&noted, text_format("%s:%u:%d", place.file, place.line, kind)))
        list_push(lasting(), &typing.unit->escapes, {kind, site, text});
}

/* The type that VALUE is declared with: of a pointer or an integer. Null for an address that is
   taken here, and for what has no declaration. */
static struct ir_type *declared_type_of(term value)
{
    while (value->kind == TERM_INDEX || (value->kind == TERM_OPERATOR && value->number != OP_APPLY))
        value = value->left;
    if (value->kind == TERM_NAMED)
        return value->decl->kind == IR_ROUTINE ? type_target(value->decl->type) : value->decl->type;
    struct ir_type *type = value->kind == TERM_LOAD ? term_pointee(value->left) : NULL;
    return type ? type_element(type) : NULL;
}

bool points_at_const(term pointer)
{
    struct ir_type *type = declared_type_of(pointer);
    return type && type->kind == IR_POINTER && type->target_is_const;
}

/* Whether a HAD starts with a WANTED. */
static bool begins_as(struct ir_type *had, struct ir_type *wanted)
{
    had = type_element(had);
    if (had->kind == wanted->kind && had->size == wanted->size &&
        (had == wanted || !type_is_record(had) || had->origin == wanted->origin))
        return had->kind != IR_POINTER || type_target(wanted)->kind == IR_VOID ||
               begins_as(type_target(had), type_element(type_target(wanted)));
    return type_is_record(had) && type_members(had).count &&
           begins_as(type_members(had).at[0]->type, wanted);
}

/* An allocator's result has no type yet, and the atomic built-ins only pretend to give integers. */
static bool comes_untyped(term value, struct ir_type *wanted)
{
    if (value->kind != TERM_NAMED || value->decl->kind != IR_ROUTINE)
        return false;
    const struct ir_function *function = value->decl->function;
    if (function->known && *function->known->arguments == 'a')
        return is_self_disciplined(wanted);
    return function->allocates || function->known;
}

static bool goes_outwards(term value)
{
    int64_t offset;
    return value->kind == TERM_INDEX && value->number == 1 &&
           term_is_constant(value->right, &offset) && offset < 0 && term_pointee(value->left) &&
           type_is_record(term_pointee(value->left)) && !term_pointee(value);
}

static void check_conversion(term value, struct ir_type *wanted, bool is_writable, site_id site)
{
    struct ir_type *declared = declared_type_of(value), *had = term_pointee(value);
    wanted = type_element(wanted);
    if (wanted->kind == IR_VOID || wanted->kind == IR_FUNCTION || comes_untyped(value, wanted))
        return;
    if (!had && declared && declared->kind == IR_POINTER)
        had = type_target(declared);
    bool is_cast = had ? !begins_as(had, wanted) : declared != NULL;
    if (is_cast || goes_outwards(value))
        note_escape(ESCAPE_CAST, site,
                    text_format("'%s' as a pointer to %s", spell_value(value),
                                wanted->name ? spell_type(wanted) : "another type"));
    else if (is_writable && points_at_const(value) && !is_self_disciplined(wanted))
        note_escape(ESCAPE_CAST, site, text_format("'%s' without its const", spell_value(value)));
}

static void check_flow(term value, struct ir_type *type, site_id site)
{
    if (value && type && type->kind == IR_POINTER)
        check_conversion(value, type_target(type), !type->target_is_const, site);
}

static void scan_term(term shape, site_id site)
{
    for (; shape && shape->kind != TERM_VAR; shape = shape->left) {
        if (shape->kind == TERM_NAMED && shape->decl->kind != IR_ROUTINE)
            check_flow(shape->left, shape->decl->type,
                       shape->decl->kind == IR_LOCAL ? shape->decl->site : site);
        else if (shape->kind == TERM_FIELD)
            check_conversion(shape->left, shape->decl->parent, false, site);
        scan_term(shape->right, site);
    }
}

static void scan_call(const struct ir_insn *call)
{
    struct ir_function *function = term_function(call->address);
    const struct contract *contract =
        function ? contract_of(function->decl) : contract_of_pointer(call->address, call->type);
    decl_list params = type_members(call->type);
    if (contract)
        list_each (clause, contract->clauses)
            if (clause->kind == CLAUSE_ASSERTS)
                note_escape(ESCAPE_ASSERTS, call->site, spell_value(call->address));
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        scan_term(call->arguments.at[i], call->site);
        if (i < params.count &&
            !(function && (function->known || function->decl->in_system_header)))
            check_flow(call->arguments.at[i], params.at[i]->type, call->site);
    }
}

static void scan_access(const struct ir_insn *access)
{
    term address = access->address;
    struct ir_type *pointer = declared_type_of(address);
    /* The front end makes its own conversions when it folds memcpy, but not from void. */
    if (access->type && pointer && !term_decl(address) && !term_pointee(address))
        check_conversion(address, access->type, false, access->site);
    if (access->opcode != IR_WRITE)
        return;
    if (points_at_const(address) && !term_decl(address))
        note_escape(ESCAPE_CAST, access->site,
                    text_format("'%s' without its const", spell_value(address)));
    check_flow(access->value, access->type, access->site);
}

static void scan_insn(const struct ir_insn *insn)
{
    if (insn->is_unchecked && insn->opcode <= IR_CALL)
        note_escape(ESCAPE_UNCHECKED, insn->site, spell_object(insn->address));
    if (insn->opcode == IR_REBIND)
        note_escape(ESCAPE_REBIND, insn->site, spell_value(insn->address));
    else if (insn->opcode == IR_CALL)
        scan_call(insn);
    else if (insn->opcode <= IR_WRITE)
        scan_access(insn);
    scan_term(insn->address, insn->site);
    scan_term(insn->value, insn->site);
}

static void scan_function(struct ir_function *function)
{
    const struct contract *contract = contract_of(function->decl);
    if (contract && contract->no_analysis) {
        note_escape(ESCAPE_NO_ANALYSIS, function->decl->site, function->decl->name);
        return;
    }
    list_each (block, function->body->blocks) {
        site_id site = block->site ? block->site : function->body->end;
        list_each (insn, block->insns)
            scan_insn(insn);
        scan_term(block->value, site);
        if (block->returns)
            check_flow(block->value, type_target(function->decl->type), site);
        list_each (edge, block->edges)
            list_each (move, edge->moves)
                scan_term(move->value, site);
    }
}

void find_escapes(void)
{
    list_each (function, typing.unit->functions)
        if (!(*function)->decl->in_system_header)
            scan_function(*function);
}
