/* Reading what encode.c wrote, and unifying it with what other files have said.

   Nothing that is read is trusted. Each term and declaration is checked to have the shape that the
   passes assume, so that a damaged file is refused here rather than crashing them. */
#include "format.h"

#include <string.h>

enum { DEEPEST = 2000, HEAVIEST = 16 * TERM_WEIGHT_LIMIT };

void expect(struct decoder *decoder, bool condition)
{
    if (!condition)
        longjmp(decoder->failure, 1);
}

uint64_t get_number(struct decoder *decoder)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += DIGIT_BITS) {
        expect(decoder, decoder->at < decoder->end && shift < 64);
        unsigned byte = *decoder->at++, last = byte - LAST_DIGIT_ZERO, digit = byte - DIGIT_ZERO;
        if (last < LAST_DIGITS)
            return number | (uint64_t)last << shift;
        expect(decoder, digit < DIGITS);
        number |= (uint64_t)digit << shift;
    }
}

uint32_t get_below(struct decoder *decoder, uint64_t limit)
{
    uint64_t number = get_number(decoder);
    expect(decoder, number < limit);
    return number;
}

uint32_t get_count(struct decoder *decoder)
{
    return get_below(decoder, decoder->end - decoder->at);
}

int64_t get_signed(struct decoder *decoder)
{
    uint64_t number = get_number(decoder);
    return (int64_t)(number & 1 ? ~(number >> 1) : number >> 1);
}

static int64_t get_size(struct decoder *decoder)
{
    int64_t size = (int64_t)get_number(decoder);
    expect(decoder, size >= 0);
    return size;
}

/* Equal texts are one pointer. */
/* It starts with so much of MODEL. */
static const char *get_spelt_text(struct decoder *decoder, const char *model, size_t alike)
{
    size_t length = get_count(decoder);
    expect(decoder, length <= (size_t)(decoder->end - decoder->at));
    char *spelt = arena_alloc(decoder->scratch, alike + length + 1);
    memcpy(mempcpy(spelt, model, alike), decoder->at, length);
    char *text = map_get(decoder->linker->texts, spelt);
    if (!text) {
        text = arena_text(lasting(), spelt, alike + length);
        *map_slot(decoder->linker->texts, text) = text;
    }
    decoder->at += length;
    return text;
}

static const char *get_name(struct decoder *decoder, const char **last)
{

    const char *model = *last ? *last : "";
    return *last =
               get_spelt_text(decoder, model, get_below(decoder, strnlen(model, LAST_DIGITS) + 1));
}

const char *get_text(struct decoder *decoder)
{
    uint32_t reference = get_below(decoder, FIRST_NUMBER + decoder->texts.count);
    if (reference != REFERENCE_NEW)
        return reference ? decoder->texts.at[reference - FIRST_NUMBER] : NULL;
    list_push(decoder->scratch, &decoder->texts, get_spelt_text(decoder, "", 0));
    return decoder->texts.at[decoder->texts.count - 1];
}

const char *get_file(struct decoder *decoder)
{
    const char *file = get_text(decoder);
    if (!file || !decoder->file || !decoder->linker->find_source)
        return file;
    void **slot = map_slot(decoder->sources, file);
    if (!*slot)
        *slot = (void *)decoder->linker->find_source(decoder->directory, file);
    return *slot;
}

site_id get_site(struct decoder *decoder)
{
    uint64_t column = get_number(decoder);
    struct place *place = &decoder->last;
    if (column & 1)
        place->file = get_file(decoder);
    place->line += (uint32_t)get_signed(decoder);
    return decoder->linker->site_at(place->file, place->line, column / 2);
}

struct range get_range(struct decoder *decoder)
{
    uint64_t form = get_number(decoder);
    struct range range = {.outside = form & RANGE_OUTSIDE};
    range.low = form & RANGE_HAS_LOW ? get_signed(decoder) : INT64_MIN;
    range.high = form & RANGE_HAS_HIGH ? get_signed(decoder) : INT64_MAX;
    return range;
}

static struct ir_type no_type = {.kind = IR_VOID};

