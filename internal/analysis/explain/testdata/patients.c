// Programs with a known cause, and their cures: `patients CASE slow|cured`.
// A comment "cause CASE KIND" marks each line that may be blamed.
// A comment "healthy CASE KIND..." marks code that only looks as if it had those causes.
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The compiler must neither see the arguments of these functions, nor drop their results.
#define APART __attribute__((noinline))
#define HIDE(x) ({ __auto_type hidden = (x); __asm__ volatile("" : "+r"(hidden) : : "memory"); hidden; })
#define REPEAT(n) for (long turn = 0; turn < (n); turn++)

static int cured;

static uint64_t next_random(void) {
  static uint64_t state = 88172645463325252;
  state ^= state << 13, state ^= state >> 7, state ^= state << 17;
  return state;
}

APART uint64_t ring_walk(uint64_t at, uint64_t step, uint64_t size) {
  REPEAT(1000) {
    at = (at + step) % size;  // cause ring division
  }
  return at;
}

APART uint64_t ring_walk_by_compare(uint64_t at, uint64_t step, uint64_t size) {
  REPEAT(1000) at = at + step >= size ? at + step - size : at + step;
  return at;
}

static void ring(void) {
  uint64_t at = 0;
  REPEAT(25000) at = HIDE((cured ? ring_walk_by_compare : ring_walk)(at, HIDE(7ul << 33), HIDE(1001ul << 33)));
}

static double xs[1024], ys[1024];

APART int count_near(const double *x, const double *y, int n, double radius) {
  int near = 0;
  for (int i = 0; i < n; i++) {
    near += sqrt(x[i] * x[i] + y[i] * y[i]) < radius;  // cause distance division
  }
  return near;
}

APART int count_near_squared(const double *x, const double *y, int n, double radius) {
  int near = 0;
  for (int i = 0; i < n; i++) near += x[i] * x[i] + y[i] * y[i] < radius * radius;
  return near;
}

static void distance(void) {
  for (int i = 0; i < 1024; i++) xs[i] = i * 0.37, ys[i] = 1000.1 - i;
  REPEAT(60000) HIDE((cured ? count_near_squared : count_near)(xs, ys, HIDE(1024), 700));
}

enum { ORDERS = 1 << 18 };
struct order { struct order *next; long amount; };

APART long total_of_list(const struct order *order) {
  long total = 0;
  for (; order; order = order->next)  // cause orders pointer_chase
    total += order->amount;           // cause orders pointer_chase
  return total;
}

APART long total_of_array(const struct order *orders, long n) {
  long total = 0;
  for (long i = 0; i < n; i++) total += orders[i].amount;
  return total;
}

static void orders(void) {
  static struct order all[ORDERS];
  for (long at = 0, i = 1; i < ORDERS; i++) {
    long next = (at * 20077 + 12345) % ORDERS;  // visits every index once
    all[at].next = &all[next], at = next;
  }
  REPEAT(12) HIDE(cured ? total_of_array(all, HIDE(ORDERS)) : total_of_list(HIDE(&all[0])));
}

APART uint32_t sum_by_links(const uint32_t *next, long steps) {
  uint32_t sum = 0;
  for (uint32_t at = 0; steps--; sum += at)
    at = next[at];  // cause hops pointer_chase
  return sum;
}

APART uint32_t sum_of_array(const uint32_t *in_order, long n) {
  uint32_t sum = 0;
  for (long i = 0; i < n; i++) sum += in_order[i];
  return sum;
}

static void hops(void) {
  static uint32_t next[ORDERS], in_order[ORDERS];
  for (long i = 0; i < ORDERS; i++) next[i] = (i * 20077 + 12345) % ORDERS;
  for (long i = 1; cured && i < ORDERS; i++) in_order[i] = next[in_order[i - 1]];
  REPEAT(30) HIDE(cured ? sum_of_array(in_order, HIDE(ORDERS)) : sum_by_links(next, HIDE(ORDERS)));
}

APART void multiply(float *restrict c, const float *a, const float *b, long n) {
  for (long i = 0; i < 64; i++)
    for (long j = 0; j < n; j++) {
      float sum = 0;
      for (long k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];  // cause matrix strided_access
      c[i * n + j] = sum;
    }
}

