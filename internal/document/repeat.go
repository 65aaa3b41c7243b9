package document

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Of a repeated key the last counts, as in kubectl and opm. But a repeat of one
// of these at the top of a document means that two documents were joined, and
// taking the last would lose the first.
var identifyingKeys = []string{"apiVersion", "kind", "schema", "items"}

// repeatedIdentity returns the first identifying key that is given twice.
func repeatedIdentity(members []member) (key string, found bool) {
	var seen []string
	for _, m := range members {
		if i := slices.Index(identifyingKeys, string(m.name)); i >= 0 {
			if slices.Contains(seen, identifyingKeys[i]) {
				return identifyingKeys[i], true
			}
			seen = append(seen, identifyingKeys[i])
		}
	}
	return "", false
}

// withoutRepeats returns well-formed JSON with only the last of each repeated key.
func withoutRepeats(value []byte) []byte {
	// The span of a field runs from its name to the name of the next field.
	type span struct{ from, to int }
	type object struct {
		fields map[string]span
		name   string // of the field being read
		from   int
	}
	var (
		open    []object
		dropped []span
	)
	for dec := newDecoder(value); ; {
		before := int(dec.InputOffset())
		container, length := dec.StackIndex(dec.StackDepth())
		atName := container == '{' && length%2 == 0
		if atName && length > 0 {
			o := open[len(open)-1]
			if earlier, ok := o.fields[o.name]; ok {
				dropped = append(dropped, earlier)
			}
			o.fields[o.name] = span{o.from, before + separatorLength(value[before:])}
		}
		token, err := dec.ReadToken()
		if err != nil {
			break
		}
		switch {
		case token.Kind() == jsontext.KindBeginObject:
			open = append(open, object{fields: map[string]span{}})
		case token.Kind() == jsontext.KindEndObject:
			open = open[:len(open)-1]
		case atName:
			open[len(open)-1].name, open[len(open)-1].from = token.String(), before+separatorLength(value[before:])
		}
	}

	slices.SortFunc(dropped, func(a, b span) int { return a.from - b.from })
	var kept []byte
	next := 0
	for _, s := range dropped {
		if s.from >= next { // else it is inside a field that was dropped
			kept, next = append(kept, value[next:s.from]...), s.to
		}
	}
	return append(kept, value[next:]...)
}
