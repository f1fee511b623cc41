package module

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
)

// Relations are what loading tells a module about others, apart from its Identity.
type Relations struct {
	Process     []*Module // see Set.Link
	StandsInFor *Module   // see StandInFor
}

// Relations returns what Relate needs to make an equal module in another set.
func (m *Module) Relations() Relations { return Relations{m.process, m.lostDump} }

// Relate belongs to loading, like Set.Add.
func (m *Module) Relate(r Relations) { m.process, m.lostDump = r.Process, r.StandsInFor }

// CheckSealed refuses files that Seal cannot have made, before a set relies on them.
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
		for _, found := range answers {
			// Only a file that was found can be in doubt.
			if p := found.Problem; p != nil && (p.Kind > Reused || p.Kind > Unreadable && found.Path == "") {
				return fmt.Errorf("%s has a problem of unknown kind %d", indexName, p.Kind)
			}
		}
	}
	return nil
}

// UniteSealed returns the files from several calls of Seal as those of one. Where
// they disagree, the first that found a file is believed.
func UniteSealed(seals []fs.FS) fs.FS {
	if len(seals) == 1 {
		return seals[0]
	}
	index := sealedIndex{}
	for _, files := range seals {
		for key, answers := range (&Set{options: Options{Sealed: files}}).readIndex() {
			known := index[key]
			maps.DeleteFunc(known, func(question string, a answer) bool { return a.Path == "" && answers[question].Path != "" })
			index[key] = map[string]answer{}
			maps.Copy(index[key], answers)
			maps.Copy(index[key], known)
		}
	}
	text, _ := json.Marshal(index) // it holds only strings and numbers
	return unitedSeals{seals, text}
}

// unitedSeals relies on files being named by their contents.
type unitedSeals struct {
	seals []fs.FS
	index []byte
}

func (u unitedSeals) Open(name string) (file fs.File, err error) {
	for _, files := range u.seals {
		if file, err = files.Open(name); err == nil {
			break
		}
	}
	return file, err
}

func (u unitedSeals) ReadFile(name string) ([]byte, error) {
	if name == indexName {
		return bytes.Clone(u.index), nil
	}
	return fs.ReadFile(struct{ fs.FS }{u}, name)
}
