// "want f: a b" lists field paths that f's accesses must name. Nothing touches a decoy.
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#define APART extern "C" __attribute__((noinline))

namespace zoo {
struct Keeper { long decoy0; int shifts; std::string name; char decoy1[40]; long wage; };
struct Animal { virtual ~Animal(); virtual Keeper *keeper() const; long decoy0; int legs; };
struct Listed { long decoy1; long number; };
struct Marker {};
struct Bird : Animal, Listed, Marker { ~Bird() override; char decoy2[24]; float span; };
struct Fed { long decoy; long meals; };
struct Pet : virtual Fed { Pet(); virtual ~Pet(); long decoy0, decoy1; };
Pet::Pet() = default;
Pet::~Pet() = default;
template <class T> struct Chain { long decoy; Chain *rest; T first; };
Animal::~Animal() = default;
Bird::~Bird() = default;
Keeper *Animal::keeper() const { return nullptr; }
}  // namespace zoo
using namespace zoo;

// want referenced: shifts wage
APART long referenced(const Keeper &keeper) { return keeper.shifts * keeper.wage; }

// want bases: legs number span
APART float bases(const Bird &bird) { return bird.legs * bird.number * bird.span; }

// want cast_down: span
APART float cast_down(Listed *listed) { return static_cast<Bird *>(listed)->span; }

// want virtual_result: _vptr wage
APART long virtual_result(const Animal &animal) { return animal.keeper()->wage + 1; }

// want virtual_base: meals
APART long virtual_base(const Pet &pet) { return pet.meals; }

// want chained: rest first
APART int chained(const Chain<int> *chain) {
    int sum = 0;
    for (; chain; chain = chain->rest) sum += chain->first;
    return sum;
}

// want vector_at: _M_start wage
APART long vector_at(const std::vector<Keeper> &keepers, size_t i) { return keepers[i].wage; }

// want vector_back: _M_finish shifts
APART int vector_back(const std::vector<Keeper> &keepers) { return keepers.back().shifts; }

// want owned: legs
APART int owned(const std::vector<std::unique_ptr<Animal>> &animals) {
    int legs = 0;
    for (auto &animal : animals) legs += animal->legs;
    return legs;
}

// want shared: _M_ptr wage
APART long shared(const std::shared_ptr<Keeper> &keeper) { return keeper->wage; }

// want in_list: _M_next wage
APART long in_list(const std::list<Keeper> &keepers) {
    long sum = 0;
    for (auto &keeper : keepers) sum += keeper.wage;
    return sum;
}

// want in_deque: wage
APART long in_deque(const std::deque<Keeper> &keepers) {
    long sum = 0;
    for (auto &keeper : keepers) sum += keeper.wage;
    return sum;
}

// want in_map: _M_parent _M_left _M_right first wage
APART long in_map(const std::map<int, Keeper> &keepers, int id) {
    auto found = keepers.find(id);
    return found == keepers.end() ? 0 : found->second.wage;
}

// want in_hash_table: _M_nxt shifts
APART long in_hash_table(const std::unordered_map<int, Keeper> &keepers) {
    long sum = 0;
    for (auto &[id, keeper] : keepers) sum += keeper.shifts;
    return sum;
}

// want optional_value: _M_engaged wage
APART long optional_value(const std::optional<Keeper> &keeper) { return keeper ? keeper->wage : 0; }

// want name_length: name._M_string_length
APART size_t name_length(const Keeper *keeper) { return keeper->name.size(); }

// want captured: wage
APART long captured(Keeper *keeper, int times) {
    auto pay = [keeper](int n) { return keeper->wage * n; };
    return pay(times);
}

int main() { return 0; }
