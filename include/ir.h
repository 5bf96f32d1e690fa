/* The lock IR: types, declarations and function bodies, as much of them as locking needs.

   The host (GCC's adapter, or the command reading objects) makes it; nothing here knows a tree.
   Bodies are in SSA form, with pure computation folded into terms, so the only instructions left
   are the ones that touch memory or call. All of it lives in the lasting arena.

   What the host fills in is also stored in recordings: see program/store/recording_write.c. */
#ifndef RACETYPE_IR_H
#define RACETYPE_IR_H

#include "finding.h"
#include "term.h"

typedef LIST(term) term_list;
typedef LIST(struct ir_decl *) decl_list;

/* ---- Annotations, as written ---- */

enum annotation_kind {
    AN_GUARDED_BY,
    AN_GUARDED,
    AN_READONLY,
    AN_PT_GUARDED_BY,
    AN_REQUIRES,
    AN_REQUIRES_SHARED,
    AN_ACQUIRES,
    AN_ACQUIRES_SHARED,
    AN_RELEASES,
    AN_RELEASES_SHARED,
    AN_TRY_ACQUIRES,
    AN_TRY_ACQUIRES_SHARED,
    AN_REQUIRES_IF,
    AN_ACQUIRES_IF,
    AN_RELEASES_IF,
    AN_EXCLUDES,
    AN_ASSERTS,
    AN_ASSERTS_SHARED,
    AN_RETURNS_LOCK,
    AN_UNSHARED,
    AN_INITIALIZES,
    AN_DESTROYS,
    AN_NO_ANALYSIS,
    AN_LOCKABLE,
    AN_REENTRANT,
    AN_ORDERED,
    AN_ACQUIRED_BEFORE,
    AN_ACQUIRED_AFTER,
    AN_LOCK_PARAMS,
    AN_BIND,
    AN_SHARED,
    AN_CONFINED,
    AN_COUNT
};

struct ir_annotation {
    enum annotation_kind kind;
    const char *text; /* The arguments, macros expanded. */
    site_id site;
    site_id declaration;       /* Which of several declarations of one thing bears it. */
    LIST(const char *) params; /* The names that this declaration gives the parameters. */
    decl_list visible;         /* What the words of TEXT meant at that point of the file. */
    struct ir_annotation *next;
};

/* ---- Annotations, understood ---- */

enum lock_mode { MODE_SHARED, MODE_EXCLUSIVE, MODE_EITHER };

/* The locks of one annotation. On a field they are terms over parameter 0, the struct. */
struct lock_set {
    term_list locks;
    site_id site;
};

/* What is declared of a variable, field, parameter or result. */
struct discipline {
    struct lock_set guards, pointee_guards, binding;
    struct lock_set before, after; /* Declared order. */
    bool any_lock, readonly, reentrant;
    bool ordered; /* Locks of this class are nested in an order that the user vouches for. */
};

/* A claim about a value: it lies in LOW..HIGH, or OUTSIDE of that. */
struct range {
    int64_t low, high;
    bool outside;
};

enum clause_kind {
    CLAUSE_REQUIRES,
    CLAUSE_ACQUIRES,
    CLAUSE_TRIES,
    CLAUSE_RELEASES,
    CLAUSE_WAITS, /* Releases and retakes. */
    CLAUSE_EXCLUDES,
    CLAUSE_ASSERTS,
    CLAUSE_RETURNS,
    CLAUSE_UNSHARED,
    CLAUSE_INITIALIZES,
    CLAUSE_DESTROYS,
};

struct clause {
    enum clause_kind kind;
    enum lock_mode mode;
    term subject; /* A lock, or the pointer that is unshared. */
    term tested;  /* If not null, the clause applies only when this is in WHEN. */
    struct range when;
    site_id site, declaration;
};

struct contract {
    LIST(struct clause) clauses;
    bool no_analysis;
    bool is_partial;               /* A start for inference, which is to find the rest. */
    const struct effects *effects; /* The checker's reading of it. */
};

/* ---- Types and declarations ---- */