static struct ir_type *keep_type(const struct ir_type *read, struct ir_type *wrapped)
{
    struct ir_type *type = arena_copy(lasting(), read, sizeof *read);
    struct ir_decl member = {.kind = IR_FIELD, .type = wrapped, .parent = type};
    if (wrapped)
        list_push(lasting(), &type->members, arena_copy(lasting(), &member, sizeof member));
    return type;
}

static struct ir_type *define_type(struct decoder *decoder)
{
    struct ir_type read = {.kind = get_below(decoder, IR_FUNCTION + 1)}, *wrapped = NULL;
    read.lock = get_below(decoder, LOCK_OTHER_SYNC + 1);
    uint64_t flags = get_number(decoder), layout = 0, origin = 0;
    read.name = get_text(decoder);
    read.size = get_size(decoder);
    const char *alias = get_text(decoder);
    if (read.kind == IR_FUNCTION) {
        read.target = &no_type;
        /* A signature has its own parameters, with their names and annotations. */
        if (decoder->file)
            return arena_copy(lasting(), &read, sizeof read);
    }
    if (read.kind == IR_POINTER || read.kind == IR_ARRAY) {
        read.target = get_type(decoder);
        expect(decoder, read.target);
    } else if (type_is_record(&read)) {
        layout = get_number(decoder);
        origin = get_number(decoder);
        wrapped = get_type(decoder);
    }
    merge_flags(TYPE_FLAGS, &read, flags);
    uint64_t key[] = {read.target_is_const << 16 | read.kind << 8 | read.lock,
                      (uintptr_t)read.name,
                      read.size,
                      (uintptr_t)read.target,
                      (uintptr_t)alias,
                      (origin / 2) << 32 | layout};
    void **slot = map_slot(decoder->linker->types, key);
    key[COUNT_OF(key) - 1] = layout;
    void **shared = origin % 2 ? map_slot(decoder->linker->types, key) : slot;
    if (!*slot)
        *slot = *shared ? *shared : keep_type(&read, wrapped);
    if (!*shared)
        *shared = *slot;
    merge_flags(TYPE_FLAGS, (struct ir_type *)*slot, flags);
    return *slot;
}

struct ir_type *get_type(struct decoder *decoder)
{
    uint32_t reference = get_below(decoder, FIRST_NUMBER + decoder->types.count);
    if (reference != REFERENCE_NEW)
        return reference ? decoder->types.at[reference - FIRST_NUMBER] : NULL;
    expect(decoder, ++decoder->depth < DEEPEST);
    list_push(decoder->scratch, &decoder->types, define_type(decoder));
    decoder->depth--;
    return decoder->types.at[decoder->types.count - 1];
}

static struct ir_decl *keep_decl(const struct ir_decl *read)
{
    struct ir_decl *decl = arena_copy(lasting(), read, sizeof *read);
    if (decl->kind == IR_ROUTINE) {
        decl->function = NEW(lasting(), struct ir_function);
        decl->function->decl = decl;
    }
    return decl;
}

/* A second definition of a function is kept beside the first: they may be of two programs, or one
   may be weak. */
static struct ir_decl *unify_routine(struct decoder *decoder, struct ir_decl *known,
                                     const struct ir_decl *read)
{
    if (!read->is_defined) {
        struct declaration *declaration = NEW(lasting(), struct declaration);
        *declaration = (struct declaration){known, NULL, decoder->last_site};
        *map_slot(decoder->declarations, known) = declaration;
        list_push(lasting(), &decoder->linker->declarations, declaration);
    } else if (known->function->file) {
        struct ir_decl *rival = keep_decl(read);
        rival->function->rival = known->function->rival;
        known->function->rival = rival->function;
        return rival;
    }
    return known;
}

