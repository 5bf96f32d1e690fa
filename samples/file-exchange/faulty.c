/* Each sender holds its own lock while it waits for the receiver's, who is sending too. */
#include "user.h"

void send_file(struct user *from, struct user *to)
{
    char file[FILE_SIZE];
    pthread_mutex_lock(&from->lock);
    read_file(from, file);
    pthread_mutex_lock(&to->lock);
    write_file(to, file);
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}
