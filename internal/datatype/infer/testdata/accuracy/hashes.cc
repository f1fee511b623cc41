// robin-map, sparsehash and more of libstdc++: open addressing, trees with policies, and type erasure.
#include <algorithm>
#include <ext/pb_ds/assoc_container.hpp>
#include <ext/pb_ds/priority_queue.hpp>
#include <forward_list>
#include <functional>
#include <future>
#include <optional>
#include <random>
#include <set>
#include <sparsehash/dense_hash_map>
#include <sparsehash/sparse_hash_map>
#include <string>
#include <tsl/robin_map.h>
#include <variant>

struct Order { long id; double price; int quantity; std::string owner; };
using Message = std::variant<Order, std::string, long>;

double match(std::vector<Message> &inbox, const std::function<bool(const Order &)> &wanted) {
    tsl::robin_map<long, Order> open;
    google::dense_hash_map<long, double> prices;
    google::sparse_hash_map<int, long> volumes;
    prices.set_empty_key(-1);
    for (Message &message : inbox) {
        if (auto *order = std::get_if<Order>(&message); order && wanted(*order)) {
            prices[order->id] = order->price;
            volumes[order->quantity]++;
            open.emplace(order->id, std::move(*order));
        } else if (auto *id = std::get_if<long>(&message)) {
            open.erase(*id);
        }
    }
    return std::async([&] { return prices[open.size()]; }).get();
}

std::optional<Order> median(std::vector<Order> orders, std::forward_list<long> &ids, std::vector<bool> &taken) {
    __gnu_pbds::tree<long, int> ranks;
    __gnu_pbds::priority_queue<double> best;
    std::multiset<std::pair<int, long>> sizes;
    std::mt19937 random;
    std::shuffle(orders.begin(), orders.end(), random);
    std::stable_sort(orders.begin(), orders.end(), [](const Order &a, const Order &b) { return a.price < b.price; });
    for (const Order &order : orders) {
        ranks[order.id] += order.quantity;
        best.push(order.price);
        sizes.emplace(order.quantity, order.id);
        taken.insert(taken.begin() + order.quantity, true);
    }
    ids.sort();
    ranks.erase(ids.front());
    best.pop();
    if (sizes.count({1, 1})) return {};
    return orders[ranks.size() / 2];
}

int main() { return 0; }
