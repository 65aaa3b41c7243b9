package catalogfile

import (
	"cmp"

	"github.com/opsolve/opsolve/internal/document"
)

// A subject is a package, or one of its channels or bundles.
type subject struct{ schema, pkg, name string }

// A notice deprecates a subject.
type notice struct {
	subject
	message string
}

type deprecationsBlob struct {
	Package string `json:"package"`
	Entries []struct {
		Reference struct {
			Schema string `json:"schema"`
			Name   string `json:"name"`
		} `json:"reference"`
		Message string `json:"message"`
	} `json:"entries"`
}

func (r *reader) addNotices(d document.Document) {
	blob, _ := document.Decode[deprecationsBlob](d, document.FoldNames) // a notice only warns, so what does fit is enough
	for _, e := range blob.Entries {
		about := subject{e.Reference.Schema, blob.Package, e.Reference.Name}
		if about.schema == schemaPackage {
			about.name = ""
		}
		r.notices = append(r.notices, notice{about, cmp.Or(e.Message, "deprecated")})
	}
}

// deprecate puts each notice on its subject, which may come from another file.
func (c *content) deprecate() {
	messages := make(map[subject]string, len(c.notices))
	for _, n := range c.notices {
		messages[n.subject] = max(messages[n.subject], n.message) // of two, the same one in any order
	}
	for i, p := range c.Packages {
		c.Packages[i].Deprecation = messages[subject{schemaPackage, p.Name, ""}]
	}
	for i, channel := range c.Channels {
		c.Channels[i].Deprecation = messages[subject{schemaChannel, channel.Package, channel.Name}]
	}
	for i, b := range c.Bundles {
		c.Bundles[i].Deprecation = messages[subject{schemaBundle, b.Package, b.Name}]
	}
}
