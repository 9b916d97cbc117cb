// The rest of the installation that this program is part of.
#pragma once

// Becomes the Java command, with up to two words of its own, which may be null, before `words`.
_Noreturn void become_java_command(const char *first, const char *second, char **words);
