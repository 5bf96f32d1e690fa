#include "vector.h"

/* The vector can be cleared between reading the count and taking the lock. The search then
   starts in memory that has been freed. */
int vector_find_last(struct vector *vector, int item)
{
    int last = vector->count - 1;
    pthread_mutex_lock(&vector->lock);
    int place = vector_find_from(vector, item, last);
    pthread_mutex_unlock(&vector->lock);
    return place;
}
