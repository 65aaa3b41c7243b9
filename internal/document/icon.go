package document

import "bytes"

var iconStart = []byte("\nicon:\n  base64data: ")

// withoutIcons shortens to one letter the icon of each package, as opm writes
// it. Icons are a fifth of a published catalog, nothing reads them, and the YAML
// parser is slow on every byte. Only base64 that fills the rest of its line is
// cut, so neither the structure nor the number of any line changes.
func withoutIcons(text []byte) []byte {
	var kept []byte
	for {
		start := bytes.Index(text, iconStart)
		if start < 0 {
			break
		}
		start += len(iconStart)
		data, _, _ := bytes.Cut(text[start:], []byte{'\n'})
		kept = append(kept, text[:start]...)
		text = text[start:]
		if len(data) > 0 && len(bytes.TrimLeft(data, base64Letters)) == 0 {
			kept, text = append(kept, 'A'), text[len(data):]
		}
	}
	if kept == nil {
		return text
	}
	return append(kept, text...)
}

const base64Letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
