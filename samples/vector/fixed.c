#include "vector.h"

int vector_find_last(struct vector *vector, int item)
{
    pthread_mutex_lock(&vector->lock);
    int place = vector_find_from(vector, item, vector->count - 1);
    pthread_mutex_unlock(&vector->lock);
    return place;
}
