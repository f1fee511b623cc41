/* uthash and stb_ds: containers made of macros, which cast at every use. */
#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>
#include <utarray.h>
#include <uthash.h>
#include <utlist.h>

struct user {
    int id;
    char name[12];
    double credit;
    struct user *prev, *next;
    UT_hash_handle by_id, by_name;
};
struct point { float x, y; };
struct entry { long key; struct point value; };

static int by_credit(const struct user *a, const struct user *b) { return (a->credit > b->credit) - (a->credit < b->credit); }

void enrol(struct user **ids, struct user **names, struct user *u) {
    HASH_ADD(by_id, *ids, id, sizeof u->id, u);
    HASH_ADD(by_name, *names, name, strlen(u->name), u);
}

struct user *expel(struct user **ids, struct user **poor, int id) {
    struct user *u, *each, *later;
    HASH_FIND(by_id, *ids, &id, sizeof id, u);
    if (u) HASH_DELETE(by_id, *ids, u);
    HASH_SRT(by_id, *ids, by_credit);
    HASH_ITER(by_id, *ids, each, later) if (each->credit < 0) DL_APPEND(*poor, each);
    DL_SORT(*poor, by_credit);
    return u;
}

float trace(UT_array *path, struct entry **seen) {
    struct point *kept = NULL;
    float length = 0;
    for (struct point *p = utarray_front(path); p; p = utarray_next(path, p)) {
        if (hmgeti(*seen, (long)p->x) < 0) arrput(kept, *p);
        hmput(*seen, (long)p->x, *p);
    }
    for (int i = 1; i < arrlen(kept); i++) length += kept[i].y - kept[i - 1].y;
    utarray_push_back(path, kept);
    arrfree(kept);
    return length;
}

int main(void) { return 0; }
