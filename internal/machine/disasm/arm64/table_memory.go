package arm64

const (
	bySize   = "<30:b|h||>"
	ordering = "<22:|l|a|al>"
	atomicOp = "<12:add|clr|eor|set|smax|smin|umax|umin>"
)

var memoryForms = []form{
	{0xffc00000, 0xf9800000, "prfm <prefetch>, <address>", scaledOffset, nil},
	{0x3b000000, 0x39000000, "<direction>r<size> <Ld>, <address>", scaledOffset, validTransfer},
	{0xffe00c00, 0xf8800000, "prfum <prefetch>, <address>", unscaledOffset, nil},
	{0x3b200000, 0x38000000, "<direction><10:ur|r|tr|r><size> <Ld>, <address>", unscaledOffset, validTransfer},
	{0xffe04c00, 0xf8a04800, "prfm <prefetch>, <address>", registerOffset, nil},
	{0x3b204c00, 0x38204800, "<direction>r<size> <Ld>, <address>", registerOffset, validTransfer},
	{0xbf000000, 0x18000000, "ldr <Td>, <target>", literal, nil},
	{0xff000000, 0x98000000, "ldrsw <Xd>, <target>", literal, nil},
	{0xff000000, 0xd8000000, "prfm <prefetch>, <target>", literal, nil},
	{0x3f000000, 0x1c000000, "ldr <30:s|d|q><Bd>, <target>", literal, nil},
	{0xfe400000, 0x68400000, "ld<23:?|p|p|p>sw <Xd>, <Xa>, <address>", pair, nil},
	{0xfe400000, 0x68000000, "stg<23:?|p|p|p> <Xd>, <Xa>, <address>", pair, nil},
	{0x3e000000, 0x28000000, "<22:st|ld><23:np|p|p|p> <Rd>, <Ra>, <address>", pair, validPair},
	{0x3e000000, 0x2c000000, "<22:st|ld><23:np|p|p|p> <30:s|d|q><Bd>, <30:s|d|q><Ba>, <address>", pair, nil},

	{0x3fe00000, 0x08400000, "ld<15:|a>xr" + bySize + " <Ld>, <address>", exclusive, nil},
	{0x3fe00000, 0x08000000, "st<15:|l>xr" + bySize + " <Wm>, <Ld>, <address>", exclusive, nil},
	{0xbfe00000, 0x88600000, "ld<15:|a>xp <Td>, <Ta>, <address>", exclusive, nil},
	{0xbfe00000, 0x88200000, "st<15:|l>xp <Wm>, <Td>, <Ta>, <address>", exclusive, nil},
	{0x3fa00000, 0x08800000, "<22:st|ld><15:l|><22:l|a>r" + bySize + " <Ld>, <address>", ordered, nil},
	{0x3fa07c00, 0x08a07c00, "cas<22:|a><15:|l>" + bySize + " <Lm>, <Ld>, <address>", compareSwap, nil},
	{0xbfa17c01, 0x08207c00, "casp<22:|a><15:|l> <Tm>, <afterM>, <Td>, <afterD>, <address>", compareSwap, nil},
	{0x3ffffc00, 0x38bfc000, "ldapr" + bySize + " <Ld>, <address>", ordered, nil},
	{0x3fa08c1f, 0x3820001f, "st" + atomicOp + ordering + bySize + " <Lm>, <address>", atomic, nil},
	{0x3f208c00, 0x38200000, "ld" + atomicOp + ordering + bySize + " <Lm>, <Ld>, <address>", atomic, nil},
	{0x3f20fc00, 0x38208000, "swp" + ordering + bySize + " <Lm>, <Ld>, <address>", atomic, nil},
	{0x3f200c00, 0x19000000, "<22:stl|ldap|ldap|ldap>ur<size> <Ld>, <address>", orderedOffset, validTransfer},
	{0xff200400, 0xf8200400, "ldra<23:a|b> <Xd>, <address>", authenticatedLoad, nil},

	{0xffe00c00, 0xd9600000, "ldg <Xd>, <address>", tagAccess, nil},
	{0xff3ffc00, 0xd9200000, "<22:stzgm|?|stgm|ldgm> <Xd>, <address>", tagAccess, nil},
	{0xff200000, 0xd9200000, "st<22:|z|2|z2><10:?|g|g|g> <Pd>, <address>", tagAccess, nil},
	{0xfbe00c00, 0x19c00400, "set<26:|g><14:p|m|e><12:|t|n|tn> [<Xd>]!, <Xn>!, <Xm>", memoryCopy, nil},
	{0xfb20fc00, 0x19000400, "cpy<26:f|><22:p|m|e> [<Xd>]!, [<Xm>]!, <Xn>!", memoryCopy, nil},
	{0xbe000000, 0x0c000000, "", structures, nil},
}
