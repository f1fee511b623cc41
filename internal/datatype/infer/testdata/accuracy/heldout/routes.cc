// Boost's graphs, heaps, unordered map and property tree.
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths.hpp>
#include <boost/heap/fibonacci_heap.hpp>
#include <boost/heap/pairing_heap.hpp>
#include <boost/property_tree/json_parser.hpp>
#include <boost/unordered_map.hpp>

struct Road {
    double length;
};
using Map = boost::adjacency_list<boost::listS, boost::vecS, boost::undirectedS, boost::no_property, Road>;

double farthest(std::istream &in) {
    boost::property_tree::ptree roads;
    boost::property_tree::read_json(in, roads);
    boost::unordered_map<std::string, size_t> towns;
    auto number = [&](const std::string &name) { return towns.emplace(name, towns.size()).first->second; };
    Map map;
    for (auto &road : roads)
        add_edge(number(road.first), number(road.second.get<std::string>("to")), Road{road.second.get<double>("length")}, map);
    std::vector<double> distances(num_vertices(map));
    dijkstra_shortest_paths(map, 0, weight_map(get(&Road::length, map)).distance_map(distances.data()));
    boost::heap::fibonacci_heap<double> first;
    boost::heap::pairing_heap<double> second;
    for (double distance : distances) {
        first.increase(first.push(distance), distance + 1);
        second.push(distance);
    }
    first.pop();
    second.pop();
    return first.top() + second.top();
}

int main() { return 0; }
