/* Every case calls mark, so a call of mark that the graph does not reach is a missed target. */
#include <stdlib.h>
#include <unistd.h>

volatile int sink;
__attribute__((noinline)) void mark(int n) { sink = n; }

#define CASE(n) case n: mark(n); sink += n * n; sink ^= 3 * n; break;
#define TEN(n) CASE(n##0) CASE(n##1) CASE(n##2) CASE(n##3) CASE(n##4) CASE(n##5) CASE(n##6) CASE(n##7) CASE(n##8) CASE(n##9)
#define SIXTEEN CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) \
	CASE(10) CASE(11) CASE(12) CASE(13) CASE(14) CASE(15)

void cases_16(int n) { switch (n) { SIXTEEN } }
void cases_in_memory_20(unsigned char *p) { switch (*p) { TEN(1) TEN(2) } }
void cases_masked_16(unsigned n) { switch (n & 15) { SIXTEEN } }
void cases_far_50(long n) { switch (n) { TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) } }
void cases_in_loop_16(int *p) { for (; *p >= 0; p++) switch (*p) { SIXTEEN default: abort(); } }

void cases_by_goto_3(unsigned char *p)
{
	static void *const labels[] = {&&a, &&b, &&c};
	goto *labels[*p++];
a:	mark(1); goto *labels[*p++];
b:	mark(2); sink++; goto *labels[*p++];
c:	mark(3);
}

int main(void) { return getppid() + getuid(); }
