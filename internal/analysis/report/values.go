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
	case DSO:
		return r.DSO
	case Symbol:
		return r.Symbol.Name()
	case SymbolOffset:
		return r.symbolOffset()
	case Function:
		return r.Function.Name()
	case SourceLine:
		if r.File == "" {
			return r.symbolOffset()
		}
		return path.Base(r.File) + ":" + strconv.Itoa(r.Line)
	case SourceFile:
		if r.File != "" {
			return path.Base(r.File)
		}
	default:
		return r.Tag(key).Text
	}
	return Unknown
}

func (r *Row) symbolOffset() string {
	if r.Symbol.Kind == query.Unnamed || r.Symbol.Kind == query.Source {
		return r.Symbol.Name()
	}
	return fmt.Sprintf("%s%+#x", r.Symbol.Name(), int64(r.Offset))
}
