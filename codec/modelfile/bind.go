package modelfile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mixseg/mixseg/segment/emission"
)

// encoding/json would take null for 0, match keys in any case, and report a fault
// without the indexes that lead to it. So values are bound to structs here.

// fault is an error in a value. Its path grows as it is handed up.
type fault struct{ path, text string }

func (f *fault) Error() string {
	return cmp.Or(strings.TrimPrefix(f.path, "."), "the model") + " " + f.text
}

func (f *fault) under(step string) *fault {
	f.path = step + f.path
	return f
}

func mismatch(value any, want string) *fault {
	got := "null"
	switch value := value.(type) {
	case map[string]any:
		got = "an object"
	case []any:
		got = "a list"
	case string:
		got = fmt.Sprintf("the text %.40q", value)
	case float64, bool:
		got = fmt.Sprint(value)
	}
	return &fault{text: fmt.Sprintf("is %s; it must be %s", got, want)}
}

// field is a struct's field as the file has it. Fields that share a key differ in
// how deep their lists go.
type field struct {
	key      string
	optional bool
	value    reflect.Value
}

func fieldsOf(v reflect.Value) (fields []field) {
	for _, f := range reflect.VisibleFields(v.Type()) {
		if key, options, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" {
			fields = append(fields, field{cmp.Or(f.Tag.Get("file"), key), options != "", v.FieldByIndex(f.Index)})
		}
	}
	return fields
}

// bind sets dst from a value of parseJSON.
func bind(dst reflect.Value, value any) *fault {
	number, isNumber := value.(float64)
	isWhole := isNumber && number == math.Trunc(number) && math.Abs(number) < 1<<53
	switch dst.Kind() {
	case reflect.Float64:
		if !isNumber {
			return mismatch(value, "a number")
		}
		dst.SetFloat(number)
	case reflect.Int:
		if !isWhole {
			return mismatch(value, "a whole number")
		}
		dst.SetInt(int64(number))
	case reflect.String, reflect.Bool:
		if isWhole && dst.Kind() == reflect.String { // as symbols and states often are
			value = strconv.FormatInt(int64(number), 10)
		}
		if reflect.TypeOf(value) != dst.Type() {
			return mismatch(value, map[reflect.Kind]string{reflect.String: "text, in quotes", reflect.Bool: "true or false"}[dst.Kind()])
		}
		dst.Set(reflect.ValueOf(value))
	case reflect.Pointer:
		dst.Set(reflect.New(dst.Type().Elem()))
		return bind(dst.Elem(), value)
	case reflect.Slice:
		return bindList(dst, value)
	default:
		object, ok := value.(map[string]any)
		if !ok {
			return mismatch(value, "an object, in { }")
		}
		if dst.Kind() == reflect.Interface {
			return bindBlock(dst, object)
		}
		return bindStruct(dst, object)
	}
	return nil
}

func bindList(dst reflect.Value, value any) *fault {
	list, ok := value.([]any)
	if !ok {
		return mismatch(value, "a list, in [ ]")
	}
	dst.Set(reflect.MakeSlice(dst.Type(), len(list), len(list)))
	for i, entry := range list {
		if err := bind(dst.Index(i), entry); err != nil {
			return err.under(fmt.Sprintf("[%d]", i))
		}
	}
	return nil
}

func bindBlock(dst reflect.Value, object map[string]any) *fault {
	family, _ := object["family"].(string)
	block, err := emission.New(family)
	if err != nil {
		want := "one of " + strings.Join(emission.Families(), ", ")
		if object["family"] == nil {
			return &fault{".family", "is missing; it must be " + want}
		}
		return mismatch(object["family"], want).under(".family")
	}
	delete(object, "family")
	dst.Set(reflect.ValueOf(block))
	return bindStruct(dst.Elem().Elem(), object)
}

func bindStruct(dst reflect.Value, object map[string]any) *fault {
	fields := fieldsOf(dst)
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(keys, key) {
			return &fault{fmt.Sprintf(".%.60s", key), "is an unknown key; the keys here are " + strings.Join(slices.Compact(keys), ", ")}
		}
	}
	for i, f := range fields {
		value := object[f.key]
		if value == nil && f.optional {
			continue
		}
		if value == nil {
			return &fault{"." + f.key, "is missing"}
		}
		if slices.Contains(keys[i+1:], f.key) && deeper(value, f.value.Type()) {
			continue
		}
		if err := bind(f.value, value); err != nil {
			return err.under("." + f.key)
		}
		delete(object, f.key)
	}
	return nil
}

// deeper reports whether value's lists nest deeper than t's.
func deeper(value any, t reflect.Type) bool {
	list, ok := value.([]any)
	if !ok || t.Kind() != reflect.Slice {
		return ok
	}
	return len(list) > 0 && deeper(list[0], t.Elem())
}
