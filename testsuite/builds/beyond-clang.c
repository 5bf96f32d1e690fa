/* Annotations that name what Clang cannot resolve, or that it does not have. */
#include <pthread.h>
#include <racetype/annotations.h>

struct RT_LOCK_PARAMS(L) node {
    int value RT_GUARDED_BY(L);
    struct node *next RT_GUARDED_BY(L) RT_BIND(L);
};

struct RT_SHARED list {
    pthread_mutex_t lock RT_REENTRANT RT_ACQUIRED_BEFORE(declared_later);
    int limit RT_READONLY;
    void (*visit)(struct node *node) RT_READONLY RT_REQUIRES(node->L);
};

extern pthread_mutex_t declared_later;

struct list *find_and_lock(int key) RT_ACQUIRES(return->lock);
void leave(struct list *list, int unlock) RT_RELEASES_IF(unlock, list->lock);
void set_up(struct list *list) RT_UNSHARED(list);

void poke(struct node *node) RT_NO_ANALYSIS
{
    RT_UNCHECKED(RT_REBIND(node)->value)++;
}
