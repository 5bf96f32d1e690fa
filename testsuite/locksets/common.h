/* What most tests of the checker share: an account, a global counter, and short names. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "annotations.h"

#define lock(m) pthread_mutex_lock(m)
#define trylock(m) pthread_mutex_trylock(m)
#define unlock(m) pthread_mutex_unlock(m)
#define container_of(p, type, field) ((type *)((char *)(p) - offsetof(type, field)))

struct account {
    int id;
    pthread_mutex_t mu;
    int balance RT_GUARDED_BY(mu);
    char name[16] RT_GUARDED_BY(mu);
    struct account *next;
};

extern pthread_mutex_t big;
extern int total RT_GUARDED_BY(big);

/* Out of view. */
int maybe(void);
void work(void);
struct account *find(int id);
void enrol(struct account *a);
