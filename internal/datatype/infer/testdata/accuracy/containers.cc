// libstdc++: containers, smart pointers, algorithms and its regular expression engine.
#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <queue>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

struct Road { int to; double length; };
struct Town {
    std::string name;
    std::vector<Road> roads;
    double distance;
    std::shared_ptr<Town> twin;
};

double route(std::vector<Town> &towns, int from, int to) {
    std::priority_queue<std::pair<double, int>> open;
    for (open.emplace(0, from); !open.empty(); open.pop()) {
        Town &town = towns[open.top().second];
        for (const Road &road : town.roads)
            if (town.distance + road.length < towns[road.to].distance)
                open.emplace(-(towns[road.to].distance = town.distance + road.length), road.to);
    }
    return towns[to].distance;
}

std::map<std::string, int> census(std::deque<Town> towns, const std::string &pattern) {
    std::regex wanted(pattern);
    std::unordered_map<int, std::list<Road>> arriving;
    std::sort(towns.begin(), towns.end(), [](const Town &a, const Town &b) { return a.distance < b.distance; });
    std::map<std::string, int> counts;
    for (const Town &town : towns) {
        for (const Road &road : town.roads) arriving[road.to].push_back(road);
        if (std::regex_search(town.name, wanted)) counts[town.name] += arriving[counts.size()].size();
    }
    return counts;
}

int main() { return 0; }
