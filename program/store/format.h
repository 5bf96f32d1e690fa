/* The stored format, and the two halves that know how its parts are spelt: encode.c and decode.c.
   store_write.c and store_read.c put those parts together into records.

   A summary is a header and then records. Numbers are zigzagged if signed. Texts, types
   and declarations are defined where they are first used, and numbered as their definitions end,
   so nothing can refer to itself. What is recursive, such as a contract, is a record of its own. */
#ifndef RACETYPE_FORMAT_H
#define RACETYPE_FORMAT_H

#include "store.h"
#include "summary.h"

#include <setjmp.h>

/* The magic, then three little-endian words: the version, and the records' length and checksum. */
#define FORMAT_MAGIC "RTYP"
enum { WORD_SIZE = 4, VERSION_AT = 4, LENGTH_AT = 8, CHECKSUM_AT = 12 };
uint32_t checksum_of(uint32_t version, const unsigned char *records, uint32_t length);
/* Fills in HEADER, for the LENGTH bytes of records that follow it. */
void seal_summary(unsigned char *header, uint32_t length);

/* A number is written in printable characters, which cost the assembler half of what escapes do:
   any lower digits, in base 32 and the lowest first, and then a last one. */
enum {
    LAST_DIGIT_ZERO = '#',
    LAST_DIGITS = '\\' - '#',
    DIGIT_ZERO = ']',
    DIGIT_BITS = 5,
    DIGITS = 1 << DIGIT_BITS
};
enum { LONGEST_NUMBER = 64 / DIGIT_BITS + 1 };

enum record {
    RECORD_FUNCTION,
    RECORD_CONTRACT,
    RECORD_DISCIPLINE,
    RECORD_INITIALIZER,
    RECORD_MENTION,
    RECORD_ESCAPE,
    /* Only in a recording, which has bodies in place of steps. The first of them opens it. */
    RECORD_RECORDING,
    RECORD_BODY,
    RECORD_VARIABLES,
    RECORD_TYPE,
    RECORD_FINDING,
    RECORD_PLAIN_FUNCTION, /* With no flags, settings or merges. */
    RECORD_COUNT
};

/* A reference is one of these, or FIRST_NUMBER plus the number of an earlier definition. */
enum { REFERENCE_NULL, REFERENCE_NEW, FIRST_NUMBER };

/* The flags of each thing, in the order of their bits, the commonest first. */
#define TYPE_FLAGS(flag)                                                                           \
    flag(is_tagged) flag(target_is_const) flag(is_reentrant) flag(is_shared) flag(is_confined)     \
        flag(target_is_atomic)
#define DECL_FLAGS(flag)                                                                           \
    flag(is_public) flag(is_defined) flag(in_system_header) flag(is_const) flag(is_atomic)         \
        flag(is_thread_local) flag(is_bit_field) flag(is_recursive) flag(prefers_writers)
#define FUNCTION_FLAGS(flag) flag(is_address_taken) flag(runs_unseen)
#define DISCIPLINE_FLAGS(flag) flag(any_lock) flag(readonly) flag(reentrant) flag(ordered)
#define ROUTINE_FLAGS(flag) flag(is_pure) flag(allocates) flag(is_inline_only)
#define INSN_FLAGS(flag) flag(is_unchecked) flag(is_atomic) flag(is_volatile)
#define STEP_FLAGS(flag)                                                                           \
    flag(is_unchecked) flag(is_callback) flag(is_fatal) flag(is_repeated) flag(is_atomic)          \
        flag(is_private)

/* Gather the flags of SOURCE into BITS, and add those in BITS to TARGET. */
#define PACK_FLAG(name) bits |= (uint64_t)source->name << place++;
#define UNPACK_FLAG(name) target->name |= bits & 1, bits >>= 1;
#define put_flags(encoder, FLAGS, object) put_flags_after(encoder, 0, FLAGS, object)
#define put_flags_after(encoder, first, FLAGS, object)                                             \
    do {                                                                                           \
        const __typeof__(*(object)) *source = object;                                              \
        uint64_t bits = 0, place = 0;                                                              \
        FLAGS(PACK_FLAG) put_number(encoder, (first) + bits);                                      \
    } while (0)
