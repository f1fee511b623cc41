package finder

import (
	"bytes"
	"encoding/json"
	"io/fs"
)

// UniteSealed returns the files of several Seals as those of one. Where they disagree,
// the first that found a file is believed.
func UniteSealed(seals []fs.FS) fs.FS {
	if len(seals) == 1 {
		return seals[0]
	}
	united := sealedIndex{}
	for _, files := range seals {
		for key, answers := range readIndex(files) {
			if united[key] == nil {
				united[key] = map[string]sealedAnswer{}
			}
			for question, answer := range answers {
				earlier, isAnswered := united[key][question]
				if !isAnswered || earlier.Path == "" && answer.Path != "" {
					united[key][question] = answer
				}
			}
		}
	}
	text, _ := json.Marshal(united) // it holds only strings and numbers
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
	// The wrapper hides this method, which fs.ReadFile would call again.
	return fs.ReadFile(struct{ fs.FS }{u}, name)
}
