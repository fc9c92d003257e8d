package parquet

import "encoding/binary"

// An encoder appends a Thrift struct to b, field by field. It serves for what a file has many of, where nodes would be slow.
type encoder struct {
	b    []byte
	last int // the id of the open struct's last field
}

// field starts a field, whose value must follow.
func (e *encoder) field(id int, kind byte) {
	if step := id - e.last; step > 0 && step <= 15 {
		e.b = append(e.b, byte(step)<<4|kind)
	} else {
		e.b = binary.AppendVarint(append(e.b, kind), int64(id))
	}
	e.last = id
}

func (e *encoder) i32(id, n int)       { e.field(id, kindI32); e.number(int64(n)) }
func (e *encoder) i64(id int, n int64) { e.field(id, kindI64); e.number(n) }
func (e *encoder) text(id int, s string) {
	e.field(id, kindBinary)
	e.b = appendBinary(e.b, s)
}

// number appends an integer, such as an element of a list.
func (e *encoder) number(n int64) { e.b = binary.AppendVarint(e.b, n) }

// list starts a field of so many elements.
func (e *encoder) list(id int, elem byte, count int) {
	e.field(id, kindList)
	e.b = appendListHead(e.b, elem, count)
}

// open starts a field that is a struct, and the last field of its parent.
func (e *encoder) open(id int) {
	e.field(id, kindStruct)
	e.last = 0
}

// close ends so many structs, one inside the other, and returns the bytes.
func (e *encoder) close(structs int) []byte { return append(e.b, make([]byte, structs)...) }

func appendBinary[T string | []byte](b []byte, value T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(value))), value...)
}

func appendListHead(b []byte, elem byte, count int) []byte {
	if b = append(b, byte(min(count, 15))<<4|elem); count >= 15 {
		b = binary.AppendUvarint(b, uint64(count))
	}
	return b
}

// appendTo appends the value's encoding to b.
func (s *node) appendTo(b []byte) []byte {
	switch {
	case s.kind == kindBinary:
		return appendBinary(b, s.data)
	case s.data != nil:
		return append(b, s.data...)
	}
	switch s.kind {
	case kindByte:
		b = append(b, byte(s.n))
	case kindI16, kindI32, kindI64:
		b = binary.AppendVarint(b, s.n)
	case kindList, kindSet:
		b = appendListHead(b, s.elem, len(s.kids))
		for i := range s.kids {
			b = s.kids[i].appendTo(b)
		}
	case kindStruct:
		e := encoder{b: b}
		for i := range s.kids {
			e.field(int(s.kids[i].id), s.kids[i].kind)
			e.b = s.kids[i].appendTo(e.b)
		}
		b = e.close(1)
	}
	return b
}

// frozen returns a struct or a list that can only be written. It shares no memory with s.
func (s node) frozen() node { return node{id: s.id, kind: s.kind, data: s.appendTo(nil)} }
