/* Each argument is a thread's script: a capital takes that lock, and a small letter releases it.
   X and Y are read-write locks, which a digit, 0 or 1, takes for reading. The threads take turns,
   as far as sleeping can make them. */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t mutexes[4];
static pthread_rwlock_t rwlocks[2];
static char **scripts;

static void *follow(void *number)
{
    usleep(3000 * (long)number);
    for (const char *step = scripts[(long)number]; *step; step++)
        switch (*step) {
        case 'A' ... 'D':
            pthread_mutex_lock(&mutexes[*step - 'A']);
            break;
        case 'a' ... 'd':
            pthread_mutex_unlock(&mutexes[*step - 'a']);
            break;
        case 'X' ... 'Y':
            pthread_rwlock_wrlock(&rwlocks[*step - 'X']);
            break;
        case '0' ... '1':
            pthread_rwlock_rdlock(&rwlocks[*step - '0']);
            break;
        default:
            pthread_rwlock_unlock(&rwlocks[*step - 'x']);
        }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[argc];
    scripts = argv + 1;
    for (long i = 0; i < argc - 1; i++)
        pthread_create(&threads[i], NULL, follow, (void *)i);
    for (long i = 0; i < argc - 1; i++)
        pthread_join(threads[i], NULL);
}
