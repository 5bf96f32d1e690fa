#include <pthread.h>
#include <racetype/annotations.h>

struct account {
    pthread_mutex_t lock;
    long balance RT_GUARDED_BY(lock);
};

void transfer(struct account *from, struct account *to, long amount);
