package learn

import (
	"math"
	"reflect"

	"github.com/mixseg/mixseg/segment"
)

// overshoot returns a model that lies past to, by a share of the way that it came from
// from, or nil if there is no such model. This is Nesterov's momentum: where EM
// would take n steps along a ridge, it takes about √n.
func overshoot(from, to *segment.Model, share float64) *segment.Model {
	model := with(to, beyond(reflect.ValueOf(from.Components), reflect.ValueOf(to.Components), share).Interface().([]segment.Component))
	if _, err := segment.Compile(model); err != nil {
		return nil
	}
	return model
}

// beyond copies to, and moves its floats on. Every parameter of every family is one.
func beyond(from, to reflect.Value, share float64) reflect.Value {
	moved := reflect.New(to.Type()).Elem()
	switch moved.Set(to); to.Kind() {
	case reflect.Float64:
		// A probability or a variance must not be carried to 0.
		if step := share * (to.Float() - from.Float()); math.Abs(step) < math.Abs(to.Float())/2 {
			moved.SetFloat(to.Float() + step)
		}
	case reflect.Interface:
		moved.Set(beyond(from.Elem(), to.Elem(), share))
	case reflect.Pointer:
		moved.Set(beyond(from.Elem(), to.Elem(), share).Addr())
	case reflect.Struct:
		for i := range to.NumField() {
			moved.Field(i).Set(beyond(from.Field(i), to.Field(i), share))
		}
	case reflect.Slice:
		if to.Len() > 0 {
			moved.Set(reflect.MakeSlice(to.Type(), to.Len(), to.Len()))
		}
		for i := range to.Len() {
			moved.Index(i).Set(beyond(from.Index(i), to.Index(i), share))
		}
	}
	return moved
}
