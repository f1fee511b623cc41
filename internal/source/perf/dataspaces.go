package perf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// dataSpaces is the history of the mappings that are not code. It is apart from that of
// code, because there can be far more of them, and only questions about data need them.
type dataSpaces struct {
	// In these spaces, a mapping's module is an index into regions.
	processes map[int32]versions[*space]
	regions   []*profile.Region
}

func newDataSpaces(h *history) *dataSpaces {
	d := &dataSpaces{processes: map[int32]versions[*space]{}}
	changes := slices.Clone(h.file.Changes)
	moment := func(c *perfdata.Change) uint64 { return h.moment(c.Time, c.Position) }
	slices.SortStableFunc(changes, func(a, b perfdata.Change) int { return cmp.Compare(moment(&a), moment(&b)) })
	known, namesakes := map[profile.Region]profile.ModuleID{}, sharedNamesakes{map[string]int{}, map[sharedFile]string{}}
	for i := range changes {
		c := &changes[i]
		switch now := moment(c); {
		case c.Kind == perfdata.Executed:
			d.start(c.PID, now)
		case c.Kind == perfdata.Forked && c.PID != c.ParentPID && c.PID == c.TID:
			parent, _ := d.processes[c.ParentPID].latest()
			d.start(c.PID, now).inherit(parent, now)
		case c.Kind == perfdata.Mapped && c.Mode == perfdata.ModeUser:
			region := regionOf(c)
			if region.Kind == profile.SharedRegion {
				region.Name = namesakes.name(region.Name, c.Inode)
			}
			if _, ok := known[region]; !ok {
				known[region] = profile.ModuleID(len(d.regions))
				d.regions = append(d.regions, &region)
			}
			s, ok := d.processes[c.PID].latest()
			if !ok {
				s = d.start(c.PID, now)
			}
			s.mappings = append(s.mappings, mapping{start: c.Start, end: max(c.Start, c.Start+addr.Runtime(c.Length)), since: now, module: known[region]})
		}
	}
	return d
}

func (d *dataSpaces) start(pid int32, now uint64) *space {
	s := &space{}
	d.processes[pid] = append(d.processes[pid], version[*space]{now, s})
	return s
}

const stackName = "[stack]"

func regionOf(c *perfdata.Change) profile.Region {
	base := c.Start - addr.Runtime(c.Offset)
	switch name := c.Name; {
	case c.Shared && isSharedAnonymous(name):
		// All such memory has one name. Only a fork passes it on, and that keeps its address.
		return profile.Region{Kind: profile.SharedRegion, Name: fmt.Sprintf("[shared memory at %#x]", uint64(base)), Base: base}
	case c.Shared:
		return profile.Region{Kind: profile.SharedRegion, Name: strings.TrimSuffix(name, " (deleted)"), Base: base}
	case name == "[heap]":
		return profile.Region{Kind: profile.HeapRegion, Name: name}
	case strings.HasPrefix(name, "[stack"):
		return profile.Region{Kind: profile.StackRegion, Name: stackName}
	case strings.HasPrefix(name, "["): // such as [vvar], or [anon:NAME] for memory that the program has named
		return profile.Region{Kind: profile.AnonymousRegion, Name: name}
	case name == "" || name == "//anon" || isSharedAnonymous(name):
		return profile.Region{Kind: profile.AnonymousRegion, Name: "[anon]"}
	}
	return profile.Region{Kind: profile.FileRegion, Name: c.Name, Base: base}
}

// sharedNamesakes gives each piece of shared memory a name of its own, since addresses in regions of one name
// are taken for the same memory. Many memfds can have one name, and so can anonymous memory in different processes.
type sharedNamesakes struct {
	counts map[string]int
	names  map[sharedFile]string
}

type sharedFile struct {
	name  string
	inode uint64
}

// name numbers the files of one name from the second on. One with no inode is taken for the first.
func (n sharedNamesakes) name(name string, inode uint64) string {
	if inode == 0 {
		return name
	}
	file := sharedFile{name, inode}
	if n.names[file] == "" {
		n.names[file] = name
		if n.counts[name]++; n.counts[name] > 1 {
			n.names[file] = fmt.Sprintf("%s (%d)", name, n.counts[name])
		}
	}
	return n.names[file]
}

// isSharedAnonymous knows the files that the kernel makes up for MAP_ANONYMOUS with MAP_SHARED or MAP_HUGETLB.
func isSharedAnonymous(name string) bool {
	return strings.HasPrefix(name, "/dev/zero") || strings.HasPrefix(name, "/anon_hugepage")
}
