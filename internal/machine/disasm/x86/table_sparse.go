package x86

// sparseForm is an entry of an opcode map that x86asm has nearly all of.
type sparseForm struct {
	opcode byte
	form   form
}

// escape0F38 holds ADX, SHA, GFNI and direct stores.
var escape0F38 = []sparseForm{
	{0xc8, form{does: byPrefix, variants: []form{{"sha1nexte", "VxWx", updates, nil}}}},
	{0xc9, form{does: byPrefix, variants: []form{{"sha1msg1", "VxWx", updates, nil}}}},
	{0xca, form{does: byPrefix, variants: []form{{"sha1msg2", "VxWx", updates, nil}}}},
	{0xcb, form{does: byPrefix, variants: []form{{"sha256rnds2", "VxWx0x", updates, nil}}}},
	{0xcc, form{does: byPrefix, variants: []form{{"sha256msg1", "VxWx", updates, nil}}}},
	{0xcd, form{does: byPrefix, variants: []form{{"sha256msg2", "VxWx", updates, nil}}}},
	{0xcf, form{does: byPrefix, variants: []form{{}, {"gf2p8mulb", "VxWx", updates, nil}}}},
	{0xf6, form{does: byPrefix, variants: []form{
		{does: byWide, variants: []form{{"wrssd", "MyGy", sets, nil}, {"wrssq", "MyGy", sets, nil}}},
		{"adcx", "GyEy", updates, nil}, {"adox", "GyEy", updates, nil},
	}}},
	{0xf9, form{does: byPrefix, variants: []form{{"movdiri", "MyGy", move, nil}}}},
}

// escape0F3A holds SHA and GFNI.
var escape0F3A = []sparseForm{
	{0xcc, form{does: byPrefix, variants: []form{{"sha1rnds4", "VxWxIb", updates, nil}}}},
	{0xce, form{does: byPrefix, variants: []form{{}, {"gf2p8affineqb", "VxWxIb", updates, nil}}}},
	{0xcf, form{does: byPrefix, variants: []form{{}, {"gf2p8affineinvqb", "VxWxIb", updates, nil}}}},
}

// fma4 holds AMD's four-operand instructions in VEX map 3, which glibc's libm has.
var fma4 = []sparseForm{
	{0x5c, form{does: byWide, variants: []form{{"vfmaddsubps", "VxHxWxLx", sets, nil}, {"vfmaddsubps", "VxHxLxWx", sets, nil}}}},
	{0x5d, form{does: byWide, variants: []form{{"vfmaddsubpd", "VxHxWxLx", sets, nil}, {"vfmaddsubpd", "VxHxLxWx", sets, nil}}}},
	{0x5e, form{does: byWide, variants: []form{{"vfmsubaddps", "VxHxWxLx", sets, nil}, {"vfmsubaddps", "VxHxLxWx", sets, nil}}}},
	{0x5f, form{does: byWide, variants: []form{{"vfmsubaddpd", "VxHxWxLx", sets, nil}, {"vfmsubaddpd", "VxHxLxWx", sets, nil}}}},
	{0x68, form{does: byWide, variants: []form{{"vfmaddps", "VxHxWxLx", sets, nil}, {"vfmaddps", "VxHxLxWx", sets, nil}}}},
	{0x69, form{does: byWide, variants: []form{{"vfmaddpd", "VxHxWxLx", sets, nil}, {"vfmaddpd", "VxHxLxWx", sets, nil}}}},
	{0x6a, form{does: byWide, variants: []form{{"vfmaddss", "VxHxWdLx", sets, nil}, {"vfmaddss", "VxHxLxWd", sets, nil}}}},
	{0x6b, form{does: byWide, variants: []form{{"vfmaddsd", "VxHxWqLx", sets, nil}, {"vfmaddsd", "VxHxLxWq", sets, nil}}}},
	{0x6c, form{does: byWide, variants: []form{{"vfmsubps", "VxHxWxLx", sets, nil}, {"vfmsubps", "VxHxLxWx", sets, nil}}}},
	{0x6d, form{does: byWide, variants: []form{{"vfmsubpd", "VxHxWxLx", sets, nil}, {"vfmsubpd", "VxHxLxWx", sets, nil}}}},
	{0x6e, form{does: byWide, variants: []form{{"vfmsubss", "VxHxWdLx", sets, nil}, {"vfmsubss", "VxHxLxWd", sets, nil}}}},
	{0x6f, form{does: byWide, variants: []form{{"vfmsubsd", "VxHxWqLx", sets, nil}, {"vfmsubsd", "VxHxLxWq", sets, nil}}}},
	{0x78, form{does: byWide, variants: []form{{"vfnmaddps", "VxHxWxLx", sets, nil}, {"vfnmaddps", "VxHxLxWx", sets, nil}}}},
	{0x79, form{does: byWide, variants: []form{{"vfnmaddpd", "VxHxWxLx", sets, nil}, {"vfnmaddpd", "VxHxLxWx", sets, nil}}}},
	{0x7a, form{does: byWide, variants: []form{{"vfnmaddss", "VxHxWdLx", sets, nil}, {"vfnmaddss", "VxHxLxWd", sets, nil}}}},
	{0x7b, form{does: byWide, variants: []form{{"vfnmaddsd", "VxHxWqLx", sets, nil}, {"vfnmaddsd", "VxHxLxWq", sets, nil}}}},
	{0x7c, form{does: byWide, variants: []form{{"vfnmsubps", "VxHxWxLx", sets, nil}, {"vfnmsubps", "VxHxLxWx", sets, nil}}}},
	{0x7d, form{does: byWide, variants: []form{{"vfnmsubpd", "VxHxWxLx", sets, nil}, {"vfnmsubpd", "VxHxLxWx", sets, nil}}}},
	{0x7e, form{does: byWide, variants: []form{{"vfnmsubss", "VxHxWdLx", sets, nil}, {"vfnmsubss", "VxHxLxWd", sets, nil}}}},
	{0x7f, form{does: byWide, variants: []form{{"vfnmsubsd", "VxHxWqLx", sets, nil}, {"vfnmsubsd", "VxHxLxWq", sets, nil}}}},
}

// xop8 holds the part of AMD's XOP map 8 that cryptographic libraries use.
var xop8 = []sparseForm{
	{0x9e, form{"vpmacsdd", "VxHxWxLx", sets, nil}},
	{0xa2, form{does: byWide, variants: []form{{"vpcmov", "VxHxWxLx", sets, nil}, {"vpcmov", "VxHxLxWx", sets, nil}}}},
	{0xa3, form{does: byWide, variants: []form{{"vpperm", "VxHxWxLx", sets, nil}, {"vpperm", "VxHxLxWx", sets, nil}}}},
	{0xc0, form{"vprotb", "VxWxIb", sets, nil}},
	{0xc1, form{"vprotw", "VxWxIb", sets, nil}},
	{0xc2, form{"vprotd", "VxWxIb", sets, nil}},
	{0xc3, form{"vprotq", "VxWxIb", sets, nil}},
}
