package document

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// This file finds the values inside JSON that is known to be well formed. As it
// checks nothing again, it is several times faster than a decoder. On other
// input its results mean nothing, but it neither panics nor loops.

const whitespace = " \t\r\n"

// inside returns what follows the opening bracket of an object or a list.
func inside(container []byte) []byte { return bytes.TrimLeft(container, whitespace)[1:] }

// cutValue returns the next name or value in an object or a list, and the text
// after it. The value is nil at the closing bracket.
func cutValue(text []byte) (value, rest []byte) {
	text = text[separatorLength(text):]
	if len(text) == 0 {
		return nil, nil
	}
	var end int
	switch text[0] {
	case '}', ']':
		return nil, nil
	case '"':
		end = stringEnd(text, 0)
	case '{', '[':
		end = containerEnd(text)
	default:
		if end = bytes.IndexAny(text, ",]}"+whitespace); end < 0 {
			end = len(text)
		}
	}
	return text[:end:end], text[end:]
}

// separatorLength counts the commas, colons and whitespace that text starts with.
func separatorLength(text []byte) int {
	for i, c := range text {
		if c > ' ' && c != ',' && c != ':' {
			return i
		}
	}
	return len(text)
}

// stringEnd returns the index after the string whose opening quote is at start.
func stringEnd(text []byte, start int) int {
	for end := start + 1; ; {
		quote := bytes.IndexByte(text[end:], '"')
		if quote < 0 {
			return len(text)
		}
		end += quote + 1
		backslashes := 0
		for text[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

var isQuoteOrBracket = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

// containerEnd returns the index after the object or list that text starts with.
func containerEnd(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		if !isQuoteOrBracket[text[i]] {
			continue
		}
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			depth++
		default:
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// unquote returns the content of a JSON string, without a copy if it can.
func unquote(quoted []byte) []byte {
	if len(quoted) >= len(`""`) && bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // it replaces invalid UTF-8, and reports only that
	return text
}
