package constraints

import (
	"cmp"
	"slices"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/solver"
)

// An Item is something that can be chosen: an entry of a catalog, an installed
// CSV, or, with neither Entry nor CSV, the stand-in for an unreadable catalog.
type Item struct {
	Bundle  *entity.Bundle // nil for a stand-in
	Entry   *entity.Entry
	Catalog entity.CatalogKey // zero for a CSV
	CSV     *CSV
	// Replaces is the linked CSV that Entry is an upgrade from, if any.
	Replaces *CSV

	id       solver.Var
	catalog  int  // place in Namespace.Catalogs; -1 for a CSV
	examined bool // its needs and faults are known
	chosen   bool // by the last solve
	demanded bool // it is an option of some demand
	outgoing bool // in a short problem, it is a CSV that a demanded entry replaces
	bans     []solver.Rule
	needs    []need
	faults   []entity.Defect // in its CEL rules, which only running them shows
}

// IsChange reports whether choosing the item installs something.
// An entry that would replace a CSV of its own name does not.
func (it *Item) IsChange() bool {
	return it.Entry != nil && (it.Replaces == nil || it.Replaces.Bundle.Name != it.Entry.Name)
}

func (it *Item) isolated() bool { return it.CSV != nil && it.CSV.Isolated }

// defects returns what is wrong with an item, as far as it has been described.
func (it *Item) defects() []entity.Defect {
	if len(it.faults) == 0 {
		return it.Bundle.Defects
	}
	return slices.Concat(it.Bundle.Defects, it.faults)
}

// A need is a requirement of an item, with its candidates.
type need struct {
	requirement *entity.Requirement
	rule        solver.Rule
	options     []solver.Var
}

// An entryIn is an entry under one name of its catalog, which may have several.
type entryIn struct {
	entry   *entity.Entry
	catalog int
}

func compareCSVs(a, b *Item) int {
	if a.CSV.Copied != b.CSV.Copied {
		if a.CSV.Copied {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(a.Bundle.Package, b.Bundle.Package), cmp.Compare(a.Bundle.Name, b.Bundle.Name))
}

func (p *Problem) newItem(it Item) *Item {
	if len(p.spare) == 0 {
		p.spare = make([]Item, min(max(2, len(p.items)), 256))
	}
	item := &p.spare[0]
	*item, p.spare = it, p.spare[1:]
	if item.id = solver.Var(len(p.items)); !p.short { // as the solver counts
		p.sat.NewVar()
	}
	p.items = append(p.items, item)
	return item
}

func (p *Problem) entryItem(e *entity.Entry, catalog int) *Item {
	key := entryIn{e, catalog}
	it := p.itemOfEntry[key]
	if it == nil {
		it = p.newItem(Item{Bundle: e.Bundle, Entry: e, Catalog: p.ns.Catalogs[catalog].Key, catalog: catalog})
		p.itemOfEntry[key] = it
	}
	return it
}

func (p *Problem) csvItem(csv *CSV) *Item {
	it := p.itemOfCSV[csv]
	if it == nil {
		it = p.newItem(Item{Bundle: csv.Bundle, CSV: csv, catalog: -1})
		p.itemOfCSV[csv] = it
	}
	return it
}

func (p *Problem) itemsOf(vars []solver.Var) []*Item {
	items := make([]*Item, len(vars))
	for i, v := range vars {
		items[i] = p.items[v]
	}
	return items
}
