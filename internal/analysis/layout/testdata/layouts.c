// Structs that a new order of members speeds up, and some that only look so: `layouts CASE`.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define APART __attribute__((noipa))

// Each case visits objects at random, in more memory than the nearer caches hold.
enum { OBJECTS = 1 << 17, VISITS = 4000000 };
#define VISIT(type, count, visits, use) do { \
    type *all = memset(aligned_alloc(64, (count) * sizeof *all), 1, (count) * sizeof *all); \
    uint64_t random = 1; \
    for (long i = 0; i < (visits); i++) { \
      random = random * 6364136223846793005 + 1; \
      use(&all[(random >> 40) % (count)], random >> 16); \
    } \
  } while (0)

struct account { long balance; char name[120]; long limit; char address[120]; long fees; char notes[120]; };

APART long use_account(struct account *a, unsigned pick) { return a->balance + a->limit - a->fees + pick; }

// An index that varies can reach both lines of quotas, though the first element shares a line with id.
struct session { long id; char token[48]; int quotas[8]; char agent[168]; };

APART long use_session(struct session *s, unsigned pick) { return s->id + s->quotas[pick % 8]; }

// The misses are in slots, wherever it lies.
struct ring { long head; long slots[1 << 16]; long tail; };

APART long use_ring(struct ring *r, unsigned pick) { return r->slots[pick % (1 << 16)] + r->head + r->tail; }

// There is one of these, so it never leaves the cache.
struct settings { long first; char text[200]; long last; };

APART long use_settings(struct settings *s, unsigned pick) { return s->first += s->last + pick; }

// The C library defines this one.
APART long use_stat(struct stat *s, unsigned pick) { return s->st_dev + s->st_ctime + pick; }

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  if (!strcmp(argv[1], "account")) VISIT(struct account, OBJECTS, 3 * VISITS, use_account);
  if (!strcmp(argv[1], "session")) VISIT(struct session, OBJECTS, 6 * VISITS, use_session);
  if (!strcmp(argv[1], "ring")) VISIT(struct ring, 64, 3 * VISITS, use_ring);
  if (!strcmp(argv[1], "settings")) VISIT(struct settings, 1, 30 * VISITS, use_settings);
  if (!strcmp(argv[1], "stat")) VISIT(struct stat, OBJECTS, 3 * VISITS, use_stat);
}