#define merge_flags(FLAGS, object, packed)                                                         \
    do {                                                                                           \
        __typeof__(object) target = object;                                                        \
        uint64_t bits = packed;                                                                    \
        FLAGS(UNPACK_FLAG)                                                                         \
    } while (0)

static const struct term_layout {
    bool has_decl, has_number;
    uint8_t operands;
} term_layouts[] = {
    [TERM_CONSTANT] = {false, true, 0}, [TERM_PARAM] = {false, true, 0},
    [TERM_RESULT] = {false, false, 0},  [TERM_VAR] = {false, true, 1},
    [TERM_GLOBAL] = {true, false, 0},   [TERM_LOCAL] = {true, false, 0},
    [TERM_NAMED] = {true, false, 1},    [TERM_FIELD] = {true, false, 1},
    [TERM_INDEX] = {false, true, 2},    [TERM_OUTER] = {true, false, 1},
    [TERM_LOAD] = {false, true, 2},     [TERM_OPERATOR] = {false, true, 2},
    [TERM_EACH] = {false, false, 2},    [TERM_GHOST] = {true, false, 1},
};

/* Bodies use each value many times. In a recording, a term of these kinds is spelt once, and is
   then FIRST_REPEAT plus the number of such terms spelt since. */
enum { FIRST_REPEAT = COUNT_OF(term_layouts) + 1 };
static inline bool is_repeatable(enum term_kind kind)
{
    return kind == TERM_NAMED || kind == TERM_LOAD || kind == TERM_OPERATOR;
}

/* No report points at the declaration of a function that is defined elsewhere, or of a local
   pointer or number. */
static inline bool has_stored_site(const struct ir_decl *decl)
{
    if (decl->kind == IR_LOCAL)
        return decl->type->kind != IR_POINTER && decl->type->kind != IR_SCALAR;
    return decl->kind == IR_ROUTINE ? decl->is_defined : decl->kind != IR_PARAM;
}

enum { RANGE_OUTSIDE = 1, RANGE_HAS_LOW = 2, RANGE_HAS_HIGH = 4 };

/* Short forms of what is commonest. A call by name is SHORT_CALL plus its parts, in place of its
   kind and mode, and has a declaration for its target. A function is SHORT_ROUTINE plus its flags,
   in place of its kind; then come how much of its name is like the last such function's, and the
   rest. Outside recordings, the term SHORT_LEAF + 2N is parameter N, and the next is the constant
   N. */
enum {
    SHORT_CALL = (STEP_WRITE + 1) * (MODE_EITHER + 1),
    SHORT_ROUTINE = IR_LOCK_PARAM + 1,
    SHORT_LEAF = FIRST_REPEAT
};

/* The parts of a step that are often absent. */
enum step_part {
    PART_ARGUMENTS = 1,
    PART_RESULT = 2,
    PART_SAME_HELD =
        4, /* As at the step before. With PART_HELD, only so many of them, and then others. */
    PART_UNAVOIDABLE = 8,
    PART_LOOP = 16,
    PART_FLAGS = 32,
    PART_PRECONDITIONS = 64,
    PART_HELD = 128,
    PART_BYPASS = 256, /* Without it, a step is unavoidable or has a jump just around it. */
    PART_THREADS = 512,
    PART_RELEASED = 1024,
    PART_ORDERINGS = 2048,
};

struct numbering {
    struct map *numbers;
    uintptr_t count;
};

struct encoder {
    struct arena *arena;
    struct ir_unit *unit;
    const char *(*rename)(const char *file);
    LIST(unsigned char) bytes;
    uint32_t run;
    struct numbering texts;
    const char *last_names[2]; /* Of functions: one that is declared, and one that is defined. */
    uint32_t type_count, decl_count;
    decl_list described;  /* The declarations written so far that have a contract or discipline. */
    bool knows_interface; /* The structs that public functions and variables use are marked. */
    struct place last;
    struct located {
        site_id site;
        struct place place;
    } located[31]; /* Where a lock was taken is written for each step under it. */

    const struct recording *recording; /* Null for a summary. */
    struct numbering terms;            /* Of one body; without a map outside of any. */
    LIST(struct ir_type *) outlined;   /* The types written so far whose insides are to follow. */
};

struct encoder start_encoding(struct arena *arena, struct ir_unit *unit,
                              const char *(*rename)(const char *file));
