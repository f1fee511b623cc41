// Code that is awkward to show: long names, labels, many inlined copies, a call through a pointer and a call into a library. It is never run.
#include <string.h>
#include <atomic>

template <class Key, class Value> struct pair_with_a_long_name { Key key; Value value; };
typedef pair_with_a_long_name<pair_with_a_long_name<long, long>, pair_with_a_long_name<long, long>> deep;

template <class Item> struct container_with_a_long_name {
    Item *items;
    long count;
    __attribute__((always_inline)) long measure() { return count * 3; }
};

extern "C" {
volatile long sink;

long measure(container_with_a_long_name<deep> *c) { return c->measure(); }

void dispatch(void (*target)()) {
    target();
    sink = 1;
}

struct handler { long unused; void (*run)(); };
void handle(handler *h) {
    h->run();
    sink = 1;
}

void increment(std::atomic<long> *n) { n->fetch_add(1); }

struct link { link *next; };
link *last(link *at) {
    while (at->next) at = at->next;
    return at;
}

long length(const char *text) { return strlen(text) + 1; }

#define TARGET(n) void target##n() { sink = n; }
TARGET(1) TARGET(2) TARGET(3) TARGET(4) TARGET(5) TARGET(6) TARGET(7) TARGET(8)

static inline __attribute__((always_inline)) void everywhere(long n) { sink = n; }
#define HOST(n) void host##n() { everywhere(n); }
HOST(1) HOST(2) HOST(3) HOST(4) HOST(5) HOST(6) HOST(7) HOST(8) HOST(9) HOST(10) HOST(11) HOST(12)

void labelled() {
    sink = 1;
    asm volatile("second_part: nop");
    sink = 2;
}
}

int main() {}
