/* "want f: a b" lists field paths that f's accesses must name. Nothing touches a decoy. */
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

struct link { struct link *next, *decoy_back; };
struct task { long decoy0; int priority; char decoy1[70]; struct link queue; long deadline; };
struct body { float mass, decoy0; char decoy1[44]; float speed[3]; _Bool resting; };
struct slot { uint64_t hash; char decoy[40]; struct slot *next; int uses; };
struct index { long decoy; unsigned size; struct slot **slots; };
struct board { long decoy0; struct { short decoy; short score; } squares[8][8]; long decoy1; };
struct header { long decoy; int tag; };
struct text { struct header header; size_t length; char bytes[]; };
struct real { struct header header; float decoy; float value; };
struct state { unsigned decoy0 : 3, mode : 2, decoy1 : 1, dirty : 1, decoy2 : 4, depth : 9; };
struct cell { int kind; union { double decoy; struct cell *inner; }; struct { int row, column; }; };
struct tally { long decoy0; char decoy1[12]; int counts[26]; };
struct point { int x, decoy, y; };
struct tree { long decoy; struct tree *left, *right; long key; };
struct driver { long decoy; struct slot *(*lookup)(void); };
typedef struct { long decoy; uint64_t bits; void *opaque; } handle;

struct { long decoy; _Atomic int readers; } lock;
struct body bodies[32];
_Thread_local struct { long decoy; int nesting; } tracer;
extern void consume(struct task *);

// want outer_of_link: next priority deadline
APART long outer_of_link(struct link *head) {
    long sum = 0;
    for (struct link *at = head->next; at != head; at = at->next) {
        struct task *task = (struct task *)((char *)at - offsetof(struct task, queue));
        sum += task->priority * task->deadline;
    }
    return sum;
}

// want outer_without_variable: deadline
APART long outer_without_variable(struct link *at) {
    return ((struct task *)((char *)at - offsetof(struct task, queue)))->deadline;
}

// want walked: resting mass speed[]
APART void walked(struct body *all, int count) {
    for (int i = 0; i < count; i++)
        if (!all[i].resting) all[i].speed[1] += all[i].mass;
}

// want backwards: mass
APART float backwards(struct body *all, size_t count) {
    float sum = 0;
    while (count--) sum = sum / 2 + all[count].mass;
    return sum;
}

// want two_arrays: mass deadline
APART void two_arrays(struct body *all, struct task *tasks, long count) {
    for (long i = 1; i < count; i++) tasks[i].deadline += (long)all[i - 1].mass;
}

// want neighbours: x y
APART int neighbours(struct point *p) { return p[0].x * p[1].y - p[1].x * p[0].y; }

// want hashed: size slots hash next uses
APART int hashed(struct index *index, uint64_t hash) {
    struct slot *slot = index->slots[hash % index->size];
    while (slot && slot->hash != hash) slot = slot->next;
    return slot ? slot->uses : 0;
}

// want two_indexes: squares[][].score
APART int two_indexes(struct board *board, int rank, int file) { return board->squares[rank - 1][file - 1].score; }

// want by_letter: counts[]
APART void by_letter(struct tally *tally, char letter) { tally->counts[letter - 'a']++; }

// want global_array: mass
APART float global_array(int i) { return bodies[i].mass; }

// want by_tag: length value
APART float by_tag(struct header *header) {
    if (header->tag == 1) {
        struct text *text = (struct text *)header;
        return (int)text->length;
    }
    struct real *real = (struct real *)header;
    return real->value;
}

// want flexible: bytes[]
APART char flexible(struct text *text, long i) { return text->bytes[i]; }

// want read_bits: mode
APART int read_bits(struct state *state) { return state->mode; }

// want wide_bits: depth
APART int wide_bits(struct state *state) { return state->depth; }

// want set_bit: dirty
APART void set_bit(struct state *state) { state->dirty = 1; }

// want write_bits: mode
APART void write_bits(struct state *state, unsigned mode) { state->mode = mode; }

// want anonymous_members: inner column
APART int anonymous_members(struct cell *cell) { return cell->inner->column; }

// want descend: key left right
APART struct tree *descend(struct tree *tree, long key) {
    while (tree && tree->key != key) tree = key < tree->key ? tree->left : tree->right;
    return tree;
}

// want atomic_global: readers
APART void atomic_global(void) { lock.readers++; }

// want thread_local: nesting
APART int thread_local(void) { return ++tracer.nesting; }

// want static_local: calls
APART long static_local(void) {
    static volatile struct { long decoy, calls; } seen;
    return seen.calls++;
}

// want through_pointer_call: lookup uses
APART int through_pointer_call(struct driver *driver) { return driver->lookup()->uses + 1; }

// want counted_bits: bits
APART int counted_bits(handle *h) { return __builtin_popcountll(h->bits); }

// want through_void: opaque key
APART long through_void(handle *h) {
    struct tree *tree = h->opaque;
    return tree->key;
}

// want tagged_pointer: key
APART long tagged_pointer(struct tree *tree) { return ((struct tree *)((uintptr_t)tree->left & ~(uintptr_t)3))->key; }

// want fresh: hash uses
APART struct slot *fresh(uint64_t hash) {
    struct slot *slot = malloc(sizeof *slot);
    slot->hash = hash;
    slot->uses = 1;
    return slot;
}

// want pushed: slots next
APART void pushed(struct index *index) {
    struct slot *first = *index->slots;
    *index->slots = malloc(sizeof *first);
    (*index->slots)->next = first;
}

// want on_the_stack: priority deadline
APART long on_the_stack(int priority) {
    struct task task;
    task.priority = priority;
    consume(&task);
    return task.deadline;
}

// want returned_by_value: low middle high
APART struct span { long low, middle, high; } returned_by_value(long n) { return (struct span){n, n * n, n / 3}; }

// want switched: priority deadline next
APART long switched(struct task *task, int what) {
    switch (what) {
    case 0: return task->priority;
    case 1: return task->deadline;
    case 2: return (long)task->queue.next;
    case 3: return task->priority * 3;
    case 4: return task->deadline * 5;
    case 5: return task->deadline - 9;
    case 6: consume(task); return 1;
    }
    return 0;
}

// want address_only:
APART char *address_only(struct task *task) { return task->decoy1; }

__attribute__((weak)) void consume(struct task *task) { (void)task; }
int main(void) { return 0; }
