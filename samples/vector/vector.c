#include "vector.h"

#include <stdlib.h>

/* A static function needs no annotation: racetype sees that its callers hold the lock. */
static void grow(struct vector *vector)
{
    vector->capacity = 2 * vector->capacity + 8;
    vector->items = realloc(vector->items, vector->capacity * sizeof *vector->items);
    if (!vector->items)
        abort();
}

void vector_push(struct vector *vector, int item)
{
    pthread_mutex_lock(&vector->lock);
    if (vector->count == vector->capacity)
        grow(vector);
    vector->items[vector->count++] = item;
    pthread_mutex_unlock(&vector->lock);
}

void vector_clear(struct vector *vector)
{
    pthread_mutex_lock(&vector->lock);
    free(vector->items);
    vector->items = NULL;
    vector->count = vector->capacity = 0;
    pthread_mutex_unlock(&vector->lock);
}

int vector_find_from(struct vector *vector, int item, int start)
{
    int place = start;
    while (place >= 0 && vector->items[place] != item)
        place--;
    return place;
}
