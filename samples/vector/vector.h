/* A growing array that threads may share. */
#ifndef VECTOR_H
#define VECTOR_H

#include <pthread.h>
#include <racetype/annotations.h>

struct vector {
    pthread_mutex_t lock;
    int *items RT_GUARDED_BY(lock) RT_PT_GUARDED_BY(lock);
    int count RT_GUARDED_BY(lock);
    int capacity RT_GUARDED_BY(lock);
};

void vector_push(struct vector *vector, int item);
void vector_clear(struct vector *vector);
/* The last place of ITEM at or before START, or -1. START must be below the count. */
int vector_find_from(struct vector *vector, int item, int start) RT_REQUIRES(vector->lock);
/* The last place of ITEM, or -1. */
int vector_find_last(struct vector *vector, int item);

#endif
