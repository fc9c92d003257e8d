package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// parseJSON returns the maps, slices and scalars of a JSON text.
func parseJSON(data []byte) (tree any, err error) {
	if !utf8.Valid(data) {
		return nil, errors.New("the model file is not text in UTF-8; it must be JSON, saved in that encoding")
	}
	var syntax *json.SyntaxError
	var tooLarge *json.UnmarshalTypeError
	switch err := json.Unmarshal(data, &tree); {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("%s: the model file is not valid JSON: %w", lineAt(data, syntax.Offset), err)
	case errors.As(err, &tooLarge):
		return nil, fmt.Errorf("%s: the %.40s is too large", lineAt(data, tooLarge.Offset), tooLarge.Value)
	case err != nil:
		return nil, err
	}
	return tree, checkKeys(data)
}

func lineAt(data []byte, offset int64) string {
	before := data[:min(max(offset-1, 0), int64(len(data)))]
	return "line " + strconv.Itoa(1+bytes.Count(before, []byte("\n")))
}

// checkKeys refuses a key that one object of valid JSON has twice, of which
// json.Unmarshal would keep the last in silence.
func checkKeys(data []byte) error {
	var open []map[string]bool
	var text []byte // the last string, with its quotes
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '{':
			open = append(open, map[string]bool{})
		case '}':
			open = open[:len(open)-1]
		case '"':
			start := i
			for i++; data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			text = data[start : i+1]
		case ':':
			var key string
			if err := json.Unmarshal(text, &key); err != nil {
				return err
			}
			if open[len(open)-1][key] {
				return fmt.Errorf("%s: the key %q appears twice in one object", lineAt(data, int64(i)), key)
			}
			open[len(open)-1][key] = true
		}
	}
	return nil
}
