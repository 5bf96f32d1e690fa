#include "locks.h"

extern pthread_mutex_t hen;
pthread_mutex_t egg RT_ACQUIRED_BEFORE(hen) RT_ACQUIRED_AFTER(hen); /* { dg-error "before itself" } */
void lay(void) { NEST(&hen, &egg); }
