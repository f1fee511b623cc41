// Each mode spends its time in spin, or in the C library, under a stack of another shape.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#define KEEP __attribute__((noipa))
static volatile long sink;
static char buffer[1 << 16], other_stack[1 << 16];

KEEP void spin(void) {
	for (long i = 0; i < 200000000; i++) sink++;
}

KEEP void inner(void) { spin(); sink++; }
KEEP void outer(void) { inner(); sink++; }
static void (*volatile pointer)(void) = inner;

KEEP void by_pointer(void) { pointer(); sink++; }
KEEP void by_tail_call(void) { sink++; inner(); }
KEEP void tail_caller(void) { by_tail_call(); sink++; }

KEEP void clear(long size) {
	for (int i = 0; i < 30000; i++) memset(buffer, i, size), sink++;
}

KEEP void deep(int n) {
	if (n > 0) deep(n - 1); else inner();
	sink++;
}

KEEP void handler(int number) { inner(); sink++; }
KEEP void *in_thread(void *unused) { outer(); sink++; return 0; }
KEEP void in_coroutine(void) { outer(); sink++; }

// No page in the middle of the array is ever touched.
KEEP void sparse(void) {
	volatile char array[24 << 10];
	array[0] = 1;
	inner();
	sink += array[0];
}
KEEP void *in_fresh_thread(void *unused) { sparse(); sink++; return 0; }

KEEP void interrupted(void) {
	// A system call that leaves the frame pointer alone, as one in the C library may not.
	long tgkill = 234, process, thread;
	asm volatile("syscall" : "=a"(process) : "a"(39L) : "rcx", "r11");
	asm volatile("syscall" : "=a"(thread) : "a"(186L) : "rcx", "r11");
	asm volatile("syscall" : "+a"(tgkill) : "D"(process), "S"(thread), "d"((long)SIGUSR1) : "rcx", "r11", "memory");
	clear(0); // so that it has a frame
	sink++;
}

int main(int argc, char **argv) {
	pthread_t thread;
	switch (argv[1][0]) {
	case 'd': outer(); break;
	case 'p': by_pointer(); break;
	case 't': tail_caller(); break;
	case 'l': clear(sizeof buffer); break;
	case 'm': spin(); break;
	case 'r': deep(200); break;
	case 'a':
		sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
		sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
		interrupted();
		break;
	case 'h': case 's':
		pthread_create(&thread, 0, argv[1][0] == 'h' ? in_thread : in_fresh_thread, 0);
		pthread_join(thread, 0);
		break;
#ifdef __GLIBC__
	case 'c': {
		static ucontext_t here, there;
		getcontext(&there);
		there.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
		there.uc_link = &here;
		makecontext(&there, in_coroutine, 0);
		swapcontext(&here, &there);
	}
#endif
	}
	sink++;
	return 0;
}
