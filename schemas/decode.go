package schemas

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads a plan, a job or a record. These grow with the number of files,
// so it takes the next version of encoding/json, which is twice as fast.
func Decode(data []byte, value any) error {
	return json.Unmarshal(data, value, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
