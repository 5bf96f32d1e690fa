/* Reading the summaries of many files into one unit. */
#include "format.h"

#include <libiberty/libiberty.h>
#include <libiberty/hashtab.h>
#include <limits.h>
#include <string.h>

struct linker *linker_new(site_id (*site_at)(const char *file, uint32_t line, uint32_t column),
                          struct place (*locate)(site_id site))
{
    struct linker linker = {
        .unit = {.name = "", .locate = locate},
        .site_at = site_at,
        .texts = map_new_by_text(lasting()),
        .types = map_new_by_bytes(lasting(), 6 * sizeof(uint64_t)),
        .fields = map_new_by_bytes(lasting(), 3 * sizeof(uint64_t)),
        .routines = map_new_by_text(lasting()),
        .globals = map_new_by_text(lasting()),
        .summaries = map_new_by_bytes(lasting(), 3 * sizeof(uint32_t)),
    };
    return arena_copy(lasting(), &linker, sizeof linker);
}

static uint32_t get_word(struct decoder *decoder)
{
    return get_below(decoder, UINT64_C(1) << 32);
}

static void get_bypass(struct decoder *decoder, struct step *step, bool is_stored)
{
    step->bypassed_from = step->position - (is_stored ? get_word(decoder) : 1);
    step->bypassed_to = step->position + (is_stored ? get_word(decoder) : 1);
}

static void get_held(struct decoder *decoder, struct step *step)
{
    for (uint32_t left = get_count(decoder); left; left--) {
        struct held_lock *held = list_append(lasting(), &step->held);
        uint32_t how = get_below(decoder, 2 * (MODE_EITHER + 1));
        *held = (struct held_lock){.mode = how / 2, .from_caller = how % 2};
        held->site = get_site(decoder);
        held->lock = get_term(decoder);
    }
}

static void get_preconditions(struct decoder *decoder, struct step *step)
{
    get_list(decoder, &step->preconditions);
    list_each (precondition, step->preconditions) {
        precondition->param = get_word(decoder);
        precondition->when = get_range(decoder);
    }
}

static void get_threads(struct decoder *decoder, struct step *step)
{
    step->started = get_word(decoder);
    get_list(decoder, &step->running);
    list_each (position, step->running)
        *position = get_word(decoder);
}

static void get_orderings(struct decoder *decoder, struct step *step)
{
    get_list(decoder, &step->orderings);
    list_each (known, step->orderings) {
        known->lesser = get_term(decoder);
        known->greater = get_term(decoder);
    }
}

static term get_callee(struct decoder *decoder)
{
    struct ir_decl *callee = get_decl(decoder);
    expect(decoder, callee->kind == IR_ROUTINE || callee->kind == IR_GLOBAL);
    return term_address(callee);
}

static void get_step(struct decoder *decoder, struct step *step, const struct step *previous)
{
    uint32_t how = get_word(decoder);
    bool is_short = how >= SHORT_CALL;
    uint32_t parts = is_short ? how - SHORT_CALL : get_word(decoder);
    step->kind = is_short ? STEP_CALL : how / (MODE_EITHER + 1);
    step->mode = is_short ? 0 : how % (MODE_EITHER + 1);
    step->position = previous->position + (uint32_t)get_signed(decoder);
    step->site = decoder->last_site = get_site(decoder);
    step->target = is_short ? get_callee(decoder) : get_term_or_null(decoder);
    if (parts & PART_ARGUMENTS)
        step->arguments = get_terms(decoder, get_term_or_null);
    if (parts & PART_RESULT)
        step->result = get_word(decoder);
    step->in_loop = parts & PART_LOOP;
    step->loop_start = step->position - (step->in_loop ? get_word(decoder) : 0);
    if (!(parts & PART_UNAVOIDABLE))
        get_bypass(decoder, step, parts & PART_BYPASS);
    if (parts & PART_SAME_HELD)
        inherit_holds(step, previous,
                      parts & PART_HELD ? get_below(decoder, previous->held.count + 1)
                                        : previous->held.count);
    if (parts & PART_HELD)
        get_held(decoder, step);
    if (parts & PART_PRECONDITIONS)
        get_preconditions(decoder, step);
    if (parts & PART_THREADS)
        get_threads(decoder, step);
    if (parts & PART_FLAGS)
        merge_flags(STEP_FLAGS, step, get_number(decoder));
    if (parts & PART_RELEASED)
        step->released = get_terms(decoder, get_term);
    if (parts & PART_ORDERINGS)
        get_orderings(decoder, step);
    expect(decoder, step->target || step->kind == STEP_RETURN || step->kind == STEP_JOIN);
    expect(decoder, step->kind != STEP_STORE || step->arguments.count);
}

