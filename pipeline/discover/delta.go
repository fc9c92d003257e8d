package discover

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mixseg/mixseg/codec"
	"github.com/mixseg/mixseg/pipeline/store"
)

// harmlessFeatures leave a Delta table's files plain Parquet. The first two do so until they are used.
var harmlessFeatures = []string{"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}

type deltaFile struct {
	Path            string
	PartitionValues map[string]*string
	DeletionVector  *struct{}
}

type deltaProtocol struct {
	MinReaderVersion int
	ReaderFeatures   []string
}

// deltaState is a Delta table after some of its commits.
type deltaState struct {
	files    map[string]deltaFile // by their encoded paths
	protocol deltaProtocol
	mapping  string
}

// readDelta replays a table's commits, the files of its log. Checkpoints only repeat
// what the commits say, so they are not needed until the first commits have expired.
func readDelta(ctx context.Context, st *store.Store, folder string, log []store.Info) (liveFiles, error) {
	entry := regexp.MustCompile(`^\d{20}\.(json$|checkpoint\.)`)
	state, next := deltaState{files: map[string]deltaFile{}}, 0
	for _, file := range log {
		name := store.Base(file.Place)
		if !entry.MatchString(name) {
			continue
		}
		if name[:20] != fmt.Sprintf("%020d", next) {
			return nil, unreadableTable(folder, "a Delta table whose first commits have expired into a checkpoint, which cannot be read")
		}
		if name[20:] != ".json" {
			continue
		}
		commit, err := st.ReadFile(ctx, file.Place)
		if err != nil {
			return nil, err
		}
		if err := state.apply(commit); err != nil {
			return nil, fmt.Errorf("the log of the Delta table %s is damaged: %s: %w", folder, name, err)
		}
		next++
	}
	paths, err := state.paths()
	if err != nil {
		return nil, unreadableTable(folder, fmt.Sprintf("a Delta table with %s, which cannot be read", err))
	}
	live := liveFiles{}
	for _, path := range paths {
		live[store.Join(folder, path)] = true
	}
	return live, nil
}

// apply carries out one commit. Its actions have no order, so a file that it both removes and adds stays.
func (s *deltaState) apply(commit []byte) error {
	var added []deltaFile
	for decoder := json.NewDecoder(bytes.NewReader(commit)); ; {
		var action struct {
			Add, Remove *deltaFile
			Protocol    *deltaProtocol
			MetaData    *struct{ Configuration map[string]string }
		}
		switch err := decoder.Decode(&action); {
		case errors.Is(err, io.EOF):
			for _, file := range added {
				s.files[file.Path] = file
			}
			return nil
		case err != nil:
			return err
		case action.Add != nil:
			added = append(added, *action.Add)
		case action.Remove != nil:
			delete(s.files, action.Remove.Path)
		case action.Protocol != nil:
			s.protocol = *action.Protocol
		case action.MetaData != nil:
			s.mapping = action.MetaData.Configuration["delta.columnMapping.mode"]
		}
	}
}

// paths returns the relative paths of the live files. Its error names what keeps them from being read as they are.
func (s *deltaState) paths() ([]string, error) {
	if version := s.protocol.MinReaderVersion; version < 1 || version > 3 {
		return nil, fmt.Errorf("reader version %d", version)
	}
	for _, feature := range s.protocol.ReaderFeatures {
		if !slices.Contains(harmlessFeatures, feature) {
			return nil, fmt.Errorf("the feature %q", feature)
		}
	}
	if s.mapping != "" && s.mapping != "none" {
		return nil, errors.New("column mapping")
	}
	var paths []string
	for _, file := range s.files {
		path, err := url.PathUnescape(file.Path)
		switch {
		case file.DeletionVector != nil:
			return nil, errors.New("deletion vectors")
		case err != nil || !fs.ValidPath(path) || strings.Contains(file.Path, ":/"):
			return nil, errors.New("files outside its folder")
		}
		keys := Keys(path)
		for name := range file.PartitionValues {
			if !slices.ContainsFunc(keys, func(key codec.Key) bool { return key.Name == name }) {
				return nil, errors.New("partitions that are not key=value folders")
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}
