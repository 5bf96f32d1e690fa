/* Joins that the checker could not match with their spawns, because another file lies between. */
#ifndef RACETYPE_JOINS_H
#define RACETYPE_JOINS_H

#include "calls.h"

/* The handle of the thread that SPAWN starts; of them all, in a loop. Null if it has no name. */
term handle_of(const struct step *spawn);
/* HANDLE, of CALL's callee, as the caller knows it after the call; or null. */
term handle_after(const struct call *call, term handle);
/* Whether every path in ROUTINE from FROM to TO joins HANDLE. A null TO is any return. */
bool is_joined_between(const struct routine *routine, const struct step *from,
                       const struct step *to, term handle);

#endif
