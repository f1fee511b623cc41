/* gnulib: the automata of grep, a hash table, and a list that is a red-black tree. */
#include "/usr/share/gnulib/lib/dfa.c"
#include "/usr/share/gnulib/lib/hash.c"
#include "/usr/share/gnulib/lib/gl_rbtree_list.c"
int main(void) { return 0; }
