/* An Ogg Vorbis decoder: one large struct, and arrays of structs behind pointers. */
#include <stb/stb_vorbis.h>

int main(void) { return 0; }
