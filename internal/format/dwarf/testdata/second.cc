#include "shapes.h"
using namespace geometry;
int second(const Point *points, int count) {
    return shared(points, count / 2) + fold(points, count, [&](int total, const Point &p) { return total - clamp(p.dot(*points), -7, 7); });
}
