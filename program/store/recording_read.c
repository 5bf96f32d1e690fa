/* Reading the IR of many files into one unit: the mirror of recording_write.c. */
#include "format.h"

static decl_list get_decls(struct decoder *decoder)
{
    decl_list decls;
    get_list(decoder, &decls);
    list_each (decl, decls)
        *decl = get_decl(decoder);
    return decls;
}

static decl_list get_decls_of_kind(struct decoder *decoder, enum ir_decl_kind kind)
{
    decl_list decls = get_decls(decoder);
    list_each (decl, decls)
        expect(decoder, (*decl)->kind == kind);
    return decls;
}

static struct ir_decl *get_optional_decl(struct decoder *decoder)
{
    return get_below(decoder, 2) ? get_decl(decoder) : NULL;
}

void get_recording(struct decoder *decoder)
{
    struct recorded *recorded = &decoder->linker->recorded;
    expect(decoder, !decoder->file && !decoder->types.count);
    if (!recorded->files.count)
        recorded->linkages = map_new(lasting());
    recorded->strict |= get_below(decoder, 2);
    decoder->directory = get_text(decoder);
    expect(decoder, decoder->directory);
    decoder->sources = map_new(decoder->scratch);
    struct recorded_file *file = decoder->file = NEW(lasting(), struct recorded_file);
    file->name = get_file(decoder);
    expect(decoder, file->name);
    list_push(lasting(), &recorded->files, file);
    file->sources = map_new_by_text(lasting());
    file->variables = map_new_by_text(lasting());
    *map_slot(file->sources, file->name) = file;
    for (uint32_t count = get_count(decoder); count; count--) {
        const char *source = get_file(decoder);
        expect(decoder, source);
        *map_slot(file->sources, source) = file;
    }
    for (const char *name; (name = get_text(decoder));)
        *map_slot(file->variables, name) =
            arena_copy(lasting(), (site_id[]){get_site(decoder)}, sizeof(site_id));
}

/* Whether TYPE is, or leads to, a struct or array that its file had only heard of. */
static bool is_opaque(const struct ir_type *type)
{
    while (type->kind == IR_POINTER || (type->kind == IR_ARRAY && type->size))
        type = type->target;
    return !type->size && (type_is_record(type) || type->kind == IR_ARRAY);
}

static void note_linkage(struct decoder *decoder, struct ir_decl *decl, const struct ir_decl *read)
{
    void **slot = map_slot(decoder->linker->recorded.linkages, decl);
    struct linkage *linkage = *slot ? *slot : (*slot = NEW(lasting(), struct linkage));
    if (read->is_defined) {
        linkage->definer = decoder->file;
        return;
    }
    list_each (site, linkage->declarations)
        if (*site == read->site)
            return;
    list_push(lasting(), &linkage->declarations, read->site);
}

void learn_from_recording(struct decoder *decoder, struct ir_decl *decl, const struct ir_decl *read)
{
    /* A summary, if it came first, had neither sizes of fields nor signatures. */
    bool lacks_signature = decl->kind == IR_ROUTINE && !decl->type->members.count &&
                           !decl->function->body && decl->type->target->kind == IR_VOID;
    if (lacks_signature || (is_opaque(decl->type) && !is_opaque(read->type)))
        decl->type = read->type;
    decl->bit_size = read->bit_size;
    decl->number = read->number;
    if (read->is_public && !read->in_system_header)
        note_linkage(decoder, decl, read);
}

static void get_insn(struct decoder *decoder, struct ir_insn *insn, uint32_t previous_var)
{
    insn->opcode = get_below(decoder, IR_FORGET + 1);
    merge_flags(INSN_FLAGS, insn, get_number(decoder));
    insn->var = previous_var + (uint32_t)get_signed(decoder);
    insn->site = decoder->last_site = get_site(decoder);
    insn->address = get_term_or_null(decoder);
    insn->value = get_term_or_null(decoder);
    insn->type = get_type(decoder);
    insn->size = (int64_t)(get_number(decoder) & INT64_MAX);
    insn->arguments = get_terms(decoder, get_term_or_null);
    insn->arguments.capacity = 0;
    expect(decoder, insn->var < decoder->body->vars.count);
    if (insn->opcode == IR_SELECT)
        expect(decoder, insn->value && insn->arguments.count == 2 && insn->arguments.at[0] &&
                            insn->arguments.at[1]);
    else
        expect(decoder, insn->address && (insn->type || insn->opcode != IR_CALL));
}

static void get_edge(struct decoder *decoder, struct ir_edge *edge)
{
    edge->target = get_below(decoder, decoder->body->blocks.count);
    uint32_t parts = get_below(decoder, 4);
    edge->is_default = parts & 1;
    edge->site = parts & 2 ? get_site(decoder) : 0;
    edge->when = get_range(decoder);
    get_list(decoder, &edge->moves);
    list_each (move, edge->moves) {
        move->var = get_below(decoder, decoder->body->vars.count);
        move->value = get_term(decoder);
        move->name = get_optional_decl(decoder);
    }
}

static void get_block(struct decoder *decoder, struct ir_block *block, uint32_t *var)
{
    get_list(decoder, &block->insns);
    list_each (insn, block->insns) {
        get_insn(decoder, insn, *var);
        *var = insn->var;
    }
    uint32_t parts = get_below(decoder, 4);
    block->returns = parts & 1;
    block->site = parts & 2 ? get_site(decoder) : 0;
    block->value = get_term_or_null(decoder);
    get_list(decoder, &block->edges);
    list_each (edge, block->edges)
        get_edge(decoder, edge);
}

