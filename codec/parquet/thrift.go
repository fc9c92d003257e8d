package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
)

// The kinds of value in Thrift's compact protocol.
const (
	kindTrue byte = iota + 1
	kindFalse
	kindByte
	kindI16
	kindI32
	kindI64
	kindDouble
	kindBinary
	kindList
	kindSet
	_ // maps, which Parquet does not use
	kindStruct
)

const (
	maxDepth = 32
	maxNodes = 1 << 23 // enough for a footer with about 400,000 column chunks
)

var errThrift = errors.New("it is not valid Thrift, or is too large")

// A node is a Thrift value of any kind. Footers are kept as such trees, not as typed structs,
// so that extending a file preserves the fields and logical types that future writers add.
// The getters accept nil and give zero values for what is absent.
type node struct {
	id   int16 // as a field of a struct
	kind byte
	elem byte // the kind of a list's elements
	n    int64
	data []byte // of a binary or a double; or a struct that is already encoded
	kids []node // a struct's fields or a list's elements
}

func i32(id int16, n int) node        { return node{id: id, kind: kindI32, n: int64(n)} }
func i64(id int16, n int64) node      { return node{id: id, kind: kindI64, n: n} }
func text(id int16, s string) node    { return node{id: id, kind: kindBinary, data: []byte(s)} }
func record(id int16, f ...node) node { return node{id: id, kind: kindStruct, kids: f} }

func list(id int16, elem byte, items ...node) node {
	return node{id: id, kind: kindList, elem: elem, kids: items}
}

func boolean(id int16, b bool) node {
	if b {
		return node{id: id, kind: kindTrue}
	}
	return node{id: id, kind: kindFalse}
}

func (s *node) field(id int16) *node {
	if s != nil {
		for i := range s.kids {
			if s.kids[i].id == id {
				return &s.kids[i]
			}
		}
	}
	return nil
}

func (s *node) get(id int16) *node {
	if f := s.field(id); f != nil {
		return f
	}
	return &absent
}

var absent node

func (s *node) has(id int16) bool    { return s.field(id) != nil }
func (s *node) int(id int16) int64   { return s.get(id).n }
func (s *node) text(id int16) string { return string(s.get(id).data) }
func (s *node) list(id int16) []node { return s.get(id).kids }

// without returns a copy of a struct that lacks some fields.
func (s node) without(ids ...int16) node {
	s.kids = slices.DeleteFunc(slices.Clone(s.kids), func(f node) bool { return slices.Contains(ids, f.id) })
	return s
}

// with returns a copy of a struct in which some fields are set.
func (s node) with(fields ...node) node {
	s.kids = append(make([]node, 0, len(s.kids)+len(fields)), s.kids...)
	for _, f := range fields {
		if old := s.field(f.id); old != nil {
			*old = f
		} else {
			s.kids = append(s.kids, f)
		}
	}
	slices.SortFunc(s.kids, func(a, b node) int { return cmp.Compare(a.id, b.id) })
	return s
}

// A parser reads Thrift structs. The nodes share the input's bytes, and last until it parses again.
type parser struct {
	cursor
	stack []node // the values whose parent is still being read
	slab  []node // the rest
	nodes int
}

// parse reads one struct from the start of data, and returns it and its size.
func (p *parser) parse(data []byte) (node, int, error) {
	p.cursor, p.nodes, p.stack, p.slab = cursor{rest: data}, 0, slices.Grow(p.stack[:0], 32), p.slab[:0]
	p.value(0, kindStruct, 0)
	return p.stack[0], len(data) - len(p.rest), p.err
}

// value reads a value onto the stack.
func (p *parser) value(id int16, kind byte, depth int) {
	p.stack = append(p.stack, node{id: id, kind: kind})
	base := len(p.stack)
	v := &p.stack[base-1]
	if p.nodes++; depth > maxDepth || p.nodes > maxNodes {
		p.fail(errThrift)
		return
	}
	switch kind {
	case kindTrue, kindFalse:
	case kindByte:
		v.n = int64(p.byte())
	case kindI16, kindI32, kindI64:
		v.n = p.varint()
	case kindDouble:
		v.data = p.take(8)
	case kindBinary:
		v.data = p.take(p.uvarint())
	case kindList, kindSet:
		head := p.byte()
		count, elem := uint64(head>>4), head&15
		if v.elem = elem; count == 15 {
			count = p.uvarint()
		}
		if elem == kindTrue || elem == kindFalse {
			elem = kindByte
		}
		for ; count > 0 && p.err == nil; count-- {
			p.value(0, elem, depth+1)
		}
	case kindStruct:
		var field int16
		for head := p.byte(); head != 0; head = p.byte() {
			if field += int16(head >> 4); head>>4 == 0 {
				field = int16(p.varint())
			}
			p.value(field, head&15, depth+1)
		}
	default:
		p.fail(errThrift)
	}
	if kids := p.stack[base:]; len(kids) > 0 {
		if len(p.slab)+len(kids) > cap(p.slab) {
			p.slab = make([]node, 0, max(len(kids), min(p.nodes, 1024), 32))
		}
		p.slab = append(p.slab, kids...)
		p.stack[base-1].kids, p.stack = slices.Clip(p.slab[len(p.slab)-len(kids):]), p.stack[:base]
	}
}

// appendTo appends the value's encoding to b.
func (s *node) appendTo(b []byte) []byte {
	switch s.kind {
	case kindByte:
		b = append(b, byte(s.n))
	case kindI16, kindI32, kindI64:
		b = binary.AppendVarint(b, s.n)
	case kindDouble:
		b = append(b, s.data...)
	case kindBinary:
		b = append(binary.AppendUvarint(b, uint64(len(s.data))), s.data...)
	case kindList, kindSet:
		if b = append(b, byte(min(len(s.kids), 15))<<4|s.elem); len(s.kids) >= 15 {
			b = binary.AppendUvarint(b, uint64(len(s.kids)))
		}
		for i := range s.kids {
			b = s.kids[i].appendTo(b)
		}
	case kindStruct:
		if s.data != nil {
			return append(b, s.data...)
		}
		last := 0
		for i := range s.kids {
			f := &s.kids[i]
			if step := int(f.id) - last; step > 0 && step <= 15 {
				b = append(b, byte(step)<<4|f.kind)
			} else {
				b = binary.AppendVarint(append(b, f.kind), int64(f.id))
			}
			b, last = f.appendTo(b), int(f.id)
		}
		b = append(b, 0)
	}
	return b
}
