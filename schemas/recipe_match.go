package schemas

import (
	"fmt"
	"slices"
)

// Match returns an error if a table with this metadata was computed otherwise than r says, so that a
// column of the same name means something else. More channels or bands, and other labels, are no fault.
// A nil r, or a table without a recipe, matches anything.
func (r *Recipe) Match(metadata map[string]string) error {
	text, ok := metadata[RecipeKey]
	if r == nil || !ok {
		return nil
	}
	own, err := ParseRecipe([]byte(text))
	if err != nil {
		return err
	}
	if key := r.WithDefaults().conflict(*own); key != "" {
		return fmt.Errorf("it was converted with other %s than the model's recipe has; run the model on the recordings themselves", key)
	}
	return nil
}

func (r Recipe) conflict(other Recipe) string {
	switch {
	case r.Raw != other.Raw || r.EpochSeconds != other.EpochSeconds:
		return "epochs"
	case r.Welch != other.Welch:
		return "Welch settings"
	case r.SampleRate != 0 && r.SampleRate != other.SampleRate:
		return "sample rates"
	}
	for _, band := range r.Bands {
		if slices.ContainsFunc(other.Bands, func(b Band) bool { return b.Name == band.Name && b != band }) {
			return "bands"
		}
	}
	for _, channel := range r.Channels {
		if slices.ContainsFunc(other.Channels, func(c Channel) bool { return c.Name == channel.Name && channel.Unit != "" && c.Unit != channel.Unit }) {
			return "units"
		}
	}
	return ""
}
