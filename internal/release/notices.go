package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// licenses holds the texts that no Go module brings: those of the page's libraries, by their names in npm, and LLVM's.
const licenses = "internal/release/licenses"

// parts maps the title of each thing in the program to the files with its licence.
type parts map[string][]string

// notices returns the licences of all that others wrote and the program holds.
func notices(project string) ([]byte, error) {
	goRoot, err := goCommand(project, "", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	all := parts{
		"Go's runtime and standard library":                          licenseFiles(strings.TrimSpace(goRoot)),
		"LLVM's scheduling models, as tables of instruction timings": {filepath.Join(project, licenses, "llvm.txt")},
	}
	if err := all.addPageLibraries(project); err != nil {
		return nil, err
	}
	for _, system := range []string{"linux", "darwin"} {
		if err := all.addModules(project, system); err != nil {
			return nil, err
		}
	}
	text := bytes.NewBufferString("hotlens holds the following work of others, under these licences.\n")
	for _, title := range slices.Sorted(maps.Keys(all)) {
		if len(all[title]) == 0 {
			return nil, fmt.Errorf("found no licence for %s", title)
		}
		fmt.Fprintf(text, "\n%s\n%s\n%[1]s\n", strings.Repeat("=", 80), title)
		for _, path := range slices.Compact(slices.Sorted(slices.Values(all[title]))) {
			license, err := os.ReadFile(path)
			if err != nil {
				return nil, fmt.Errorf("the licence of %s: %w", title, err)
			}
			fmt.Fprintf(text, "\n%s\n", bytes.TrimSpace(license))
		}
	}
	return text.Bytes(), nil
}

func (p parts) addPageLibraries(project string) error {
	manifest, err := os.ReadFile(filepath.Join(project, "internal/ui/web/page/package.json"))
	if err != nil {
		return err
	}
	var page struct{ Dependencies map[string]string }
	if err := json.Unmarshal(manifest, &page); err != nil {
		return err
	}
	for name, version := range page.Dependencies {
		p[name+" "+version+", in the web page"] = []string{filepath.Join(project, licenses, name+".txt")}
	}
	return nil
}

// addModules also looks in the folder of each linked package, since some hold code from elsewhere.
func (p parts) addModules(project, system string) error {
	const template = "{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	listed, err := goCommand(project, system, "list", "-deps", "-f", template, "./cmd/hotlens")
	for line := range strings.Lines(listed) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		title, root := fields[0], fields[1]
		for folder := fields[2]; strings.HasPrefix(folder, root); folder = filepath.Dir(folder) {
			p[title] = append(p[title], licenseFiles(folder)...)
		}
	}
	return err
}

// licenseFiles takes all the files of a folder such as THIRD_PARTY_LICENSES.
func licenseFiles(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // a part with no licence is reported later
	isLicense := regexp.MustCompile(`(?i)^(\w+_)?(licen[cs]es?|copying|notice|patents)(\.md|\.txt)?$`)
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case !isLicense.MatchString(entry.Name()):
		case entry.IsDir():
			within, _ := filepath.Glob(filepath.Join(path, "*"))
			paths = append(paths, within...)
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

func goCommand(project, system string, args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = project, os.Stderr
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system)
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return string(output), nil
}
