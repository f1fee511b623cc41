// Command release writes the files that a release holds beside the program: manual pages, shell completions
// and the notices of what is linked in. GoReleaser runs it from the project's root, with the folder to fill.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./internal/release FOLDER")
		os.Exit(2)
	}
	if err := writeAll(".", os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func writeAll(project, folder string) error {
	root := cli.Commands()
	files, err := completions(root)
	if err != nil {
		return err
	}
	if files["NOTICES"], err = notices(project); err != nil {
		return err
	}
	for _, command := range append(documented(root), root) {
		files["man/"+pageName(command)+".1.gz"] = gzipped(manualPage(command))
	}
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func completions(root *cobra.Command) (map[string][]byte, error) {
	const withDescriptions = true
	var bash, zsh, fish bytes.Buffer
	err := errors.Join(root.GenBashCompletionV2(&bash, withDescriptions), root.GenZshCompletion(&zsh), root.GenFishCompletion(&fish, withDescriptions))
	return map[string][]byte{"completions/hotlens.bash": bash.Bytes(), "completions/_hotlens": zsh.Bytes(), "completions/hotlens.fish": fish.Bytes()}, err
}

func gzipped(text string) []byte {
	var packed bytes.Buffer
	// The level is valid, and writing to memory cannot fail.
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.Bytes()
}
