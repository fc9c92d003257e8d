// Package modelfile reads and writes a model as JSON. Reading is strict, and its
// errors name the field.
package modelfile

import (
	"bytes"
	"fmt"
	"io"
	"reflect"

	"github.com/mixseg/mixseg/schemas"
	"github.com/mixseg/mixseg/segment"
)

// MaxBytes is the size of the largest model file.
const MaxBytes = 128 << 20

// File is a checked model file.
type File struct {
	// Model has the file's numbers as they were written.
	Model *segment.Model
	// Mixture is Model, compiled.
	Mixture *segment.Mixture
	// Recipe has its defaults filled in. It is nil if the file has none.
	Recipe *schemas.Recipe
}

// Read reads and parses a model file.
func Read(r io.Reader) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Parse checks all of a model file, and compiles its model.
func Parse(data []byte) (*File, error) {
	if err := checkSize(data); err != nil {
		return nil, err
	}
	tree, err := parseJSON(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil, err
	}
	// The version goes first, since a later one may have keys that this one lacks.
	if top, ok := tree.(map[string]any); ok {
		if version, ok := top["version"].(float64); ok && version != schemas.ModelVersion {
			return nil, fmt.Errorf("version is %g, and this release reads version %d; a later version needs a later release", version, schemas.ModelVersion)
		}
	}
	var stored schemas.Model
	if err := bind(reflect.ValueOf(&stored).Elem(), tree); err != nil {
		return nil, err
	}
	file := &File{Model: &segment.Model{States: stored.States, OffsetLimit: stored.OffsetLimit}}
	for i, c := range stored.Components {
		weight := 1.0
		if c.Weight != nil {
			weight = *c.Weight
		} else if len(stored.Components) > 1 {
			return nil, fmt.Errorf("components[%d].weight is missing; only a lone component may leave it out", i)
		}
		file.Model.Components = append(file.Model.Components,
			segment.Component{Name: c.Name, Weight: weight, Initial: c.Initial, Transition: c.Transition, Emissions: c.Emissions})
	}
	if file.Mixture, err = segment.Compile(file.Model); err != nil {
		return nil, err
	}
	if stored.Recipe != nil {
		file.Recipe = new(stored.Recipe.WithDefaults())
		if err := file.Recipe.Validate(); err != nil {
			return nil, err
		}
	}
	return file, nil
}

func checkSize(data []byte) error {
	if len(data) > MaxBytes {
		return fmt.Errorf("the model file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	return nil
}

// Marshal returns the file for a model and its recipe, which may be nil. Parse
// gives the same numbers back, bit for bit. A model that Parse would refuse is an error.
func Marshal(model *segment.Model, recipe *schemas.Recipe) ([]byte, error) {
	if _, err := segment.Compile(model); err != nil {
		return nil, err
	}
	stored := schemas.Model{Version: schemas.ModelVersion, States: model.States, OffsetLimit: model.OffsetLimit, Recipe: recipe}
	for _, c := range model.Components {
		stored.Components = append(stored.Components,
			schemas.ModelComponent{Name: c.Name, Weight: &c.Weight, Initial: c.Initial, Transition: c.Transition, Emissions: c.Emissions})
	}
	if recipe != nil {
		if err := recipe.Validate(); err != nil {
			return nil, err
		}
	}
	data := append(appendValue(nil, reflect.ValueOf(stored), "\n"), '\n')
	return data, checkSize(data)
}
