/* More of stb: a tile map editor, a voxel mesher, a tile generator, a lexer, a path finder and an oscillator. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void STBTE_DRAW_RECT(int x0, int y0, int x1, int y1, unsigned color);
void STBTE_DRAW_TILE(int x, int y, unsigned short id, int highlight, float *data);
#define STB_TILEMAP_EDITOR_IMPLEMENTATION
#include <stb/stb_tilemap_editor.h>
#define STB_VOXEL_RENDER_IMPLEMENTATION
#define STBVOX_CONFIG_MODE 0
#include <stb/stb_voxel_render.h>
#define STB_HERRINGBONE_WANG_TILE_IMPLEMENTATION
#include <stb/stb_herringbone_wang_tile.h>
#define STB_C_LEXER_IMPLEMENTATION
#include <stb/stb_c_lexer.h>
#define STB_CONNECTED_COMPONENTS_IMPLEMENTATION
#define STBCC_GRID_COUNT_X_LOG2 10
#define STBCC_GRID_COUNT_Y_LOG2 10
#include <stb/stb_connected_components.h>
#define STB_HEXWAVE_IMPLEMENTATION
#include <stb/stb_hexwave.h>

int main(void) { return 0; }