APART void multiply_by_rows(float *restrict c, const float *a, const float *b, long n) {
  for (long i = 0; i < 64; i++)
    for (long k = 0; k < n; k++)
      for (long j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

static void matrix(void) {
  static float a[1 << 20], b[1 << 20], c[1 << 20];
  for (int i = 0; i < 1 << 20; i++) a[i] = b[i] = i & 7;
  (cured ? multiply_by_rows : multiply)(HIDE(&c[0]), a, b, HIDE(1024));
}

enum { USERS = 1 << 15 };
struct user { int age; char biography[252]; };

APART long sum_ages(const struct user *users, long n) {
  long sum = 0;
  for (long i = 0; i < n; i++)
    sum += users[i].age;  // cause records strided_access
  return sum;
}

APART long sum_ints(const int *ages, long n) {
  long sum = 0;
  for (long i = 0; i < n; i++) sum += ages[i];
  return sum;
}

static void records(void) {
  static struct user users[USERS];
  static int ages[USERS];
  for (int i = 0; i < USERS; i++) users[i].age = ages[i] = i % 90;
  REPEAT(1500) HIDE(cured ? sum_ints(ages, HIDE(USERS)) : sum_ages(users, HIDE(USERS)));
}

APART double sum_in_order(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i];  // cause mean dependency_chain
  return sum;
}

APART double sum_in_four(const double *x, int n) {
  double a = 0, b = 0, c = 0, d = 0;
  for (int i = 0; i < n; i += 4) a += x[i], b += x[i + 1], c += x[i + 2], d += x[i + 3];
  return a + b + c + d;
}

static void mean(void) {
  REPEAT(120000) HIDE((long)(cured ? sum_in_four : sum_in_order)(xs, HIDE(1024)));
}

static uint8_t text[4096], other_text[4096];

APART uint64_t hash_bytes(const uint8_t *bytes, int n) {
  uint64_t hash = 1;
  for (int i = 0; i < n; i++)
    hash = (hash ^ bytes[i]) * 0x100000001b3;  // cause hash dependency_chain
  return hash;
}

APART uint64_t hash_words(const uint8_t *bytes, int n) {
  uint64_t hash = 1, word;
  for (int i = 0; i < n; i += 8) memcpy(&word, bytes + i, 8), hash = (hash ^ word) * 0x100000001b3;
  return hash;
}

static void hash(void) {
  REPEAT(30000) HIDE((cured ? hash_words : hash_bytes)(text, HIDE(4096)));
}

// The output may overlap the count, so the compiler cannot know how many iterations there are.
APART void mask(uint8_t *out, const uint8_t *in, const int *n) {
  for (int i = 0; i < *n; i++)  // cause masking scalar_loop
    out[i] = in[i] * 3 + 1;     // cause masking scalar_loop
}

APART void mask_apart(uint8_t *restrict out, const uint8_t *restrict in) {
  for (int i = 0; i < 4096; i++) out[i] = in[i] * 3 + 1;
}

static void masking(void) {
  int n = 4096;
  REPEAT(60000) cured ? mask_apart(HIDE(&text[0]), other_text) : mask(HIDE(&text[0]), other_text, HIDE(&n));
}

enum { PIXELS = 1024 };

APART void brighten(float *out, const float *in, int channels) {
  for (int x = 0; x < PIXELS; x++)
    for (int c = 0; c < channels; c++)
      out[x * channels + c] += in[x * channels + c] * 3;
}

APART void brighten_six(float *out, const float *in, int pixels) {
  for (int x = 0; x < pixels; x++)
#pragma GCC unroll 1
    for (int c = 0; c < 6; c++)              // cause channels hot_code
      out[x * 6 + c] += in[x * 6 + c] * 3;  // cause channels hot_code
}

APART void brighten_joined(float *restrict out, const float *restrict in) {
  for (int i = 0; i < 6 * PIXELS; i++) out[i] += in[i] * 3;
}

static void channels(void) {
  static float out[6 * PIXELS], in[6 * PIXELS];
  REPEAT(50000) cured ? brighten_joined(HIDE(&out[0]), in) : brighten_six(HIDE(&out[0]), in, HIDE(PIXELS));
}

// The sum of each row starts afresh, but that of all rows is one chain.
APART double sum_row(const double *row) {
  double sum = 0;
#pragma GCC unroll 1
  for (int x = 0; x < 6; x++) sum += row[x];
  return sum;
}

APART double sum_all_rows(const double (*rows)[6], int n) {
  double sum = 0;
  for (int y = 0; y < n; y++)
#pragma GCC unroll 1
    for (int x = 0; x < 6; x++) sum += rows[y][x];
  return sum;
}

APART void mix_planes(int *out, const int *planes, long n) {
  for (long x = 0; x < n; x++) {
    int sum = 0;
#pragma GCC unroll 1
    for (long c = 0; c < 3; c++) sum ^= planes[c * n + x];
    out[x] = sum;
  }
}

// With _FORTIFY_SOURCE, this is rep stos within an inlined function named memset.
APART void wipe(long *slots) {
  memset(slots, 0, 800);
  HIDE(slots)[0] = 1;
}

static void labels(void) {
  char kept[200];
  REPEAT(10000000) {
    char *label = cured ? kept : malloc(200);  // cause labels allocation
    HIDE(label)[0] = 0;
    if (!cured) free(label);  // cause labels allocation
  }
}

static void frames(void) {
  static char one[1 << 18], two[1 << 18];
  char *front = one, *back = two, *swap;
  REPEAT(20000) {
    back[turn] = 1;
    if (cured) swap = front, front = back, back = swap;
    else memcpy(HIDE(front), back, HIDE(sizeof one));  // cause frames copying
  }
}

static void input(void) {
  int fd = open("/dev/zero", O_RDONLY);
  FILE *buffered = fdopen(fd, "r");
  char c;
  REPEAT(1200000) {
    if (cured) HIDE(getc_unlocked(buffered));
    else HIDE(read(fd, &c, 1));  // cause input system_calls
  }
}

static void canvas(void) {
  enum { SIZE = 1 << 19 };
  char *pixels = 0;
  REPEAT(700) {
    if (!pixels) pixels = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(HIDE(pixels), 1, SIZE);  // cause canvas page_faults
    if (!cured) munmap(pixels, SIZE), pixels = 0;
  }
}

static void in_two_threads(void *(*work)(void *)) {
  pthread_t other;
  pthread_create(&other, 0, work, 0);
  work(0);
  pthread_join(other, 0);
}

static atomic_long visits;

static void *count_visits(void *unused) {
  long own = 0;
  REPEAT(12000000) {
    if (cured) own = HIDE(own + 1);
    else atomic_fetch_add(&visits, 1);  // cause tally contention
  }
  visits += own;
  return unused;
}

static void tally(void) { in_two_threads(count_visits); }

static _Alignas(64) atomic_long scores[32];

static void *keep_score(void *unused) {
  static atomic_int players;
  atomic_long *own = &scores[players++ * (cured ? 16 : 1)];
  REPEAT(20000000)
    atomic_fetch_add(own, 1);  // cause scoring false_sharing
  return unused;
}

static void scoring(void) { in_two_threads(keep_score); }

static atomic_int is_ready;

static void *get_ready(void *unused) {
  usleep(300000);
  is_ready = 1;
  return unused;
}

static void polling(void) {
  pthread_t other;
  pthread_create(&other, 0, get_ready, 0);
  if (!cured) while (!is_ready) {}  // cause polling contention
  pthread_join(other, 0);
}

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;

// The sleep stands for a slow disk.
static void *keep_journal(void *unused) {
  REPEAT(10) {
    pthread_mutex_lock(&journal_lock);  // cause journal waiting
    if (!cured) usleep(20000);
    pthread_mutex_unlock(&journal_lock);
    if (cured) usleep(20000);
  }
  return unused;
}

static void journal(void) { in_two_threads(keep_journal); }

APART void *prepare(void *unused) {
  REPEAT(100000000) HIDE(turn);  // cause stages serial
  return unused;
}

APART void *finish(void *unused) {
  REPEAT(80000000) HIDE(turn);
  return unused;
}

static void stages(void) {
  if (cured) in_two_threads(prepare);
  else prepare(0), prepare(0);
  in_two_threads(finish);
}

static void alone(void) { count_visits(0); }  // healthy alone contention

static void *lock_own_mutex(void *unused) {
  pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
  REPEAT(5000000) pthread_mutex_lock(&own), pthread_mutex_unlock(&own);
  return unused;
}

static void uncontended(void) { in_two_threads(lock_own_mutex); }  // healthy uncontended contention

APART void prefix_sums(int *x, int n) {
  for (int i = 1; i < n; i++) x[i] += x[i - 1];
}

static void prefix(void) {  // healthy prefix scalar_loop strided_access
  static int x[4096];
  REPEAT(50000) prefix_sums(HIDE(&x[0]), HIDE(4096));
}

APART int keep_large(const uint8_t *in, uint8_t *out, int n) {
  int kept = 0;
  for (int i = 0; i < n; i++)
    if (in[i] > 127) out[kept++] = in[i];  // cause coins branch_misses
  return kept;
}

APART int keep_large_without_branch(const uint8_t *in, uint8_t *out, int n) {
  int kept = 0;
  for (int i = 0; i < n; i++) out[kept] = in[i], kept += in[i] > 127;
  return kept;
}

static void choosing(void) {  // healthy choosing scalar_loop dependency_chain pointer_chase strided_access
  static uint8_t in[1 << 17], out[1 << 17];
  for (int i = 0; i < 1 << 17; i++) in[i] = next_random();
  REPEAT(250) HIDE((cured ? keep_large_without_branch : keep_large)(in, out, HIDE(1 << 17)));
}

static void coins(void) { choosing(); }

APART uint32_t checksum(const uint32_t *table, const uint8_t *bytes, int n) {
  uint32_t sum = 0;
  for (int i = 0; i < n; i++) sum = table[(sum ^ bytes[i]) & 255] ^ sum >> 8;
  return sum;
}

static void lookups(void) {  // healthy lookups pointer_chase scalar_loop
  static uint32_t table[256];
  for (int i = 0; i < 256; i++) table[i] = next_random();
  REPEAT(12000) HIDE(checksum(table, text, HIDE(4096)));
}

struct block { uint64_t a, b, c, d, e, f, g; uint32_t h, i; };

APART uint64_t fold_blocks(const struct block *b, int n) {
  uint64_t sum = 0;
  for (; n--; b++) sum += b->a * b->b + (b->c ^ b->d) + b->e * b->f + b->g + b->h * b->i;
  return sum;
}

static void blocks(void) {  // healthy blocks strided_access scalar_loop pointer_chase
  static struct block all[1 << 15];
  memset(all, 1, sizeof all);
  REPEAT(2000) HIDE(fold_blocks(all, HIDE(1 << 15)));
}

APART long gather(const int *table, const uint32_t *picks, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += table[picks[i]] % 10;
  return sum;
}

static void scattered(void) {  // healthy scattered division dependency_chain scalar_loop strided_access
  static int table[1 << 21];
  static uint32_t picks[1 << 16];
  memset(table, 1, sizeof table);
  for (int i = 0; i < 1 << 16; i++) picks[i] = next_random() % (1 << 21);
  REPEAT(800) HIDE(gather(table, picks, HIDE(1 << 16)));
}

// The cure is a smaller table.
APART uint64_t look_up(const uint64_t *table, uint64_t mask, uint64_t key) {
  return key * 0x9e3779b97f4a7c15 + table[key >> 32 & mask];  // cause sparse hot_code
}

static void sparse(void) {
  static uint64_t table[1 << 20];
  memset(table, 1, sizeof table);
  uint64_t key = 1, (*call)(const uint64_t *, uint64_t, uint64_t) = HIDE(&look_up);
  REPEAT(10000000) key = call(table, HIDE(cured ? (1 << 13) - 1 : (1 << 20) - 1), key);
  HIDE(key);
}

int main(int argc, char **argv) {
#define CASE(name) if (strcmp(argv[1], #name) == 0) return name(), 0
  if (argc != 3) return 2;
  cured = strcmp(argv[2], "cured") == 0;
  CASE(ring); CASE(distance); CASE(orders); CASE(hops); CASE(matrix); CASE(records); CASE(mean); CASE(hash);
  CASE(masking); CASE(labels); CASE(frames); CASE(input); CASE(canvas); CASE(tally);
  CASE(scoring); CASE(journal); CASE(stages); CASE(coins); CASE(sparse); CASE(polling); CASE(channels);
  CASE(alone); CASE(uncontended); CASE(prefix); CASE(choosing); CASE(lookups); CASE(blocks); CASE(scattered);
  return 2;
}
