package object

import (
	"bytes"
	"debug/elf"
	"strings"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/wire"
)

// Kallsyms is a kernel's list of its own code symbols, by runtime address.
type Kallsyms struct {
	// Code holds the symbols of each loadable module by its name, and the kernel's own under "".
	Code map[string][]Candidate
	// Anchors holds the symbols that perf measures a kernel's load address by.
	Anchors map[string]addr.ELF
}

// lastSymbolSize bounds a symbol that no other follows.
const lastSymbolSize = 4096

// ParseKallsyms reads the text of /proc/kallsyms or System.map. Names point into it.
// Lines that it does not understand are skipped, and so are hidden (zero) addresses.
func ParseKallsyms(text []byte) *Kallsyms {
	k := &Kallsyms{Code: map[string][]Candidate{}, Anchors: map[string]addr.ELF{}}
	owner, list := "", make([]Candidate, 0, bytes.Count(text, []byte{'\n'})+1)
	for line := range Lines(text) {
		start, rest, ok := cutHex(line)
		if !ok || start == 0 || len(rest) < 3 || rest[1] != ' ' {
			continue
		}
		name, module := rest[2:], ""
		if name[len(name)-1] == ']' {
			if bracket := strings.LastIndexByte(name, '['); bracket > 0 {
				name, module = strings.TrimRight(name[:bracket], " \t"), name[bracket+1:len(name)-1]
			}
		}
		if name == "_text" || name == "_stext" {
			k.Anchors[name] = addr.ELF(start)
		}
		if kind := rest[0] | 0x20; kind != 't' && kind != 'w' || name == "" || isToolMarker(name) {
			continue
		}
		if module != owner {
			k.Code[owner], owner, list = list, module, k.Code[module]
		}
		// Of several names for an address, perf shows the last.
		if last := len(list) - 1; last >= 0 && list[last].Start == addr.ELF(start) {
			list[last].Binding = elf.STB_WEAK
		}
		list = append(list, Candidate{Name: name, Start: addr.ELF(start), Binding: elf.STB_GLOBAL, Type: elf.STT_FUNC})
	}
	k.Code[owner] = list
	for _, list := range k.Code {
		limitLast(list)
	}
	return k
}

func limitLast(list []Candidate) {
	var highest addr.ELF
	for i := range list {
		highest = max(highest, list[i].Start)
	}
	for i := range list {
		list[i].Limit = highest + min(lastSymbolSize, ^highest)
	}
}

// Lines yields the lines of a symbol list that are not blank, without surrounding
// space, a carriage return or a byte-order mark. They point into text, unless they are Latin-1.
func Lines(text []byte) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		isUTF8 := utf8.Valid(text)
		for line := range strings.Lines(strings.TrimPrefix(wire.View(text), "\ufeff")) {
			if line = strings.TrimSpace(line); !isUTF8 {
				line = AsUTF8(line)
			}
			if line != "" && !yield(line) {
				return
			}
		}
	}
}

// AsUTF8 returns text that is valid UTF-8 as it is, and takes any other for Latin-1.
func AsUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	letters := make([]rune, len(text))
	for i := range letters {
		letters[i] = rune(text[i])
	}
	return string(letters)
}

// cutHex reads a hexadecimal number, with or without 0x, and the space after it.
func cutHex(text string) (value uint64, rest string, ok bool) {
	text = strings.TrimPrefix(text, "0x")
	digits := 0
	for ; digits < min(len(text), 16) && hexValues[text[digits]] != '-'; digits++ {
		value = value<<4 | uint64(hexValues[text[digits]]-'A')
	}
	for rest = text[digits:]; rest != "" && (rest[0] == ' ' || rest[0] == '\t'); {
		rest = rest[1:]
	}
	return value, rest, digits > 0 && digits+len(rest) < len(text)
}

// hexValues gives each byte's value as a digit, counted from A. A table has no
// branch to mispredict, and a kernel lists millions of digits.
const hexValues = "" +
	"------------------------------------------------ABCDEFGHIJ------" +
	"-KLMNOP--------------------------KLMNOP-------------------------" +
	"----------------------------------------------------------------" +
	"----------------------------------------------------------------"
