package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

// A shape sizes a catalog. A published one is a folder with a YAML file for
// each package, icons and descriptions included. The other is one JSON file.
type shape struct {
	packages, releases int
	published          bool
}

type object = map[string]any

// write returns the path of the catalog, which it writes a blob at a time.
func (s shape) write(dir string) (string, error) {
	path := filepath.Join(dir, fmt.Sprintf("generated-%dx%d", s.packages, s.releases))
	if !s.published {
		return path + ".json", s.writeFile(path+".json", 0, s.packages)
	}
	path += "-yaml"
	err := os.Mkdir(path, 0o700)
	for i := 0; i < s.packages && err == nil; i++ {
		err = s.writeFile(filepath.Join(path, fmt.Sprintf("%d.yaml", i)), i, i+1)
	}
	return path, err
}

func (s shape) writeFile(path string, from, to int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	marshal, separator := json.Marshal, "\n"
	if s.published {
		marshal, separator = yaml.Marshal, "---\n"
	}
	for i := from; i < to; i++ {
		s.blobs(i, func(blob object) {
			text, fault := marshal(blob)
			err = errors.Join(err, fault)
			fmt.Fprintf(out, "%s%s", separator, text)
		})
	}
	return errors.Join(err, out.Flush(), file.Close())
}

func (s shape) blobs(i int, emit func(object)) {
	pkg := fmt.Sprintf("operator%04d", i)
	head := object{"schema": "olm.package", "name": pkg, "defaultChannel": "stable"}
	if s.published {
		head["icon"] = object{"mediatype": "image/png", "base64data": strings.Repeat("iVBORw0K", 2000)}
	}
	emit(head)

	var entries []object
	for release := range s.releases {
		version := fmt.Sprintf("1.%d.0", release)
		entry := object{"name": pkg + ".v" + version}
		if release > 0 {
			entry["replaces"], entry["skipRange"] = entries[release-1]["name"], "<"+version
		}
		entries = append(entries, entry)
		emit(s.bundle(pkg, version, 2+i%12))
	}
	emit(object{"schema": "olm.channel", "package": pkg, "name": "stable", "entries": entries})
	emit(object{"schema": "olm.channel", "package": pkg, "name": "fast", "entries": entries[s.releases/2:]})
}

func (s shape) bundle(pkg, version string, apis int) object {
	const prose = "It installs, upgrades and backs up the service, and reports on its health. "
	image := fmt.Sprintf("registry.example/%s:%s", pkg, version)
	properties := []object{{"type": "olm.package", "value": object{"packageName": pkg, "version": version}}}
	var crds []object
	for i := range apis {
		kind := fmt.Sprint("Kind", i)
		properties = append(properties, object{"type": "olm.gvk", "value": object{"group": pkg + ".example.com", "kind": kind, "version": "v1"}})
		crds = append(crds, object{"name": kind + "." + pkg, "kind": kind, "version": "v1", "displayName": kind, "description": prose + prose})
	}
	bundle := object{"schema": "olm.bundle", "package": pkg, "name": pkg + ".v" + version, "image": image, "properties": properties}
	if s.published {
		bundle["relatedImages"] = []object{{"name": "bundle", "image": image}, {"name": "manager", "image": image + "-manager"}}
		bundle["properties"] = append(properties, object{"type": "olm.csv.metadata", "value": object{
			"annotations":     object{"alm-examples": strings.Repeat("{\n  \"kind\": \"Kind0\",\n  \"spec\": {}\n}\n", 80)},
			"crdDescriptions": object{"owned": crds},
			"description":     strings.Repeat(prose+"\n", 60),
			"installModes":    []object{{"type": "OwnNamespace", "supported": true}, {"type": "AllNamespaces", "supported": false}},
			"minKubeVersion":  "1.27.0",
		}})
	}
	return bundle
}
