static __attribute__((noipa)) long twin(long x) { return x ^ 0x2222; }

long other_twin(long x) { return twin(x) + 1; }
