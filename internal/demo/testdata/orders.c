/* Totals a large book of orders. The three fields that it reads lie on three cache lines. */

#define ORDERS (1 << 20)
#define ROUNDS 40

struct order {
    _Bool open;
    long id;
    char customer[56];
    int quantity;
    long created;
    char address[96];
    long cents;
    char note[64];
};

static struct order book[ORDERS] __attribute__((aligned(64)));

static inline long discounted(long cents, int quantity) {
    return quantity >= 10 ? cents - cents / 8 : cents;
}

static inline long line_total(const struct order *order) {
    return order->quantity * discounted(order->cents, order->quantity);
}

__attribute__((noipa)) long revenue(const struct order *orders, long count) {
    long total = 0;
    for (long i = 0; i < count; i++)
        if (orders[i].open)
            total += line_total(&orders[i]);
    return total;
}

__attribute__((noipa)) void fill(struct order *orders, long count) {
    for (long i = 0; i < count; i++) {
        orders[i].open = i % 16 != 0;
        orders[i].quantity = i % 16;
        orders[i].cents = 100 + i % 900;
    }
}

__attribute__((noipa)) int main(void) {
    long total = 0;
    fill(book, ORDERS);
    for (int round = 0; round < ROUNDS; round++)
        total += revenue(book, ORDERS);

    /* A label marks a phase within a function. */
    __asm__ volatile(".globl audit\n.type audit, @function\naudit:" : "+r"(total));
    for (long i = 0; i < 4L * ORDERS; i++)
        total -= line_total(&book[i % ORDERS]);
    return total == 0;
}

/* No C library, so that the recording needs no file but this program. */
__asm__(".globl _start\n"
        ".type _start, @function\n"
        "_start:\n"
        "    .cfi_startproc\n"
        "    .cfi_undefined rip\n"
        "    call main\n"
        "    mov %eax, %edi\n"
        "    mov $60, %eax\n"
        "    syscall\n"
        "    .cfi_endproc\n"
        ".size _start, . - _start\n");
