package arm64

import (
	"strconv"
	"strings"
	"sync"
)

// form is an entry of an opcode table. The first one that matches counts, so
// aliases stand before the instructions that they rename.
//
// text is empty where arm64asm prints it. Otherwise it has fields in angle brackets:
//
//	<Xd>      a register. The second letter is the field: d, n, a or m. The first is X or W;
//	          R or T for either by bit 31 or 30; P for X or sp; S for R or sp; F for a
//	          float by its type; L for what a load or store moves; B for only a vector's
//	          number; V or Z
//	<22:a|b>  a choice by the bits from 22 up; ? is reserved
//	<u5.3>    3 bits from bit 5 up: u unsigned, s signed, h hexadecimal
//	<T>       the SVE element size, and <Pg> the governing predicate
//	<name>    an operand that appendSpecial prints
type form struct {
	mask, value word
	text        string
	does        class
	when        func(word) bool // nil for always
}

// class says what an instruction does.
type class uint8

const (
	sets       class = iota // writes the first register of its text, and reads the others
	updates                 // also reads the first
	insertBits              // bfi, bfxil and bfc
	reads                   // writes none
	nop
	landingPad
	signsX17
	trap
	systemCall
	readSystem
	pcAddress
	addImmediate
	addShifted
	addExtended
	logicalImmediate
	logicalShifted
	moveWide
	moveKeep
	bitfield
	shiftVariable
	multiplyAdd
	selects
	retags // changes only a pointer's signature or tag
	copies // moves between general and vector registers, or between vectors
	zeroesVector
	vectorOperation

	jump
	call
	branchOnFlags
	branchOnZero
	branchOnBit
	jumpRegister
	callRegister
	returns

	// The rest access memory.
	literal
	scaledOffset
	unscaledOffset // also with writeback
	registerOffset
	pair
	ordered
	orderedOffset
	exclusive
	compareSwap
	atomic
	authenticatedLoad
	tagAccess
	zeroBlock
	structures
	sveImmediate
	sveRegister
	sveReplicate
	sveGather
	memoryCopy
)

type partKind uint8

const (
	literalPart partKind = iota
	paddingPart
	registerPart
	choicePart
	numberPart
	specialPart
)

// part is a piece of a form's text.
type part struct {
	kind       partKind
	letter     byte // of a register or a number
	low, width uint8
	text       string
	choices    []string
}

// compiled is a form with its text parsed.
type compiled struct {
	*form
	parts     []part
	registers []part
	reserved  []part // the choices that have a ?
}

// indexShift leaves the bits that choose a list of candidate forms.
const indexShift = 24

var index = sync.OnceValue(func() *[1 << (32 - indexShift)][]*compiled {
	var lists [1 << (32 - indexShift)][]*compiled
	for _, table := range [][]form{integerForms, controlForms, memoryForms, floatForms, sveForms} {
		for i := range table {
			f := compile(&table[i])
			for top := range lists {
				if (word(top)<<indexShift^f.value)&f.mask>>indexShift == 0 {
					lists[top] = append(lists[top], f)
				}
			}
		}
	}
	return &lists
})

func lookUp(w word) *compiled {
	for _, f := range index()[w>>indexShift] {
		if w&f.mask == f.value && (f.when == nil || f.when(w)) && !f.isReserved(w) {
			return f
		}
	}
	return nil
}

func (f *compiled) isReserved(w word) bool {
	for i := range f.reserved {
		if f.reserved[i].choose(w) == "?" {
			return true
		}
	}
	return false
}

func (p *part) choose(w word) string {
	if i := int(w.bits(p.low, p.width)); i < len(p.choices) {
		return p.choices[i]
	}
	return "?"
}

func compile(f *form) *compiled {
	c := &compiled{form: f}
	mnemonic, operands, hasOperands := strings.Cut(f.text, " ")
	c.parse(mnemonic)
	if hasOperands {
		c.parts = append(c.parts, part{kind: paddingPart})
		c.parse(operands)
	}
	return c
}

func (f *compiled) parse(text string) {
	for text != "" {
		var before, field string
		before, text, _ = strings.Cut(text, "<")
		field, text, _ = strings.Cut(text, ">")
		if before != "" {
			f.parts = append(f.parts, part{text: before})
		}
		if field == "" {
			continue
		}
		p := parseField(field)
		f.parts = append(f.parts, p)
		if p.kind == registerPart {
			f.registers = append(f.registers, p)
		} else if p.kind == choicePart && (len(p.choices) < 1<<p.width || strings.Contains(field, "?")) {
			f.reserved = append(f.reserved, p)
		}
	}
}

func parseField(field string) part {
	number := func(s string) uint8 {
		n, _ := strconv.Atoi(s)
		return uint8(n)
	}
	switch field {
	case "T":
		field = "22:b|h|s|d"
	case "Pg":
		field = "10:p0|p1|p2|p3|p4|p5|p6|p7"
	}
	if low, list, ok := strings.Cut(field, ":"); ok {
		p := part{kind: choicePart, low: number(low), choices: strings.Split(list, "|")}
		for 1<<p.width < len(p.choices) {
			p.width++
		}
		return p
	}
	if low, width, ok := strings.Cut(field[1:], "."); ok {
		return part{kind: numberPart, letter: field[0], low: number(low), width: number(width)}
	}
	if field[0] < 'a' {
		return part{kind: registerPart, letter: field[0], low: [...]uint8{fieldD, fieldN, fieldA, fieldM}[strings.IndexByte("dnam", field[1])]}
	}
	return part{kind: specialPart, text: field}
}
