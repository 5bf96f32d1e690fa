/* Ten users, each a thread, each sending a file to the next. They start all at once; or, given
   --in-turn, so far apart that even the faulty program gets through. */
#include "user.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { READING_US = 30000, TURN_US = 40000 };

static struct user users[USERS];

void read_file(const struct user *user, char file[FILE_SIZE])
{
    usleep(READING_US);
    memcpy(file, user->outbox, FILE_SIZE);
}

void write_file(struct user *user, const char file[FILE_SIZE])
{
    memcpy(user->inbox, file, FILE_SIZE);
}

static void *run_user(void *number)
{
    intptr_t i = (intptr_t)number;
    send_file(&users[i], &users[(i + 1) % USERS]);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[USERS];
    for (int i = 0; i < USERS; i++) {
        pthread_mutex_init(&users[i].lock, NULL);
        snprintf(users[i].outbox, FILE_SIZE, "the file of user %d", i);
    }
    for (intptr_t i = 0; i < USERS; i++) {
        pthread_create(&threads[i], NULL, run_user, (void *)i);
        if (argc > 1 && !strcmp(argv[1], "--in-turn"))
            usleep(TURN_US);
    }
    for (int i = 0; i < USERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < USERS; i++) {
        pthread_mutex_lock(&users[i].lock);
        printf("user %d received %s\n", i, users[i].inbox);
        pthread_mutex_unlock(&users[i].lock);
    }
    return 0;
}
