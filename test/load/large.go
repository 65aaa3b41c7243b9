package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// large compares both sides on a vendor's index and on a large cluster's dump.
// At full size the index takes about 1 GB, and opm needs about 5 GiB to load it.
func (b bench) large(percent int) error {
	index := filepath.Join(b.dir, "index.json")
	if err := writeFile(index, func(w *bufio.Writer) error { return writeIndex(w, max(150*percent/100, 1)) }); err != nil {
		return err
	}
	if err := b.againstOpm(index); err != nil {
		return err
	}
	if err := os.Remove(index); err != nil {
		return err
	}

	catalog := filepath.Join(b.dir, "small-index.json")
	if err := writeFile(catalog, writeDumpCatalog); err != nil {
		return err
	}
	for _, format := range []string{"json", "yaml"} {
		dump := filepath.Join(b.dir, "dump."+format)
		if err := writeFile(dump, func(w *bufio.Writer) error { return writeDump(w, format, max(500*percent/100, 1)) }); err != nil {
			return err
		}
		if err := b.dump(dump, catalog); err != nil {
			return err
		}
		if err := os.Remove(dump); err != nil {
			return err
		}
	}
	return nil
}

// dump measures "opsolve resolve" on a List whose catalog is
// openshift-marketplace/vendor. For JSON it also measures jq counting the items.
func (b bench) dump(path, catalog string) error {
	commands := [][]string{{filepath.Join(b.dir, "opsolve"), "resolve", "-o", "json", "-f", path, "--catalog", dumpCatalog + "=" + catalog}}
	if filepath.Ext(path) == ".json" {
		commands = append(commands, []string{"jq", ".items | length", path})
	}
	results, err := measure(b.runs, commands...)
	if err != nil {
		return err
	}
	var answer struct{ Namespaces []struct{ Result string } }
	if err := json.Unmarshal(results[0].output, &answer); err != nil || len(answer.Namespaces) == 0 {
		return fmt.Errorf("%s: opsolve resolved no namespace", path)
	}
	fmt.Fprintf(b.table, "%s\topsolve, %d namespaces with Subscriptions\t%s\n", label(path), len(answer.Namespaces), results[0])
	if len(results) > 1 {
		items, err := strconv.Atoi(strings.TrimSpace(string(results[1].output)))
		if err != nil {
			return fmt.Errorf("%s: jq counted no items: %w", path, err)
		}
		fmt.Fprintf(b.table, "\tjq, %d items\t%s\n\tjq / opsolve\t%s\n", items, results[1], results[1].over(results[0]))
	}
	return nil
}

// label names a file or folder in the table, and gives a file's size.
func label(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return fmt.Sprintf("%s (%d MB)", filepath.Base(path), info.Size()/1e6)
	}
	return filepath.Base(path)
}

func writeFile(path string, write func(*bufio.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	return errors.Join(write(w), w.Flush(), f.Close())
}