static struct ir_decl *unify_decl(struct decoder *decoder, const struct ir_decl *read)
{
    struct linker *linker = decoder->linker;
    void **slot;
    if (read->parent)
        slot = map_slot(linker->fields,
                        (uint64_t[]){(uintptr_t)read->parent,
                                     read->name ? (uintptr_t)read->name : (uintptr_t)read->type,
                                     (uint64_t)read->bit_offset * 2 + (read->kind == IR_FIELD)});
    else if (read->is_public && read->name && read->kind == IR_ROUTINE)
        slot = map_slot(linker->routines, read->name);
    else if (read->is_public && read->name && read->kind == IR_GLOBAL)
        slot = map_slot(linker->globals, read->name);
    else
        return keep_decl(read);
    if (!*slot)
        *slot = keep_decl(read);
    struct ir_decl *decl = read->kind == IR_ROUTINE ? unify_routine(decoder, *slot, read) : *slot;
    if (read->is_defined) {
        decl->site = read->site;
        if (decoder->file || read->kind != IR_ROUTINE)
            decl->type = read->type;
    }
    return decl;
}

/* Yields the flags of a routine. */
static uint64_t get_recorded_parts(struct decoder *decoder, struct ir_decl *read)
{
    if (read->kind != IR_ROUTINE) {
        *(read->kind == IR_FIELD ? &read->bit_size : &read->number) = get_signed(decoder);
        return 0;
    }
    uint64_t flags = get_number(decoder);
    read->type = get_type(decoder);
    expect(decoder, read->type && read->type->kind == IR_FUNCTION);
    return flags;
}

static struct ir_decl *define_decl(struct decoder *decoder)
{
    static struct ir_type any_function = {.kind = IR_FUNCTION, .target = &no_type};
    uint64_t kind = get_number(decoder);
    bool is_short = kind >= SHORT_ROUTINE;
    struct ir_decl read = {.kind = is_short ? IR_ROUTINE : kind};
    uint64_t flags = is_short ? kind - SHORT_ROUTINE : get_number(decoder);
    merge_flags(DECL_FLAGS, &read, flags);
    read.name =
        is_short ? get_name(decoder, &decoder->last_names[read.is_defined]) : get_text(decoder);
    read.type = read.kind == IR_ROUTINE ? &any_function : get_type(decoder);
    expect(decoder, read.type && (read.name || read.kind != IR_ROUTINE));
    if (read.kind == IR_FIELD || read.kind == IR_LOCK_PARAM) {
        read.parent = get_type(decoder);
        read.bit_offset = get_size(decoder);
        expect(decoder, read.parent);
    }
    if (decoder->file || has_stored_site(&read))
        read.site = get_site(decoder);
    uint64_t routine_flags = decoder->file ? get_recorded_parts(decoder, &read) : 0;
    struct ir_function routine = {0};
    merge_flags(ROUTINE_FLAGS, &routine, routine_flags);
    struct ir_decl *decl = routine.is_inline_only ? keep_decl(&read) : unify_decl(decoder, &read);
    merge_flags(DECL_FLAGS, decl, flags);
    if (decl->function)
        merge_flags(ROUTINE_FLAGS, decl->function, routine_flags);
    if (decoder->file)
        learn_from_recording(decoder, decl, &read);
    else if (decl->function && !read.is_defined)
        decl->function->has_unseen_callers = true;
    if (decl->function && read.is_defined)
        decl->function->file = decoder->linker->file_count;
    return decl;
}

struct ir_decl *get_decl(struct decoder *decoder)
{
    uint32_t reference = get_below(decoder, FIRST_NUMBER + decoder->decls.count);
    expect(decoder, reference != REFERENCE_NULL);
    if (reference != REFERENCE_NEW)
        return decoder->decls.at[reference - FIRST_NUMBER];
    list_push(decoder->scratch, &decoder->decls, define_decl(decoder));
    return decoder->decls.at[decoder->decls.count - 1];
}

static bool is_well_formed(const struct term_node *parts)
{
    switch (parts->kind) {
    case TERM_PARAM:
    case TERM_VAR:
        return parts->number >= 0 && parts->number <= UINT32_MAX;
    case TERM_NAMED:
        return parts->left && parts->decl->name;
    case TERM_FIELD:
    case TERM_OUTER:
    case TERM_GHOST:
        return parts->left && parts->decl->parent;
    case TERM_INDEX:
        return parts->left && parts->right;
    case TERM_LOAD:
        return parts->left && parts->number >= 0;
    case TERM_OPERATOR:
        return parts->left && parts->number >= 0 && parts->number <= OP_APPLY &&
               !parts->right == (parts->number == OP_NOT);
    case TERM_EACH:
        return !parts->left == !parts->right;
    default:
        return true;
    }
}

