// Runs a workload on x86-64 one instruction at a time, by the trap flag. It
// writes its memory map to "maps", and to "steps" a record for each instruction:
// 17 registers in ucontext order, a size, and that many bytes of stack.
#define _GNU_SOURCE
#include <alloca.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static int steps;
static char *top;
static volatile long sink;

static void on_step(int number, siginfo_t *info, void *context) {
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	char *sp = (char *)registers[REG_RSP];
	long size = top - sp;
	if (write(steps, registers, 17 * 8) < 0 || write(steps, &size, 8) < 0 || write(steps, sp, size) < 0)
		_exit(1);
}

KEEP void leaf(volatile char *p) { sink += *p; }

KEEP int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

// The first call of qsort goes through the PLT's header and the lazy binder.
KEEP void sorter(void) {
	int values[] = {3, 1, sink, 2};
	qsort(values, 4, sizeof *values, compare);
	sink += values[0];
}

KEEP long recurse(long n, long a, long b) {
	if (n == 0) {
		sorter();
		return a;
	}
	long r = recurse(n - 1, b, a + sink);
	sink = r;
	return r * a + b * n;
}

// gcc describes this frame with expressions.
KEEP void realigned(int n) {
	_Alignas(64) volatile char aligned[64];
	volatile char variable[n];
	aligned[0] = variable[0] = 1;
	leaf(aligned);
	leaf(variable);
	sink += recurse(2, n, sink);
}

KEEP void with_alloca(int n) {
	char *p = alloca(n);
	*p = 1;
	realigned(n);
	leaf(p);
}

static void copy_maps(void) {
	static char text[1 << 16];
	int in = open("/proc/self/maps", O_RDONLY), out = creat("maps", 0600);
	for (long n; (n = read(in, text, sizeof text)) > 0;)
		if (write(out, text, n) != n)
			_exit(1);
}

int main(int argc, char **argv) {
	copy_maps(); // also binds write before the handler needs it
	top = (char *)argv;
	steps = creat("steps", 0600);
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, 0);
	asm volatile("pushf; orl $0x100, (%%rsp); popf" ::: "memory");
	with_alloca(40 + argc);
	asm volatile("pushf; andl $~0x100, (%%rsp); popf" ::: "memory");
	return 0;
}
