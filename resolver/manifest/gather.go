package manifest

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/opsolve/opsolve/internal/document"
)

// gathers finds the must-gathers among the paths of a folder or archive. The
// output of "oc adm inspect" has the same layout, and counts as one.
type gathers struct {
	roots sets.Set[string] // each ends with a slash, or is empty for the top of an archive
}

func newGathers() *gathers { return &gathers{roots: sets.New[string]()} }

// notice records the must-gather that a file's path gives away, if any.
func (g *gathers) notice(file string) {
	if at, ok := locate(file); ok && at.provesGather() {
		g.roots.Insert(at.root)
	}
}

func (g *gathers) contains(file string) bool {
	for folder := file; folder != ""; {
		folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
		if g.roots.Has(folder) {
			return true
		}
	}
	return false
}

// mayNeed reports whether a file is worth opening, given the must-gathers noticed so far.
func (g *gathers) mayNeed(file string) bool {
	at, _ := locate(file)
	return at.kind() != "" || !g.contains(file) && at.resource != schema.GroupResource{Resource: "secrets"}
}

// judge returns what counts of a file, once all paths have been noticed. In a
// must-gather, a file that could not be read is a warning.
func (g *gathers) judge(ctx context.Context, found foundFile) (*content, error) {
	at, _ := locate(found.path)
	switch {
	case ctx.Err() != nil:
		return nil, cmp.Or(found.err, ctx.Err())
	case found.content == nil && found.err == nil, isTimestamp(found.path) && !g.isTimestampOfRoot(found.path):
		return &content{}, nil
	case isTimestamp(found.path) || !g.contains(found.path):
		return found.content, found.err
	case at.kind() == "":
		return &content{}, nil
	case found.err != nil:
		return at.unreadable(found.err), nil //nolint:nilerr // the error is reported in Objects.Unread
	case found.content.documents == 0 && len(found.content.warnings) == 0: // with no objects, oc still writes a List
		return at.unreadable(fmt.Errorf("%s is empty, so collecting or copying it failed", found.content.source.Name)), nil
	}
	found.content.source.origin = fromGather
	return found.content, nil
}

// A location is what the path of a file in a must-gather says about the file.
type location struct {
	root      string
	namespace string // empty for a cluster-scoped resource
	resource  schema.GroupResource
}

// unreadable returns the content of a broken file: a warning, and the record that
// objects of its kind are missing.
func (at location) unreadable(cause error) *content {
	c := &content{unread: []Unread{{Kind: at.kind(), Namespace: at.namespace, Reason: cause.Error()}}}
	c.warnf("%v; the file is skipped", cause)
	return c
}

// locate matches a path against the layout of a must-gather:
//
//	ROOT/cluster-scoped-resources/GROUP/PLURAL.yaml, or .../PLURAL/NAME.yaml
//	ROOT/namespaces/NS/GROUP/PLURAL.yaml, or .../PLURAL/NAME.yaml
//	ROOT/namespaces/NS/NS.yaml
//	ROOT/namespaces/NS/pods/POD/POD.yaml
func locate(file string) (at location, ok bool) {
	names := strings.Split(file, "/")
	for i := max(len(names)-5, 0); i < len(names)-2 && !ok; i++ {
		at = location{root: strings.Join(append(names[:i:i], ""), "/")}
		switch rest := names[i+1:]; {
		case names[i] == "cluster-scoped-resources":
			at.resource, ok = resourceAt(rest)
		case names[i] != "namespaces":
		case len(rest) == 2:
			at.resource.Resource, ok = "namespaces", rest[1] == rest[0]+".yaml"
		case len(rest) == 4 && rest[1] == "pods":
			at.namespace, at.resource.Resource, ok = rest[0], "pods", rest[3] == rest[2]+".yaml"
		default:
			at.namespace = rest[0]
			at.resource, ok = resourceAt(rest[1:])
		}
	}
	if !ok {
		return location{}, false
	}
	return at, true
}

// resourceAt matches GROUP/PLURAL.yaml and GROUP/PLURAL/NAME.yaml.
func resourceAt(names []string) (schema.GroupResource, bool) {
	plural, _, _ := strings.Cut(names[1], ".")
	resource := schema.GroupResource{Group: names[0], Resource: plural}
	if resource.Group == "core" {
		resource.Group = ""
	}
	return resource, len(names) <= 3
}

// provesGather tells a must-gather from a Git repository, which may well have a
// folder "namespaces" with ConfigMaps or Deployments, but holds no Pods or Events
// and does not name folders after OLM's API group.
func (at location) provesGather() bool {
	switch kind := at.kind(); {
	case kind == "Namespace":
		return false
	case at.namespace == "":
		return true
	default:
		return kind == "Pod" || kind == "Event" || kinds[kind].group == olmGroup
	}
}

// kind returns the kind of the file's objects, or "" if that kind is not read.
func (at location) kind() string { return kindsByResource[at.resource] }

var kindsByResource = func() map[schema.GroupResource]string {
	byResource := map[schema.GroupResource]string{}
	for name, k := range kinds {
		plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: name}) // right for all of ours
		byResource[schema.GroupResource{Group: k.group, Resource: plural.Resource}] = name
		byResource[schema.GroupResource{Group: cmp.Or(k.otherGroup, k.group), Resource: plural.Resource}] = name
	}
	return byResource
}()

func isTimestamp(file string) bool { return path.Base(file) == "timestamp" }

func (g *gathers) isTimestampOfRoot(file string) bool {
	return g.roots.Has(strings.TrimSuffix(file, "timestamp"))
}

// readTimestamp reads when a must-gather ended from the last line of its file
// "timestamp", such as "2026-01-05 09:00:00.5 +0000 UTC m=+0.9".
func readTimestamp(ctx context.Context, f document.File) *content {
	c := &content{}
	text, err := f.ReadSmall(ctx)
	if err != nil {
		c.warnf("%v; the file is skipped", err)
		return c
	}
	text = strings.TrimSpace(text)
	words := strings.Fields(text[strings.LastIndexByte(text, '\n')+1:])
	ended, err := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(words[:min(len(words), 3)], " "))
	if err != nil {
		c.warnf("%s: the last line is not a time, so it is not known when the must-gather was made", f.Name)
	}
	c.collectedAt = ended.UTC()
	return c
}
