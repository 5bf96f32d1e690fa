/* Writing a file's summary. Every byte costs the assembler time, so a step carries only the parts
   that it has, and names are kept only where a report may spell them. */
#include "format.h"
#include "../calls/pointers.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <string.h>

enum { USUAL_FUNCTION_SIZE = 128 };

static unsigned parts_of(const struct step *step, const struct step *previous)
{
#define OR_FLAG(name) || step->name
    bool has_flags = false STEP_FLAGS(OR_FLAG);
    bool is_skipped_alone =
        step->bypassed_from + 1 == step->position && step->bypassed_to == step->position + 1;
    uint32_t common = common_holds(step, previous);
    unsigned held = common == step->held.count && common == previous->held.count
                        ? PART_SAME_HELD
                        : PART_HELD | (common ? PART_SAME_HELD : 0);
    unsigned bypass = is_skipped_alone ? 0 : PART_BYPASS;
    return (step->arguments.count ? PART_ARGUMENTS : 0) | (step->result ? PART_RESULT : 0) |
           (step->held.count ? held : 0) | (step->in_loop ? PART_LOOP : 0) |
           (step->bypassed_from ? bypass : PART_UNAVOIDABLE) |
           (step->preconditions.count ? PART_PRECONDITIONS : 0) |
           (step->running.count || step->started ? PART_THREADS : 0) |
           (has_flags ? PART_FLAGS : 0) | (step->released.count ? PART_RELEASED : 0) |
           (step->orderings.count ? PART_ORDERINGS : 0);
}

static void put_bypass(struct encoder *encoder, const struct step *step)
{
    put_number(encoder, step->position - step->bypassed_from);
    put_number(encoder, step->bypassed_to - step->position);
}

static void put_held(struct encoder *encoder, const struct step *step, uint32_t common)
{
    if (common)
        put_number(encoder, common);
    put_number(encoder, step->held.count - common);
    for (const struct held_lock *held = step->held.at + common;
         held < step->held.at + step->held.count; held++) {
        put_number(encoder, held->mode * 2 + held->from_caller);
        put_site(encoder, held->site);
        put_term(encoder, held->lock, WITH_NAMES);
    }
}

static void put_preconditions(struct encoder *encoder, const struct step *step)
{
    put_number(encoder, step->preconditions.count);
    list_each (precondition, step->preconditions) {
        put_number(encoder, precondition->param);
        put_range(encoder, precondition->when);
    }
}

static void put_threads(struct encoder *encoder, const struct step *step)
{
    put_number(encoder, step->started);
    put_number(encoder, step->running.count);
    list_each (position, step->running)
        put_number(encoder, *position);
}

static void put_orderings(struct encoder *encoder, const struct step *step)
{
    put_number(encoder, step->orderings.count);
    list_each (known, step->orderings) {
        put_term(encoder, known->lesser, WITHOUT_NAMES);
        put_term(encoder, known->greater, WITHOUT_NAMES);
    }
}

static void put_step(struct encoder *encoder, const struct step *step, const struct step *previous)
{
    unsigned parts = parts_of(step, previous);
    bool is_short = step->kind == STEP_CALL && !step->mode && step->target->kind == TERM_GLOBAL;
    if (!is_short)
        put_number(encoder, step->kind * (MODE_EITHER + 1) + step->mode);
    put_number(encoder, is_short ? SHORT_CALL + parts : parts);
    put_signed(encoder, (int64_t)step->position - previous->position);
    put_site(encoder, step->site);
    if (is_short)
        put_decl(encoder, step->target->decl);
    else
        put_term(encoder, step->target, WITH_NAMES);
    if (parts & PART_ARGUMENTS)
        put_terms(encoder, step->arguments, step->held.count ? WITH_NAMES : WITHOUT_NAMES);
    if (parts & PART_RESULT)
        put_number(encoder, step->result);
    if (parts & PART_LOOP)
        put_number(encoder, step->position - step->loop_start);
    if (parts & PART_BYPASS)
        put_bypass(encoder, step);
    if (parts & PART_HELD)
        put_held(encoder, step, common_holds(step, previous));
    if (parts & PART_PRECONDITIONS)
        put_preconditions(encoder, step);
    if (parts & PART_THREADS)
        put_threads(encoder, step);
    if (parts & PART_FLAGS)
        put_flags(encoder, STEP_FLAGS, step);
    if (parts & PART_RELEASED)
        put_terms(encoder, step->released, WITHOUT_NAMES);
    if (parts & PART_ORDERINGS)
        put_orderings(encoder, step);
}

static void put_settings(struct encoder *encoder, const struct ir_function *function)
{
    put_number(encoder, function->settings.count);
    list_each (setting, function->settings) {
        put_number(encoder, setting->flavour * 2 + setting->is_attribute);
        put_term(encoder, setting->subject, WITHOUT_NAMES);
        put_term(encoder, setting->value, WITHOUT_NAMES);
    }
}

static void put_function(struct encoder *encoder, const struct ir_function *function)
{
    const struct routine_summary *summary = function->summary;
    bool is_plain = !function->is_address_taken && !function->runs_unseen &&
                    !function->settings.count && !summary->merges.count;
    put_number(encoder, is_plain ? RECORD_PLAIN_FUNCTION : RECORD_FUNCTION);
    put_decl(encoder, function->decl);
    if (!is_plain)
        put_flags(encoder, FUNCTION_FLAGS, function);
    put_number(encoder, summary->steps.count);
    const struct step *previous = &(struct step){0};
    list_each (step, summary->steps) {
        put_step(encoder, step, previous);
        previous = step;
    }
    if (is_plain)
        return;
    put_settings(encoder, function);
    put_number(encoder, summary->merges.count);
    list_each (merge, summary->merges) {
        put_number(encoder, merge->var);
        put_number(encoder, merge->block);
        put_terms(encoder, merge->values, WITHOUT_NAMES);
    }
}

