/* A test program is a set of scenes. Given a scene's name it plays that; given nothing it lists
   them, each with what should be found in it. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define LOCK(m) pthread_mutex_lock(&(m))
#define UNLOCK(m) pthread_mutex_unlock(&(m))
#define TOUCH(m) (LOCK(m), UNLOCK(m))
#define NEST(outer, inner) (LOCK(outer), LOCK(inner), UNLOCK(inner), UNLOCK(outer))
#define MUTEX(name) pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER
#define THREAD(name, ...)                                                                          \
    static void *name(void *arg)                                                                   \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        return arg;                                                                                \
    }
/* Lets the other threads go first, nearly always, without ordering anything. */
#define LATER(turn) usleep(15000 * (turn))

#define SCENE(name, expected)                                                                      \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        scenes[scene_count++] = (struct scene){#name, expected, name};                             \
    }                                                                                              \
    static void name(void)

static struct scene {
    const char *name, *expected;
    void (*play)(void);
} scenes[64];
static int scene_count;

MUTEX(a);
MUTEX(b);
MUTEX(c);
MUTEX(d);
MUTEX(gate);

typedef void *routine(void *);

static inline pthread_t start(routine *run, long argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, (void *)argument))
        abort();
    return thread;
}

static inline void join(pthread_t thread)
{
    if (pthread_join(thread, NULL))
        abort();
}

/* Each is given its place in the list. */
#define TOGETHER(...) together((routine *[]){__VA_ARGS__, NULL})
static inline void together(routine **routines)
{
    pthread_t threads[16];
    int count = 0;
    for (; routines[count]; count++)
        threads[count] = start(routines[count], count);
    for (int i = 0; i < count; i++)
        join(threads[i]);
}

static inline void init_mutex(pthread_mutex_t *mutex, int type, int robustness)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutex_init(mutex, &attributes);
}

int main(int argc, char **argv)
{
    for (struct scene *scene = scenes; scene->name; scene++)
        if (argc < 2) {
            printf("%s %s\n", scene->name, scene->expected);
        } else if (!strcmp(argv[1], scene->name)) {
            scene->play();
            return 0;
        }
    return argc < 2 ? 0 : 99;
}
