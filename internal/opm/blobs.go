package opm

import (
	"fmt"

	"github.com/blang/semver/v4"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/audit"
)

func (in *inspection) inspectPackage() {
	in.decode(&struct {
		withProperties
		DefaultChannel, Description string
		Icon                        *struct {
			Base64Data []byte
			MediaType  string
		}
	}{}, "")
}

func (in *inspection) inspectChannel() {
	var channel struct {
		withProperties
		Entries []entity.EntrySpec
	}
	if !in.decode(&channel, entity.BadRange) { // a skipRange is the only field that entity judges
		return
	}
	seen := make(map[string]bool, len(channel.Entries))
	for _, e := range channel.Entries {
		entry := inspection{Blob: audit.Blob{Subject: in.Subject, Place: in.Place}}
		entry.Bundle = e.Name
		if seen[e.Name] {
			entry.refuse(entity.Duplicate, "the channel lists "+e.Name+" more than once", "keep one of the entries")
		}
		seen[e.Name] = true
		if e.SkipRange != "" && !isRange(e.SkipRange) {
			entry.refuse(entity.BadRange, fmt.Sprintf("the skipRange %.100q is malformed", e.SkipRange), "correct it")
		}
		in.Problems = append(in.Problems, entry.Problems...)
	}
}

func isRange(text string) (ok bool) {
	defer func() { _ = recover() }() // semver panics on some malformed ranges, as then does opm
	_, err := semver.ParseRange(text)
	return err == nil
}

func (in *inspection) inspectDeprecations() {
	type reference struct{ Schema, Name string }
	var blob struct {
		header
		Entries []struct {
			Reference reference
			Message   string
		}
	}
	if !in.decode(&blob, "") {
		return
	}
	seen := map[reference]bool{}
	for _, e := range blob.Entries {
		about := fmt.Sprintf("the deprecation of %.100s %.100q", e.Reference.Schema, e.Reference.Name)
		if seen[e.Reference] {
			in.refuse("", about+" is given twice", "keep one of the entries")
		}
		seen[e.Reference] = true
		if e.Message == "" {
			in.refuse("", about+" has no message", "add one")
		}
		switch schema, name := e.Reference.Schema, e.Reference.Name; {
		case schema == audit.SchemaPackage && name == "":
		case schema == audit.SchemaChannel && name != "":
			in.Deprecates = append(in.Deprecates, audit.Subject{Package: in.Package, Channel: name})
		case schema == audit.SchemaBundle && name != "":
			in.Deprecates = append(in.Deprecates, audit.Subject{Package: in.Package, Bundle: name})
		default:
			in.refuse("", about+" has a malformed reference", "refer to olm.package with no name, or to olm.channel or olm.bundle with one")
		}
	}
}
