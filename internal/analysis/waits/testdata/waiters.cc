// Threads that wait for known reasons: see waiters.c.
#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

struct Cache {
  long entries = 0;
  std::mutex lock;
  std::shared_mutex guard;

  [[gnu::noipa]] long count() {
    std::lock_guard held(lock);  // waits field lock Cache.lock holder
    return entries;
  }

  [[gnu::noipa]] long peek() {
    std::shared_lock held(guard);  // waits reader lock Cache.guard holder
    return entries;
  }
};

static std::mutex table_lock, ready_lock;
static std::condition_variable ready;
static bool is_ready;
static std::atomic<bool> holding;

int main() {
  auto cache = std::make_unique<Cache>();
  std::promise<int> answer;
  std::vector<std::jthread> threads;
  auto start = [&](const char *name, auto work) {
    threads.emplace_back([=] { pthread_setname_np(pthread_self(), name), work(); });
  };
  start("holder", [&] {
    {
      std::scoped_lock held(table_lock, cache->lock, cache->guard);
      holding = true;
      std::this_thread::sleep_for(300ms);  // waits holder sleep - [timer]
    }
    ready_lock.lock(), is_ready = true, ready_lock.unlock();
    ready.notify_one(), answer.set_value(1);
  });
  while (!holding) std::this_thread::sleep_for(100us);
  start("global", [] {
    std::lock_guard held(table_lock);  // waits global lock table_lock holder
  });
  start("field", [&] { cache->count(); });
  start("reader", [&] { cache->peek(); });
  start("listener", [] {
    std::unique_lock held(ready_lock);
    ready.wait(held, [] { return is_ready; });  // waits listener condition ready holder
  });
  start("asker", [&] {
    answer.get_future().get();  // waits asker condition 0x holder
  });
}
