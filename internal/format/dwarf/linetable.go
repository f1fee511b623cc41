package dwarf

import (
	"crypto/md5"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// lineTable is one line program with its files. A nil *lineTable is an empty one.
type lineTable struct {
	encoding
	file   *file
	offset uint64
	data   []byte // the section, up to the end of this table

	program      int // offset of the first opcode
	minLength    uint8
	lineBase     int8
	lineRange    uint8
	opcodeBase   uint8
	operandCount []byte

	compDir string
	dirs    []sourceFile
	files   []sourceFile
	paths   []atomic.Pointer[string] // for each file, once asked for
	rows    mmap.Lazy[rowIndex]
}

type sourceFile struct {
	name string
	dir  uint64
	md5  int // offset in the section, or 0
}

// lineTable returns the table that the unit's file numbers refer to.
func (u *Unit) lineTable() *lineTable {
	u = u.owner()
	return u.lines.Get(func() *lineTable {
		offset, ok := u.Root().Value(AttrStmtList).sectionOffset()
		if !ok || u.file.split {
			return nil
		}
		return u.file.readLineTable(offset, u)
	})
}

// readLineTable reads a table's header. Without its unit, it returns nil for
// a table that does not name its own compilation directory.
func (f *file) readLineTable(offset uint64, u *Unit) *lineTable {
	c := f.cursor(secLine, offset)
	end, offsetSize := initialLength(&c)
	t := &lineTable{file: f, offset: offset, data: f.section(secLine)[:end]}
	if !c.Failed() {
		start := c.Offset()
		c = wire.NewCursor(t.data, c.Order())
		c.MoveTo(uint64(start))
	}
	t.offsetSize = offsetSize
	t.readHeader(&c, u)
	if c.Failed() {
		f.damaged(secLine, offset, c.Err())
		return nil
	}
	if t.version >= 5 && len(t.dirs) > 0 {
		t.compDir = t.dirs[0].name
	}
	if t.compDir == "" {
		if u == nil {
			return nil
		}
		t.compDir = u.Root().Value(AttrCompDir).Text()
	}
	t.paths = make([]atomic.Pointer[string], len(t.files))
	return t
}

func (t *lineTable) readHeader(c *wire.Cursor, u *Unit) {
	if t.version = c.U16(); t.version < 2 || t.version > 5 {
		c.Fail(fmt.Errorf("unknown version %d", t.version))
	}
	if t.version >= 5 {
		t.addressSize = c.U8()
		c.Skip(1) // segment selector size
	}
	if t.addressSize != 4 {
		t.addressSize = 8
	}
	length := c.Count(c.Uint(int(t.offsetSize)), 1)
	t.program = c.Offset() + length
	t.minLength = c.U8()
	if t.version >= 4 {
		c.Skip(1) // operations in an instruction, for VLIW machines
	}
	c.Skip(1) // default_is_stmt
	t.lineBase, t.lineRange, t.opcodeBase = int8(c.U8()), c.U8(), c.U8()
	if t.lineRange == 0 || t.opcodeBase == 0 {
		c.Fail(errors.New("a line range or opcode base of 0"))
	}
	t.operandCount = c.Bytes(uint64(t.opcodeBase) - 1)
	if t.version >= 5 {
		t.dirs = t.readFiles(c, u)
		t.files = t.readFiles(c, u)
		return
	}
	// Before version 5, numbers start at 1.
	t.dirs, t.files = []sourceFile{{}}, []sourceFile{{}}
	for name := c.CString(); name != ""; name = c.CString() {
		t.dirs = append(t.dirs, sourceFile{name: name})
	}
	for name := c.CString(); name != ""; name = c.CString() {
		t.files = append(t.files, sourceFile{name: name, dir: c.ULEB()})
		c.ULEB() // time
		c.ULEB() // size
	}
}

// The DW_LNCT values in use.
const (
	contentPath      = 1
	contentDirectory = 2
	contentMD5       = 5
)

// readFiles reads a version 5 list of directories or files.
func (t *lineTable) readFiles(c *wire.Cursor, u *Unit) []sourceFile {
	specs := make([]attrSpec, c.U8())
	for i := range specs {
		content, f := Attr(c.ULEB()), form(c.ULEB())
		specs[i] = attrSpec{attr: content, form: f, size: t.sizeOf(f)}
	}
	files := make([]sourceFile, c.Count(c.ULEB(), max(1, len(specs))))
	for i := range files {
		for j := range specs {
			switch v, content := t.read(c, &specs[j]), specs[j].attr; {
			case c.Failed():
				return nil
			case content == contentPath && v.form == formString:
				files[i].name = wire.View(t.data[v.start:][:v.number])
			case content == contentPath && u != nil:
				v.unit = u
				files[i].name = v.Text()
			case content == contentPath:
				files[i].name = t.file.text(v.form, v.number)
			case content == contentDirectory:
				files[i].dir = v.number
			case content == contentMD5 && v.form == formData16:
				files[i].md5 = v.start
			}
		}
	}
	return files
}

// path returns the full, clean path of a file number, or "".
func (t *lineTable) path(number uint64) string {
	if t == nil || number >= uint64(len(t.files)) {
		return ""
	}
	if known := t.paths[number].Load(); known != nil {
		return *known
	}
	full := t.file.data.intern(t.join(t.files[number]))
	t.paths[number].Store(&full)
	return full
}

func (t *lineTable) join(f sourceFile) string {
	if f.name == "" {
		return ""
	}
	if path.IsAbs(f.name) {
		return strings.Clone(path.Clean(f.name))
	}
	var dir string
	if f.dir > 0 && f.dir < uint64(len(t.dirs)) {
		dir = t.dirs[f.dir].name
	}
	if path.IsAbs(dir) {
		return path.Join(dir, f.name)
	}
	return path.Join(t.compDir, dir, f.name)
}

// checksum returns the MD5 sum recorded for a full path.
func (t *lineTable) checksum(file string) ([16]byte, bool) {
	var none [md5.Size]byte
	if t == nil {
		return none, false
	}
	base := path.Base(file)
	for i, f := range t.files {
		// The suffix rules out most files without joining their paths.
		if f.md5 == 0 || !strings.HasSuffix(f.name, base) || t.path(uint64(i)) != file {
			continue
		}
		// Assemblers write zeros for the files that came without a sum.
		if sum := [md5.Size]byte(t.data[f.md5:]); sum != none {
			return sum, true
		}
	}
	return none, false
}
