package document

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// A specCache remembers the JSON of the large "spec" sections of a YAML list's
// items. A cluster's dump repeats the spec of each CSV in every namespace, and
// parsing those again would take nearly all the time. It is safe for concurrent use.
type specCache struct {
	mu    sync.Mutex
	specs map[string][]byte // by their YAML
	size  int
}

const (
	minCachedSpec = 4 << 10
	maxSpecCache  = 32 << 20 // when it is full, the cache starts again
)

// parseItem parses an item in two parts, of which the spec may be cached. If it
// cannot, the caller must parse the item whole, which also finds any error.
func (c *specCache) parseItem(file string, item piece) (_ Document, ok bool) {
	from, to := findSpec(item.text)
	if to-from < minCachedSpec || checkYAMLSize(item.text) != nil {
		return Document{}, false
	}
	spec, ok := c.parseSpec(item.text[from:to])
	if !ok {
		return Document{}, false
	}
	item.text = append(item.text[:from:from], item.text[to:]...)
	rest, aliasBytes, err := parseYAML(file, item)
	if err != nil || aliasBytes > 0 || len(rest) != 1 || len(rest[0].fields) == 0 || rest[0].Field("spec").JSON != nil {
		return Document{}, false
	}

	// Join {"kind":...} and {"spec":...} into one object.
	d := rest[0]
	d.JSON = slices.Concat(d.JSON[:len(d.JSON)-1], []byte{','}, spec[1:])
	d.fields = append(d.fields, member{name: []byte("spec"), value: spec[len(`{"spec":`) : len(spec)-1]})
	return d, true
}

// parseSpec returns {"spec":{...}} for the lines of a spec section.
func (c *specCache) parseSpec(section []byte) (spec []byte, ok bool) {
	c.mu.Lock()
	spec, ok = c.specs[string(section)]
	c.mu.Unlock()
	if ok {
		return spec, true
	}
	parsed, aliasBytes, err := parseYAML("", piece{text: section, isYAML: true})
	if err != nil || aliasBytes > 0 || len(parsed) != 1 || len(parsed[0].fields) != 1 || !parsed[0].Field("spec").IsObject() {
		return nil, false
	}
	spec = parsed[0].JSON

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.specs == nil || c.size > maxSpecCache {
		c.specs, c.size = map[string][]byte{}, 0
	}
	c.specs[string(section)] = spec
	c.size += len(section) + cap(spec)
	return spec, true
}

// findSpec returns the range of the line "spec:" of an item and of the lines
// indented below it. The range is empty if the item has no such line.
func findSpec(item []byte) (from, to int) {
	keyIndent := len(item) - len(bytes.TrimLeft(item, " -"))
	specLine := strings.Repeat(" ", keyIndent) + "spec:"
	for line := range bytes.Lines(item) {
		switch {
		case indentOf(line) > keyIndent:
		case from == 0 && string(bytes.TrimRight(line, whitespace)) == specLine:
			from = to
		case from > 0 && len(bytes.TrimSpace(line)) > 0:
			if indentOf(line) != keyIndent || line[keyIndent] == '#' { // the spec may go on after it
				return 0, 0
			}
			return from, to
		}
		to += len(line)
	}
	if from == 0 {
		return 0, 0
	}
	return from, to
}
