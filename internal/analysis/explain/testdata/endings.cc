// A program whose time goes to what runs after its own work: `endings CASE`.
#include <cstdlib>
#include <list>
#include <map>
#include <string>
#include <thread>

constexpr int many = 700000;

struct Catalogue { std::list<long> items; };

std::map<int, int> global;
thread_local std::list<int> local;
Catalogue catalogue;

static void fill() {
  for (int i = 0; i < many; i++) global.emplace_hint(global.end(), i, i);
}

static void summarize() {
  for (volatile long i = 0; i < 100L * many; i = i + 1) {}
}

int main(int, char **argv) {
  std::string name = argv[1];
  if (name == "returns") fill();
  if (name == "exits") fill(), std::exit(0);
  if (name == "skips") fill(), std::quick_exit(0);
  if (name == "own") catalogue.items.resize(2 * many);
  if (name == "thread") std::thread([] { local.resize(2 * many); }).join();
  if (name == "handler") std::atexit(summarize);
}
