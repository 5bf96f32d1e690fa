/* Spelling numbers, places, types, declarations, terms and contracts as bytes. decode.c is the
   mirror of this file, function for function. */
#include "format.h"
#include "../calls/pointers.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <string.h>

static OUT_OF_LINE void grow(struct encoder *encoder, size_t size)
{
    __typeof__(encoder->bytes) *bytes = &encoder->bytes;
    while (bytes->count + size > bytes->capacity)
        bytes->at = list_grow(encoder->arena, bytes->at, bytes->capacity, &bytes->capacity, 1);
}

/* Where the next SIZE bytes go, at most. */
static inline unsigned char *room_for(struct encoder *encoder, size_t size)
{
    __typeof__(encoder->bytes) *bytes = &encoder->bytes;
    if (bytes->count + size > bytes->capacity)
        grow(encoder, size);
    return bytes->at + bytes->count;
}

void put_long_number(struct encoder *encoder, uint64_t number)
{
    unsigned char *at = room_for(encoder, LONGEST_NUMBER);
    for (; number >= LAST_DIGITS; number >>= DIGIT_BITS)
        *at++ = DIGIT_ZERO + number % DIGITS;
    *at++ = LAST_DIGIT_ZERO + number;
    encoder->bytes.count = at - encoder->bytes.at;
}

/* STORED may be null. True if the thing's definition must follow. */
static inline bool put_reference(struct encoder *encoder, const struct stored_as *stored)
{
    bool is_new = stored && stored->run != encoder->run;
    put_number(encoder, !stored ? REFERENCE_NULL : is_new ? REFERENCE_NEW : stored->number);
    return is_new;
}

static void end_definition(const struct encoder *encoder, struct stored_as *stored, uint32_t *count)
{
    *stored = (struct stored_as){encoder->run, FIRST_NUMBER + (*count)++};
}

static void spell_text(struct encoder *encoder, const char *text)
{
    size_t length = strlen(text);
    put_number(encoder, length);
    memcpy(room_for(encoder, length), text, length);
    encoder->bytes.count += length;
}

static void put_text_as(struct encoder *encoder, const char *text,
                        const char *(*rename)(const char *))
{
    void **slot = text ? map_slot(encoder->texts.numbers, text) : NULL;
    put_number(encoder, !slot ? REFERENCE_NULL : *slot ? (uintptr_t)*slot : REFERENCE_NEW);
    if (!slot || *slot)
        return;
    spell_text(encoder, rename ? rename(text) : text);
    *slot = (void *)(FIRST_NUMBER + encoder->texts.count++);
}

static void put_name(struct encoder *encoder, const char *name, const char **last)
{
    size_t alike = 0;
    while (*last && alike < LAST_DIGITS && name[alike] && name[alike] == (*last)[alike])
        alike++;
    put_number(encoder, alike);
    spell_text(encoder, name + alike);
    *last = name;
}

void put_text(struct encoder *encoder, const char *text)
{
    put_text_as(encoder, text, NULL);
}

void put_file(struct encoder *encoder, const char *file)
{
    put_text_as(encoder, file, encoder->rename);
}

/* The column is doubled, and odd if the file is another than the last. */
void put_site(struct encoder *encoder, site_id site)
{
    struct located *known = &encoder->located[site % COUNT_OF(encoder->located)];
    if (known->site != site)
        *known = (struct located){site, site ? encoder->unit->locate(site) : (struct place){0}};
    struct place place = known->place;
    bool is_elsewhere = place.file != encoder->last.file;
    put_number(encoder, (uint64_t)place.column * 2 + is_elsewhere);
    if (is_elsewhere)
        put_file(encoder, place.file);
    put_signed(encoder, (int64_t)place.line - encoder->last.line);
    encoder->last = place;
}

void put_range(struct encoder *encoder, struct range range)
{
    bool has_low = range.low != INT64_MIN, has_high = range.high != INT64_MAX;
    put_number(encoder,
               range.outside * RANGE_OUTSIDE | has_low * RANGE_HAS_LOW | has_high * RANGE_HAS_HIGH);
    if (has_low)
        put_signed(encoder, range.low);
    if (has_high)
        put_signed(encoder, range.high);
}

