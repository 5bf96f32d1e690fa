#include <pthread.h>

void *left(void *), *right(void *);

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, 0, left, 0);
    right(0);
    return pthread_join(thread, 0);
}
