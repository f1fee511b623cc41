// moodycamel's lock-free queue, libcuckoo's concurrent hash table, and Boost's containers with several indexes.
#include <boost/circular_buffer.hpp>
#include <boost/container/stable_vector.hpp>
#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index_container.hpp>
#include <concurrentqueue/concurrentqueue.h>
#include <libcuckoo/cuckoohash_map.hh>

struct Job {
    long id;
    int priority;
    std::string owner;
};
namespace mi = boost::multi_index;
using Jobs = mi::multi_index_container<
    Job, mi::indexed_by<mi::hashed_unique<mi::member<Job, long, &Job::id>>, mi::ordered_non_unique<mi::member<Job, int, &Job::priority>>>>;

long dispatch(const Job &first, size_t count) {
    moodycamel::ConcurrentQueue<Job> queue;
    moodycamel::ProducerToken token(queue);
    libcuckoo::cuckoohash_map<long, Job> running;
    boost::circular_buffer<Job> recent(count);
    boost::container::stable_vector<Job> done;
    Jobs jobs;
    queue.enqueue(first);
    queue.enqueue(token, first);
    for (Job job; queue.try_dequeue(job);) {
        jobs.insert(job);
        running.insert(job.id, job);
        recent.push_back(job);
        done.insert(done.begin(), job);
    }
    jobs.erase(first.id);
    running.erase(jobs.get<1>().begin()->id);
    return recent.front().id + done.back().priority;
}

int main() { return 0; }
