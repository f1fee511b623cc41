package record

import (
	"bufio"
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

func (s system) kernelMapping(name string, start, length uint64, notes ...string) perfdata.Change {
	return perfdata.Change{
		Mode: perfdata.ModeKernel, PID: -1, Name: name, Start: addr.Runtime(start), Length: length,
		BuildID: object.BuildIDInNotes(s.bytes(notes...), wire.LittleEndian),
	}
}

// kernelText returns the mapping of the kernel's own code. It starts at 0 if addresses are hidden.
func (s system) kernelText() perfdata.Change {
	var anchor string
	var start, end uint64
	if file, err := s.Open("proc/kallsyms"); err == nil {
		defer file.Close()
		// The kernel is slow to print this file, so reading stops as soon as it can.
		for lines := bufio.NewScanner(file); end == 0 && lines.Scan(); {
			if !bytes.HasSuffix(lines.Bytes(), []byte("text")) {
				continue
			}
			switch fields := strings.Fields(lines.Text()); fields[len(fields)-1] {
			case "_text", "_stext":
				if anchor != "_text" {
					anchor, start = fields[len(fields)-1], hexadecimal(fields[0])
				}
			case "_etext":
				end = hexadecimal(fields[0])
			}
		}
	}
	text := s.kernelMapping(module.KernelName+cmp.Or(anchor, "_text"), start, max(start, end)-start, "sys/kernel/notes")
	text.Offset = start
	return text
}

// kernelModules returns the mappings of the loaded modules whose addresses are not hidden.
func (s system) kernelModules(release string) []perfdata.Change {
	loaded, files := s.bytes("proc/modules"), map[string]string{}
	if len(loaded) == 0 {
		return nil
	}
	for line := range object.Lines(s.bytes("lib/modules", release, "modules.dep")) {
		file, _, _ := strings.Cut(line, ":")
		name, _, _ := strings.Cut(path.Base(file), ".ko")
		files[strings.ReplaceAll(name, "-", "_")] = path.Join("/lib/modules", release, file)
	}
	var modules []perfdata.Change
	for line := range object.Lines(loaded) {
		// name, size, users, dependants, state, address
		if fields := strings.Fields(line); len(fields) >= 6 && hexadecimal(fields[5]) != 0 {
			name := fields[0]
			size, _ := strconv.ParseUint(fields[1], 10, 64)
			modules = append(modules, s.kernelMapping(cmp.Or(files[name], "["+name+"]"), hexadecimal(fields[5]), size, "sys/module", name, "notes/.note.gnu.build-id"))
		}
	}
	// The size counts data too, which since Linux 6.4 lies elsewhere, so it can reach into the next module.
	slices.SortFunc(modules, func(a, b perfdata.Change) int { return cmp.Compare(a.Start, b.Start) })
	for i := 1; i < len(modules); i++ {
		modules[i-1].Length = min(modules[i-1].Length, uint64(modules[i].Start-modules[i-1].Start))
	}
	return modules
}

func (r *recorder) describeKernel() {
	text := r.system.kernelText()
	if text.Start == 0 {
		r.Warn("the kernel hides its addresses from this user, so its code will have no names; record as root, or run `sudo sysctl kernel.kptr_restrict=0`")
	} else {
		r.binaries.kernelID = text.BuildID
	}
	for i, mapping := range append([]perfdata.Change{text}, r.system.kernelModules(r.about.KernelRelease)...) {
		r.writer.Map(&mapping, 0)
		if i == 0 { // the table of build ids names the kernel without its anchor
			mapping.Name = module.KernelName
		}
		if mapping.BuildID != "" {
			r.about.BuildIDs = append(r.about.BuildIDs, perfdata.BuildID{Path: mapping.Name, ID: mapping.BuildID, Mode: perfdata.ModeKernel})
		}
	}
}
