// Records the stack when the rank crashes, and when the supervisor asks with SIGURG.
#include "observer.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 256 << 10, NEAR_BYTES = 64 << 10, OWN_FRAMES = 4 };

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier[NSIG];
static uintptr_t stack_top;
static sigjmp_buf out_of_unwinding;
static volatile long unwinding_thread;

static uintptr_t stack_pointer(const ucontext_t *context) {
#if defined __x86_64__
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined __i386__
    return (uintptr_t)context->uc_mcontext.gregs[REG_ESP];
#elif defined __aarch64__
    return context->uc_mcontext.sp;
#elif defined __arm__
    return context->uc_mcontext.arm_sp;
#else
    return context->uc_mcontext.__gregs[2];
#endif
}

// Another thread's fault comes again, until its own handler is back.
static void give_up_unwinding(int number) {
    (void)number;
    if (syscall(SYS_gettid) == unwinding_thread) siglongjmp(out_of_unwinding, 1);
}

// A ruined stack, or code with wrong unwinding tables, leads the unwinder astray. That must not end the rank.
static void unwind(void **frames, int most) {
    struct sigaction before;
    sigset_t fault;
    sigemptyset(&fault);
    sigaddset(&fault, SIGSEGV);
    unwinding_thread = syscall(SYS_gettid);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = give_up_unwinding, .sa_flags = SA_ONSTACK}, &before);
    if (sigsetjmp(out_of_unwinding, 1) == 0) {
        sigprocmask(SIG_UNBLOCK, &fault, NULL);
        backtrace(frames, most);
    }
    sigaction(SIGSEGV, &before, NULL);
}

static void record_stack(void) {
    void *frames[MAX_FRAMES + OWN_FRAMES + 1] = {0};
    unwind(frames, MAX_FRAMES + OWN_FRAMES);
    void **next = frames;
    while (*next && is_ours(*next)) next++;
    // The kernel's return from the handler.
    if (*next) next++;
    int count = 0;
    for (bool is_first = true; *next && count < MAX_FRAMES; next++, is_first = false) {
        if (is_ours(*next)) continue;
        const char *symbol = NULL;
        struct frame *frame = &memory->frames[count++];
        *frame = (struct frame){.place = place_of((char *)*next - !is_first, &symbol)};
        if (symbol) strncpy(frame->symbol, symbol, sizeof frame->symbol - 1);
    }
    memory->frame_count = count;
}

static void on_request(int number) {
    (void)number;
    int saved = errno;
    if (memory && getpid() == memory->process && !unwinding_thread) {
        record_stack();
        unwinding_thread = 0;
        memory->traces++;
    }
    errno = saved;
}

static bool has_overflowed(const ucontext_t *context) {
    struct rlimit limit;
    return syscall(SYS_gettid) == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
           stack_top - stack_pointer(context) + NEAR_BYTES > limit.rlim_cur;
}

// Then the signal goes where it would have gone: a fault happens again, and any other is sent again.
static void on_fault(int number, siginfo_t *details, void *context) {
    if (memory && getpid() == memory->process && __sync_bool_compare_and_swap(&memory->fatal_signal, 0, number)) {
        memory->stack_overflowed = number == SIGSEGV && details->si_code > 0 && has_overflowed(context);
        record_stack();
    }
    sigaction(number, &earlier[number], NULL);
    if (details->si_code <= 0) raise(number);
}

// These only print a backtrace. Any other handler may be part of how the program works, as in Java or Julia.
static bool only_reports(const struct sigaction *action) {
    static const char *const libraries[] = {"/libopen-pal", "/libucs", "/libgfortran", "/libinfinipath", "/libpsm"};
    Dl_info found;
    if (action->sa_handler == SIG_DFL) return true;
    if (!dladdr((void *)action->sa_handler, &found)) return false;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        if (strstr(found.dli_fname, libraries[i])) return true;
    return false;
}

// The handler for a full stack needs another.
static void prepare(void) {
    stack_t stack;
    void *first_use;
    // The name of the program lies at the very top.
    stack_top = getauxval(AT_EXECFN);
    // This loads the unwinder, which a handler must not do.
    backtrace(&first_use, 1);
    if (sigaltstack(NULL, &stack) < 0 || !(stack.ss_flags & SS_DISABLE)) return;
    stack = (stack_t){.ss_size = SIGNAL_STACK_BYTES};
    stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, NULL);
}

void catch_signals(void) {
    if (!stack_top) prepare();
    struct sigaction present, own = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (sigaction(faults[i], NULL, &present) == 0 && only_reports(&present))
            sigaction(faults[i], &own, &earlier[faults[i]]);
    if (sigaction(SIGURG, NULL, &present) == 0 && present.sa_handler == SIG_DFL)
        sigaction(SIGURG, &(struct sigaction){.sa_handler = on_request, .sa_flags = SA_RESTART}, NULL);
}
