/* A struct with its accessor, which casts a header that many other structs have too. */
struct common { long references; };
struct string { struct common common; long length; };

static inline long string_length(struct common *any) { return ((volatile struct string *)any)->length; }
