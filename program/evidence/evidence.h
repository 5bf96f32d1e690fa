/* Which locks each field and global is used under: "`count` is under `lock` at 14 of 15 places".
   Needs summaries with accesses recorded. */
#ifndef RACETYPE_EVIDENCE_H
#define RACETYPE_EVIDENCE_H

#include "habits.h"

enum guard_kind {
    GUARD_OWN,    /* A lock of the field's own struct, or one that the struct points to. */
    GUARD_GLOBAL, /* One that every function can name. */
    GUARD_CLASS,  /* Some lock of a class, of an object that the field's struct does not name. */
};

/* A lock that is held at some use of a datum. */
struct guard {
    enum guard_kind kind;
    term lock;             /* If own, over parameter 0, the struct. Null for a class. */
    struct ir_decl *class; /* May be null, unless that is the kind. */
    /* Of the datum's places and writes, those that have it; and how many of them it is the last
       lock taken at. */
    uint32_t places, writes, innermost;
};

struct cover {
    struct guard *guard;
    enum lock_mode mode;
    site_id site;             /* One place where it is taken. */
    const struct call *lapse; /* Null if it is always held; else a call that leads here without. */
    unsigned share;           /* As in struct usual_lock. */
};

/* Why a use needs no lock. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_ALONE,   /* It runs under `main` while no thread does. It counts if it has a lock. */
    EXCUSE_PRIVATE, /* No other thread can reach the object. */
    EXCUSE_UNCHECKED,
    EXCUSE_ATOMIC,
};

/* One place in the source. Passing `&p->list` to a function that touches it is a use of `list`. */
struct use {
    struct ir_function *function;
    const struct step *step; /* A read, a write or such a call. */
    term address;            /* Of the datum. */
    bool is_write;
    enum excuse excuse;
    /* The field or variable that it lies in here, and the field of it that is used; or null. */
    struct datum *outer, *inner;
    LIST(struct cover) covers; /* What is held on every path, the last taken last. */
};

/* A field, whatever its object; a variable of static storage; or what one of those points at. */
struct datum {
    struct ir_decl *decl;
    bool is_pointee;
    LIST(struct use *) uses;
    uint32_t places, writes;     /* The uses that count. */
    LIST(struct guard *) guards; /* The likeliest first. */
};

struct evidence {
    struct habits *habits;
    struct map *touches;       /* See touches.h. */
    LIST(struct datum *) data; /* Those that are ever used under a lock. */
};

struct evidence gather_evidence(struct call_graph *graph);
bool use_counts(const struct use *use);
/* How USE holds GUARD, or null. A write under a shared hold is covered, but not protected. */
const struct cover *use_cover(const struct use *use, const struct guard *guard);
bool use_is_protected(const struct use *use, const struct guard *guard);
/* The lock inside a hand-made once flag is held around set-up, and guards nothing after. */
bool is_of_once_flag(const struct guard *guard);

#endif
