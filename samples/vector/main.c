/* One thread fills and clears a vector while another searches it. */
#include "vector.h"

#include <stdio.h>

enum { ROUNDS = 100000, LENGTH = 20, WANTED = 7 };

static void *refill(void *vector)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (i % LENGTH == 0)
            vector_clear(vector);
        vector_push(vector, i % LENGTH);
    }
    return NULL;
}

int main(void)
{
    static struct vector vector = {.lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_t writer;
    pthread_create(&writer, NULL, refill, &vector);
    int wrong = 0;
    for (int i = 0; i < ROUNDS; i++) {
        int place = vector_find_last(&vector, WANTED);
        wrong += place != -1 && place != WANTED;
    }
    pthread_join(writer, NULL);
    printf("wrong answers: %d\n", wrong);
    return wrong != 0;
}
