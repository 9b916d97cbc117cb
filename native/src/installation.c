#include "installation.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void become_java_command(const char *first, const char *second, char **words) {
    const char *self = realpath("/proc/self/exe", NULL);
    if (!self) die(CANNOT, "cannot find the installation");
    size_t count = 0, used = 0;
    while (words[count]) count++;
    const char **command = allocate((count + 4) * sizeof *command);
    command[used++] = format("%s/command", directory_of(self));
    if (first) command[used++] = first;
    if (second) command[used++] = second;
    memcpy(command + used, words, count * sizeof *command);
    execv(command[0], (char **)command);
    die(CANNOT, "cannot run %s", command[0]);
}
