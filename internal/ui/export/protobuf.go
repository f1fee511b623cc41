package export

import "encoding/binary"

// message is the fields of a protocol buffer, encoded.
type message []byte

// The wire types.
const (
	wireNumber = 0
	wireBytes  = 2
)

// number appends a field, unless it has the default value.
func (m message) number(field, value uint64) message {
	if value == 0 {
		return m
	}
	return m.item(field<<3 | wireNumber).item(value)
}

func (m message) flag(field uint64, set bool) message {
	if set {
		return m.number(field, 1)
	}
	return m
}

// nested appends a field that is a message, a string or a packed list.
func (m message) nested(field uint64, contents message) message {
	return append(m.item(field<<3|wireBytes).item(uint64(len(contents))), contents...)
}

// item appends a bare number, as a packed list has them.
func (m message) item(value uint64) message { return binary.AppendUvarint(m, value) }