static uint64_t numbers_stored_by(const struct ir_body *body)
{
    uint64_t numbers = 0;
    list_each (block, body->blocks)
        list_each (insn, block->insns)
            if (insn->opcode == IR_WRITE && insn->type && insn->type->kind == IR_SCALAR)
                numbers |= numbers_at(insn->address);
    return numbers;
}

void get_body(struct decoder *decoder)
{
    struct ir_function *function = get_decl(decoder)->function;
    expect(decoder, decoder->file && function && !function->summary && !function->body);
    struct ir_body *body = NEW(lasting(), struct ir_body);
    uint32_t last_var = 0;
    merge_flags(FUNCTION_FLAGS, function, get_number(decoder));
    body->params = get_decls(decoder);
    get_list(decoder, &body->blocks);
    get_list(decoder, &body->vars);
    expect(decoder, body->blocks.count && body->vars.count);
    list_each (var, body->vars) {
        uint32_t place = get_below(decoder, 2 * (uint64_t)body->blocks.count);
        *var = (struct ir_var){.block = place / 2, .is_pointer = place % 2};
    }
    body->has_moves = true;
    decoder->body = body;
    list_each (block, body->blocks)
        get_block(decoder, block, &last_var);
    decoder->body = NULL;
    decoder->terms.count = 0;
    function->mentions = get_decls_of_kind(decoder, IR_ROUTINE);
    body->end = get_site(decoder);
    body->stored_numbers = numbers_stored_by(body);
    function->body = body;
    list_push(lasting(), &decoder->linker->unit.functions, function);
}

void get_variables(struct decoder *decoder)
{
    struct ir_unit *unit = &decoder->linker->unit;
    for (uint32_t count = get_count(decoder); count; count--)
        list_push(lasting(), &unit->globals, get_decl(decoder));
    for (uint32_t count = get_count(decoder); count; count--) {
        struct ir_initializer initializer = {.site = decoder->last_site = get_site(decoder)};
        initializer.address = get_term(decoder);
        initializer.value = get_term(decoder);
        list_push(lasting(), &unit->initializers, initializer);
    }
}

void get_type_insides(struct decoder *decoder)
{
    struct ir_type *type = get_type(decoder);
    expect(decoder, decoder->file && type);
    type->alias = get_optional_decl(decoder);
    type->members = get_decls_of_kind(decoder, type->kind == IR_FUNCTION ? IR_PARAM : IR_FIELD);
    if (type->kind == IR_FUNCTION) {
        list_each (param, type->members)
            (*param)->parent = type;
        type->target = get_type(decoder);
        type->untouched_params = get_number(decoder);
        expect(decoder, type->target);
    } else {
        if (!type->site)
            list_push(lasting(), &decoder->linker->recorded.records, type);
        type->site = get_site(decoder);
        type->enclosing = get_optional_decl(decoder);
        type->lock_params = get_decls_of_kind(decoder, IR_LOCK_PARAM);
    }
}

static const char *get_wording(struct decoder *decoder)
{
    const char *text = get_text(decoder);
    expect(decoder, text);
    return text;
}

void get_finding(struct decoder *decoder)
{
    enum tag tag = get_below(decoder, TAG_COUNT);
    site_id site = get_site(decoder);
    struct finding *finding =
        finding_add(&decoder->linker->recorded.findings, tag, site, "%s", get_wording(decoder));
    for (uint32_t count = get_count(decoder); count; count--) {
        site = get_site(decoder);
        finding_add_note(finding, site, "%s", get_wording(decoder));
    }
}

void linker_find_sources(struct linker *linker,
                         const char *(*find)(const char *directory, const char *file))
{
    linker->find_source = find;
}

/* The file that defines a function cannot know that another takes its address. */
static void note_address(term value)
{
    struct ir_function *function =
        value && value->traits == HAS_GLOBAL ? term_function(value) : NULL;
    if (function)
        function->is_address_taken = true;
}

static void note_addresses(const struct ir_body *body)
{
    list_each (block, body->blocks) {
        note_address(block->returns ? block->value : NULL);
        list_each (insn, block->insns) {
            note_address(insn->value);
            list_each (argument, insn->arguments)
                note_address(*argument);
        }
        list_each (edge, block->edges)
            list_each (move, edge->moves)
                note_address(move->value);
    }
}

struct recorded *linker_finish_recordings(struct linker *linker)
{
    struct recorded *recorded = &linker->recorded;
    struct ir_unit *unit = &recorded->unit;
    recorded->summary_count = linker->file_count - recorded->files.count;
    *unit = linker->unit;
    unit->functions.count = unit->functions.capacity = 0;
    list_each (function, linker->unit.functions)
        if ((*function)->body) {
            list_push(lasting(), &unit->functions, *function);
            note_addresses((*function)->body);
        }
    list_each (initializer, unit->initializers)
        note_address(initializer->value);
    /* Of a function that no file defines, all that is known is what is declared. */
    list_each (each, linker->declarations) {
        struct ir_decl *routine = (*each)->routine;
        if (recorded->files.count && !routine->is_defined && !routine->contract)
            routine->contract = (struct contract *)(*each)->contract;
    }
    return recorded;
}
