package parquet

import "slices"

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

// A node is a Thrift value of any kind. Footers are kept as such trees, not as typed structs,
// so that extending a file preserves the fields and logical types that future writers add.
// The getters accept nil and give zero values for what is absent.
type node struct {
	id   int16 // as a field of a struct
	kind byte
	elem byte // the kind of a list's elements
	n    int64
	data []byte // of a binary or a double; or the encoding of a struct or a list, if that is known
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
func (s *node) list(id int16) []node { return s.get(id).kids }

func (s *node) text(id int16) string {
	if f := s.get(id); f.kind == kindBinary {
		return string(f.data)
	}
	return ""
}

// without returns a struct that lacks some fields, and leaves s as it is.
func (s node) without(ids ...int16) node {
	if slices.ContainsFunc(ids, s.has) {
		s.data, s.kids = nil, slices.DeleteFunc(slices.Clone(s.kids), func(f node) bool { return slices.Contains(ids, f.id) })
	}
	return s
}

// with returns a copy of a struct in which some fields are set.
func (s node) with(fields ...node) node {
	size := len(s.kids)
	for i := range fields {
		if !s.has(fields[i].id) {
			size++
		}
	}
	s.data, s.kids = nil, append(make([]node, 0, size), s.kids...)
	for i := range fields {
		at := 0
		for at < len(s.kids) && s.kids[at].id < fields[i].id {
			at++
		}
		if old := s.field(fields[i].id); old != nil {
			*old = fields[i]
		} else {
			s.kids = slices.Insert(s.kids, at, fields[i])
		}
	}
	return s
}
