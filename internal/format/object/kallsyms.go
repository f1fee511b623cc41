package object

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
)

// Kallsyms is a kernel's list of its own symbols, by runtime address. It is safe for concurrent use.
type Kallsyms struct {
	// Anchors holds the symbols that perf measures a kernel's load address by.
	Anchors map[string]addr.ELF
	// HasFunctions reports whether Code has the kernel's own table.
	HasFunctions bool

	pieces [][]byte      // the text that has been read, in runs of whole lines
	rest   *bufio.Reader // nil if there is no more
	code   mmap.Lazy[map[string]*Table]
}

// lastSymbolSize bounds a symbol that no other follows.
const lastSymbolSize = 4096

// ParseKallsyms takes the text of /proc/kallsyms or System.map, into which names will point. It parses only
// as far as the anchors, which come early. They tell whether this is the list to use, and some questions need no more.
func ParseKallsyms(text []byte) *Kallsyms {
	k := &Kallsyms{Anchors: map[string]addr.ELF{}, pieces: [][]byte{text}}
	k.findAnchors(text)
	return k
}

// ReadKallsyms is ParseKallsyms for /proc/kallsyms itself, which takes the kernel longer to print than a recording
// takes to load. It reads only as far as the anchors, and leaves the rest to Code. The list ends at any error.
func ReadKallsyms(source io.Reader) *Kallsyms {
	const firstPieceSize = 4 << 10
	k := &Kallsyms{Anchors: map[string]addr.ELF{}, rest: bufio.NewReader(source)}
	for isFound := false; !isFound && k.rest != nil; {
		isFound = k.findAnchors(k.readPiece(firstPieceSize))
	}
	return k
}

// findAnchors reports whether there is no need to look further.
func (k *Kallsyms) findAnchors(text []byte) bool {
	anchors := []string{"_text", "_stext"}
	var s listedSymbol
	for line := range Lines(text) {
		if !s.read(line) {
			continue
		}
		if slices.Contains(anchors, s.name) {
			k.Anchors[s.name] = s.start
		}
		k.HasFunctions = k.HasFunctions || s.isCode() && s.module == ""
		if k.HasFunctions && len(k.Anchors) == len(anchors) {
			return true
		}
	}
	return false
}

// readPiece reads some bytes, and the rest of the line that they end in.
func (k *Kallsyms) readPiece(size int) []byte {
	const usualLine = 128
	piece := make([]byte, size, size+usualLine)
	size, _ = io.ReadFull(k.rest, piece) // the next read meets any error again
	lineEnd, err := k.rest.ReadBytes('\n')
	piece = append(piece[:size], lineEnd...)
	if err != nil {
		k.rest = nil
	}
	k.pieces = append(k.pieces, piece)
	return piece
}

// eachPiece visits the text. What is still unread is read meanwhile, on another core.
func (k *Kallsyms) eachPiece(visit func([]byte)) {
	const pieceSize, mostWaiting = 128 << 10, 256
	known, fresh := k.pieces, make(chan []byte, mostWaiting)
	go func() {
		defer close(fresh)
		for k.rest != nil {
			fresh <- k.readPiece(pieceSize)
		}
	}()
	for _, piece := range known {
		visit(piece)
	}
	for piece := range fresh {
		visit(piece)
	}
}

// Text returns the whole list.
func (k *Kallsyms) Text() []byte {
	k.Code()
	return slices.Concat(k.pieces...)
}

// Code returns the functions of each loadable module by its name, and the kernel's own under "". No table is empty.
func (k *Kallsyms) Code() map[string]*Table { return k.code.Get(k.readCode) }

func (k *Kallsyms) readCode() map[string]*Table {
	const usualCount = 1 << 17
	expected := usualCount
	if k.rest == nil {
		expected = bytes.Count(k.pieces[0], []byte{'\n'}) + 1
	}
	lists := map[string][]Symbol{} // by module
	// A module's lines come together, so its list stays out of the map while they do.
	owner, list := "", make([]Symbol, 0, expected)
	k.eachPiece(func(text []byte) {
		var s listedSymbol
		for line := range Lines(text) {
			if !s.read(line) || !s.isCode() {
				continue
			}
			if s.module != owner {
				lists[owner] = list
				owner, list = s.module, lists[s.module]
			}
			// Setting the fields in place is faster than storing a whole symbol.
			list = append(list, Symbol{})
			symbol := &list[len(list)-1]
			symbol.Name, symbol.Start = s.name, s.start
		}
	})
	lists[owner] = list
	code := map[string]*Table{}
	for owner, list := range lists {
		if len(list) > 0 {
			code[owner] = adjoiningTable(list)
		}
	}
	return code
}

// listedSymbol is one line, such as "ffffffffc0a01000 t ext4_readdir [ext4]".
type listedSymbol struct {
	start        addr.ELF
	kind         byte
	name, module string
}

// read fails for a line that it does not understand, and for a hidden (zero) address.
func (s *listedSymbol) read(line string) bool {
	start, rest, ok := cutHex(line)
	hasKindAndName := len(rest) >= 3 && rest[1] == ' '
	if !ok || start == 0 || start == ^uint64(0) || !hasKindAndName {
		return false
	}
	name, module := rest[2:], ""
	if name[len(name)-1] == ']' {
		if bracket := strings.LastIndexByte(name, '['); bracket > 0 {
			name, module = strings.TrimRight(name[:bracket], " \t"), name[bracket+1:len(name)-1]
		}
	}
	s.start, s.kind, s.name, s.module = addr.ELF(start), rest[0], name, module
	return true
}

func (s *listedSymbol) isCode() bool {
	isTextOrWeak := s.kind == 't' || s.kind == 'T' || s.kind == 'w' || s.kind == 'W'
	return isTextOrWeak && s.name != "" && !isToolMarker(s.name)
}

// adjoiningTable makes a table, in place, of functions that each end where the next starts.
func adjoiningTable(listed []Symbol) *Table {
	for i := 1; i < len(listed); i++ {
		if listed[i].Start < listed[i-1].Start {
			slices.SortStableFunc(listed, func(a, b Symbol) int { return cmp.Compare(a.Start, b.Start) })
			break
		}
	}
	t := &Table{spanStarts: make([]addr.ELF, 0, len(listed)+1), spanOwners: make([]SymbolID, 0, len(listed)+1)}
	var id SymbolID
	for i := range listed {
		name, start := listed[i].Name, listed[i].Start
		end := start + min(lastSymbolSize, ^start)
		if i+1 < len(listed) {
			end = listed[i+1].Start
		}
		// Of several names for an address, perf shows the last.
		if end == start {
			t.aliases = append(t.aliases, alias{name: name, symbol: id})
			continue
		}
		t.startSpan(start, id)
		symbol := &listed[id]
		symbol.Name, symbol.Start, symbol.End, symbol.Function = name, start, end, id
		id++
	}
	t.Symbols = listed[:id]
	t.startSpan(t.Symbols[id-1].End, NoSymbol)
	t.indexSpans()
	t.attachColdParts(func(SymbolID) uint32 { return 0 })
	return t
}
