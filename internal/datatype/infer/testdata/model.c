/* With model2.c: one type in two units, two types of one name, and a type that only the other unit defines. */
#include "model.h"

struct twin { int near; };
struct hidden;
struct holder { long decoy; struct hidden *hidden; };
struct packed { char tag; int value; } __attribute__((packed));
struct layout {
    char flag;
    const char *names[2][3];
    unsigned low : 3, high : 10;
    union { short half; int whole; };
    _Atomic(long) counter;
    int (*compare)(const void *, int);
    char tail[];
} __attribute__((aligned(64)));
struct node { struct node *next; long value; long (*visit)(void); unsigned long bits; };

long first_common(common *c) { return c->count; }
int first_twin(struct twin *t) { return t->near; }
long declared_only(struct hidden *h) { return *(long *)((char *)h + 8); }
int packed_value(struct packed *p) { return p->value; }
char layout_flag(struct layout *l) { return l->flag; }

long *only_an_address(struct node *n) { return &n->value; }
int counted(struct node *n) {
    long count;
    __asm__("popcnt %1, %0" : "=r"(count) : "m"(n->bits));
    return count;
}
long called(struct node *n) { return n->visit() + 1; }
long chase(struct node *n, long steps) {
    do n = n->next; while (--steps);
    return n->value;
}
long search(struct node *n, long value) {
    if (n->value == value) return n->bits;
    return 0;
}
long joined(struct node *n, long value) {
    if (value & 1) value = n->value;
    __asm__ volatile("nop");
    return value;
}
int guarded(int i) {
    char buffer[32];
    fill(buffer);
    return buffer[i];
}
long untyped(void *p) { return ((long *)p)[3]; }
