static inline __attribute__((always_inline)) long stir(long x) {
    return (x ^ x >> 7) * 31;
}

static inline __attribute__((always_inline)) long mix(long x, long rounds) {
    for (long i = 0; i < rounds; i++)
        x = stir(x);
    return x;
}
