package mmap

import "os"

// NamelessFile returns a temporary file that goes away however the program ends.
func NamelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "hotlens-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
