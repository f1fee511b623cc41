#include "shapes.h"
using namespace geometry;
volatile int sink;
Point *volatile table;
__attribute__((cold, noinline)) void complain(int code) { sink = code; }
namespace {
struct Walker {
    static int length(const Point &p) { return clamp(p.dot(p), 0, 1000); }
};
}  // namespace
int dropped(const Point *points, int count) { return fold(points, count, [](int t, const Point &p) { return t ^ Walker::length(p); }); }
__attribute__((noinline)) int first(const Point *points, int count) {
    struct Local {
        __attribute__((noinline)) static int twice(int n) { return clamp(n, -5, sink + 0) * 2; }
    };
    if (count < 0) complain(Walker::length(*points));
    return fold(points, count, [](int total, const Point &p) { return total + Local::twice(Walker::length(p)); });
}
extern "C" int entry() { return first(table, sink) + second(table, sink) + shared(table, sink); }
