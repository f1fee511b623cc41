// {fmt}: small structs passed by value, type-erased arguments and buffers with inline storage.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

std::string describe(const std::string &name, double price, long count) { return fmt::format("{:>12} {:.2f} {:#x}", name, price, count); }

int main() { return 0; }
