// The supervisor has no environment and its stderr carries frames, so the sanitizers are set up here. Roles that end
// in exec or exit leave their memory to the kernel, so leaks are looked for in the fuzzer only.
const char *__asan_default_options(void) {
    return "detect_leaks=0:log_path=" FINDINGS;
}

const char *__ubsan_default_options(void) {
    return "print_stacktrace=1:log_path=" FINDINGS;
}