enum ir_type_kind { IR_VOID, IR_SCALAR, IR_POINTER, IR_ARRAY, IR_STRUCT, IR_UNION, IR_FUNCTION };

enum lock_kind {
    LOCK_NONE,
    LOCK_MUTEX,
    LOCK_RECURSIVE,
    LOCK_RWLOCK,
    LOCK_DECLARED,   /* RT_LOCKABLE. */
    LOCK_OTHER_SYNC, /* No lock, but safe to share: a condition, a semaphore, a once flag. */
};

/* The encoder's memo: in which of its runs a type or declaration got which number. */
struct stored_as {
    uint32_t run, number;
};

/* Qualifiers belong to declarations and pointers; a struct is one type however it is named. */
struct ir_type {
    enum ir_type_kind kind;
    enum lock_kind lock;
    const char *name; /* Its tag or typedef name, or null. */
    bool is_tagged;
    site_id site;
    int64_t size;           /* In bytes; 0 if unknown. */
    struct ir_type *target; /* Pointee, element or result. Use type_target. */
    bool target_is_const, target_is_atomic;
    decl_list members;         /* Fields or parameters. Use type_members. */
    uint32_t untouched_params; /* Bit N: parameter N is `access (none)`. */
    struct ir_decl *enclosing; /* The field of another struct in which this one is defined. */
    struct ir_decl *alias;     /* The typedef it is named by, if that is annotated. */
    struct ir_annotation *annotations;
    decl_list lock_params;
    bool is_reentrant, is_shared, is_confined;

    /* The host fills in TARGET and MEMBERS when they are first wanted. */
    void (*complete)(struct ir_type *type);
    void *origin;
    struct stored_as stored_as;
    bool is_in_interface;                          /* The encoder's memo too. */
    uint8_t guards_within, locks_within, move_bit; /* The checker's memos. */
};

enum ir_decl_kind {
    IR_FIELD,
    IR_GLOBAL, /* Any variable of static storage. */
    IR_LOCAL,
    IR_PARAM,
    IR_ROUTINE,
    IR_TYPEDEF, /* Or a tag. */
    IR_ENUMERATOR,
    IR_LOCK_PARAM,
};

struct ir_decl {
    enum ir_decl_kind kind;
    const char *name; /* Null for an anonymous member or a temporary. */
    site_id site;
    struct ir_type *type;
    bool is_public, is_defined, in_system_header;
    bool is_const, is_atomic, is_thread_local, is_bit_field;
    bool is_recursive;    /* A lock visibly initialised as recursive. */
    bool prefers_writers; /* A rwlock visibly initialised so that readers wait for writers. */

    uint8_t move_bit; /* The memo of locks_moved_by. */
    term address;     /* The memo of term_address. */
    struct stored_as stored_as;

    struct ir_type *parent;       /* The struct of a field; the function type of a parameter. */
    int64_t bit_offset, bit_size; /* Of a field. */
    int64_t number;               /* An enumerator's value; the position of a (lock) parameter. */
    struct ir_function *function; /* Of a routine. */
    term constant; /* Of a constant pointer: its value, which GCC puts in place of its name. */

    /* The checker turns ANNOTATIONS into the other two, and then clears it. */
    struct ir_annotation *annotations;
    struct discipline *discipline;
    struct contract *contract; /* Of a routine, or of what a function pointer may hold. */
};