static void get_settings(struct decoder *decoder, struct ir_function *function)
{
    get_list(decoder, &function->settings);
    list_each (setting, function->settings) {
        uint32_t how = get_below(decoder, 2 * (FLAVOUR_PREFERS_WRITERS + 1));
        setting->flavour = how / 2;
        setting->is_attribute = how % 2;
        setting->subject = get_term(decoder);
        setting->value = get_term(decoder);
    }
}

static struct ir_function *get_steps(struct decoder *decoder, bool has_flags)
{
    struct ir_function *function = get_decl(decoder)->function;
    expect(decoder, function && !function->summary && !function->body);
    merge_flags(FUNCTION_FLAGS, function, has_flags ? get_number(decoder) : 0);
    struct routine_summary *summary = function->summary = NEW(lasting(), struct routine_summary);
    const struct step *previous = &(struct step){0};
    get_list(decoder, &summary->steps);
    list_each (step, summary->steps) {
        get_step(decoder, step, previous);
        previous = step;
    }
    list_push(lasting(), &decoder->linker->unit.functions, function);
    return function;
}

static void get_plain_function(struct decoder *decoder)
{
    get_steps(decoder, false);
}

static void get_function(struct decoder *decoder)
{
    struct ir_function *function = get_steps(decoder, true);
    struct routine_summary *summary = function->summary;
    get_settings(decoder, function);
    get_list(decoder, &summary->merges);
    list_each (merge, summary->merges) {
        merge->var = get_word(decoder);
        merge->block = get_word(decoder);
        merge->values = get_terms(decoder, get_term);
    }
}

/* The unit has the definition's contract; a mere declaration's is kept to compare with it. */
static void get_contract_record(struct decoder *decoder)
{
    struct ir_decl *routine = get_decl(decoder);
    struct contract *contract = get_contract(decoder);
    struct declaration *declaration = map_get(decoder->declarations, routine);
    if (declaration)
        declaration->contract = contract;
    else
        routine->contract = contract;
}

static bool has_lock(struct lock_set set, term lock)
{
    list_each (known, set.locks)
        if (term_same(*known, lock))
            return true;
    return false;
}

static void merge_lock_sets(struct lock_set *into, struct lock_set more)
{
    if (!into->locks.count)
        into->site = more.site;
    list_each (lock, more.locks)
        if (!has_lock(*into, *lock))
            list_push(lasting(), &into->locks, *lock);
}

/* What any file declares of a variable or field holds for all. */
static void get_discipline_record(struct decoder *decoder)
{
    struct ir_decl *decl = get_decl(decoder);
    struct discipline *read = get_discipline(decoder), *known = decl->discipline;
    if (!known) {
        decl->discipline = read;
        list_push(lasting(), &decoder->linker->unit.annotated, decl);
        return;
    }
#define MERGE_FLAG(name) known->name |= read->name;
    DISCIPLINE_FLAGS(MERGE_FLAG)
    merge_lock_sets(&known->guards, read->guards);
    merge_lock_sets(&known->pointee_guards, read->pointee_guards);
    if (!known->binding.locks.count)
        known->binding = read->binding;
    merge_lock_sets(&known->before, read->before);
    merge_lock_sets(&known->after, read->after);
}

