package schemas

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestRecipeAgreesWithItsSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("recipe.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	for text, columns := range map[string]string{
		`{}`: "",
		`{"channels": [{"label": "EEG Pz-Oz", "name": "pz"}], "epoch_seconds": 1}`:                      "pz_delta pz_theta pz_alpha pz_beta pz_gamma",
		`{"channels": [{"label": "C3", "name": "c"}], "bands": [{"name": "s", "low": 12, "high": 15}]}`: "c_s",
		`{"raw": true, "sample_rate": 256, "channels": [{"label": "C3", "name": "c", "unit": "uV"}]}`:   "c",
	} {
		recipe, err := ParseRecipe([]byte(text))
		if err != nil || strings.Join(recipe.Columns(), " ") != columns {
			t.Fatalf("%s: %+v, %v", text, recipe, err)
		}
		stored, _ := json.Marshal(recipe)
		for _, text := range []string{text, string(stored)} {
			value, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
			if err := schema.Validate(value); err != nil {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func TestRecipeErrorsNameTheField(t *testing.T) {
	for text, want := range map[string]string{
		`{"epoch": 30}`:                                              `unknown field "epoch"`,
		`{} {}`:                                                      "text follows",
		`{"epoch_seconds": -1}`:                                      "recipe.epoch_seconds",
		`{"raw": true, "epoch_seconds": 30}`:                         "recipe.raw",
		`{"sample_rate": 100}`:                                       "recipe.sample_rate",
		`{"welch": {"segment_seconds": 31}}`:                         "recipe.welch.segment_seconds",
		`{"welch": {"segment_seconds": 2, "overlap": 1}}`:            "recipe.welch.overlap",
		`{"bands": [{"name": "a", "low": 4, "high": 4}]}`:            "recipe.bands[0]",
		`{"channels": [{"label": "C3"}]}`:                            "recipe.channels[0]",
		`{"channels": [{"label": "C3", "name": "c", "unit": "mV"}]}`: "recipe.channels[0].unit",
		`{"channels": [{"label": "C3", "name": "c"}, {"label": "C4", "name": "C"}]}`: `second column named "C_delta"`,
	} {
		if _, err := ParseRecipe([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseRecipe(f *testing.F) {
	f.Add(`{"channels": [{"label": "C3", "name": "c"}], "epoch_seconds": 2, "bands": [{"name": "s", "low": 12, "high": 15}]}`)
	f.Add(`{"raw": true, "sample_rate": 256, "channels": [{"label": "C3", "name": "c", "unit": "uV"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		recipe, err := ParseRecipe([]byte(text))
		if err != nil {
			return
		}
		stored, _ := json.Marshal(recipe)
		if err := recipe.Match(map[string]string{RecipeKey: string(stored)}); err != nil {
			t.Errorf("%s does not match itself once stored: %v", stored, err)
		}
	})
}
