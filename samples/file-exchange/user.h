#include <pthread.h>
#include <racetype/annotations.h>

enum { USERS = 10, FILE_SIZE = 64 };

struct user {
    pthread_mutex_t lock;
    char outbox[FILE_SIZE] RT_GUARDED_BY(lock);
    char inbox[FILE_SIZE] RT_GUARDED_BY(lock);
};

/* Takes a while, as a disk would. */
void read_file(const struct user *user, char file[FILE_SIZE]) RT_REQUIRES(user->lock);
void write_file(struct user *user, const char file[FILE_SIZE]) RT_REQUIRES(user->lock);

void send_file(struct user *from, struct user *to);
