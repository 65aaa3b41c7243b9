package document

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// A converter writes the YAML documents of one file as JSON. The usual
// libraries go through Go values, which loses the spelling of numbers.
type converter struct {
	out  []byte
	line int // of the current document

	depth      int
	aliases    int // how many are being expanded
	aliasBytes int
}

func (c *converter) document(root *yaml.Node) error {
	if root.Kind == yaml.DocumentNode && len(root.Content) == 1 {
		root = root.Content[0]
	}
	c.out, c.line = c.out[:0], root.Line
	if root.Kind == yaml.MappingNode {
		seen := map[string]bool{}
		for i := 0; i < len(root.Content); i += 2 {
			key := root.Content[i]
			if key.Kind == yaml.ScalarNode && seen[key.Value] {
				return faultAt(key, "field %.100q is given twice: is a --- missing between two documents?", key.Value)
			}
			seen[key.Value] = true
		}
	}
	return c.value(root)
}

func (c *converter) value(n *yaml.Node) error {
	return c.visit(n, func(n *yaml.Node) error {
		switch n.Kind {
		case yaml.MappingNode:
			c.out = append(c.out, '{')
			err := c.members(n, nil)
			c.close('}')
			return err
		case yaml.SequenceNode:
			c.out = append(c.out, '[')
			for _, item := range n.Content {
				if err := c.value(item); err != nil {
					return err
				}
				c.out = append(c.out, ',')
			}
			c.close(']')
		default:
			c.scalar(n)
		}
		return nil
	})
}

// visit calls f with n, or with the node that n is an alias of, within the limits.
func (c *converter) visit(n *yaml.Node, f func(*yaml.Node) error) error {
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > maxDepth {
		return faultAt(n, "nesting is past the limit of %d levels, or an alias holds itself", maxDepth)
	}
	if n.Kind == yaml.AliasNode {
		c.aliases++
		defer func() { c.aliases-- }()
		n = n.Alias
	}
	if c.aliases > 0 {
		if c.aliasBytes += len(n.Value) + len(`"",`); c.aliasBytes > maxAliasBytes {
			return faultAt(n, "aliases expand past the limit of %d MiB", maxAliasBytes>>20)
		}
	}
	return f(n)
}

// members writes the pairs of a mapping. When the mapping is being merged into
// another with <<, taken holds the keys that are written already and so win.
func (c *converter) members(n *yaml.Node, taken map[string]bool) error {
	var merges []*yaml.Node
	own := taken
	for i := 0; i < len(n.Content); i += 2 {
		if isMerge(n.Content[i]) {
			merges = append(merges, n.Content[i+1])
		}
	}
	if own == nil && merges != nil {
		own = map[string]bool{}
	}
	for i := 0; i < len(n.Content); i += 2 {
		err := c.visit(n.Content[i], func(key *yaml.Node) error {
			if key.Kind != yaml.ScalarNode {
				return faultAt(key, "a key must be text, not a mapping or a list")
			}
			if key.Style == 0 && strings.HasPrefix(key.Value, noBreakSpace) {
				return faultAt(key, "field %.100q would lose its place", key.Value) // YAML takes it for a name, not for indentation
			}
			if isMerge(key) || taken[key.Value] {
				return nil
			}
			if own != nil {
				own[key.Value] = true
			}
			c.quote(key.Value)
			c.out = append(c.out, ':')
			err := c.value(n.Content[i+1])
			c.out = append(c.out, ',')
			return err
		})
		if err != nil {
			return err
		}
	}
	return c.merge(merges, own)
}

func (c *converter) merge(sources []*yaml.Node, taken map[string]bool) error {
	for _, source := range sources {
		err := c.visit(source, func(n *yaml.Node) error {
			switch n.Kind {
			case yaml.MappingNode:
				return c.members(n, taken)
			case yaml.SequenceNode:
				return c.merge(n.Content, taken)
			default:
				return faultAt(n, "<< can merge only mappings")
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.ShortTag() == "!!merge" }

var jsonLiteral = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)$`)

// scalar writes a number or boolean bare only if JSON spells it the same way.
// Others, such as 0644 and True, become strings that keep their spelling.
func (c *converter) scalar(n *yaml.Node) {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		c.out = append(c.out, "null"...)
	case tag != "!!str" && jsonLiteral.MatchString(n.Value):
		c.out = append(c.out, n.Value...)
	default:
		c.quote(n.Value)
	}
}

func (c *converter) quote(text string) {
	c.out, _ = jsontext.AppendQuote(c.out, text) // it replaces invalid UTF-8, and reports only that
}

// close ends an object or a list, in place of the comma after its last member.
func (c *converter) close(bracket byte) {
	if last := len(c.out) - 1; c.out[last] == ',' {
		c.out = c.out[:last]
	}
	c.out = append(c.out, bracket)
}

func faultAt(n *yaml.Node, format string, args ...any) error {
	return yaml.NewLoadError(yaml.ConstructorStage, fmt.Sprintf(format, args...), yaml.Mark{Line: n.Line, Column: n.Column}, nil)
}
