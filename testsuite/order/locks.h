/* Shorthand for the tests of lock order. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include "annotations.h"

#define lock pthread_mutex_lock
#define unlock pthread_mutex_unlock
#define MUTEX(name) static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER
#define TOUCH(m) (lock(m), unlock(m))
#define NEST(outer, inner) (lock(outer), TOUCH(inner), unlock(outer))
#define START(thread, routine, argument) \
    if (pthread_create(&(thread), NULL, routine, argument)) \
    abort()