static void note_interface(struct ir_decl *decl)
{
    if (!decl->is_public || decl->in_system_header)
        return;
    decl_list parts = decl->function ? type_members(decl->type) : (decl_list){0};
    for (uint32_t i = 0; i <= parts.count; i++) {
        struct ir_type *type = i < parts.count ? parts.at[i]->type : decl->type;
        while (type->kind == IR_POINTER || type->kind == IR_ARRAY || type->kind == IR_FUNCTION)
            type = type_target(type);
        type->is_in_interface = true;
    }
}

static bool is_in_interface(struct encoder *encoder, struct ir_type *record)
{
    if (!encoder->knows_interface) {
        encoder->knows_interface = true;
        list_each (global, encoder->unit->globals)
            note_interface(*global);
        list_each (function, encoder->unit->functions) {
            note_interface((*function)->decl);
            list_each (routine, (*function)->mentions)
                note_interface(*routine);
        }
    }
    return record->is_in_interface;
}

/* What tells a struct from others of its tag: its fields; and where it is defined, if it has no
   name or is of the source file itself. Even so it is shared if it is the type of something public.
 */
static void put_identity(struct encoder *encoder, struct ir_type *record)
{
    uint32_t layout = 0;
    decl_list members = type_members(record);
    list_each (member, members)
        layout = layout * 31 + ((*member)->name ? htab_hash_string((*member)->name) : 0) +
                 (uint32_t)(*member)->bit_offset;
    struct place place = encoder->unit->locate(record->site);
    bool is_placed = place.file && (!record->name || strcmp(place.file, encoder->unit->name) == 0);
    bool is_shared = !is_placed || (record->name && is_in_interface(encoder, record));
    uint32_t where = is_placed ? htab_hash_string(lbasename(place.file)) * 31 + place.line : 0;
    put_number(encoder, layout);
    put_number(encoder, (uint64_t)where * 2 + is_shared);
}

void put_type(struct encoder *encoder, struct ir_type *type)
{
    if (!put_reference(encoder, type ? &type->stored_as : NULL))
        return;
    put_number(encoder, type->kind);
    put_number(encoder, type->lock);
    put_flags(encoder, TYPE_FLAGS, type);
    put_text(encoder, type->name);
    put_number(encoder, type->size);
    put_text(encoder, type->alias ? type->alias->name : NULL);
    if (encoder->recording && (type->alias || type->kind == IR_FUNCTION || type_is_record(type)))
        list_push(encoder->arena, &encoder->outlined, type);
    if (type->kind == IR_POINTER || type->kind == IR_ARRAY) {
        put_type(encoder, type_target(type));
    } else if (type_is_record(type)) {
        /* Of a struct's fields, only a lock that it wraps comes with it. */
        bool is_wrapper = !type_is_lock(type) && is_lock_storage(type);
        put_identity(encoder, type);
        put_type(encoder, is_wrapper ? type_members(type).at[0]->type : NULL);
    }
    end_definition(encoder, &type->stored_as, &encoder->type_count);
}

static void put_recorded_parts(struct encoder *encoder, struct ir_decl *decl)
{
    if (decl->annotations)
        encoder->recording->read_annotations(decl);
    if (decl->kind == IR_ROUTINE) {
        put_flags(encoder, ROUTINE_FLAGS, decl->function);
        put_type(encoder, decl->type);
    } else {
        put_signed(encoder, decl->kind == IR_FIELD ? decl->bit_size : decl->number);
    }
}

