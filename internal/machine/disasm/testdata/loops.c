/* Loops that compilers turn into AVX-512 and SVE. */
#define LOOPS(T) \
	void scale_##T(T *restrict a, T *b, T *c, long n) { for (long i = 0; i < n; i++) a[i] = b[i] * c[i] + 3; } \
	T sum_##T(T *a, int n) { T s = 0; for (int i = 0; i < n; i++) s += a[i] > 5 ? a[i] : 1; return s; } \
	void gather_##T(T *restrict a, T *b, int *x, int n) { for (int i = 0; i < n; i++) a[i] = b[x[i]] / 7; } \
	void scatter_##T(T *restrict a, T *b, long *x, int n) { for (int i = 0; i < n; i++) a[x[i]] = b[2 * i] - b[2 * i + 1]; } \
	void convert_##T(T *restrict a, double *b, float *restrict c, int n) { for (int i = 0; i < n; i++) { c[i] = a[i]; a[i] = b[i] + i; } } \
	T max_##T(T *a, int n) { T s = 0; for (int i = 0; i < n; i++) s = a[i] > s ? a[i] : s; return s; } \
	long dot_##T(T *a, T *b, int n) { long s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }

LOOPS(char) LOOPS(short) LOOPS(int) LOOPS(unsigned) LOOPS(long) LOOPS(float) LOOPS(double)
