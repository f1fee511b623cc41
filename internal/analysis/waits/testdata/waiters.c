// Threads that wait for known reasons. A comment "waits THREAD KIND LOCK WAKER" marks the line at which each does; - is none.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define THREAD(name) APART static void *name(void *given)
#define NAMED pthread_setname_np(pthread_self(), __func__)

struct cache { long entries; pthread_mutex_t lock; };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct { long version; pthread_rwlock_t guard; } settings = {0, PTHREAD_RWLOCK_INITIALIZER};
static pthread_mutex_t ready_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
static int is_ready, jobs[2];
static sem_t never;
static atomic_int holding;

THREAD(holder) {
  NAMED;
  struct cache *cache = given;
  pthread_mutex_lock(&table_lock), pthread_mutex_lock(&cache->lock), pthread_rwlock_wrlock(&settings.guard);
  holding = 1;
  usleep(300000);  // waits holder sleep - [timer]
  pthread_mutex_unlock(&table_lock), pthread_mutex_unlock(&cache->lock), pthread_rwlock_unlock(&settings.guard);
  pthread_mutex_lock(&ready_lock), is_ready = 1, pthread_cond_signal(&ready), pthread_mutex_unlock(&ready_lock);
  return (void *)write(jobs[1], "j", 1);
}

THREAD(global) {
  NAMED;
  pthread_mutex_lock(&table_lock);  // waits global lock table_lock holder
  return given;
}

APART static long count_entries(struct cache *cache) {
  pthread_mutex_lock(&cache->lock);  // waits field lock cache.lock holder
  return cache->entries;
}

THREAD(field) {
  NAMED;
  return (void *)count_entries(given);
}

THREAD(reader) {
  NAMED;
  pthread_rwlock_rdlock(&settings.guard);  // waits reader lock settings.guard holder
  return given;
}

THREAD(listener) {
  NAMED;
  pthread_mutex_lock(&ready_lock);
  while (!is_ready) pthread_cond_wait(&ready, &ready_lock);  // waits listener condition ready holder
  return given;
}

THREAD(consumer) {
  NAMED;
  char job;
  return (void *)read(jobs[0], &job, 1);  // waits consumer io - holder
}

// It is still blocked when the program ends.
THREAD(idler) {
  NAMED;
  sem_wait(&never);  // waits idler condition never -
  return given;
}

int main(void) {
  void *(*roles[])(void *) = {holder, global, field, reader, listener, consumer, idler};
  enum { ENDING = 6 };
  pthread_t threads[ENDING + 1];
  struct cache *cache = calloc(1, sizeof *cache);
  if (pipe(jobs) || sem_init(&never, 0, 0)) return 1;
  for (int i = 0; i <= ENDING; i++) {
    pthread_create(&threads[i], 0, roles[i], cache);
    while (!holding) usleep(100);
  }
  for (int i = 0; i < ENDING; i++) pthread_join(threads[i], 0);
}
