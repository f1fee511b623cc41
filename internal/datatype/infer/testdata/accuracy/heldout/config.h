/* What gnulib's configure script would find on glibc. */
#define _GNU_SOURCE 1
#define _REGEX_LARGE_OFFSETS 1
#define GNULIB_XALLOC 1
#define GNULIB_XALLOC_DIE 1
#include <stdbool.h>
#include <assert.h>
#include <stdalign.h>
#include <sys/cdefs.h>
#define _GL_INLINE static inline
#define _GL_EXTERN_INLINE static inline
#define _GL_INLINE_HEADER_BEGIN
#define _GL_INLINE_HEADER_END
#define _GL_UNUSED
#define _GL_ATTRIBUTE_CONST
#define _GL_ATTRIBUTE_PURE
#define _GL_ATTRIBUTE_MALLOC
#define _GL_ATTRIBUTE_NODISCARD
#define _GL_ATTRIBUTE_MAYBE_UNUSED
#define _GL_ATTRIBUTE_DEPRECATED
#define _GL_ATTRIBUTE_FALLTHROUGH
#define _GL_ATTRIBUTE_RETURNS_NONNULL
#define _GL_ATTRIBUTE_DEALLOC(f, i)
#define _GL_ATTRIBUTE_DEALLOC_FREE
#define _GL_ATTRIBUTE_ALLOC_SIZE(arguments)
#define _GL_ATTRIBUTE_NONNULL(arguments)
#define _GL_CMP(a, b) (((a) > (b)) - ((a) < (b)))
#define FLEXIBLE_ARRAY_MEMBER
