long far_away(long x);

static __attribute__((noipa)) long twin(long x) { return x ^ 0x1111; }

__attribute__((noipa)) long first_choice(long x) { return x + 0x3333; }

__attribute__((noipa)) long second_choice(long x) { return x + 0x4444; }

long caller(long (*choice)(long)) {
    long sum = twin(1);
    sum += far_away(sum);
    return sum + choice(sum); /* [31m is an escape sequence */
}

/* 15,000 instructions, with a jump in every ten. */
__asm__(".text\n.globl huge\n.type huge, @function\nhuge:\n"
        ".rept 1500\n1: .fill 9, 1, 0x90\njne 1b\n.endr\n"
        ".size huge, . - huge\n");
