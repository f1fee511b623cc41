/* Memory and pointers that have one type here and another elsewhere. See plain.c for the notation. */
#include <stddef.h>

#include "accessor.h"

#define APART __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

struct pool { void *decoy; char *free; void *spare; };
struct item { long decoy; long serial; };
struct outcome { struct item *decoy0, *decoy1; };
struct wide { short decoy0, decoy1, decoy2, last; };
struct header { struct header *next; long flags; };
struct object { long references; long kind; };
struct table { struct object object; long unused, entries; };
struct world { struct header header; struct object object; long decoy0, decoy1; } world;

INLINE void *take_bytes(struct pool *pool) {
    char *block = pool->free;
    pool->free = *(char **)block;
    return block;
}

INLINE void *take_void(struct pool *pool) {
    void *block = pool->spare;
    pool->spare = *(void **)block;
    return block;
}

// want from_bytes: free serial
APART struct item *from_bytes(struct pool *pool, long serial) {
    struct item *item = take_bytes(pool);
    item->serial = serial;
    return item;
}

// want from_void: spare serial
APART struct item *from_void(struct pool *pool, long serial) {
    struct item *item = take_void(pool);
    item->serial = serial;
    return item;
}

// want never_typed: free
APART void *never_typed(struct pool *pool) { return take_bytes(pool); }

void (*volatile find)(struct item **);
void (*volatile split)(struct outcome *);

// want shared_slot: serial
APART long shared_slot(int which) {
    if (which) {
        struct outcome outcome;
        split(&outcome);
        return 0;
    } else {
        struct item *found;
        find(&found);
        return found->serial;
    }
}

// want cast_like_its_twin: unused entries
APART long cast_like_its_twin(struct pool *pool) {
    {
        struct table *table = pool->spare;
        table->unused = 0;
    }
    find(NULL);
    return ((struct table *)pool->spare)->entries;
}

// want cast_on_another_path: last
APART int cast_on_another_path(short *code, int which) {
    if (which) {
        struct wide *wide = (struct wide *)code;
        find(NULL);
        return wide->last;
    }
    split(NULL);
    return code[1];
}

// want after_a_header: flags kind
APART long after_a_header(struct header *header) {
    struct object *object = (struct object *)(header + 1);
    return header->flags + object->kind * ((struct table *)object)->entries;
}

struct page { long decoy; unsigned char marks[64]; };

// want rounded_down: marks[]
APART int rounded_down(unsigned long address) {
    struct page *page = (struct page *)(address & ~4095ul);
    return page->marks[(unsigned char)address >> 2];
}

struct string empty_string;
struct list { struct common common; long decoy; } list;
struct set { struct common common; long decoy; } set;
struct map { struct common common; long decoy; } map;

// want through_accessor: length
APART long through_accessor(struct common *any, struct common *other) { return string_length(any) + string_length(other); }

INLINE long local_length(struct common *any) { return *(volatile long *)(any + 1); }

// want not_from_a_header:
APART long not_from_a_header(struct common *any) { return 5 * local_length(any); }

int main(void) { return 0; }
