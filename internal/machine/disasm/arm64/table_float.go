package arm64

const floats = "<Fd>, <Fn>, <Fm>"

var floatForms = []form{
	{0xff3ffc00, 0x1e204000, "fmov <Fd>, <Fn>", copies, validFloat},
	{0xff3e7c00, 0x1e204000, "<15:?|fabs|fneg|fsqrt> <Fd>, <Fn>", sets, validFloat},
	{0xff3e7c00, 0x1e224000, "fcvt <15:s|d|?|h><Bd>, <Fn>", sets, validFloat},
	{0xff3c7c00, 0x1e244000, "frint<15:n|p|m|z|a|?|x|i> <Fd>, <Fn>", sets, validFloat},
	{0xffbe7c00, 0x1e284000, "frint<15:32z|32x|64z|64x> <Fd>, <Fn>", sets, nil},
	{0xff200c00, 0x1e200800, "<12:fmul|fdiv|fadd|fsub|fmax|fmin|fmaxnm|fminnm|fnmul> " + floats, sets, validFloat},
	{0xff000000, 0x1f000000, "f<21:|n><15:madd|msub> " + floats + ", <Fa>", sets, validFloat},
	{0xff20fc0f, 0x1e202000, "fcmp<4:|e> <Fn>, <Fm>", reads, validFloat},
	{0xff20fc0f, 0x1e202008, "fcmp<4:|e> <Fn>, #0.0", reads, validFloat},
	{0xff200c00, 0x1e200400, "fccmp<4:|e> <Fn>, <Fm>, #<h0.4>, " + condition, reads, validFloat},
	{0xff200c00, 0x1e200c00, "fcsel " + floats + ", " + condition, sets, validFloat},
	{0xff201fe0, 0x1e201000, "fmov <Fd>, #<float>", sets, validFloat},
	{0x7f26fc00, 0x1e200000, "fcvt<19:n|p|m|z><16:s|u> <Rd>, <Fn>", sets, validFloat},
	{0x7f3efc00, 0x1e240000, "fcvta<16:s|u> <Rd>, <Fn>", sets, validFloat},
	{0x7f3efc00, 0x1e220000, "<16:s|u>cvtf <Fd>, <Rn>", sets, validFloat},
	{0x7f3ffc00, 0x1e260000, "fmov <Rd>, <Fn>", copies, validFloat},
	{0x7f3ffc00, 0x1e270000, "fmov <Fd>, <Rn>", copies, validFloat},
	{0xfffffc00, 0x9eae0000, "fmov <Xd>, <Vn>.d[1]", sets, nil},
	{0xfffffc00, 0x9eaf0000, "fmov <Vd>.d[1], <Xn>", updates, nil},
	{0xfffffc00, 0x1e7e0000, "fjcvtzs <Wd>, <Fn>", sets, nil},
	{0x7f3e0000, 0x1e180000, "fcvtz<16:s|u> <Rd>, <Fn>, #<fraction>", sets, validFloat},
	{0x7f3e0000, 0x1e020000, "<16:s|u>cvtf <Fd>, <Rn>, #<fraction>", sets, validFloat},

	// Advanced SIMD that copies, clears, or has a general register.
	{0xbfe0fc00, 0x0ea01c00, "mov <Vd>.<30:8b|16b>, <Vn>.<30:8b|16b>", copies, sameSources},
	{0xfffffc00, 0x4e083c00, "mov <Xd>, <Vn>.d[0]", copies, nil},
	{0xbfe3fc00, 0x0e003c00, "mov <Td>, <Vn>.<element>", sets, nil},
	{0xbfe0ec00, 0x0e002c00, "<12:smov|umov> <Td>, <Vn>.<element>", sets, nil},
	{0xffeffc00, 0x4e081c00, "mov <Vd>.<element>, <Xn>", updates, nil},
	{0xffe0fc00, 0x4e001c00, "mov <Vd>.<element>, <Wn>", updates, nil},
	{0xffeffc00, 0x4e080c00, "dup <Vd>.2d, <Xn>", sets, nil},
	{0xbfe0fc00, 0x0e000c00, "dup <Vd>.<lanes>, <Wn>", sets, nil},
	{0xbfffffe0, 0x0f000400, "movi <Vd>.<30:2s|4s>, #0x0", zeroesVector, nil},
	{0xffffffe0, 0x6f00e400, "movi <Vd>.2d, #0x0", zeroesVector, nil},
	{0xffffffe0, 0x2f00e400, "movi d<Bd>, #0x0", zeroesVector, nil},
	{0xbff8fc00, 0x0f00f400, "fmov <Vd>.<30:2s|4s>, #<vectorFloat>", sets, nil},
	{0xfff8fc00, 0x6f00f400, "fmov <Vd>.2d, #<vectorFloat>", sets, nil},

	// Advanced SIMD after Armv8.0.
	{0x9fe0fc00, 0x0e809400, "<29:s|u>dot <Vd>.<30:2s|4s>, <Vn>.<30:8b|16b>, <Vm>.<30:8b|16b>", updates, nil},
	{0xdfe0fc00, 0x4e80a400, "<29:s|u>mmla <Vd>.4s, <Vn>.16b, <Vm>.16b", updates, nil},
	{0xbfe0fc00, 0x2e40fc00, "bfdot <Vd>.<30:2s|4s>, <Vn>.<30:4h|8h>, <Vm>.<30:4h|8h>", updates, nil},
	{0xbf60fc00, 0x0e401400, "<23:fadd|fsub> <Vd>.<30:4h|8h>, <Vn>.<30:4h|8h>, <Vm>.<30:4h|8h>", sets, nil},
	{0xffc08000, 0xce000000, "<21:eor3|bcax> <Vd>.16b, <Vn>.16b, <Vm>.16b, <Va>.16b", sets, nil},
	{0xffe00000, 0xce800000, "xar <Vd>.2d, <Vn>.2d, <Vm>.2d, #<u10.6>", sets, nil},
	{0xffe0f800, 0xce608000, "sha512h<10:|2> q<Bd>, q<Bn>, <Vm>.2d", updates, nil},
	{0xffe0f800, 0xce608800, "<10:sha512su1|rax1> <Vd>.2d, <Vn>.2d, <Vm>.2d", updates, nil},
	{0xfffffc00, 0xcec08000, "sha512su0 <Vd>.2d, <Vn>.2d", updates, nil},

	{0x9e000000, 0x0e000000, "", vectorOperation, nil},
	{0xde000000, 0x5e000000, "", vectorOperation, nil},
}