void type_complete(struct ir_type *type);
static inline struct ir_type *type_target(struct ir_type *type)
{
    if (type->complete)
        type_complete(type);
    return type->target;
}
static inline decl_list type_members(struct ir_type *type)
{
    if (type->complete)
        type_complete(type);
    return type->members;
}
static inline bool type_is_record(const struct ir_type *type)
{
    return type->kind == IR_STRUCT || type->kind == IR_UNION;
}
static inline bool type_is_lock(const struct ir_type *type)
{
    return type->lock != LOCK_NONE && type->lock != LOCK_OTHER_SYNC;
}
/* The element type under any number of array dimensions. */
static inline struct ir_type *type_element(struct ir_type *type)
{
    while (type->kind == IR_ARRAY)
        type = type_target(type);
    return type;
}
/* The function that POINTER is the address of, or null. */
static inline struct ir_function *term_function(term pointer)
{
    while (pointer && (pointer->kind == TERM_NAMED || pointer->kind == TERM_LOAD))
        pointer = pointer->kind == TERM_NAMED ? pointer->left : pointer->right;
    return pointer && pointer->kind == TERM_GLOBAL ? pointer->decl->function : NULL;
}
struct ir_type *term_derive_pointee(term address);
/* The type of what ADDRESS points at, or null. */
static inline struct ir_type *term_pointee(term address)
{
    return term_is_declared(address) ? address->decl->type : term_derive_pointee(address);
}
/* The function type of a function or a pointer to one, or null. */
struct ir_type *type_signature(struct ir_type *type);
/* A lock, or a struct with nothing else in it. */
bool is_or_wraps_lock(struct ir_type *type);
bool is_thread_handle(const struct ir_type *type);
/* Or a thread's handle. */
bool has_lock_within(struct ir_type *type);
/* Which locks can come to be others when a value of TYPE is stored in PLACE, a field, a global or
 * null: a bit for each place that points at a struct with a lock. With no PLACE, the bit is the
 * struct's. Past 64, bits are shared. */
uint64_t locks_moved_by(struct ir_type *type, struct ir_decl *place);
/* A bit for the integer fields and globals called NAME, which many share. A number that is reached
   by no name may be any. */
static inline uint64_t number_bit(const char *name)
{
    return name && *name ? UINT64_C(1) << (uint8_t)(name[0] * 7 + name[1]) % 64 : UINT64_MAX;
}
/* Which numbers that callers can name may be the one at ADDRESS. */
static inline uint64_t numbers_at(term address)
{
    const struct ir_decl *decl = term_decl(address);
    if (decl)
        return decl->kind == IR_FIELD || decl->kind == IR_GLOBAL ? number_bit(decl->name) : 0;
    return term_bare(address)->kind == TERM_PARAM ? number_bit(NULL) : 0;
}
/* The one field of RECORD that is a lock or wraps one; null if it has none, or several. */
struct ir_decl *type_only_lock(struct ir_type *record);
/* The lock that stands for the object of TYPE at ADDRESS: the only one inside it, else itself. */
term lock_within(term address, struct ir_type *type);
bool lock_has_readers(term lock);
/* LOCK as its users know it, without the insides of RT_LOCKABLE structs. */
const char *spell_lock(term lock);
/* Of the C identifier that TEXT starts with; 0 if there is none. */
size_t identifier_length(const char *text);
/* `struct account`, `pthread_mutex_t`. */
const char *spell_type(const struct ir_type *type);

/* ---- Bodies ---- */

enum ir_opcode {
    IR_READ,   /* VAR = *ADDRESS */
    IR_WRITE,  /* *ADDRESS = VALUE */
    IR_CALL,   /* VAR = ADDRESS (ARGUMENTS) */
    IR_SELECT, /* VAR = VALUE ? ARGUMENTS[0] : ARGUMENTS[1] */
    IR_ASSIGN, /* ADDRESS, which is NAMED, is the new value of an annotated variable. */
    IR_REBIND, /* RT_REBIND (ADDRESS) */
    IR_FORGET, /* The local at ADDRESS goes out of scope, in a loop that will make it anew. */
};

/* Variables are numbered from 1; 0 is none. */
struct ir_insn {
    enum ir_opcode opcode;
    bool is_unchecked; /* Inside RT_UNCHECKED. */
    bool is_atomic;
    bool is_volatile; /* A read that may give another value each time. */
    bool has_result;
    bool passes_notable; /* In an outline: an argument may lead to annotated data, or to code. */
    bool never_returns;  /* In an outline, where a block may end for other reasons too. */
    bool is_assertion;   /* A call that is given its caller's name, and does not return. */
    uint32_t var;
    site_id site;
    term address, value;
    /* What is read or written, or the callee's function type. Null for raw bytes, whose extent is
       SIZE; 0 if unknown. */
    struct ir_type *type;
    int64_t size;
    term_list arguments;
    struct ir_decl *name; /* The source's variable for the result of a call, or null. */
};

