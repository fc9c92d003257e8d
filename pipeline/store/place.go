package store

import (
	"errors"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

const s3Scheme = "s3://"

var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)

// Resolve turns what a user typed into a place: a clean absolute path, or
// s3://bucket/key without a trailing slash. A key is text, never URL-decoded.
func Resolve(text string) (string, error) {
	scheme := urlScheme.FindString(text)
	switch strings.ToLower(scheme) {
	case "":
		if text == "" {
			return "", errors.New("the place is empty: give a path or an s3:// URL")
		}
		return filepath.Abs(text)
	case s3Scheme, "s3a://":
		place := s3Scheme + strings.TrimRight(text[len(scheme):], "/")
		_, _, err := splitS3(place)
		return place, err
	}
	return "", fmt.Errorf("%s places are not supported: give a path or an s3:// URL", scheme)
}

// IsS3 reports whether place is an s3:// URL.
func IsS3(place string) bool { return strings.HasPrefix(place, s3Scheme) }

// Join appends slash-separated paths to a place.
func Join(place string, paths ...string) string {
	if !IsS3(place) {
		return filepath.Join(place, filepath.FromSlash(strings.Join(paths, "/")))
	}
	if rest := path.Join(paths...); rest != "" && rest != "." {
		return place + "/" + rest
	}
	return place
}

// Dir returns the folder that holds place. A bucket is its own folder, as the
// root of a disk is.
func Dir(place string) string {
	if !IsS3(place) {
		return filepath.Dir(place)
	}
	if i := strings.LastIndexByte(place, '/'); i >= len(s3Scheme) {
		return place[:i]
	}
	return place
}

// Upwards yields a place and then each folder above it.
func Upwards(place string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for last := ""; place != last && yield(place); {
			last, place = place, Dir(place)
		}
	}
}

// RealPath resolves the symbolic links in as much of a place as exists.
func RealPath(place string) string {
	if IsS3(place) {
		return place
	}
	if resolved, err := filepath.EvalSymlinks(place); err == nil {
		return resolved
	}
	if parent := filepath.Dir(place); parent != place {
		return filepath.Join(RealPath(parent), filepath.Base(place))
	}
	return place
}

// Base returns the last name in place.
func Base(place string) string {
	if IsS3(place) {
		return path.Base(place)
	}
	return filepath.Base(place)
}

// Rel returns the slash-separated path from parent down to place, which is
// "." for parent itself. It reports false if place lies elsewhere.
func Rel(parent, place string) (string, bool) {
	if place == parent {
		return ".", true
	}
	if IsS3(parent) || IsS3(place) {
		return strings.CutPrefix(place, parent+"/")
	}
	rel, err := filepath.Rel(parent, place)
	rel = filepath.ToSlash(rel)
	return rel, err == nil && rel != ".." && !strings.HasPrefix(rel, "../")
}

// splitS3 refuses dot segments, since some servers and proxies resolve them
// and would so lead out of a root.
func splitS3(place string) (bucket, key string, err error) {
	rest := strings.TrimPrefix(place, s3Scheme)
	bucket, key, _ = strings.Cut(rest, "/")
	if strings.ContainsAny(bucket, "@:") {
		return "", "", errors.New("an s3:// URL takes no keys or port: set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL")
	}
	if bucket == "" {
		return "", "", errors.New("an s3:// URL needs a bucket, as in s3://bucket/folder")
	}
	for name := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name == "." || name == ".." {
			return "", "", fmt.Errorf("%s: write the URL without %q", place, name)
		}
	}
	return bucket, key, nil
}
