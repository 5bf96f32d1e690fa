/* One set of annotations for both analyses. */
#include <racetype/annotations.h>

struct RT_LOCKABLE mutex {
    int word;
};
void take(struct mutex *mutex) RT_ACQUIRES(mutex);
void give(struct mutex *mutex) RT_RELEASES(mutex);

struct mutex lock;
int hits RT_GUARDED_BY(lock);
void bump(void) RT_REQUIRES(lock);

int count(void)
{
    take(&lock);
    hits = 1;
    give(&lock);
    hits = 2;
    take(&lock);
    give(&lock);
    bump();
    return RT_UNCHECKED(hits);
}