struct ir_move {
    uint32_t var;
    term value;
    struct ir_decl *name; /* The source's variable, or null. */
};

struct ir_edge {
    uint32_t target;
    bool is_default;            /* Taken when no other edge is. */
    struct range when;          /* Otherwise, taken when the block's value is in this. */
    site_id site;               /* Of the jump, if the source has one. */
    LIST(struct ir_move) moves; /* The target's PHIs, all at once. */
};

struct ir_block {
    LIST(struct ir_insn) insns;
    LIST(struct ir_edge) edges;
    bool returns;
    term value;   /* What is tested or returned. Without it, any edge may be taken. */
    site_id site; /* Of that test or return. */
};

struct ir_var {
    uint32_t block; /* Where it is defined. */
    bool is_pointer;
    struct ir_function
        *abridged; /* It is the result of a call of this, of which some is left out. */
};

/* Blocks are in reverse postorder, so the entry is first, and only loops have edges that do not
   lead to a higher number. */
struct ir_body {
    LIST(struct ir_block) blocks;
    LIST(struct ir_var) vars;
    decl_list params; /* As the definition names them. */
    site_id end;      /* The closing brace. */
    /* It has only the calls that matter, the accesses that may be to annotated data, and the tests
       of numbers that cannot change. It has the stores of pointers to functions and locks too. The
       host makes one only if no pointer to annotated data, and no function's address, goes anywhere
       but into a call. With no blocks, it is yet to be lowered.
     */
    bool is_outline;
    bool stores_pointers;    /* Outside its locals. A recording leaves this out. */
    bool has_moves;          /* If false, no edge has any. */
    uint64_t moved_locks;    /* What locks_moved_by gives for all its stores. */
    uint64_t stored_numbers; /* And what number_bit gives. */
};

/* glibc's and musl's values of PTHREAD_MUTEX_RECURSIVE and mtx_recursive, and glibc's of
   PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP, the only kind that makes readers wait. */
enum lock_flavour { FLAVOUR_RECURSIVE = 1, FLAVOUR_PREFERS_WRITERS = 2 };

/* SUBJECT, a lock or the attributes for one, is given FLAVOUR if VALUE equals that. */
struct setting {
    term subject, value;
    enum lock_flavour flavour;
    bool is_attribute;
};
typedef LIST(struct setting) setting_list;

/* How closely the checker looks: see plugin/solver/detail.c. */
enum detail {
    DETAIL_NONE,
    DETAIL_OUTLINE,
    DETAIL_BODY,    /* All of it; but its callees mostly as if they were out of view. */
    DETAIL_EFFECTS, /* Enough to tell callers what it does with their arguments. */
    DETAIL_RELATED, /* It knows the callees that share its objects: enough to find most faults. */
    DETAIL_CALLEES, /* It knows all that its callees do. */
};

/* What callers want to know of a function's effects: see plugin/solver/questions.c. */
struct question {
    uint32_t params;  /* Bit N: what it does with pointer N. */
    uint32_t guarded; /* And where it stores these, which are to guarded data. */
    bool contents;    /* And with the pointers that are kept where those point. */
    bool links;       /* And which pointers to other structs it stores there. */
    bool globals;     /* Which pointers it stores in globals, or through them. */
    bool conditions;  /* What is true of its arguments if it returns. */
    bool result, teardowns;
    bool everything;  /* But for GUARDED, CONTENTS, GLOBALS, CONDITIONS and INDICES. */
    uint64_t moves;   /* As in ir_body. */
    uint64_t indices; /* What it stores in the numbers that have these bits: see number_bit. */
};

