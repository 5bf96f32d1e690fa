/* An allocator that nests locks, for a program that is linked with it. It counts its calls, so that
   any made by the library would show. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char heap[1 << 24];
static size_t used, calls;

void *malloc(size_t size)
{
    pthread_mutex_lock(&outer);
    pthread_mutex_lock(&inner);
    char *block = heap + used;
    used += (size + 15) & -16;
    calls++;
    pthread_mutex_unlock(&inner);
    pthread_mutex_unlock(&outer);
    return block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}
void *realloc(void *old, size_t size)
{
    return old ? memmove(malloc(size), old, size) : malloc(size);
}
void free(void *block)
{
    (void)block;
}
__attribute__((destructor)) static void tell_calls(void)
{
    printf("%zu calls\n", calls);
}
