#include "home.h"
#include "job_socket.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

// Java takes ".." off a path before it follows links, and the kernel afterwards.
static char *real_state_root(void) {
    const char *own = variable("POTLUCK_HOME"), *state = variable("XDG_STATE_HOME"), *home = variable("HOME");
    if (strstr(own, "..") || (!*own && *state != '/' && !*home)) return NULL;
    char *path = *own            ? format("%s", own)
                 : *state == '/' ? format("%s/potluck", state)
                                 : format("%s/.local/state/potluck", home);
    char *real = realpath(path, NULL);
    free(path);
    return real;
}

// String.hashCode, which goes by UTF-16. A path that is not UTF-8 gets some other hash, and so is left to Java.
static uint32_t java_hash(const char *text) {
    uint32_t hash = 0;
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        int following = *next >= 0xf0 ? 3 : *next >= 0xe0 ? 2 : *next >= 0xc0 ? 1 : 0;
        uint32_t point = *next++ & (following ? 0x3fu >> following : 0xffu);
        for (; following > 0 && *next; following--) point = point << 6 | (*next++ & 0x3fu);
        if (point > 0xffff) {
            hash = 31 * hash + 0xd800 + ((point - 0x10000) >> 10);
            point = 0xdc00 + (point & 0x3ff);
        }
        hash = 31 * hash + point;
    }
    return hash;
}

int connect_to_agent(void) {
    char *root = real_state_root();
    if (!root) return -1;
    const char *chosen = variable("POTLUCK_RUNTIME_DIR");
    char *parent = *chosen ? format("%s", chosen) : format("/tmp/potluck-%u", geteuid());
    // With a slash at its end, lstat would follow a link.
    for (size_t end = strlen(parent); end > 1 && parent[end - 1] == '/'; end--) parent[end - 1] = 0;
    char *directory = format("%s/%x", parent, java_hash(root));
    struct stat place;
    // Another user who made the directory could pose as the agent.
    int agent = lstat(parent, &place) == 0 && place.st_uid == geteuid() ? connect_in(directory, "socket") : -1;
    free(directory);
    free(parent);
    free(root);
    return agent;
}
