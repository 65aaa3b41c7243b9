package document

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var errAliases = fmt.Errorf("YAML aliases expand beyond the limit of %d MiB", maxAliasBytes>>20)

// A converter writes YAML nodes as JSON. The usual libraries go through Go
// values, which loses the spelling of numbers.
type converter struct {
	out []byte

	depth      int
	aliases    int // how many are being expanded
	aliasBytes int // what all aliases so far expanded to
}

// document returns the JSON of a document, or of an item of a list.
func (c *converter) document(root *yaml.Node, sizeHint int) ([]byte, error) {
	if root.Kind == yaml.MappingNode {
		var seen []string
		for i := 0; i < len(root.Content); i += 2 {
			key := root.Content[i]
			if slices.Contains(seen, key.Value) {
				return nil, errorAt(key, "field %q is given twice: is a --- missing between two documents?", key.Value)
			}
			if slices.Contains(identifyingKeys, key.Value) {
				seen = append(seen, key.Value)
			}
		}
	}
	c.out = make([]byte, 0, sizeHint)
	err := c.value(root)
	return c.out, err
}

func (c *converter) value(n *yaml.Node) error {
	return c.visit(n, func(n *yaml.Node) error {
		switch n.Kind { //nolint:exhaustive // visit resolves aliases, so the rest are scalars
		case yaml.MappingNode:
			c.out = append(c.out, '{')
			err := c.members(n, nil)
			c.out = closeBracket(c.out, '}')
			return err
		case yaml.SequenceNode:
			c.out = append(c.out, '[')
			for _, item := range n.Content {
				if err := c.value(item); err != nil {
					return err
				}
				c.out = append(c.out, ',')
			}
			c.out = closeBracket(c.out, ']')
		default:
			c.out = appendScalar(c.out, n)
		}
		return nil
	})
}

// visit calls f with n, or with the node that n is an alias of, within the limits.
func (c *converter) visit(n *yaml.Node, f func(*yaml.Node) error) error {
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > maxDepth {
		return errorAt(n, "nesting exceeds the limit of %d levels, or an alias refers to itself", maxDepth)
	}
	if n.Kind == yaml.AliasNode {
		c.aliases++
		defer func() { c.aliases-- }()
		n = n.Alias
	}
	if c.aliases > 0 {
		if c.aliasBytes += len(n.Value) + len(`"",`); c.aliasBytes > maxAliasBytes {
			return errorAt(n, "%v", errAliases)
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
				return errorAt(key, "a key must be text, not a mapping or a list")
			}
			if key.Style == 0 && strings.HasPrefix(key.Value, noBreakSpace) {
				return errorAt(key, "field %.100q is not indented as it seems", key.Value) // YAML takes the space for part of the name
			}
			if isMerge(key) || taken[key.Value] {
				return nil
			}
			if own != nil {
				own[key.Value] = true
			}
			c.out = append(appendQuoted(c.out, key.Value), ':')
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
			switch n.Kind { //nolint:exhaustive // visit resolves aliases, so the rest are scalars
			case yaml.MappingNode:
				return c.members(n, taken)
			case yaml.SequenceNode:
				return c.merge(n.Content, taken)
			default:
				return errorAt(n, "<< can merge only mappings")
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.ShortTag() == "!!merge" }

// closeBracket ends an object or a list, in place of the comma after its last member.
func closeBracket(out []byte, bracket byte) []byte {
	if last := len(out) - 1; out[last] == ',' {
		out = out[:last]
	}
	return append(out, bracket)
}

func errorAt(n *yaml.Node, format string, args ...any) error {
	return yaml.NewLoadError(yaml.ConstructorStage, fmt.Sprintf(format, args...), yaml.Mark{Line: n.Line, Column: n.Column}, nil)
}
