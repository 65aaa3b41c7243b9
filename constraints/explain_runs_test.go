package constraints

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/opsolve/opsolve/entity"
)

func TestRuns(t *testing.T) {
	channel := oakCatalog(20).Package("oak").Channels[0]
	for names, want := range map[string]string{
		"":                   "",
		"3":                  "3.0.0",
		"4 3 4":              "3.0.0, 4.0.0",
		"5 3 4":              "3.0.0 to 5.0.0",
		"1 2 3 9 10 11 12":   "1.0.0 to 3.0.0, 9.0.0 to 12.0.0",
		"1 3 5 7 8":          "1.0.0, 3.0.0, 5.0.0, 7.0.0 to 8.0.0",
		"1 3 5 7 9 11 12 13": "1.0.0, 3.0.0, 5.0.0, 5 of 7.0.0 to 13.0.0",
	} {
		var entries []*entity.Entry
		for name := range strings.FieldsSeq(names) {
			entries = append(entries, channel.Entry(name))
		}
		assert.Equal(t, want, strings.Join(runs(entries), ", "), names)
	}
}
