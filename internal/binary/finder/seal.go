package finder

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
)

// indexName is the sealed file that holds all answers.
const indexName = "index.json"

// sealedIndex holds answers by module and quoted question.
type sealedIndex map[string]map[string]sealedAnswer

// sealedAnswer is a Found as a bundle stores it.
type sealedAnswer struct {
	Path    string      `json:"path,omitempty"`   // where it was found; empty if it was not
	Stored  string      `json:"stored,omitempty"` // its name among the sealed files
	Start   addr.Offset `json:"start,omitempty"`
	Problem *Problem    `json:"problem,omitempty"`
}

// Seal collects the results of searches, with the files that they found. A Finder whose
// Options.Sealed holds exactly those files gives the same results on any machine.
type Seal struct {
	finder *Finder
	files  map[string][]byte
	index  sealedIndex
}

// NewSeal returns an empty Seal.
func (f *Finder) NewSeal() *Seal {
	return &Seal{finder: f, files: map[string][]byte{}, index: sealedIndex{}}
}

// Add adds all that a Locator has been asked so far, but of source files only those named.
func (s *Seal) Add(l *Locator, sources ...string) {
	s.finder.mutex.Lock()
	answers := maps.Clone(l.answers)
	s.finder.mutex.Unlock()

	wanted := map[string]bool{}
	for _, file := range sources {
		wanted[quote(sourceQuestion+file)] = true
	}
	key := l.sealKey()
	if s.index[key] == nil {
		s.index[key] = map[string]sealedAnswer{}
	}
	for question, found := range answers {
		if strings.HasPrefix(question, `"`+sourceQuestion) && !wanted[question] {
			continue
		}
		answer := sealedAnswer{Path: found.Path, Start: found.Start, Problem: found.Problem}
		if found.readData != nil {
			found.Data = found.readData()
		}
		if found.Path != "" {
			answer.Stored = fmt.Sprintf("%.16x", sha256.Sum256(found.Data))
			s.files[answer.Stored] = found.Data
		}
		s.index[key][question] = answer
	}
}

// AddKernelSymbols adds the kernel's list of symbols, if it has been asked for.
func (s *Seal) AddKernelSymbols() { s.Add(s.finder.allKernelCode) }

// AddKernelCode adds some ranges of the kernel's memory, if that is at hand, and its list of symbols.
func (s *Seal) AddKernelCode(ranges []addr.Range) {
	if core := s.finder.Core(); core != nil {
		s.finder.allKernelCode.note(coreQuestion, Found{Path: coreQuestion, Data: core.Excerpt(ranges)})
	}
	s.AddKernelSymbols()
}

// Files returns the sealed files by flat names. The bytes are read-only, and valid until the Finder is closed.
func (s *Seal) Files() map[string][]byte {
	s.files[indexName], _ = json.Marshal(s.index) // it holds only strings and numbers
	return s.files
}

// sealKey is the same for a module whenever its recording is read. It is part of the bundle format.
func (l *Locator) sealKey() string {
	key := l.Key()
	text := fmt.Sprintf("%d %t %+q %x", key.kind, l.InKernel, key.name, key.buildID)
	if key.namesake != 0 || key.offset != 0 {
		text += fmt.Sprintf(" %d %d", key.namesake, key.offset)
	}
	return text
}

// unseal repeats the answer that a Seal stored.
func (l *Locator) unseal(index sealedIndex, question string) Found {
	answers, ok := index[l.sealKey()]
	if !ok {
		return notFound(Missing, l.name+" is not in the bundle", bundleRemedy+" where it can be found")
	}
	answer := answers[quote(question)]
	if answer.Path == "" {
		if p := answer.Problem; p != nil && p.Kind.IsDoubt() { // only a damaged bundle doubts what it lacks
			return notFound(Unreadable, p.Cause, p.Remedy)
		}
		return Found{Problem: answer.Problem}
	}
	data, err := l.finder.readSealed(answer.Stored)
	if err != nil {
		return damagedSeal(answer.Path, err)
	}
	return Found{Path: answer.Path, Data: data, Start: answer.Start, Problem: answer.Problem}
}

func damagedSeal(name string, err error) Found {
	return notFound(Unreadable, fmt.Sprintf("the bundle's copy of %s cannot be read: %v", name, err), bundleRemedy)
}

type sealedFile struct {
	data []byte
	err  error
}

// readSealed holds one copy of a file that several modules share.
func (f *Finder) readSealed(name string) ([]byte, error) {
	slot, _ := f.sealedFiles.LoadOrStore(name, new(mmap.Lazy[sealedFile]))
	file := slot.(*mmap.Lazy[sealedFile]).Get(func() sealedFile {
		data, err := fs.ReadFile(f.options.Sealed, name)
		return sealedFile{data, err}
	})
	return file.data, file.err
}

// readIndex returns nil unless the files are those of a Seal.
func readIndex(files fs.FS) sealedIndex {
	if files == nil {
		return nil
	}
	text, err := fs.ReadFile(files, indexName)
	if err != nil {
		return nil
	}
	var index sealedIndex
	if json.Unmarshal(text, &index) != nil || index == nil {
		return sealedIndex{} // every module then says that it is not in the bundle
	}
	return index
}

// CheckSealed refuses files that a Seal cannot have made, before a Finder relies on them.
func CheckSealed(files fs.FS) error {
	var index sealedIndex
	text, err := fs.ReadFile(files, indexName)
	if err == nil {
		err = json.Unmarshal(text, &index)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", indexName, err)
	}
	for _, answers := range index {
		for _, answer := range answers {
			if answer.Problem == nil {
				continue
			}
			kind := answer.Problem.Kind
			doubtsWhatItLacks := kind.IsDoubt() && answer.Path == ""
			if kind > Reused || doubtsWhatItLacks {
				return fmt.Errorf("%s has a problem of unknown kind %d", indexName, kind)
			}
		}
	}
	return nil
}
