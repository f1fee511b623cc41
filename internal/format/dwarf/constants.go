package dwarf

// Tag says what an entry describes.
type Tag uint16

// The DW_TAG values in use.
const (
	TagArrayType           Tag = 0x01
	TagClassType           Tag = 0x02
	TagEnumerationType     Tag = 0x04
	TagFormalParameter     Tag = 0x05
	TagLexicalBlock        Tag = 0x0b
	TagMember              Tag = 0x0d
	TagPointerType         Tag = 0x0f
	TagReferenceType       Tag = 0x10
	TagCompileUnit         Tag = 0x11
	TagStructureType       Tag = 0x13
	TagSubroutineType      Tag = 0x15
	TagTypedef             Tag = 0x16
	TagUnionType           Tag = 0x17
	TagVariant             Tag = 0x19
	TagInheritance         Tag = 0x1c
	TagInlinedSubroutine   Tag = 0x1d
	TagModule              Tag = 0x1e
	TagPtrToMemberType     Tag = 0x1f
	TagSubrangeType        Tag = 0x21
	TagBaseType            Tag = 0x24
	TagConstType           Tag = 0x26
	TagSubprogram          Tag = 0x2e
	TagTemplateTypeParam   Tag = 0x2f
	TagVariantPart         Tag = 0x33
	TagVariable            Tag = 0x34
	TagVolatileType        Tag = 0x35
	TagRestrictType        Tag = 0x37
	TagNamespace           Tag = 0x39
	TagPartialUnit         Tag = 0x3c
	TagImportedUnit        Tag = 0x3d
	TagRvalueReferenceType Tag = 0x42
	TagAtomicType          Tag = 0x47
	TagCallSite            Tag = 0x48
	TagSkeletonUnit        Tag = 0x4a
	TagGNUParameterPack    Tag = 0x4108
	TagGNUCallSite         Tag = 0x4109
)

// Attr names an attribute of an entry.
type Attr uint16

// The DW_AT values in use.
const (
	AttrSibling            Attr = 0x01
	AttrLocation           Attr = 0x02
	AttrName               Attr = 0x03
	AttrByteSize           Attr = 0x0b
	AttrBitOffset          Attr = 0x0c
	AttrBitSize            Attr = 0x0d
	AttrStmtList           Attr = 0x10
	AttrLowPC              Attr = 0x11
	AttrHighPC             Attr = 0x12
	AttrLanguage           Attr = 0x13
	AttrDiscrValue         Attr = 0x16
	AttrImport             Attr = 0x18
	AttrCompDir            Attr = 0x1b
	AttrConstValue         Attr = 0x1c
	AttrUpperBound         Attr = 0x2f
	AttrAbstractOrigin     Attr = 0x31
	AttrArtificial         Attr = 0x34
	AttrCallingConvention  Attr = 0x36
	AttrCount              Attr = 0x37
	AttrDataMemberLocation Attr = 0x38
	AttrDeclColumn         Attr = 0x39
	AttrDeclFile           Attr = 0x3a
	AttrDeclLine           Attr = 0x3b
	AttrDeclaration        Attr = 0x3c
	AttrEncoding           Attr = 0x3e
	AttrExternal           Attr = 0x3f
	AttrFrameBase          Attr = 0x40
	AttrSpecification      Attr = 0x47
	AttrType               Attr = 0x49
	AttrVariableParameter  Attr = 0x4b
	AttrVirtuality         Attr = 0x4c
	AttrVtableElemLocation Attr = 0x4d
	AttrRanges             Attr = 0x55
	AttrCallColumn         Attr = 0x57
	AttrCallFile           Attr = 0x58
	AttrCallLine           Attr = 0x59
	AttrSignature          Attr = 0x69
	AttrDataBitOffset      Attr = 0x6b
	AttrLinkageName        Attr = 0x6e
	AttrStrOffsetsBase     Attr = 0x72
	AttrAddrBase           Attr = 0x73
	AttrRnglistsBase       Attr = 0x74
	AttrDwoName            Attr = 0x76
	AttrCallReturnPC       Attr = 0x7d
	AttrCallOrigin         Attr = 0x7f
	AttrNoreturn           Attr = 0x87
	AttrAlignment          Attr = 0x88
	AttrDeleted            Attr = 0x8a
	AttrDefaulted          Attr = 0x8b
	AttrLoclistsBase       Attr = 0x8c
	AttrMIPSLinkageName    Attr = 0x2007
	AttrGNUDwoName         Attr = 0x2130
	AttrGNUDwoID           Attr = 0x2131
	AttrGNURangesBase      Attr = 0x2132
	AttrGNUAddrBase        Attr = 0x2133
	AttrGoRuntimeType      Attr = 0x2904
	AttrGoClosureOffset    Attr = 0x2907
)

// form says how an attribute's value is stored.
type form uint16

const (
	formAddr          form = 0x01
	formBlock2        form = 0x03
	formBlock4        form = 0x04
	formData2         form = 0x05
	formData4         form = 0x06
	formData8         form = 0x07
	formString        form = 0x08
	formBlock         form = 0x09
	formBlock1        form = 0x0a
	formData1         form = 0x0b
	formFlag          form = 0x0c
	formSdata         form = 0x0d
	formStrp          form = 0x0e
	formUdata         form = 0x0f
	formRefAddr       form = 0x10
	formRef1          form = 0x11
	formRef2          form = 0x12
	formRef4          form = 0x13
	formRef8          form = 0x14
	formRefUdata      form = 0x15
	formIndirect      form = 0x16
	formSecOffset     form = 0x17
	formExprloc       form = 0x18
	formFlagPresent   form = 0x19
	formStrx          form = 0x1a
	formAddrx         form = 0x1b
	formRefSup4       form = 0x1c
	formStrpSup       form = 0x1d
	formData16        form = 0x1e
	formLineStrp      form = 0x1f
	formRefSig8       form = 0x20
	formImplicitConst form = 0x21
	formLoclistx      form = 0x22
	formRnglistx      form = 0x23
	formRefSup8       form = 0x24
	formStrx1         form = 0x25
	formStrx2         form = 0x26
	formStrx3         form = 0x27
	formStrx4         form = 0x28
	formAddrx1        form = 0x29
	formAddrx2        form = 0x2a
	formAddrx3        form = 0x2b
	formAddrx4        form = 0x2c
	formGNUAddrIndex  form = 0x1f01
	formGNUStrIndex   form = 0x1f02
	formGNURefAlt     form = 0x1f20
	formGNUStrpAlt    form = 0x1f21

	formLLVMAddrxOffset form = 0x2001 // an index into .debug_addr, and an offset from that address
)

// Language is a family of source languages.
type Language uint8

// The languages that are told apart.
const (
	LanguageOther Language = iota
	LanguageC
	LanguageCPlusPlus
	LanguageRust
	LanguageGo
)

// languageOf returns the family of a DW_LANG value.
func languageOf(code uint64) Language {
	switch code {
	case 0x01, 0x02, 0x0c, 0x10, 0x1d, 0x2c, 0x3e:
		return LanguageC
	case 0x04, 0x11, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x3a:
		return LanguageCPlusPlus
	case 0x1c:
		return LanguageRust
	case 0x16:
		return LanguageGo
	}
	return LanguageOther
}
