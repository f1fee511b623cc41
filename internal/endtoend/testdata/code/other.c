extern volatile long sink;

__attribute__((noipa)) static long twin(void) { return sink - 8; }

long other_twin(void) { return twin() + 1; }