static void get_initializer(struct decoder *decoder)
{
    struct ir_initializer initializer = {.address = get_term(decoder)};
    initializer.value = get_term(decoder);
    list_push(lasting(), &decoder->linker->unit.initializers, initializer);
}

static void get_mention(struct decoder *decoder)
{
    struct ir_decl *decl = get_decl(decoder);
    if (decl->kind == IR_TYPEDEF)
        list_push(lasting(), &decoder->linker->unit.annotated, decl);
}

static void get_escape(struct decoder *decoder)
{
    struct ir_escape escape = {.kind = get_below(decoder, ESCAPE_COUNT)};
    escape.site = get_site(decoder);
    escape.text = get_text(decoder);
    expect(decoder, escape.text);
    list_push(lasting(), &decoder->linker->unit.escapes, escape);
}

static bool get_records(struct decoder *decoder)
{
    static void (*const readers[RECORD_COUNT])(struct decoder *) = {
        [RECORD_FUNCTION] = get_function,
        [RECORD_PLAIN_FUNCTION] = get_plain_function,
        [RECORD_CONTRACT] = get_contract_record,
        [RECORD_DISCIPLINE] = get_discipline_record,
        [RECORD_INITIALIZER] = get_initializer,
        [RECORD_MENTION] = get_mention,
        [RECORD_ESCAPE] = get_escape,
        [RECORD_RECORDING] = get_recording,
        [RECORD_BODY] = get_body,
        [RECORD_VARIABLES] = get_variables,
        [RECORD_TYPE] = get_type_insides,
        [RECORD_FINDING] = get_finding,
    };
    if (setjmp(decoder->failure))
        return false;
    while (decoder->at < decoder->end)
        readers[get_below(decoder, RECORD_COUNT)](decoder);
    return true;
}

/* A file that is met twice, in a library and in a program, is read once. */
static bool add_summary(struct linker *linker, const unsigned char *records, uint32_t length,
                        uint32_t checksum)
{
    void **seen = map_slot(linker->summaries,
                           (uint32_t[]){length, checksum, iterative_hash(records, length, 0)});
    if (*seen)
        return true;
    *seen = linker;
    linker->file_count++;
    struct decoder decoder = {
        .linker = linker, .scratch = arena_new(), .at = records, .end = records + length};
    decoder.declarations = map_new(decoder.scratch);
    bool is_sound = get_records(&decoder);
    arena_free(decoder.scratch);
    return is_sound;
}

static uint32_t word_at(const unsigned char *at)
{
    return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

const char *linker_add(struct linker *linker, struct bytes section)
{
    for (const unsigned char *at = section.at, *end = at + section.size; at < end;) {
        if (!*at) { /* The linker's padding. */
            at++;
            continue;
        }
        if (end - at < STORE_HEADER_SIZE)
            return "its summary is truncated";
        if (memcmp(at, FORMAT_MAGIC, WORD_SIZE) != 0)
            return "its summary is corrupt";
        uint32_t version = word_at(at + VERSION_AT), length = word_at(at + LENGTH_AT);
        if (version < OLDEST_STORE_VERSION || version > STORE_VERSION)
            return text_format(
                "its summary has format version %u, and this racetype reads up to version %d; %s",
                version, STORE_VERSION,
                version > STORE_VERSION ? "use a newer racetype" : "compile it again");
        const unsigned char *records = at + STORE_HEADER_SIZE;
        if (length > (size_t)(end - records) || length > INT_MAX)
            return "its summary is truncated";
        uint32_t checksum = checksum_of(version, records, length);
        if (word_at(at + CHECKSUM_AT) != checksum ||
            !add_summary(linker, records, length, checksum))
            return "its summary is corrupt";
        at = records + length;
    }
    return NULL;
}

bool linker_defines(struct linker *linker, const char *name)
{
    const struct ir_decl *routine = map_get(linker->routines, name);
    return routine && (routine->function->summary || routine->function->body);
}

struct ir_unit *linker_unit(struct linker *linker)
{
    return &linker->unit;
}
