/* Duktape, a JavaScript engine: tagged values, and heap objects that share a header and are cast to each other. */
#include "/usr/share/duktape/duktape.c"

int main(void) { return 0; }
