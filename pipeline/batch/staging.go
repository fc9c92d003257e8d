package batch

import (
	"context"
	"io"
	"sync"

	"github.com/mixseg/mixseg/pipeline/store"
	"github.com/mixseg/mixseg/schemas"
)

// Small outputs wait in memory, and are stored some dozens at a time. Taking turns with the
// decoder less often leaves more of the processor's cache to it, and to the file system.
const (
	smallOutput = 256 << 10
	storeEvery  = 1 << 20
)

var heldBytes = sync.Pool{New: func() any { return new([2 * storeEvery]byte) }}

// A staging has a job's outputs until they are committed.
type staging struct {
	ctx   context.Context
	store *store.Store
	units []*stagedUnit
	done  int // of those, the ones that are stored

	mu      sync.Mutex
	held    []byte
	written int // since units were last stored
}

// A stagedUnit has outputs unless its result has an Error.
type stagedUnit struct {
	name    string
	result  schemas.UnitResult
	outputs []*output
}

// An output is a staged file.
type output struct {
	*staging
	place  string
	bytes  int64
	pieces [][]byte // in held
	file   *store.Writer
	err    error
}

// newStaging must be followed by close.
func newStaging(ctx context.Context, st *store.Store) *staging {
	return &staging{ctx: ctx, store: st, held: heldBytes.Get().(*[2 * storeEvery]byte)[:0]}
}

// close discards what was not committed.
func (s *staging) close() {
	for _, u := range s.units {
		u.discard()
	}
	heldBytes.Put((*[2 * storeEvery]byte)(s.held[:cap(s.held)]))
}

func (s *staging) begin(name string) *stagedUnit {
	s.units = append(s.units, &stagedUnit{name: name})
	return s.units[len(s.units)-1]
}

func (s *staging) create(u *stagedUnit, place string) io.Writer {
	u.outputs = append(u.outputs, &output{staging: s, place: place})
	return u.outputs[len(u.outputs)-1]
}

// end takes the error of the work on a unit. What is wrong with the unit
// goes into its result. The error that it returns is one that a later attempt may get past.
func (s *staging) end(u *stagedUnit, err error) error {
	for _, out := range u.outputs {
		if out.err != nil {
			err = out.err
		}
	}
	if err == nil || store.IsPassing(err) || s.ctx.Err() != nil {
		return err
	}
	u.discard()
	u.result = schemas.UnitResult{Error: err.Error()}
	return nil
}

// flush stores and closes the outputs of the units that have ended.
func (s *staging) flush() error {
	for ; s.done < len(s.units); s.done++ {
		u := s.units[s.done]
		for _, out := range u.outputs {
			if out.open() == nil {
				out.err = out.file.Close()
			}
			u.result.Bytes += out.bytes
		}
		if err := s.end(u, nil); err != nil {
			return err
		}
	}
	s.held, s.written = s.held[:0], 0
	return nil
}

func (u *stagedUnit) discard() {
	for _, out := range u.outputs {
		if out.file != nil {
			out.file.Abort()
		}
	}
	u.outputs = nil
}

func (o *output) Write(p []byte) (n int, err error) {
	if o.bytes += int64(len(p)); o.hold(p) {
		return len(p), nil
	}
	if o.open() == nil {
		n, o.err = o.file.Write(p)
	}
	return n, o.err
}

// hold keeps p, if the output is still small and there is room.
func (o *output) hold(p []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.written += len(p)
	if o.file != nil || o.err != nil || o.bytes >= smallOutput || len(p) > cap(o.held)-len(o.held) {
		return false
	}
	o.held = append(o.held, p...)
	o.pieces = append(o.pieces, o.held[len(o.held)-len(p):])
	return true
}

// open creates the file, if need be, with what was held of it.
func (o *output) open() error {
	if o.file == nil && o.err == nil {
		o.file, o.err = o.store.Create(o.ctx, o.place)
		for ; len(o.pieces) > 0 && o.err == nil; o.pieces = o.pieces[1:] {
			_, o.err = o.file.Write(o.pieces[0])
		}
	}
	return o.err
}
