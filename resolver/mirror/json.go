package mirror

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/opsolve/opsolve/internal/document"
)

// Blobs are edited as text, so that unknown fields keep their order and spelling.
// In these functions, a nil value stands for a field that is absent.

// withField returns an object in which one field is set, in its old place or else last.
// As in opm, the case of its name does not matter.
func withField(object jsontext.Value, name string, value jsontext.Value) jsontext.Value {
	var members []jsontext.Value
	add := func(name string, value jsontext.Value) {
		if value != nil {
			member, _ := jsontext.AppendQuote(nil, name) // it replaces invalid UTF-8, and reports only that
			members = append(members, append(append(member, ':'), value...))
		}
	}
	for other, old := range (document.Document{JSON: object}).Fields() {
		if strings.EqualFold(other, name) {
			add(name, value)
			value = nil
		} else {
			add(other, old.JSON)
		}
	}
	add(name, value)
	return enclosed('{', members, '}')
}

func quoted(text string) jsontext.Value {
	if text == "" {
		return nil
	}
	value, _ := jsontext.AppendQuote(nil, text) // it replaces invalid UTF-8, and reports only that
	return value
}

func listOf(items []jsontext.Value) jsontext.Value {
	if len(items) == 0 {
		return nil
	}
	return enclosed('[', items, ']')
}

func enclosed(opening byte, parts []jsontext.Value, closing byte) jsontext.Value {
	text := []byte{opening}
	for i, part := range parts {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, part...)
	}
	return append(text, closing)
}