struct bytes finish_encoding(struct encoder *encoder);
/* Writes the contract and the discipline of DECL. */
void put_description(struct encoder *encoder, struct ir_decl *decl);

void put_long_number(struct encoder *encoder, uint64_t number);
static inline void put_number(struct encoder *encoder, uint64_t number)
{
    if (number < LAST_DIGITS && encoder->bytes.count < encoder->bytes.capacity)
        encoder->bytes.at[encoder->bytes.count++] = LAST_DIGIT_ZERO + number;
    else
        put_long_number(encoder, number);
}
static inline void put_signed(struct encoder *encoder, int64_t number)
{
    put_number(encoder, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}
void put_text(struct encoder *encoder, const char *text);
void put_file(struct encoder *encoder, const char *file);
void put_site(struct encoder *encoder, site_id site);
void put_range(struct encoder *encoder, struct range range);
void put_type(struct encoder *encoder, struct ir_type *type);
void put_decl(struct encoder *encoder, struct ir_decl *decl);
/* SHAPE may be null. Without its names it is smaller, and has the same value. */
enum naming { WITHOUT_NAMES, WITH_NAMES };
void put_term(struct encoder *encoder, term shape, enum naming naming);
void put_terms(struct encoder *encoder, term_list terms, enum naming naming);
void put_contract(struct encoder *encoder, const struct contract *contract);
void put_discipline(struct encoder *encoder, const struct discipline *discipline);

/* What one file was told of a public function that it does not define. */
struct declaration {
    struct ir_decl *routine;
    const struct contract *contract;
    site_id use;
};

struct linker {
    struct ir_unit unit;
    site_id (*site_at)(const char *file, uint32_t line, uint32_t column);
    struct map *texts, *types, *fields, *routines, *globals, *summaries;
    LIST(struct declaration *) declarations;
    uint32_t file_count;

    struct recorded recorded;
    const char *(*find_source)(const char *directory, const char *file);
};

/* Input is not trusted: whatever is amiss ends in a jump to FAILURE. */
struct decoder {
    struct linker *linker;
    struct arena *scratch;
    const unsigned char *at, *end;
    jmp_buf failure;
    LIST(const char *) texts;
    const char *last_names[2];
    LIST(struct ir_type *) types;
    decl_list decls;
    struct map *declarations; /* This file's, by routine. */
    struct place last;
    site_id last_site;
    unsigned depth;

    struct recorded_file *file; /* Null for a summary. */
    const char *directory;
    struct map *sources;        /* Where each file that it names is now. */
    const struct ir_body *body; /* The one being read, or null. */
    term_list terms;
};

void expect(struct decoder *decoder, bool condition);
uint64_t get_number(struct decoder *decoder);
uint32_t get_below(struct decoder *decoder, uint64_t limit);
/* The length of a list, each of whose items takes a byte or more. */
uint32_t get_count(struct decoder *decoder);
int64_t get_signed(struct decoder *decoder);
const char *get_text(struct decoder *decoder);
const char *get_file(struct decoder *decoder);
site_id get_site(struct decoder *decoder);
struct range get_range(struct decoder *decoder);
struct ir_type *get_type(struct decoder *decoder);
struct ir_decl *get_decl(struct decoder *decoder);
term get_term(struct decoder *decoder);
term get_term_or_null(struct decoder *decoder);
term_list get_terms(struct decoder *decoder, term (*get)(struct decoder *));
struct contract *get_contract(struct decoder *decoder);
struct discipline *get_discipline(struct decoder *decoder);

/* recording_read.c */
void get_recording(struct decoder *decoder);
void get_body(struct decoder *decoder);
void get_variables(struct decoder *decoder);
void get_type_insides(struct decoder *decoder);
void get_finding(struct decoder *decoder);
/* READ is one more file's view of DECL. */
void learn_from_recording(struct decoder *decoder, struct ir_decl *decl,
                          const struct ir_decl *read);

/* Makes LIST as long as the input says, with its items zeroed. */
#define get_list(decoder, list)                                                                    \
    ((list)->count = (list)->capacity = get_count(decoder),                                        \
     (list)->at =                                                                                  \
         (list)->count ? arena_alloc(lasting(), (list)->count * sizeof *(list)->at) : NULL)

#endif
