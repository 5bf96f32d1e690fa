/* With main in view: which nestings can run at the same time. */
#include "locks.h"

#define PAIR(name) \
    MUTEX(name##_a); MUTEX(name##_b); \
    static void *name(void *arg) { NEST(&name##_a, &name##_b); return arg; }
#define AGAINST(name) NEST(&name##_b, &name##_a)

PAIR(alone) PAIR(joined) PAIR(running) PAIR(helped) PAIR(grandchild)
PAIR(left_running) /* { dg-error "left_running_b" } */
PAIR(sorted) PAIR(handed_out)
PAIR(orphan) PAIR(in_turn) PAIR(crowd) PAIR(uncalled) PAIR(rounds) PAIR(wrapped) PAIR(quitter)

static void run_and_join(void) { pthread_t t; START(t, helped, NULL); pthread_join(t, NULL); }
static void run_and_leave(void) { pthread_t t; START(t, left_running, NULL); }
static void *good_parent(void *arg) { pthread_t t; START(t, grandchild, NULL); pthread_join(t, NULL); return arg; }
static void *bad_parent(void *arg) { pthread_t t; START(t, orphan, NULL); return arg; }
static void *exiting_parent(void *arg) { pthread_t t; START(t, quitter, NULL); pthread_exit(arg); }
static void start(pthread_t *t, void *(*routine)(void *)) { START(*t, routine, NULL); }
static void finish(pthread_t t) { pthread_join(t, NULL); }
static void *both_ways(void *arg) { in_turn(arg); AGAINST(in_turn); return arg; }
static void *crowded(void *arg) { crowd(arg); AGAINST(crowd); return arg; } /* { dg-error "crowd_b" } */
static int compare(const void *a, const void *b) { AGAINST(sorted); return a < b; }
static void at_the_end(void) { AGAINST(handed_out); } /* { dg-error "handed_out_b" } */
void never_called(void) { AGAINST(uncalled); }

int main(void)
{
    pthread_t t, many[4];
    alone(NULL);
    AGAINST(alone);
    sorted(NULL);
    qsort(many, 4, sizeof *many, compare);
    handed_out(NULL);
    atexit(at_the_end);

    AGAINST(joined);
    START(t, joined, NULL);
    pthread_join(t, NULL);
    AGAINST(joined);

    START(t, running, NULL); /* { dg-message "thread 'running' is started here" } */
    AGAINST(running);        /* { dg-error "running_b" } */
    pthread_join(t, NULL);

    run_and_join();
    AGAINST(helped);
    AGAINST(left_running);
    run_and_leave();
    AGAINST(left_running); /* { dg-message "the main thread takes" } */

    START(t, good_parent, NULL);
    pthread_join(t, NULL);
    AGAINST(grandchild);
    START(t, bad_parent, NULL);
    pthread_join(t, NULL);
    AGAINST(orphan); /* { dg-error "orphan_b" } */
    START(t, exiting_parent, NULL);
    pthread_join(t, NULL);
    AGAINST(quitter); /* { dg-error "quitter_b" } */

    for (int i = 0; i < 4; i++) {
        START(t, both_ways, NULL);
        pthread_join(t, NULL);
    }
    for (int i = 0; i < 4; i++)
        START(many[i], crowded, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(many[i], NULL);

    for (int i = 0; i < 4; i++)
        START(many[i], rounds, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(many[i], NULL);
    AGAINST(rounds);

    start(&t, wrapped);
    finish(t);
    AGAINST(wrapped);

    START(t, uncalled, NULL);
    return 0;
}
