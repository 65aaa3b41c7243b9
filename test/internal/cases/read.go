package cases

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/opsolve/opsolve/entity"
)

// A line of a case file is one run of the command.
type line struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Each catalog is a list of blobs, or the name of a file.
	Catalogs map[entity.CatalogKey]json.RawMessage `json:"catalogs"`
	Objects  []json.RawMessage                     `json:"objects"`
	Want     struct {
		Namespaces map[string]json.RawMessage `json:"namespaces"`
	} `json:"want"`
}

// Read returns the cases in a .jsonl or .jsonl.gz file that are plain
// resolutions, with no other command and no flags. Catalogs that they name are
// in the folder catalogs, which defaults to "catalogs" beside the file's folder.
func Read(path, catalogs string) (all []*Case, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	catalogs = cmp.Or(catalogs, filepath.Join(filepath.Dir(path), "..", "catalogs"))

	for number, decoder := 1, json.NewDecoder(text); ; number++ {
		var l line
		if err := decoder.Decode(&l); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: case %d: %w", path, number, err)
		}
		if cmp.Or(l.Command, "resolve") != "resolve" || len(l.Args) > 0 {
			continue
		}
		c, err := l.parse(catalogs)
		if err != nil {
			return nil, fmt.Errorf("%s: case %s: %w", path, l.Name, err)
		}
		all = append(all, c)
	}
}

func (l *line) parse(catalogs string) (c *Case, err error) {
	c = &Case{Name: l.Name, Catalogs: map[entity.CatalogKey][]byte{}, Want: map[string]Answer{}}
	if c.Cluster, err = List(l.Objects); err != nil {
		return nil, err
	}
	for key, value := range l.Catalogs {
		if c.Catalogs[key], err = readCatalog(value, catalogs); err != nil {
			return nil, fmt.Errorf("catalog %s: %w", key, err)
		}
	}
	for namespace, pattern := range l.Want.Namespaces {
		// Keep only the patterns that give a whole answer.
		var answer Answer
		if json.Unmarshal(pattern, &answer) == nil && answer.Result != "" && answer.Changes != nil {
			c.Want[namespace] = answer
		}
	}
	return c, nil
}

func readCatalog(value json.RawMessage, folder string) (stream []byte, err error) {
	var name string
	if json.Unmarshal(value, &name) == nil {
		return os.ReadFile(filepath.Join(folder, name))
	}
	var blobs []json.RawMessage
	err = json.Unmarshal(value, &blobs)
	for _, blob := range blobs {
		stream = append(append(stream, blob...), '\n')
	}
	return stream, err
}

// List returns objects in the form of [Case.Cluster].
func List[T any](objects []T) ([]byte, error) {
	return json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
}
