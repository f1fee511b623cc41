/* gnulib: the regular expression engine of glibc. */
#include <config.h>
#include "/usr/share/gnulib/lib/regex.h"
#include "/usr/share/gnulib/lib/regex.c"
int main(void) { return 0; }
