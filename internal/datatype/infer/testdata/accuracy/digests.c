/* xxHash, the JSON tokenizer jsmn, and stb's printf. */
#define XXH_STATIC_LINKING_ONLY
#define XXH_IMPLEMENTATION
#include <xxhash.h>
#include <jsmn.h>
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

int main(void) { return 0; }
