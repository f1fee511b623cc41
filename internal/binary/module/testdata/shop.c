// A small program with an inlined function, a static one and a struct.
#include <unistd.h>

struct item {
	long price;
	long count;
	struct item *next;
};

static inline __attribute__((always_inline)) long worth(const struct item *item)
{
	return item->price * item->count;
}

__attribute__((noinline)) static long total(const struct item *item)
{
	long sum = 0;
	for (; item; item = item->next)
		sum += worth(item);
	return sum;
}

struct item *volatile basket;

int main(int argc, char **argv)
{
	char byte;
	if (argc > 1 && write(1, argv[1], 1) == 1)
		return read(0, &byte, 1);
	return total(basket) + BUILD;
}
