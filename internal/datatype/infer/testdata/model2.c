#include "model.h"

struct twin { long decoy, far; };
struct hidden { long decoy, secret; };

long second_common(common *c) { return c->count + 1; }
long second_twin(struct twin *t) { return t->far; }
long defined(struct hidden *h) { return h->secret + 2; }
void fill(char *buffer) { *buffer = 0; }
void __stack_chk_fail(void) { __builtin_trap(); }