static void put_initializer(struct encoder *encoder, const struct ir_initializer *initializer)
{
    if (initializer->value->traits != HAS_GLOBAL || !may_lead_to_code_or_lock(initializer->value))
        return;
    put_number(encoder, RECORD_INITIALIZER);
    put_term(encoder, initializer->address, WITHOUT_NAMES);
    put_term(encoder, initializer->value, WITHOUT_NAMES);
}

/* What is said of a lock matters even if this file never takes it. */
static void put_if_notable(struct encoder *encoder, struct ir_decl *decl)
{
    const struct discipline *discipline = decl->discipline;
    if (decl->is_recursive || decl->prefers_writers ||
        (discipline && (discipline->before.locks.count || discipline->after.locks.count ||
                        discipline->reentrant || discipline->ordered))) {
        put_number(encoder, RECORD_MENTION);
        put_decl(encoder, decl);
    }
}

/* What a static function requires is in its steps, and no other file is told of it. */
static bool matters_elsewhere(const struct ir_decl *routine)
{
    list_each (clause, routine->contract->clauses)
        if (clause->kind != CLAUSE_REQUIRES)
            return true;
    return routine->is_public || routine->contract->no_analysis;
}

void put_description(struct encoder *encoder, struct ir_decl *decl)
{
    if (decl->contract &&
        (encoder->recording || (decl->kind == IR_ROUTINE && matters_elsewhere(decl)))) {
        put_number(encoder, RECORD_CONTRACT);
        put_decl(encoder, decl);
        put_contract(encoder, decl->contract);
    }
    if (decl->discipline &&
        (encoder->recording || decl->kind == IR_FIELD || decl->kind == IR_GLOBAL)) {
        put_number(encoder, RECORD_DISCIPLINE);
        put_decl(encoder, decl);
        put_discipline(encoder, decl->discipline);
    }
}

static void set_word(unsigned char *at, uint32_t word)
{
    for (int i = 0; i < WORD_SIZE; i++)
        at[i] = word >> 8 * i;
}

uint32_t checksum_of(uint32_t version, const unsigned char *records, uint32_t length)
{
    return version == 1 ? xcrc32(records, (int)length, UINT32_MAX)
                        : iterative_hash(records, length, 0);
}

void seal_summary(unsigned char *header, uint32_t length)
{
    memcpy(header, FORMAT_MAGIC, WORD_SIZE);
    set_word(header + VERSION_AT, STORE_VERSION);
    set_word(header + LENGTH_AT, length);
    set_word(header + CHECKSUM_AT, checksum_of(STORE_VERSION, header + STORE_HEADER_SIZE, length));
}

struct encoder start_encoding(struct arena *arena, struct ir_unit *unit,
                              const char *(*rename)(const char *file))
{
    static uint32_t runs;
    struct encoder encoder = {.arena = arena,
                              .run = ++runs,
                              .unit = unit,
                              .rename = rename,
                              .texts.numbers = map_new_by_text(arena)};
    encoder.bytes.capacity = STORE_HEADER_SIZE + USUAL_FUNCTION_SIZE * unit->functions.count;
    encoder.bytes.at = arena_take(arena, encoder.bytes.capacity);
    while (encoder.bytes.count < STORE_HEADER_SIZE)
        put_number(&encoder, 0);
    return encoder;
}

struct bytes finish_encoding(struct encoder *encoder)
{
    seal_summary(encoder->bytes.at, encoder->bytes.count - STORE_HEADER_SIZE);
    list_push(encoder->arena, &encoder->bytes, '\0');
    return (struct bytes){encoder->bytes.at, encoder->bytes.count - 1};
}

static void put_escape(struct encoder *encoder, const struct ir_escape *escape)
{
    put_number(encoder, RECORD_ESCAPE);
    put_number(encoder, escape->kind);
    put_site(encoder, escape->site);
    (escape->site ? put_text : put_file)(encoder, escape->text);
}

struct bytes store_write(struct arena *arena, struct ir_unit *unit,
                         const char *(*rename)(const char *file))
{
    struct encoder encoder = start_encoding(arena, unit, rename);
    list_each (function, unit->functions)
        if ((*function)->decl->is_public || (*function)->summary->steps.count ||
            (*function)->summary->excludes)
            put_function(&encoder, *function);
    list_each (initializer, unit->initializers)
        put_initializer(&encoder, initializer);
    list_each (decl, unit->annotated)
        put_if_notable(&encoder, *decl);
    list_each (decl, unit->special_locks)
        put_if_notable(&encoder, *decl);
    if (!unit->is_strict)
        put_escape(&encoder, &(struct ir_escape){ESCAPE_NOT_STRICT, 0, unit->name});
    list_each (escape, unit->escapes)
        put_escape(&encoder, escape);
    /* Each description may mention further declarations that have one. */
    for (uint32_t i = 0; i < encoder.described.count; i++)
        put_description(&encoder, encoder.described.at[i]);
    return finish_encoding(&encoder);
}
