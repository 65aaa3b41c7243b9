package entity_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opsolve/opsolve/entity"
)

func TestChannelOrder(t *testing.T) {
	for _, tt := range []struct{ name, graph, entries, offered string }{
		{"one entry", "a", "a", "a"},
		{"edges decide, not names", "c b>a a>c", "b a c", "b a c"},
		{"the tail replaces what is gone", "a>gone b>a", "b a", "b a"},
		{"skipped on the walk", "a b>a c>b~b", "c b a", "c a"},
		{"skipped off the walk", "a x>a b>a c>a~x~b", "c a b x", "c a"},
		{"skipped by an entry off the walk", "a b>a x~b c>b~x", "c b a x", "c a"},
		{"only skips", "a b c~a~b", "c a b", "c"},
		{"behind a skipped entry", "a b>a c~b", "c a b", "c"},
		{"skips itself", "a b>a~b", "b a", "a"},
		{"an empty skip", "a b>a~", "b a", "b a"},
		{"listed twice alike", "a b>a b>a", "b a", "b a"},
		{"no bundle in the middle", "a ?b>a c>?b", "c ?b a", "c a"},
		{"no bundle at the head", "a ?b>a", "?b a", "a"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := channelOf(tt.graph)
			require.Equal(t, tt.entries, names(c.Entries))
			assert.Same(t, c.Entries[0], c.Head)
			assert.Equal(t, tt.offered, names(c.Offered()))
			assert.True(t, slices.IsSortedFunc(c.Entries, (*entity.Entry).Compare))
			var missing []entity.Defect
			for _, e := range c.Entries {
				assert.Same(t, e, c.Entry(e.Name))
				assert.Equal(t, slices.Contains(c.Offered(), e), e.Offered, e.Name)
				if e.Name[0] == '?' {
					missing = append(missing, entity.Defect{Kind: entity.MissingBundle, Bundle: e.Name, Message: "entry " + e.Name + " has no bundle"})
				}
			}
			assert.Equal(t, missing, c.Defects)
			assert.Nil(t, c.Entry("gone"))
		})
	}
}

func TestBrokenChannels(t *testing.T) {
	for graph, want := range map[string][]string{
		"":                      {"EmptyChannel: it has no entries"},
		"a c>a b>a":             {"MultipleHeads: it has 2 heads: b, c"},
		"?a b":                  {"MultipleHeads: it has 2 heads: ?a, b", "MissingBundle: entry ?a has no bundle"},
		"a>a":                   {"Cycle: its edges form a cycle: a replaces a"},
		"b>a a>b":               {"Cycle: its edges form a cycle: a replaces b replaces a"},
		"a>b b>c c>b":           {"Cycle: its edges form a cycle: b replaces c replaces b"},
		"h a>b b>a":             {"Cycle: its edges form a cycle: a replaces b replaces a"},
		"g h a>b b>a":           {"MultipleHeads: it has 2 heads: g, h", "Cycle: its edges form a cycle: a replaces b replaces a"},
		"h>a~a~b a>b b>a":       {"Cycle: its edges form a cycle: a replaces b replaces a"},
		"h~a~b a>b b>a c>d d>c": {"Cycle: its edges form a cycle: c replaces d replaces c"},
		"a~b b>a":               {"Cycle: it has no head: its skips form a cycle, so every entry is replaced or skipped"},
		"a b>a b~a":             {"Duplicate: it lists b twice, with different edges"},
		"b b>a b~a a b":         {"Duplicate: it lists b twice, with different edges"},
	} {
		t.Run(graph, func(t *testing.T) {
			c := channelOf(graph)
			var got []string
			for _, defect := range c.Defects {
				got = append(got, fmt.Sprintf("%s: %s", defect.Kind, defect.Message))
			}
			assert.Equal(t, want, got)
			assert.Nil(t, c.Head)
			assert.Empty(t, c.Offered())
			assert.Empty(t, c.Upgrades("a", semver.Version{}))
		})
	}
}

func TestSkipRangeMakesNoHead(t *testing.T) {
	c := channelWith(entity.EntrySpec{Name: "a"}, entity.EntrySpec{Name: "b", SkipRange: "<2.0.0"})
	assert.Equal(t, entity.MultipleHeads, c.Defects[0].Kind)
}

func TestABadSkipRangeCostsOnlyItself(t *testing.T) {
	c := channelWith(entity.EntrySpec{Name: "b", Replaces: "a", SkipRange: "^ 1.0.0"})
	message := `the skipRange of b is ignored: range "^ 1.0.0" is malformed: "^" stands alone`
	assert.Equal(t, []entity.Defect{{Kind: entity.BadRange, Bundle: "b", Message: message}}, c.Defects)
	assert.Equal(t, "b", names(c.Upgrades("a", semver.Version{})))
	assert.Empty(t, c.Upgrades("other", semver.MustParse("1.0.0")))
}

func TestUpgrades(t *testing.T) {
	c := channelWith(
		entity.EntrySpec{Name: "a"},
		entity.EntrySpec{Name: "b", Replaces: "a", SkipRange: "<2.0.0"},
		entity.EntrySpec{Name: "skipped", Replaces: "b", SkipRange: "<3.0.0"},
		entity.EntrySpec{Name: "d", Replaces: "skipped", Skips: []string{"skipped", "gone"}, SkipRange: "1.x"},
	)
	for _, tt := range []struct{ name, version, want string }{
		{"a", "1.0.0", "d b"},
		{"a", "9.0.0", "b"},
		{"b", "2.0.0", ""},
		{"skipped", "1.0.0", "d b"},
		{"gone", "9.0.0", "d"},
		{"unknown", "0.1.0", "b"},
	} {
		assert.Equal(t, tt.want, names(c.Upgrades(tt.name, semver.MustParse(tt.version))), tt)
	}
}

func TestUpgradesAgreeWithAScan(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, d dice) {
		c := channelWith(d.entries(1 + d.IntN(40))...)
		require.NotNil(t, c.Head)
		for _, version := range grid {
			name := d.pick("", "gone", "unknown", fmt.Sprint("v", d.IntN(40)))
			want := slices.DeleteFunc(slices.Clone(c.Offered()), func(e *entity.Entry) bool { return !e.Upgrades(name, version) })
			require.Equal(t, names(want), names(c.Upgrades(name, version)), "from %q at %s", name, version)
		}
	})
}

func TestACycleAmongSkippedEntriesLeavesTheChannelUsable(t *testing.T) {
	channel := channelOf("h>g~a~b g a>b b>a")
	assert.Equal(t, "h g", names(channel.Offered()))
	assert.Equal(t, []entity.Defect{{Kind: entity.Cycle, Message: "its edges form a cycle: a replaces b replaces a"}}, channel.Defects)
}
