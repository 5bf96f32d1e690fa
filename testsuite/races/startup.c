/* What `main` does itself: replacing defaults, failing to start, and taking a share of the work. */
#include "scene.h"

MUTEX(lock);

static int replaced, chosen, kept, by_default;
static int *target = &replaced, *unchanged = &kept;
static void careless(void) { by_default++; }
static void careful(void) {}
static void (*handler)(void) = careless;
THREAD(through_globals)
{
    LOCKED(&lock, (++*target, ++*unchanged));
    handler();
    return arg;
}
THREAD(by_name) { return (char *)arg + replaced + kept; } /* race */

static pthread_t helper;
static int state, hasty;
THREAD(helps) { return (char *)arg + state + hasty; }
static int start(void)
{
    if (unknown())
        return state = -1;
    pthread_create(&helper, NULL, helps, NULL);
    return 0;
}
static void start_and_stop(void)
{
    if (start() != 0) {
        state = 0;
        return;
    }
    hasty = 1; /* race */
    pthread_join(helper, NULL);
    state = 1;
}

static int shares[5], sum, next, late_next, by_ticket[9], by_late_ticket[9];
THREAD(works)
{
    shares[(long)arg]++;
    sum++; /* race */
    LOCK(&lock);
    int ticket = next++, late_ticket = late_next;
    UNLOCK(&lock);
    LOCKED(&lock, late_next++);
    by_ticket[ticket]++;
    by_late_ticket[late_ticket]++; /* race */
    return arg;
}

int main(void)
{
    target = &chosen;
    handler = careful;
    TWICE(through_globals, NULL);
    BOTH(through_globals, NULL, by_name, NULL);
    start_and_stop();
    pthread_t thread;
    for (long i = 1; i < 5; i++)
        pthread_create(&thread, NULL, works, (void *)i);
    works(NULL);
}
