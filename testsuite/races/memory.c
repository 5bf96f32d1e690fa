/* Which accesses meet: fields, unions, bit-fields, whole structs, library calls, locals, atomics. */
#include "scene.h"

#include <time.h>

MUTEX(lock);

static struct {
    int x, y;
    char name[8];
    int after;
    unsigned a : 1, b : 1;
    unsigned : 0;
    unsigned c : 1;
} parts;
static union {
    int whole;
    char bytes[8];
} overlay;
static struct point {
    int x, y;
} points[4], copied, cleared;
static char text[16], shown[16];
static int scanned, *freed;
THREAD(one_side)
{
    parts.x = 1;
    strcpy(parts.name, "name");
    parts.a = 1;       /* race */
    overlay.whole = 1; /* race */
    points[unknown()].x = 1;
    copied.y = 1;                        /* race */
    memset(&cleared, 0, sizeof cleared); /* race */
    sprintf(text, "%d", 1);              /* race */
    puts(shown);
    sscanf("1", "%d", &scanned); /* race */
    free(freed);                 /* race */
    return arg;
}
THREAD(other_side)
{
    struct point mine = copied;
    parts.y = parts.after = points[unknown()].y = overlay.bytes[5] = mine.x;
    parts.c = 1;
    printf("%d %d %d %s %s %d %d\n", parts.b, overlay.bytes[2], cleared.y, text, shown, scanned,
           *freed);
    return arg;
}

static __thread int per_thread, lent;
static int *escaped, *lent_out;
static void bump(int *value) { ++*value; }
static FILE *log_file;
THREAD(with_locals)
{
    int local = 0, *fresh = malloc(sizeof *fresh);
    static int counted;
    bump(&local);
    bump(fresh);
    bump(&per_thread);
    per_thread++;
    counted++; /* race */
    fprintf(log_file, "%d\n", local);
    strtok(NULL, " "); /* race */
    return arg;
}
THREAD(lends)
{
    int local = 0;
    local++;
    LOCKED(&lock, (escaped = &local, lent_out = &lent));
    local++; /* race */
    lent++;  /* race */
    return arg;
}
THREAD(borrows)
{
    LOCKED(&lock, printf("%d %d\n", *escaped, *lent_out));
    return arg;
}

static int *kept_aside;
THREAD(keeps_its_own)
{
    int *mine = malloc(sizeof *mine);
    LOCKED(&lock, kept_aside = mine);
    *mine = 1;
    return arg;
}

struct holder {
    int *first, *second;
};
static int via_copy, not_via_copy, via_memcpy, via_result, via_atomic, via_cursor[4];
static struct holder holder = {&via_copy, &not_via_copy}, other = {&via_memcpy, NULL};
static int *_Atomic atomic_pointer;
static struct holder get(void) { return (struct holder){&via_result, NULL}; }
THREAD(through_copies)
{
    struct holder copy = holder, bytes;
    ++*copy.first; /* race */
    memcpy(&bytes, &other, sizeof bytes);
    ++*bytes.first;                   /* race */
    ++*get().first;                   /* race */
    ++*atomic_load(&atomic_pointer); /* race */
    for (int *at = via_cursor; at < via_cursor + 4; at++)
        *at = 0; /* race */
    return (char *)arg + not_via_copy;
}

static atomic_int atomic;
static int builtin, mixed;
THREAD(with_atomics)
{
    atomic++;
    atomic = atomic * 2;
    __sync_fetch_and_add(&builtin, 1);
    __atomic_store_n(&mixed, 1, __ATOMIC_SEQ_CST); /* race */
    return (char *)arg + mixed;
}

int main(void)
{
    freed = malloc(sizeof *freed);
    BOTH(one_side, NULL, other_side, NULL);
    log_file = fopen("log", "w");
    FOUR(with_locals, NULL);
    BOTH(lends, NULL, borrows, NULL);
    FOUR(keeps_its_own, NULL);
    atomic_pointer = &via_atomic;
    TWICE(through_copies, NULL);
    TWICE(with_atomics, NULL);
}
