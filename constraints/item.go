package constraints

import (
	"cmp"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// An Item is something that can be chosen: an entry of a catalog, or an
// installed CSV. An item with neither Entry nor CSV is a stand-in, which
// represents whatever provider an unreadable catalog might have.
type Item struct {
	Bundle  *entity.Bundle // nil for a stand-in
	Entry   *entity.Entry
	Catalog entity.CatalogKey // zero for a CSV
	CSV     *CSV
	// Replaces is the linked CSV that Entry is an upgrade from, if any.
	Replaces *CSV

	id      solver.Var
	catalog int // index in Namespace.Catalogs; -1 for a CSV

	// The rest is filled in when the item is encoded.
	needsKnown  bool
	needs       []need
	ruleDefects []entity.Defect // of its CEL rules, which show only when they run
	banRules    []solver.Rule
}

// IsChange reports whether choosing the item installs something.
// An entry that would replace a CSV of its own name does not.
func (it *Item) IsChange() bool {
	return it.Entry != nil && (it.Replaces == nil || it.Replaces.Bundle.Name != it.Entry.Name)
}

func (it *Item) isolated() bool { return it.CSV != nil && it.CSV.Isolated }

// defects returns the defects of the item's bundle and, once it is encoded, of its CEL rules.
func (it *Item) defects() []entity.Defect {
	if len(it.ruleDefects) == 0 {
		return it.Bundle.Defects
	}
	return slices.Concat(it.Bundle.Defects, it.ruleDefects)
}

// compareCSVs orders CSVs as candidates: by package and name, with copies last.
func compareCSVs(a, b *Item) int {
	if a.CSV.Copied != b.CSV.Copied {
		if a.CSV.Copied {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(a.Bundle.Package, b.Bundle.Package), cmp.Compare(a.Bundle.Name, b.Bundle.Name))
}

// A variable records what a solver variable stands for. Most entries in a list
// of options are never looked at, so an entry's Item is made on first use.
type variable struct {
	item     *Item
	entry    *entity.Entry
	catalog  int32
	demanded bool // it is an option of some demand
}

// An entryPage holds the variables of some consecutive entries of a channel.
// Lists of options are mostly such runs, so this is much cheaper than a map with
// a key for each entry, and yet costs nothing for the rest of a long channel.
type entryPage [entriesPerPage]struct {
	v   solver.Var
	set bool
}

const entriesPerPage = 32

type entryPageKey struct {
	channel *entity.Channel
	catalog int32 // needed because several CatalogSources can share one catalog
	page    int32
}

// entryVar returns the variable of an entry, which it creates on first use.
func (p *Problem) entryVar(e *entity.Entry, catalog int) solver.Var {
	key := entryPageKey{e.Channel, int32(catalog), int32(e.Index / entriesPerPage)}
	page := p.entryVars[key]
	if page == nil {
		page = new(entryPage)
		p.entryVars[key] = page
	}
	slot := &page[e.Index%entriesPerPage]
	if !slot.set {
		slot.v, slot.set = p.sat.NewVar(), true
		p.vars = append(p.vars, variable{entry: e, catalog: int32(catalog)})
	}
	return slot.v
}

// reserveVars makes room for n more variables.
func (p *Problem) reserveVars(n int) {
	p.vars = slices.Grow(p.vars, n)
	p.sat.Grow(n, 0)
}

// addItem gives a CSV or a stand-in its variable.
func (p *Problem) addItem(it *Item) *Item {
	it.id = p.sat.NewVar()
	p.vars = append(p.vars, variable{item: it})
	return it
}

// csvItem returns the item of a CSV, which it creates on first use.
func (p *Problem) csvItem(csv *CSV) *Item {
	it := p.csvItems[csv]
	if it == nil {
		it = p.addItem(&Item{Bundle: csv.Bundle, CSV: csv, catalog: -1})
		p.csvItems[csv] = it
	}
	return it
}

// item returns the item that v stands for.
func (p *Problem) item(v solver.Var) *Item {
	s := &p.vars[v]
	if s.item == nil {
		s.item = &Item{Bundle: s.entry.Bundle, Entry: s.entry, Catalog: p.ns.Catalogs[s.catalog].Key, id: v, catalog: int(s.catalog)}
	}
	return s.item
}

func (p *Problem) items(vars []solver.Var) []*Item {
	items := make([]*Item, len(vars))
	for i, v := range vars {
		items[i] = p.item(v)
	}
	return items
}

func (p *Problem) isCSV(v solver.Var) bool {
	return p.vars[v].entry == nil && p.vars[v].item.CSV != nil
}