static OUT_OF_LINE void define_decl(struct encoder *encoder, struct ir_decl *decl)
{
    /* Many files may have the body of one `extern inline`. Each keeps its own, as of a static. */
    struct ir_decl stored = *decl;
    if (!encoder->recording && decl->kind == IR_ROUTINE && decl->function->is_inline_only) {
        stored.is_public = false;
        stored.is_defined = true;
    }
    if (decl->kind == IR_ROUTINE) {
        put_flags_after(encoder, SHORT_ROUTINE, DECL_FLAGS, &stored);
        put_name(encoder, decl->name, &encoder->last_names[stored.is_defined]);
    } else {
        put_number(encoder, decl->kind);
        put_flags(encoder, DECL_FLAGS, &stored);
        put_text(encoder, decl->name);
        put_type(encoder, decl->type);
    }
    if (decl->kind == IR_FIELD || decl->kind == IR_LOCK_PARAM) {
        put_type(encoder, decl->parent);
        put_number(encoder, decl->bit_offset);
    }
    if (encoder->recording || has_stored_site(&stored))
        put_site(encoder, decl->site);
    if (encoder->recording)
        put_recorded_parts(encoder, decl);
    if (decl->contract || decl->discipline)
        list_push(encoder->arena, &encoder->described, decl);
    end_definition(encoder, &decl->stored_as, &encoder->decl_count);
}

void put_decl(struct encoder *encoder, struct ir_decl *decl)
{
    if (put_reference(encoder, decl ? &decl->stored_as : NULL))
        define_decl(encoder, decl);
}

/* A term is its kind plus one, or zero for null; then its number or declaration, and operands. */
void put_term(struct encoder *encoder, term shape, enum naming naming)
{
    while (shape && shape->kind == TERM_NAMED && (naming == WITHOUT_NAMES || !shape->decl->name))
        shape = shape->left;
    if (shape && shape->kind <= TERM_PARAM && (uint64_t)shape->number < LAST_DIGITS &&
        !encoder->recording) {
        put_number(encoder, SHORT_LEAF + 2 * shape->number + (shape->kind == TERM_CONSTANT));
        return;
    }
    void **slot = shape && encoder->terms.numbers && is_repeatable(shape->kind)
                      ? map_slot(encoder->terms.numbers, shape)
                      : NULL;
    if (slot && *slot) {
        put_number(encoder, FIRST_REPEAT + encoder->terms.count - (uintptr_t)*slot);
        return;
    }
    put_number(encoder, shape ? shape->kind + 1 : 0);
    if (!shape)
        return;
    struct term_layout layout = term_layouts[shape->kind];
    if (layout.has_decl)
        put_decl(encoder, shape->decl);
    else if (layout.has_number)
        put_signed(encoder, shape->number);
    if (layout.operands > 0)
        put_term(encoder, shape->left, naming);
    if (layout.operands > 1)
        put_term(encoder, shape->right, naming);
    if (slot)
        *slot = (void *)++encoder->terms.count;
}

void put_terms(struct encoder *encoder, term_list terms, enum naming naming)
{
    put_number(encoder, terms.count);
    list_each (shape, terms)
        put_term(encoder, *shape, naming);
}

void put_contract(struct encoder *encoder, const struct contract *contract)
{
    put_number(encoder, contract->no_analysis);
    put_number(encoder, contract->clauses.count);
    list_each (clause, contract->clauses) {
        put_number(encoder, clause->kind);
        put_number(encoder, clause->mode);
        put_site(encoder, clause->site);
        put_term(encoder, clause->subject, WITH_NAMES);
        put_term(encoder, clause->tested, WITHOUT_NAMES);
        if (clause->tested)
            put_range(encoder, clause->when);
    }
}

static void put_lock_set(struct encoder *encoder, struct lock_set set)
{
    put_terms(encoder, set.locks, WITH_NAMES);
    if (set.locks.count)
        put_site(encoder, set.site);
}

void put_discipline(struct encoder *encoder, const struct discipline *discipline)
{
    put_flags(encoder, DISCIPLINE_FLAGS, discipline);
    put_lock_set(encoder, discipline->guards);
    put_lock_set(encoder, discipline->pointee_guards);
    put_lock_set(encoder, discipline->binding);
    put_lock_set(encoder, discipline->before);
    put_lock_set(encoder, discipline->after);
}
