// Loops whose behaviour is plain from their source. loop_test.go says what each must show.
struct node { long value; struct node *next, *other; };
void outside(long);

long sequential(const int *a, long n) { long s = 0; for (long i = 0; i < n; i++) s += a[i]; return s; }
long backward(const long *a, long n) { long s = 0; for (long i = n - 1; i >= 0; i--) s ^= a[i]; return s; }
long column(const int (*a)[1000], int n) { long s = 0; for (int y = 0; y < n; y++) s += a[y][3]; return s; }
long pitched(const int *a, long pitch, long n) { long s = 0; for (long y = 0; y < n; y++) s += a[y * pitch]; return s; }
long gathered(const long *a, const int *at, long n) { long s = 0; for (long i = 0; i < n; i++) s += a[at[i]]; return s; }
long hashed(const long *a, unsigned long n) { long s = 0; for (unsigned long i = 0; i < n; i++) s += a[(i ^ i >> 3) & 1023]; return s; }
long list(const struct node *p) { long s = 0; for (; p; p = p->next) s += p->value; return s; }
long by_index(const int *next, int at) { long steps = 0; for (; at; at = next[at]) steps++; return steps; }
long tree(const struct node *p, long key) { long depth = 0; for (; p; p = p->value < key ? p->next : p->other) depth++; return depth; }
unsigned long modulo(unsigned long m, long n) { unsigned long h = 1; for (long i = 0; i < n; i++) h = (h + i) % m; return h; }
double filter(const double *x, long n) { double p = 0; for (long i = 0; i < n; i++) p = p * 0.3 + x[i]; return p; }
void through_memory(long *sum, const long *a, long n) { for (long i = 0; i < n; i++) *(volatile long *)sum += a[i]; }
void calling(long n) { for (long i = 0; i < n; i++) outside(i); }
void atomic(long *p, long n) { for (long i = 0; i < n; i++) __atomic_fetch_add(p, 1, __ATOMIC_RELAXED); }
void scaled(float *restrict a, const float *restrict b) { for (long i = 0; i < 4096; i++) a[i] = b[i] * 3; }

long nested(const int (*a)[1000], long n, long m) {
  long s = 0;
  for (long x = 0; x < n; x++)
    for (long y = 0; y < m; y++) s += a[y][x];
  return s;
}

long unrolled(const long (*a)[2], long n) {
  long s = 0;
  for (long i = 0; i < n; i += 4) s += a[i][0] ^ a[i + 1][0] ^ a[i + 2][0] ^ a[i + 3][0];
  return s;
}

// These have a count that the code shows.
#define ROLLED _Pragma("GCC unroll 1")
void five(volatile int *a) { ROLLED for (int i = 0; i < 5; i++) a[i] = i; }
void seven_down(volatile long *a) { ROLLED for (int i = 7; i > 0; i--) a[i] = i; }
void nine_from(volatile char *a) { ROLLED for (volatile char *end = a + 9; a != end; a++) *a = 0; }
void six_each(volatile int *a, long n) { for (long y = 0; y < n; y++) ROLLED for (int x = 0; x < 6; x++) a[y * 6 + x] = 1; }
int up_to_twelve(const volatile int *a) { int i = 0; ROLLED while (i < 12 && a[i]) i++; return i; }

unsigned long rarely(const unsigned long *a, long n, unsigned long m) {
  unsigned long s = 0;
  for (long i = 0; i < n; i++) {
    s += a[i];
    if (__builtin_expect(s > m, 0)) s = s / m + 1;
  }
  return s;
}
