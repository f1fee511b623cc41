// Hundreds of real loops, from Debian's libstb-dev.
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>
#include <stb/stb_vorbis.h>
