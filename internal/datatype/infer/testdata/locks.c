#include <pthread.h>

struct cache { long hits[5]; pthread_mutex_t lock; long size; };
struct server { int port; struct cache *cache; };
struct cache shared;

void in_heap(struct server *s) { pthread_mutex_lock(&s->cache->lock); s->port++; }
void in_global(struct server *s) { pthread_mutex_lock(&shared.lock); s->port++; }
int main(void) { return 0; }
