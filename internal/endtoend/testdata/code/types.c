/* Types whose layouts and advice are known. It is never run. */
#define KEEP __attribute__((noipa))

struct node {
    struct node *next;
    long value;
    void (*visit)(void);
    struct { short low, high; } span[2];
    unsigned live : 1, kind : 3;
    char name[];
};

struct counters { long produced, consumed; char rest[48]; long far; };
struct compact { long one, two; char cold[200]; };
struct __attribute__((packed)) wire { char tag; long one; char cold[200]; long two; };
typedef struct { long never; } unsampled_t;
unsampled_t unsampled;

KEEP long chase(struct node *p) {
    long total = 0;
    for (; p; p = p->next)
        total += p->value;
    return total;
}

KEEP void visited(void) {}
KEEP long dispatch(struct node *p) { p->visit(); return p->span[1].high; }
KEEP void produce(struct counters *c) { c->produced++; }
KEEP void consume(struct counters *c) { c->consumed++; }
KEEP void distant(struct counters *c) { c->far++; }
KEEP long use_compact(struct compact *c) { return c->one * c->two; }
KEEP long use_wire(struct wire *w) { return w->one * w->two; }
KEEP void _start(void) { for (;;) {} }
