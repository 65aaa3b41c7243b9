package spelling

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAlike(t *testing.T) {
	long := strings.Repeat("a", 1<<20)
	for name, test := range map[string]struct {
		a, b string
		want bool
	}{
		"case":                 {"etcd", "ETCD", true},
		"a swap":               {"stable", "stabel", true},
		"a part":               {"etcd", "etcd-operator", true},
		"a short part":         {"op", "etcd-operator", false},
		"three slips":          {"stable", "stxyze", false},
		"short, and all slips": {"ab", "cd", false},
		"nothing":              {"", "a", false},
		"very long":            {long + "x", long + "something else", true},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, Alike(test.a, test.b))
			assert.Equal(t, test.want, Alike(test.b, test.a))
		})
	}
}

func TestSortByLikeness(t *testing.T) {
	names := []string{"alpha", "stable-2", "stable-1", "Stable"}
	SortByLikeness(names, "stable")
	assert.Equal(t, []string{"Stable", "stable-2", "stable-1", "alpha"}, names)
}
