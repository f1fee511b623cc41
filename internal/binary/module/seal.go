package module

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/format/object"
)

// answer is the result of looking for one file. Every search goes through
// Module.lookUp, which notes its answer; sealing stores the notes, and a sealed set
// repeats them, so it needs none of the places and clocks that they came from.
type answer struct {
	Path    string   `json:"path,omitempty"`    // where it was found; empty if it was not
	Stored  string   `json:"stored,omitempty"`  // its name among sealed files
	Problem *Problem `json:"problem,omitempty"` // why it was not found, or is in doubt

	data []byte
	file *object.File // set if data is ELF
}

// indexName is the sealed file that holds all answers, by module and question.
const indexName = "index.json"

type sealedIndex map[string]map[string]answer

// lookUp answers a question, such as "binary", by searching or from the seal.
func (m *Module) lookUp(question string, search func() answer) answer {
	question = strconv.QuoteToASCII(question)
	var found answer
	if index := m.set.index(); index != nil {
		found = m.unseal(index, question)
	} else {
		found = search()
	}
	m.note(question, found)
	return found
}

func (m *Module) note(question string, found answer) {
	m.set.mutex.Lock()
	defer m.set.mutex.Unlock()
	if m.answers == nil {
		m.answers = map[string]answer{}
	}
	m.answers[question] = found
}

// lookUpELF is lookUp for a search that gives an ELF file.
func (m *Module) lookUpELF(question string, search func() answer) answer {
	found := m.lookUp(question, search)
	if found.Path != "" && found.file == nil {
		var err error
		if found.file, err = object.Parse(found.Path, mmap.InMemory(found.data)); err != nil {
			return answer{Problem: damagedSeal(found.Path, err)}
		}
	}
	return found
}

func damagedSeal(name string, err error) *Problem {
	return &Problem{Unreadable, fmt.Sprintf("the bundle's copy of %s cannot be read: %v", name, err), "export the bundle again"}
}

// sealKey is the same for a module whenever its recording is read.
func (m *Module) sealKey() string {
	key := m.key()
	return fmt.Sprintf("%d %t %+q %x", key.kind, m.InKernel, key.name, key.id)
}

func (m *Module) unseal(index sealedIndex, question string) answer {
	answers, ok := index[m.sealKey()]
	if !ok {
		return answer{Problem: &Problem{Missing, m.Name + " is not in the bundle", "export the bundle again where it can be found"}}
	}
	found := answers[question]
	if found.Path != "" {
		var err error
		if found.data, err = m.set.readSealed(found.Stored); err != nil {
			return answer{Problem: damagedSeal(found.Path, err)}
		}
	}
	return found
}

// readSealed holds one copy of a file that several modules share.
func (s *Set) readSealed(name string) ([]byte, error) {
	type contents struct {
		data []byte
		err  error
	}
	slot, _ := s.sealedFiles.LoadOrStore(name, new(mmap.Lazy[contents]))
	read := slot.(*mmap.Lazy[contents]).Get(func() (c contents) {
		c.data, c.err = fs.ReadFile(s.options.Sealed, name)
		return c
	})
	return read.data, read.err
}

// readIndex returns nil unless the set is over the files from Seal.
func (s *Set) readIndex() sealedIndex {
	if s.options.Sealed == nil {
		return nil
	}
	text, err := fs.ReadFile(s.options.Sealed, indexName)
	if err != nil {
		return nil
	}
	var index sealedIndex
	if json.Unmarshal(text, &index) != nil || index == nil {
		return sealedIndex{} // every module then says that it is not in the bundle
	}
	return index
}

// Need is what a sealed set must be able to say about one module.
type Need struct {
	Module *Module
	// Addresses are those that stacks pass through. Code that only a kernel's memory
	// holds is kept for their functions alone; all other files are kept whole.
	Addresses []addr.ELF
	// Sources are the source files to keep, each with an address to pass to Module.Source.
	Sources map[string]addr.ELF
}

// Seal returns, by flat names, the files with which a set whose Options.Sealed holds
// exactly those, and which is given the same modules, answers as this one does for
// the modules needed: the same names, frames, code, types, sources, paths and problems.
// Other modules are missing there. The bytes are read-only, and valid until Close.
func (s *Set) Seal(needs []Need) map[string][]byte {
	files, index := map[string][]byte{}, sealedIndex{}
	keep := func(m *Module, wanted func(question string) bool) {
		s.mutex.Lock()
		answers := maps.Clone(m.answers)
		s.mutex.Unlock()
		if index[m.sealKey()] == nil {
			index[m.sealKey()] = map[string]answer{}
		}
		for question, found := range answers {
			if !wanted(question) {
				continue
			}
			if found.Path != "" {
				found.Stored = fmt.Sprintf("%.16x", sha256.Sum256(found.data))
				files[found.Stored] = found.data
			}
			index[m.sealKey()][question] = found
		}
	}
	// Jitdumps decide which module an address is in, so their answers count even where no sample does.
	for _, m := range s.modules {
		if m.Kind == JITDump && slices.ContainsFunc(needs, func(need Need) bool { return need.Module.PID == m.PID && need.Module.Kind == JIT }) {
			keep(m, func(question string) bool { return !isSourceQuestion(question) })
		}
	}
	var kernelCode []addr.Range
	for _, need := range needs {
		m, asked := need.Module, map[string]bool{}
		m.findAll()
		for file, at := range need.Sources {
			m.Source(file, at)
			asked[strconv.QuoteToASCII(sourceQuestion+file)] = true
		}
		keep(m, func(question string) bool { return asked[question] || !isSourceQuestion(question) })
		if m.loaded().inCore {
			m.Code(addr.ELF(m.Base), 1) // a generated function checks the list of symbols first
			kernelCode = append(kernelCode, m.functionsAt(need.Addresses)...)
		}
	}
	if slices.ContainsFunc(needs, func(need Need) bool { return need.Module.loaded().inCore }) {
		s.noteKernelCode(kernelCode)
	}
	if slices.ContainsFunc(needs, func(need Need) bool { return need.Module.InKernel }) {
		keep(s.At(UnknownKernel), func(string) bool { return true })
	}
	files[indexName], _ = json.Marshal(index) // it holds only strings and numbers
	return files
}

// findAll looks for every file that a later question could need.
func (m *Module) findAll() {
	m.Symbols()
	m.Variables()
	m.fileWith(hasDebugFrame)
	if file := m.fileWith((*object.File).HasDWARF); file != nil {
		m.supplementary()
		// Skeleton units always have an address table, so without one no unit needs reading.
		if file.FindSection(".debug_addr") != nil && m.DWARF() != nil {
			for _, unit := range m.DWARF().Units() {
				unit.Full()
			}
		}
	}
}

// functionsAt returns the code of the functions that hold any of the addresses, in order.
func (m *Module) functionsAt(addresses []addr.ELF) []addr.Range {
	table, seen := m.Symbols(), map[object.SymbolID]bool{}
	var ranges []addr.Range
	for _, a := range addresses {
		if id := table.Lookup(a); id != object.NoSymbol && !seen[table.Symbols[id].Function] {
			seen[table.Symbols[id].Function] = true
			ranges = append(ranges, table.Ranges(table.Symbols[id].Function)...)
		}
	}
	for i := range ranges {
		ranges[i].End = ranges[i].Start + min(ranges[i].End-ranges[i].Start, maxFunctionSize)
	}
	slices.SortFunc(ranges, func(a, b addr.Range) int { return cmp.Compare(a.Start, b.Start) })
	return ranges
}
