/* Runs for a moment in a label, under a library's callback, in a signal handler, in the vDSO and in a child. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define SPIN(n) for (long i = 0; i < (n); i++) sink += i

static volatile long sink;

KEEP int order(const void *a, const void *b) { SPIN(10000000); return a < b; }
KEEP void on_signal(int number) { SPIN(10000000); }
KEEP void in_child(void) { SPIN(10000000); }

KEEP void read_clock(void) {
    struct timespec now;
    for (int i = 0; i < 500000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(void) {
    int pair[2] = {0};
    SPIN(10000000);
    asm volatile(".globl phase\n.type phase,@function\nphase:");
    SPIN(10000000);
    qsort(pair, 2, sizeof *pair, order);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    read_clock();
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    return wait(0) < 0;
}
