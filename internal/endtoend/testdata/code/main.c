/* One function for each way in which code can mislead a profiler. It is never run. */
#include "mix.h"

#define KEEP __attribute__((noipa))
volatile long sink;
long peer(long), other_twin(void);

KEEP void first(void) { sink += 1; }
KEEP void second(void) { sink += 2; }
KEEP void third(void) { sink += 3; }
KEEP void rx(void) { sink += 4; }

KEEP long caller(void (*callback)(void)) {
    first(); second(); third();
    callback();
    sink = peer(sink);
    return other_twin();
}

KEEP void labelled(void) {
    sink += 5;
    __asm__ volatile(".globl global_func\n.type global_func, %function\nglobal_func:");
    sink += 6;
    first();
    __asm__ volatile("local_notype:");
    sink += 7;
}
void aka(void) __attribute__((alias("labelled"), weak));

KEEP long heavy(long x, long n) {
    x = mix(x, n * 5);
    x = mix(x + 1, n);
    return x;
}

KEEP long huge(long x, long n) {
    sink = mix(x, n);
    __asm__ volatile(".rept 200\nnop\n.endr" : "+r"(x), "+r"(n) : : "memory");
    return mix(x, n);
}

KEEP static long twin(void) { return sink + 8; }

__attribute__((noinline)) static long cloned(long x, long scale) { return sink * scale + x; }

KEEP __attribute__((cold)) void complain(long x) { sink = x; }

KEEP long with_cold(long x) {
    if (x < 0) {
        complain(x);
        sink += 9;
        complain(sink);
    }
    return sink + x;
}

KEEP long recurse(long depth) {
    if (depth > 0)
        sink = recurse(depth - 1);
    return sink;
}

KEEP void _start(void) {
    labelled();
    sink = caller(rx) + heavy(sink, sink) + huge(sink, sink) + twin() + cloned(sink, 3) + with_cold(sink) + recurse(sink);
    for (;;) {}
}