static term build_term(const struct term_node *parts)
{
    switch (parts->kind) {
    case TERM_CONSTANT:
        return term_constant(parts->number);
    case TERM_PARAM:
        return term_param(parts->number);
    case TERM_RESULT:
        return term_result();
    case TERM_VAR:
        return term_var(parts->number, parts->left);
    case TERM_GLOBAL:
    case TERM_LOCAL:
        return term_address(parts->decl);
    default:
        return term_rebuild(parts, parts->left, parts->right);
    }
}

term get_term_or_null(struct decoder *decoder)
{
    uint32_t kind = get_below(decoder, decoder->file ? FIRST_REPEAT + decoder->terms.count
                                                     : SHORT_LEAF + 2 * LAST_DIGITS);
    if (kind >= SHORT_LEAF && !decoder->file)
        return (kind - SHORT_LEAF) % 2 ? term_constant((kind - SHORT_LEAF) / 2)
                                       : term_param((kind - SHORT_LEAF) / 2);
    if (kind >= FIRST_REPEAT)
        return decoder->terms.at[decoder->terms.count - 1 - (kind - FIRST_REPEAT)];
    if (!kind--)
        return NULL;
    struct term_layout layout = term_layouts[kind];
    struct term_node parts = {.kind = kind};
    expect(decoder, ++decoder->depth < DEEPEST);
    if (layout.has_decl)
        parts.decl = get_decl(decoder);
    else if (layout.has_number)
        parts.number = get_signed(decoder);
    if (layout.operands > 0)
        parts.left = get_term_or_null(decoder);
    if (layout.operands > 1)
        parts.right = get_term_or_null(decoder);
    decoder->depth--;
    expect(decoder, is_well_formed(&parts));
    term shape = build_term(&parts);
    expect(decoder, shape->weight <= HEAVIEST);
    if (decoder->body && (kind == TERM_VAR || kind == TERM_LOAD))
        expect(decoder, parts.number < decoder->body->vars.count);
    if (decoder->body && is_repeatable(kind))
        list_push(decoder->scratch, &decoder->terms, shape);
    return shape;
}

term get_term(struct decoder *decoder)
{
    term shape = get_term_or_null(decoder);
    expect(decoder, shape);
    return shape;
}

term_list get_terms(struct decoder *decoder, term (*get)(struct decoder *))
{
    term_list terms;
    get_list(decoder, &terms);
    list_each (shape, terms)
        *shape = get(decoder);
    return terms;
}

struct contract *get_contract(struct decoder *decoder)
{
    struct contract *contract = NEW(lasting(), struct contract);
    contract->no_analysis = get_below(decoder, 2);
    get_list(decoder, &contract->clauses);
    list_each (clause, contract->clauses) {
        clause->kind = get_below(decoder, CLAUSE_DESTROYS + 1);
        clause->mode = get_below(decoder, MODE_EITHER + 1);
        clause->site = get_site(decoder);
        clause->subject = get_term(decoder);
        clause->tested = get_term_or_null(decoder);
        if (clause->tested)
            clause->when = get_range(decoder);
    }
    return contract;
}

static struct lock_set get_lock_set(struct decoder *decoder)
{
    struct lock_set set = {.locks = get_terms(decoder, get_term)};
    if (set.locks.count)
        set.site = get_site(decoder);
    return set;
}

struct discipline *get_discipline(struct decoder *decoder)
{
    struct discipline *discipline = NEW(lasting(), struct discipline);
    merge_flags(DISCIPLINE_FLAGS, discipline, get_number(decoder));
    discipline->guards = get_lock_set(decoder);
    discipline->pointee_guards = get_lock_set(decoder);
    discipline->binding = get_lock_set(decoder);
    discipline->before = get_lock_set(decoder);
    discipline->after = get_lock_set(decoder);
    return discipline;
}
