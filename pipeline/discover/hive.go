package discover

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec"
)

// Keys returns the keys and values of the key=value folders that hold a file. Of two with one key, the deeper counts.
func Keys(place string) []codec.Key {
	var keys []codec.Key
	for folder := range strings.SplitSeq(path.Dir(filepath.ToSlash(place)), "/") {
		if key, ok := parseKey(folder); ok {
			keys = append(slices.DeleteFunc(keys, func(k codec.Key) bool { return k.Name == key.Name }), key)
		}
	}
	return keys
}

// WithoutKeys rewrites key=value to key_value in a file's relative path, where the key is one of the columns.
// Lake readers refuse a table that has a column both in its files and in its folders' names.
func WithoutKeys(rel string, columns []string) string {
	if !strings.Contains(rel, "=") {
		return rel
	}
	names := strings.Split(rel, "/")
	for i, folder := range names[:len(names)-1] {
		key, ok := parseKey(folder)
		if ok && slices.ContainsFunc(columns, func(column string) bool { return codec.SameName(column, key.Name) }) {
			names[i] = strings.TrimLeft(strings.ReplaceAll(folder, "=", "_"), "_")
		}
	}
	return strings.Join(names, "/")
}

func parseKey(folder string) (codec.Key, bool) {
	name, value, ok := strings.Cut(folder, "=")
	return codec.Key{Name: unescape(name), Value: unescape(value)}, ok && name != ""
}

// unescape undoes the percent-encoding of lake writers. A name that a person made, such as dose=5%, stays as it is.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
