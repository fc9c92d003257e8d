package parquet

import (
	"errors"
	"slices"
)

const (
	maxDepth = 32
	maxNodes = 1 << 23 // enough for a footer with about 400,000 column chunks
	// slabNodes is the most room that a parser takes ahead of need.
	slabNodes = 4096
)

var errThrift = errors.New("it is not valid Thrift, or is too large")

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
	p.stack = append(p.stack, node{})
	v := &p.stack[len(p.stack)-1]
	v.id, v.kind = id, kind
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
	case kindList, kindSet, kindStruct:
		p.members(v, depth+1)
	default:
		p.fail(errThrift)
	}
}

// members reads the fields or the elements of v, which is the top of the stack.
func (p *parser) members(v *node, depth int) {
	base, encoded := len(p.stack), p.rest
	if v.kind == kindStruct {
		var field int16
		for head := p.byte(); head != 0; head = p.byte() {
			if field += int16(head >> 4); head>>4 == 0 {
				field = int16(p.varint())
			}
			p.value(field, head&15, depth)
		}
	} else {
		head := p.byte()
		count, elem := uint64(head>>4), head&15
		if v.elem = elem; count == 15 {
			count = p.uvarint()
		}
		if elem == kindTrue || elem == kindFalse {
			elem = kindByte
		}
		for ; count > 0 && p.err == nil; count-- {
			p.value(0, elem, depth)
		}
	}
	kids := p.stack[base:]
	if len(p.slab)+len(kids) > cap(p.slab) {
		p.slab = make([]node, 0, max(len(kids), min(2*p.nodes, slabNodes), 32))
	}
	p.slab, p.stack = append(p.slab, kids...), p.stack[:base]
	v = &p.stack[base-1] // The stack may have moved.
	v.data, v.kids = encoded[:len(encoded)-len(p.rest)], slices.Clip(p.slab[len(p.slab)-len(kids):])
}
