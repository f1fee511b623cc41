// Freestanding, so that it builds for any target.
namespace geometry {
struct Point {
    int x, y;
    int dot(const Point &other) const { return x * other.x + y * other.y; }
};
template <class T> inline T clamp(T value, T low, T high) { return value < low ? low : value > high ? high : value; }
template <class F> inline int fold(const Point *points, int count, F step) {
    int total = 0;
    for (int i = 0; i < count; i++) total = step(total, points[i]);
    return total;
}
// Both units emit this one, and the linker keeps the first.
__attribute__((noinline)) inline int shared(const Point *points, int count) {
    return fold(points, count, [](int total, const Point &p) { return total + clamp(p.dot(p), 1, 99); });
}
}  // namespace geometry
int second(const geometry::Point *points, int count);
