// tinyobjloader: long functions, with hundreds of strings and vectors on the stack.
#define TINYOBJLOADER_IMPLEMENTATION
#include <tiny_obj_loader.h>

int main() { return 0; }
