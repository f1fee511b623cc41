typedef struct { long decoy, count; } common;
void fill(char *);
