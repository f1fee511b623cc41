template <class Key, class Value> struct pair_with_a_long_name {};
typedef pair_with_a_long_name<pair_with_a_long_name<long, long>, pair_with_a_long_name<long, long>> deep;

template <class Item> struct table {
    __attribute__((noipa)) static long find_entry(long key) { return key + 1; }
};

extern "C" long caller(long key) { return 3 * table<deep>::find_entry(key); }
