// TinyEXR: image codecs in the style of C, with vectors.
#include <zlib.h>
#define TINYEXR_USE_MINIZ 0
#define TINYEXR_IMPLEMENTATION
#include <tinyexr.h>

int main() { return 0; }
