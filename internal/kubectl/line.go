package kubectl

import "al.essio.dev/pkg/shellescape"

// Line returns a command that is not about one object, such as a list by label.
// An argument that comes from the input must follow a flag that takes a value,
// a prefix such as "pod/", or "--", so that it cannot act as a flag itself.
func Line(arguments ...string) string {
	words := []string{"kubectl"}
	for _, argument := range arguments {
		words = append(words, escape(argument))
	}
	return shellescape.QuoteCommand(words)
}
