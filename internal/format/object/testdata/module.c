// Each kind of reference that a kernel module makes.
extern long outside_long;
extern long outside(long);
char byte;
short half;
int word;
long table[4];
long *pointer = &table[2];

__attribute__((noinline, section(".text.unlikely"))) long rare(long x) { return outside(x) + outside_long; }

long often(long i) { return i < 0 ? rare(i) : byte + half + word + table[i] + table[1]; }
