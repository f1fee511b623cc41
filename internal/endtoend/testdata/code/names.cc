// Names that need demangling. It is never run.
namespace shop {
template <class T> struct Till {
    T sum;
    __attribute__((always_inline)) void ring(T price) { sum = sum * 3 + price; }
    __attribute__((noipa)) void add(int price) { ring(price); }
    __attribute__((noipa)) void add(int price, int count) { ring(price * count); }
};
}  // namespace shop

shop::Till<long> till;

extern "C" void add() {}

extern "C" void _start() {
    till.add(1);
    till.add(2, 3);
    for (;;) {}
}
