package modelfile

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
	"github.com/mixseg/mixseg/segment/emission"
)

func compileSchema(t *testing.T, pointer string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../schemas/model.schema.json" + pointer)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func validate(t *testing.T, schema *jsonschema.Schema, data []byte) error {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func TestTheSchemaHasTheKeysAndLimitsOfTheCode(t *testing.T) {
	check := func(pointer string, value any, keys ...string) {
		for _, f := range fieldsOf(reflect.ValueOf(value).Elem()) {
			keys = append(keys, f.key)
		}
		slices.Sort(keys)
		if got := slices.Sorted(maps.Keys(compileSchema(t, pointer).Properties)); !slices.Equal(got, slices.Compact(keys)) {
			t.Errorf("%q has the keys %v, and the code %v", pointer, got, keys)
		}
	}
	check("", new(schemas.Model))
	check("#/$defs/component", new(schemas.ModelComponent))
	for _, family := range emission.Families() {
		block, _ := emission.New(family)
		check("#/$defs/"+family, block, "family")
	}
	for pointer, want := range map[string]int{
		"#/properties/states":                     segment.MaxStates,
		"#/properties/components":                 segment.MaxComponents,
		"#/$defs/columns":                         emission.MaxColumns,
		"#/$defs/categorical/properties/symbols":  emission.MaxSymbols,
		"#/$defs/categorical/properties/context":  emission.MaxContext,
		"#/$defs/autoregressive/properties/order": emission.MaxOrder,
	} {
		s := compileSchema(t, pointer)
		if s.MaxItems != nil && *s.MaxItems != want || s.MaxItems == nil && s.Maximum.Num().Int64() != int64(want) {
			t.Errorf("the limit at %s is not %d", pointer, want)
		}
	}
}

// The fixture is frozen, so it cannot show that a later family is among the schema's blocks.
func TestAModelOfEachFamilyPassesBoth(t *testing.T) {
	schema := compileSchema(t, "")
	for _, family := range emission.Families() {
		block, err := emission.Spec{Family: family, Columns: []string{"x"}, Symbols: []string{"a", "b"}}.Block()
		if err != nil {
			t.Fatal(err)
		}
		data, err := Marshal(&segment.Model{States: []string{"only"}, Components: []segment.Component{
			{Weight: 1, Initial: []float64{1}, Transition: [][]float64{{1}}, Emissions: []emission.Block{block}}}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := validate(t, schema, data); err != nil {
			t.Errorf("%s: %v", family, err)
		}
		if got := parse(t, data).Model.Components[0].Emissions[0].Family(); got != family {
			t.Errorf("%s reads back as %s", family, got)
		}
	}
}

func TestExamplesPassBoth(t *testing.T) {
	texts := append(examples(t), fixture(t), []byte(pair))
	manual, err := os.ReadFile("../../docs/model.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```json(.*?)```").FindAllSubmatch(manual, -1) {
		texts = append(texts, match[1])
	}
	schema := compileSchema(t, "")
	for _, data := range texts {
		if parse(t, data); validate(t, schema, data) != nil {
			t.Errorf("%v in:\n%s", validate(t, schema, data), data)
		}
	}
}

// Each key of each object in turn is dropped, or given a value of the wrong type.
// What the schema refuses, the reader must too; and they agree on wrong types.
func TestTheSchemaAndTheReaderRefuseAlike(t *testing.T) {
	schema := compileSchema(t, "")
	var root any
	if err := json.Unmarshal(fixture(t), &root); err != nil {
		t.Fatal(err)
	}
	verdicts := func() (schemaErr, readErr error) {
		data, _ := json.Marshal(root)
		_, readErr = Parse(data)
		return validate(t, schema, data), readErr
	}
	var walk func(value any)
	walk = func(value any) {
		list, _ := value.([]any)
		for _, entry := range list {
			walk(entry)
		}
		object, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			kept := object[key]
			delete(object, key)
			if schemaErr, readErr := verdicts(); (schemaErr == nil) != (readErr == nil) {
				t.Errorf("without %s: the schema says %v, the reader %v", key, schemaErr, readErr)
			}
			object[key] = []any{true}
			if schemaErr, readErr := verdicts(); schemaErr == nil || readErr == nil {
				t.Errorf("with a wrong %s: the schema says %v, the reader %v", key, schemaErr, readErr)
			}
			object[key] = kept
			walk(kept)
		}
	}
	walk(root)
}
