package modelfile

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/mixseg/mixseg/segment/emission"
)

// appendValue writes JSON for people to read: a line for each key and for each row
// of a matrix. margin is the line break and indentation that the value stands at.
func appendValue(out []byte, v reflect.Value, margin string) []byte {
	inner, separator := margin+"  ", ""
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return appendValue(out, v.Elem(), margin)
	case reflect.Struct:
		out = append(out, '{')
		if v.CanAddr() {
			if block, ok := v.Addr().Interface().(emission.Block); ok {
				out, separator = fmt.Appendf(out, `%s"family": %q`, inner, block.Family()), ","
			}
		}
		for _, f := range fieldsOf(v) {
			if !f.optional || !f.value.IsZero() {
				out = appendValue(fmt.Appendf(out, "%s%s%q: ", separator, inner, f.key), f.value, inner)
				separator = ","
			}
		}
		return append(append(out, margin...), '}')
	case reflect.Slice:
		between := "," + inner
		if kind := v.Type().Elem().Kind(); kind == reflect.Float64 || kind == reflect.String {
			inner, between, margin = "", ", ", ""
		}
		out, separator = append(out, '['), inner
		for i := range v.Len() {
			out, separator = appendValue(append(out, separator...), v.Index(i), inner), between
		}
		return append(append(out, margin...), ']')
	}
	text, _ := json.Marshal(v.Interface()) // It fails only on numbers that a checked model cannot hold.
	return append(out, text...)
}
