/* The functions and types that need no annotation. */
#ifndef RACETYPE_KNOWN_H
#define RACETYPE_KNOWN_H

#include "ir.h"

enum known_role {
    KNOWN_PLAIN,      /* Only touches its arguments. */
    KNOWN_LOCK,       /* Blocks; cannot fail. */
    KNOWN_LOCK_0,     /* Blocks; gives 0, unless something is badly wrong. */
    KNOWN_TIMED_0,    /* Blocks for a while; 0 is success. */
    KNOWN_LOCK_TRUE,  /* As KNOWN_LOCK_0, but it gives 1, or else 0. */
    KNOWN_TIMED_TRUE, /* As KNOWN_TIMED_0, likewise. */
    KNOWN_TRY_0,      /* Does not block; 0 is success. */
    KNOWN_TRY_TRUE,   /* As KNOWN_TRY_0, but it gives 1, or else 0. */
    KNOWN_UNLOCK,
    KNOWN_WAIT,
    KNOWN_INIT,
    KNOWN_INIT_RECURSIVE,
    KNOWN_DESTROY,
    KNOWN_SET_MUTEX_TYPE,
    KNOWN_SET_RWLOCK_KIND,
    KNOWN_SPAWN,
    KNOWN_JOIN,
    KNOWN_END_THREAD,
    KNOWN_ONCE,
    KNOWN_AROUND_FORK, /* Calls its first argument, and then either of the others. */
    KNOWN_SYNCHRONIZE, /* Orders threads without a lock: a barrier, a semaphore. */
    KNOWN_ALLOCATE,
    KNOWN_ALLOCATE_INTO, /* Stores the new object's address through its first argument. */
    KNOWN_FREE,
    KNOWN_FIRST_ARGUMENT, /* Its result is its first argument. */
    KNOWN_SEARCH,         /* Its result points into its first argument. */
    KNOWN_ZERO,           /* Gives 0, on every path that we follow. */
    KNOWN_CLEANUP_FRAME,  /* Runs the handler that pthread_cleanup_push recorded, if asked to. */
};

/* ARGUMENTS has a letter for each argument, and the last stands for any more:
     l  the lock              r  read           R  read as bytes       n  how many bytes
     t  a thread's handle     w  written        W  written as bytes    c  called before it returns
     e  a thread's routine    a  read atomically                       k  the kind of lock
     x  a thread's argument   A  written atomically                    v  the value stored
     f  a once flag           -  nothing that matters */
struct known_function {
    const char *name;
    enum known_role role;
    const char *arguments;
    enum lock_mode mode;
};

/* By name, or by the naming convention for a lock's constructor and destructor; or null. */
const struct known_function *find_known(struct ir_decl *routine);
/* Words are parted by underscores or by a capital. WORDS ends with null. */
bool name_has_word(const char *name, const char *const *words);
bool is_named_as_initializer(const struct ir_decl *routine);
/* What the lock call NAME gives when the lock is busy; 0 if it waits for ever. */
int64_t known_usual_failure(const char *name, const struct known_function *known);
char known_letter(const struct known_function *known, uint32_t index);
/* The argument that has LETTER, or null. */
term known_argument(const struct known_function *known, term_list arguments, char letter);

/* kinds.c: marks the locks that UNIT visibly makes recursive, or preferring writers. */
void find_lock_kinds(struct ir_unit *unit, struct ir_function *const *callees_first,
                     uint32_t count);
/* LOCK, or the outermost struct that only wraps it. */
term lock_unwrapped(term lock);
bool lock_is_reentrant(term lock);

#endif
