// Package redact keeps credentials out of messages.
package redact

import "regexp"

// userInfo matches from a URL's "://" to the "@" that ends its user and
// password. The "@" before an image's digest does not count.
var userInfo = regexp.MustCompile(`://\S*@(sha\d+:)?`)

// URLs returns text with the user and password of each URL replaced:
// "https://me:secret@example.com" becomes "https://***@example.com".
func URLs(text string) string {
	return userInfo.ReplaceAllStringFunc(text, func(match string) string {
		digest := ""
		if i := digestMark.FindStringIndex(match); i != nil {
			match, digest = match[:i[0]], match[i[0]:]
		}
		return userInfo.ReplaceAllLiteralString(match, "://***@") + digest
	})
}

var digestMark = regexp.MustCompile(`@sha\d+:$`)
