#include "files.h"

#include <pthread.h>

static int notices = -1;
static pthread_mutex_t notices_lock = PTHREAD_MUTEX_INITIALIZER;

void send_notices_to(int fd) {
    pthread_mutex_lock(&notices_lock);
    close_descriptor(&notices);
    notices = fd;
    pthread_mutex_unlock(&notices_lock);
}

void send_notice(enum notice kind, int64_t subject, int64_t result) {
    pthread_mutex_lock(&notices_lock);
    send_message(notices, (struct message){.kind = (int)kind, .first = subject, .second = result});
    pthread_mutex_unlock(&notices_lock);
}
