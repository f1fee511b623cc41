package report

import (
	"fmt"
	"path"
	"strconv"

	"github.com/hotlens/hotlens/internal/query"
)

// Unknown is the value of a key that the recording or the binaries cannot give.
const Unknown = "[unknown]"

// Value returns the row's value of a key, as every output form names it.
func (r *Row) Value(key Key) string {
	switch key {
	case Type, TypeOffset, TypeCacheLine, Field:
		return r.dataValue(key, r.TypeName)
	case Comm:
		return r.Comm
	case Thread, ThreadByTID:
		return strconv.Itoa(int(r.TID))
	case Process:
		return strconv.Itoa(int(r.PID))
	case CPU:
		return strconv.Itoa(int(r.CPU))
	case DSO, Symbol, SymbolOffset, SymbolSize, Function, SourceLine, SourceFile:
		return r.value(key)
	}
	return r.Tag(key).Text
}

// value is Row.Value for the keys about code.
func (w *Where) value(key Key) string {
	switch key {
	case DSO:
		return w.DSO
	case Symbol:
		return w.Symbol.Name()
	case SymbolOffset:
		return w.symbolOffset()
	case SymbolSize:
		return strconv.FormatUint(w.Size, 10)
	case Function:
		return w.Function.Name()
	case SourceLine:
		if w.File == "" {
			return w.symbolOffset()
		}
		return path.Base(w.File) + ":" + strconv.Itoa(w.Line)
	case SourceFile:
		if w.File != "" {
			return path.Base(w.File)
		}
	}
	return Unknown
}

func (w *Where) symbolOffset() string {
	if w.Symbol.Kind == query.Unnamed || w.Symbol.Kind == query.Source {
		return w.Symbol.Name()
	}
	return fmt.Sprintf("%s%+#x", w.Symbol.Name(), int64(w.Offset))
}
