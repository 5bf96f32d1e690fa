/* The same fault; but a sender that is refused the second lock lets go of the first, and starts
   again. Under `racetype run --recover` one of them is, and all files arrive. */
#include "user.h"

void send_file(struct user *from, struct user *to)
{
    char file[FILE_SIZE];
    for (;;) {
        pthread_mutex_lock(&from->lock);
        read_file(from, file);
        if (pthread_mutex_lock(&to->lock) == 0)
            break;
        pthread_mutex_unlock(&from->lock);
        sched_yield();
    }
    write_file(to, file);
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}
