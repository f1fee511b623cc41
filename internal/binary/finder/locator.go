package finder

import (
	"slices"
	"strconv"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Locator finds the files of one module. Its methods search anew on each call, so callers keep the results.
type Locator struct {
	Identity
	finder *Finder
	name   string // for messages

	paths   []string // the paths that the module was mapped from
	extents []Extent

	answers map[string]Found // by quoted question
	live    mmap.Lazy[*liveMapping]
	// The .dwp file beside the binary, and the one further away. Each serves many units.
	nearPackage, farPackage mmap.Lazy[*object.File]
}

// Extent is a part of a file that a process mapped.
type Extent struct {
	Offset addr.Offset
	Size   uint64
}

// Found is the result of looking for one file.
type Found struct {
	Path    string       // empty if nothing was found; it never points into a mapped file
	Data    []byte       // read-only, and valid until the Finder is closed
	ELF     *object.File // set if an ELF file was asked for and found
	Start   addr.Offset  // where Data starts in the file at Path, if that is an archive
	Problem *Problem     // why nothing was found, or why what was found is in doubt

	readData func() []byte // in place of Data, for a file that is slow to read and seldom needed whole
}

// foundELF is the result for a file that may be nil.
func foundELF(file *object.File) Found {
	if file == nil {
		return Found{}
	}
	return Found{Path: file.Path, Data: file.Data(), ELF: file}
}

func notFound(kind ProblemKind, cause, remedy string) Found {
	return Found{Problem: &Problem{Kind: kind, Cause: cause, Remedy: remedy}}
}

// NewLocator returns the Locator of a module.
func (f *Finder) NewLocator(identity Identity) *Locator {
	if identity.Kind == Kernel && f.kernel.Kind != Kernel {
		f.kernel = identity
	}
	return &Locator{Identity: identity, finder: f, name: identity.DisplayName()}
}

// mappingsKept is how many paths and extents of a module are kept. A few are enough to find a copy by.
const mappingsKept = 16

// AddMapping notes one more mapping of the module. It belongs to loading.
func (l *Locator) AddMapping(mapping *Identity) {
	if len(l.paths) < mappingsKept && !slices.Contains(l.paths, mapping.Path) {
		l.paths = append(l.paths, mapping.Path)
	}
	extent := Extent{mapping.Offset, mapping.Size}
	if len(l.extents) < mappingsKept && !slices.Contains(l.extents, extent) {
		l.extents = append(l.extents, extent)
	}
}

// Extents returns some of the parts of the module that were mapped.
func (l *Locator) Extents() []Extent { return l.extents }

// answer answers a question, such as "binary", by searching or from the seal. Every search goes
// through here, so that a Seal can store the answers and a sealed Finder can repeat them without
// the places and clocks that they came from. The words of the questions are part of the bundle format.
func (l *Locator) answer(question string, search func() Found) Found {
	var found Found
	if index := l.finder.index(); index != nil {
		found = l.unseal(index, question)
	} else {
		found = search()
	}
	l.note(question, found)
	return found
}

// answerELF is answer for a search that gives an ELF file.
func (l *Locator) answerELF(question string, search func() Found) Found {
	found := l.answer(question, search)
	if found.Path == "" || found.ELF != nil {
		return found
	}
	var err error
	if found.ELF, err = object.Parse(found.Path, mmap.InMemory(found.Data)); err != nil {
		return damagedSeal(found.Path, err)
	}
	return found
}

func (l *Locator) note(question string, found Found) {
	l.finder.mutex.Lock()
	defer l.finder.mutex.Unlock()
	if l.answers == nil {
		l.answers = map[string]Found{}
	}
	l.answers[quote(question)] = found
}

// quote makes a question safe as a JSON key, since it can hold a path of any bytes.
func quote(question string) string { return strconv.QuoteToASCII(question) }
