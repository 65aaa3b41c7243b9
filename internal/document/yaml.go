package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"
)

// ParseYAML returns the first document of YAML text that is already in memory.
func ParseYAML(text []byte) (Document, error) {
	documents, _, err := parseAll("YAML", []piece{{text: text, line: 1, isYAML: true}}, nil)
	if len(documents) == 0 {
		return Document{}, err
	}
	return documents[0], err
}

// parseYAML converts a piece to JSON. The documents before an error come with it.
func parseYAML(file string, p piece) (documents []Document, aliasBytes int, err error) {
	if err := checkYAMLSize(p.text); err != nil {
		return nil, 0, &SyntaxError{File: file, Line: p.line, Cause: err.Error()}
	}
	loader, err := yaml.NewLoader(bytes.NewReader(p.text))
	if err != nil {
		return nil, 0, fileError(file, err)
	}
	var c converter
	for {
		var root yaml.Node
		if err := loader.Load(&root); errors.Is(err, io.EOF) {
			return documents, c.aliasBytes, nil
		} else if err != nil {
			return documents, 0, yamlError(file, p, err)
		}
		nodes := []*yaml.Node{&root}
		if root.Kind == yaml.DocumentNode && len(root.Content) == 1 {
			nodes = root.Content
		}
		if p.isItem && nodes[0].Kind == yaml.SequenceNode {
			nodes = nodes[0].Content
		}
		for _, node := range nodes {
			sizeHint := 0
			if len(documents) == 0 { // nearly every piece is one document
				sizeHint = len(p.text)
			}
			d := Document{File: file, Line: p.fileLine(node.Line), FromYAML: true, IsItem: p.isItem, EndsMidLine: p.text[len(p.text)-1] != '\n'}
			if d.JSON, err = c.document(node, sizeHint); err != nil {
				return documents, 0, yamlError(file, p, err)
			}
			d.fields = d.members()
			documents = append(documents, d)
		}
	}
}

// nodeMarks are what can introduce a node or a comment. The last six are a dash
// and then each kind of space or line break.
var nodeMarks = []string{":", ",", "[", "{", "?", "#", "- ", "-\t", "-\n", "-\r", "-\xc2", "-\xe2"}

// checkYAMLSize bounds the memory of the YAML parser, which builds a whole
// document at some 200 bytes a node and cannot be stopped midway.
func checkYAMLSize(text []byte) error {
	if len(text) <= maxYAMLMarks {
		return nil
	}
	marks := 0
	for _, mark := range nodeMarks {
		marks += bytes.Count(text, []byte(mark))
	}
	if marks > maxYAMLMarks {
		return fmt.Errorf("a YAML document or list item exceeds the limit of %d entries: split it, or save it as JSON", maxYAMLMarks)
	}
	return nil
}

// definesAnchor reports whether YAML text has an anchor, as in "labels: &common".
func definesAnchor(text []byte) bool {
	if !mayDefineAnchor(text) || checkYAMLSize(text) != nil {
		return false
	}
	var root yaml.Node
	return yaml.Load(text, &root) == nil && hasAnchor(&root)
}

// mayDefineAnchor spares [definesAnchor] the parsing of text whose ampersands
// are all in prose, links or scripts, such as "Q&A", "a & b" and "a && b".
func mayDefineAnchor(text []byte) bool {
	for from := 0; ; {
		i := bytes.IndexByte(text[from:], '&')
		if i < 0 || from+i+1 == len(text) {
			return false
		}
		i += from
		startsWord := i == 0 || bytes.IndexByte([]byte(whitespace+"[{,:"), text[i-1]) >= 0
		if next := text[i+1]; startsWord && next > ' ' && next != '&' {
			return true
		}
		from = i + 1
	}
}

func hasAnchor(n *yaml.Node) bool { return n.Anchor != "" || slices.ContainsFunc(n.Content, hasAnchor) }
