// Programs with a known cause, and their cures. See patients.c.
#include <algorithm>
#include <charconv>
#include <deque>
#include <fstream>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define REPEAT(n) for (long turn = 0; turn < (n); turn++)

static bool cured;

template <class T> static void keep(const T &value) { asm volatile("" : : "r"(&value) : "memory"); }

[[gnu::noinline]] size_t length_of(const std::string &name) { return keep(name), name.size(); }

static void greetings() {
  const std::string name(40, 'n');
  REPEAT(8000000) {
    if (cured) {
      length_of(name);
    } else {
      length_of(std::string(name));  // cause greetings allocation
    }                                // cause greetings allocation
  }
}

static void backlog() {
  std::vector<int> array;
  std::deque<int> ends;
  REPEAT(70000) {
    if (cured) ends.push_front(turn);
    else array.insert(array.begin(), turn);  // cause backlog copying
  }
  keep(array), keep(ends);
}

[[gnu::noinline]] int price_of(const std::vector<int> &prices, size_t item) {
  if (cured) return item < prices.size() ? prices[item] : 0;
  try {
    return prices.at(item);  // cause prices exceptions
  } catch (const std::out_of_range &) {
    return 0;
  }
}

static void prices() {
  std::vector<int> prices(4);
  REPEAT(120000) keep(price_of(prices, turn));
}

// Each frame has a string to clean up, and then goes on unwinding.
[[gnu::noinline]] bool descend(int depth) {
  std::string step(20, 's');
  keep(step);
  if (depth > 0) return descend(depth - 1);
  if (!cured) throw depth;  // cause nested exceptions
  return false;
}

static void nested() {
  REPEAT(25000) try {
    keep(descend(5));
  } catch (int) {
  }
}

static void records() {
  struct Record { char bytes[1 << 14]; };
  static Record record;
  std::vector<Record> copies;
  std::vector<const Record *> pointers;
  REPEAT(600000) {
    if (cured) pointers.push_back(&record);
    else copies.push_back(record);  // cause records copying
    keep(copies), copies.clear(), keep(pointers), pointers.clear();
  }
}

static void numbers() {
  const std::string text = "12345";
  int number;
  REPEAT(800000) {
    if (cured) std::from_chars(text.data(), text.data() + text.size(), number);
    else std::istringstream(text) >> number;  // cause numbers hot_code
    keep(number), keep(text);
  }
}

static void journal() {
  std::ofstream out("/dev/null");
  REPEAT(1200000) {
    out.put('x');
    if (!cured) out.flush();  // cause journal system_calls
  }
}

static void shuffled() {
  std::mt19937 random;
  std::vector<unsigned> array(60000);
  std::generate(array.begin(), array.end(), random);
  std::list<unsigned> list(array.begin(), array.end());
  list.sort();  // which leaves the nodes in no order
  REPEAT(150) {
    if (cured) keep(std::accumulate(array.begin(), array.end(), 0u));
    else keep(std::accumulate(list.begin(), list.end(), 0u));  // cause shuffled pointer_chase
  }
}

static void directory() {
  constexpr unsigned size = 1 << 16;
  std::map<unsigned, int> tree;
  std::vector<int> array(size);
  for (unsigned i = 0; !cured && i < size; i++) tree.emplace_hint(tree.end(), i, i);
  REPEAT(1200000) {
    unsigned key = turn * 40503 % size;
    if (cured) keep(+array[key]);
    else keep(+tree.find(key)->second);  // cause directory pointer_chase
  }
}

static void columns() {
  std::vector<std::vector<int>> rows(2048, std::vector<int>(1024, 1));
  keep(rows);
  REPEAT(20) {
    int sum = 0;
    for (size_t x = 0; !cured && x < 1024; x++)
      for (size_t y = 0; y < rows.size(); y++)
        sum += rows[y][x];  // cause columns strided_access
    for (size_t y = 0; cured && y < rows.size(); y++) sum = std::accumulate(rows[y].begin(), rows[y].end(), sum);
    keep(sum);
  }
}

static void settings() {
  auto shared = std::make_shared<int>(1);
  auto work = [&] {
    REPEAT(5000000) {
      if (cured) keep(shared);
      else keep(std::shared_ptr<int>(shared));  // cause settings contention
    }
  };
  std::thread other(work);
  work();
  other.join();
}

int main(int argc, char **argv) {
#define CASE(name) if (std::string(argv[1]) == #name) return name(), 0
  if (argc != 3) return 2;
  cured = std::string(argv[2]) == "cured";
  CASE(greetings); CASE(backlog); CASE(prices); CASE(journal); CASE(shuffled); CASE(directory); CASE(columns); CASE(settings);
  CASE(nested); CASE(records); CASE(numbers);
  return 2;
}