/* What the checker can do without in the outline of a caller. With all zeros, that is nothing. */
struct omissions {
    bool is_quiet;   /* It has nothing to do with locks, as far as this file can tell. */
    bool is_idle;    /* Nor could it have: a call that shows no argument can be left out. */
    uint32_t params; /* Bit N: argument N matters only if it is notable. */
    bool tests_of_result_matter;
};

struct ir_function {
    struct ir_decl *decl;
    struct ir_body *body;    /* Null if not in view. */
    decl_list mentions;      /* The routines that it calls, or whose addresses it hands on. */
    bool is_pure, allocates; /* As its attributes say. */
    bool is_builtin;         /* One that the compiler knows, and the program does not define. */
    bool is_address_taken;
    bool is_inline_only; /* Public, but this body is for this file's calls alone. */
    bool runs_unseen;    /* A constructor, or marked `used`: it has callers that we cannot see. */
    bool
        has_unseen_callers; /* In a whole program: public, and called from out of view if at all. */
    struct routine_summary *summary; /* See summary.h. */
    setting_list settings;           /* What it does to the locks that it is given. */
    bool takes_many_locks;           /* The checker leaves them to the order pass to follow. */
    uint32_t file;                   /* Tells apart the files of a whole program. */
    struct ir_function *rival;       /* Another file's definition of the same name. */

    void *origin;                     /* The host's own. */
    struct ir_function *mentioned_in; /* The host's memo, while it lists MENTIONS. */
    struct omissions omissions;

    uint32_t node; /* While a call graph is built: the index of its unspecialised routine. */

    /* The checker's own. */
    struct routine_summary *last_caller;
    struct step *last_call;
    bool is_recognized; /* KNOWN has been looked up. */
    const struct known_function *known;
    struct effects *effects;
    const struct effects *known_effects;
    enum detail solved_in, wanted_in;
    struct question question;
    uint32_t doubted_params; /* It lacks a lock, unless these objects, */
    bool doubts_others;      /* or some others, are private. */
    bool question_has_grown; /* Since it was solved. */
    bool changes_locks;      /* It may return with other locks than it was called with. */
    bool minds_tests;        /* What it tests in memory may decide which locks it holds. */
    bool names_locks;        /* Its result does, so its calls are never abridged. */
    uint32_t index;
};

static inline bool is_main(const struct ir_function *function)
{
    const char *name = function->decl->name;
    return function->decl->is_public && *name == 'm' && __builtin_strcmp(name, "main") == 0;
}

/* A part of the initial value of a global that is an address, or a non-zero part of a lock. */
struct ir_initializer {
    term address, value;
    site_id site;
};

/* A place where strict mode's guarantee rests on trust. */
enum escape_kind {
    ESCAPE_NOT_STRICT, /* A whole file, which has no site. */
    ESCAPE_UNCHECKED,
    ESCAPE_NO_ANALYSIS,
    ESCAPE_ASSERTS,
    ESCAPE_REBIND,
    ESCAPE_CAST,
    ESCAPE_LENT,  /* Code out of view gets a plain pointer to guarded data. */
    ESCAPE_CONST, /* Data of unknown origin is shared as const. */
    ESCAPE_COUNT
};

struct ir_escape {
    enum escape_kind kind;
    site_id site;
    const char *text; /* What it is about. */
};

/* One file in the plugin; in the command, one or all of them. */
struct ir_unit {
    const char *name;
    LIST(struct ir_function *) functions; /* Those that are defined here. */
    decl_list globals;                    /* The variables that are defined here. */
    decl_list annotated;                  /* Every declaration that bears an annotation. */
    decl_list
        special_locks; /* Those that the checker found to be recursive or to prefer writers. */
    LIST(struct ir_initializer) initializers;
    bool is_strict;
    LIST(struct ir_escape) escapes;
    struct place (*locate)(site_id site);
    /* Every variable declared at file scope, for names used before their declaration. */
    decl_list (*file_scope)(void);
    /* Gives FUNCTION a new body: an outline, if that is asked for and can be made. Null if the host
       has lowered every body in full. */
    void (*lower)(struct ir_function *function, bool in_outline);
};

#endif
