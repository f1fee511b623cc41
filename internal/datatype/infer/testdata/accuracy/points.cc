// nanoflann's k-d trees and MessagePack: pools, zones and stacks of visitors.
#define MSGPACK_NO_BOOST
#include <msgpack.hpp>
#include <nanoflann.hpp>

struct Point {
    float x, y;
    std::string label;
    MSGPACK_DEFINE(x, y, label);
};
struct Cloud {
    std::vector<Point> points;
    size_t kdtree_get_point_count() const { return points.size(); }
    float kdtree_get_pt(size_t i, size_t axis) const { return axis ? points[i].y : points[i].x; }
    template <class Box> bool kdtree_get_bbox(Box &) const { return false; }
};
using Distance = nanoflann::L2_Simple_Adaptor<float, Cloud>;

size_t nearest(const char *packed, size_t size, const float *place, msgpack::sbuffer &out) {
    Cloud cloud;
    msgpack::object_handle handle = msgpack::unpack(packed, size);
    handle.get().convert(cloud.points);
    nanoflann::KDTreeSingleIndexAdaptor<Distance, Cloud, 2> tree(2, cloud);
    nanoflann::KDTreeSingleIndexDynamicAdaptor<Distance, Cloud, 2> growing(2, cloud);
    growing.removePoint(0);
    uint32_t found[4];
    float distances[4];
    tree.knnSearch(place, 4, found, distances);
    msgpack::pack(out, handle.get());
    msgpack::pack(out, cloud.points[found[0]]);
    return found[0];
}

int main() { return 0; }
