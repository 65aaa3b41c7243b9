package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/opsolve/opsolve/internal/document"
	"github.com/opsolve/opsolve/internal/kubeobject"
	"github.com/opsolve/opsolve/internal/printable"
)

// content is what one file holds.
type content struct {
	file      document.File
	namespace string // for objects that name none

	seen     int // documents and items, of any kind
	items    []item
	patches  []string // the absolute paths of the files that it names as patches
	warnings []string
}

// An item is an object of one of our kinds, and where it came from.
type item struct {
	object
	kind  string
	place string
	text  []byte // as it was read
	fault error  // about the first field that did not fit
}

// String names the object: Subscription demo/etcd.
func (it item) String() string {
	name := strings.TrimPrefix(it.GetNamespace()+"/"+cmp.Or(it.GetName(), "(no name)"), "/")
	return it.kind + " " + printable.Line(printable.Clip(name, 400))
}

func readFile(ctx context.Context, f document.File, namespace string) (*content, error) {
	c := &content{file: f, namespace: namespace}
	for d, err := range f.Documents(ctx) {
		if syntax, ok := errors.AsType[*document.SyntaxError](err); ok && f.InFolder() && (syntax.Template || inChart(f.Name)) {
			return &content{warnings: []string{f.Name + ": passed over, since it is a template: render it first"}}, nil
		}
		if err != nil {
			return nil, err
		}
		if !d.IsObject() && !d.IsList() {
			if !f.InFolder() {
				return nil, fmt.Errorf("%s: not a YAML or JSON object: %.60q", d.Place(), d.Text())
			}
			c.warnf("%s: passed over, since it is not a YAML or JSON object", d.Place())
		}
		if err := c.add(ctx, d, schema.GroupVersionKind{}, 0); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// inChart reports whether a file is among the templates of a Helm chart.
func inChart(file string) bool {
	for dir := filepath.Dir(absolute(file)); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "templates" {
			_, err := os.Stat(filepath.Join(dir, "..", "Chart.yaml"))
			return err == nil
		}
	}
	return false
}

// maxListDepth bounds the work, since each level reads all the levels below it.
const maxListDepth = 8

// add takes a document, or the items of one that is a list. Items that do not
// say what they are have the implied type, as in a SubscriptionList.
func (c *content) add(ctx context.Context, d document.Document, implied schema.GroupVersionKind, depth int) error {
	gvk := schema.FromAPIVersionAndKind(
		cmp.Or(d.Field("apiVersion").Text(), implied.GroupVersion().String()),
		cmp.Or(d.Field("kind").Text(), implied.Kind))
	list, isList, err := listIn(d, gvk)
	c.seen++
	switch {
	case err != nil || ctx.Err() != nil:
		return fmt.Errorf("%s: %w", d.Place(), cmp.Or(err, ctx.Err()))
	case c.seen > document.MaxPerFile:
		return fmt.Errorf("%s: %w", d.Place(), document.ErrTooMany)
	case !isList:
		return c.addObject(d, gvk)
	case depth == maxListDepth:
		return fmt.Errorf("%s: lists are nested past the limit of %d levels", d.Place(), maxListDepth)
	}
	for item := range list.Items() {
		if err := c.add(ctx, item, gvk.GroupVersion().WithKind(strings.TrimSuffix(gvk.Kind, "List")), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// listIn returns the items of a List, or d itself if it is a bare list.
func listIn(d document.Document, gvk schema.GroupVersionKind) (list document.Document, isList bool, err error) {
	whole := strings.HasSuffix(gvk.Kind, "List")
	if !d.IsObject() || !whole && !slices.Contains([]string{"", "L", "Li", "Lis"}, gvk.Kind) {
		return d, d.IsList(), nil
	}
	list = d.Field("items")
	switch {
	case !whole && list.JSON != nil && gvk.Version != "":
		// kubectl prints the kind after the items, so its lack is the one trace of a cut.
		err = errors.New("a list of items has no whole kind: is the file cut off?")
	case gvk.Kind == "List" && (list.IsObject() || list.Text() != ""):
		err = errors.New(`field "items" of a List must be a list`)
	}
	return list, whole || list.IsList(), err
}

func (c *content) addObject(d document.Document, gvk schema.GroupVersionKind) error {
	k, known := kinds[gvk.Kind]
	switch {
	case isKustomization(c.file.Name, gvk):
		c.patches = append(c.patches, patchesOf(d)...)
	case known && gvk.Version != "" && k.isIn(gvk.Group):
		if err := kubeobject.CheckSize(d); err != nil {
			return fmt.Errorf("%s: %w", d.Place(), err)
		}
		value, fault := k.decode(d)
		value.GetObjectKind().SetGroupVersionKind(gvk)
		if k.namespaced {
			value.SetNamespace(cmp.Or(value.GetNamespace(), c.namespace))
		} else {
			value.SetNamespace("")
		}
		c.items = append(c.items, item{object: value, kind: gvk.Kind, place: d.Place(), text: d.JSON, fault: fault})
	case known && k.group == olmGroup && gvk.Group == "":
		c.warnf("%s: a %s is passed over, since its apiVersion is not of the form %s/VERSION", d.Place(), gvk.Kind, olmGroup)
	case !known && gvk.Group == olmGroup && !slices.Contains(skippedOLMKinds, gvk.Kind):
		c.warnf("%s: an object is passed over, since %s has no kind %.100q", d.Place(), olmGroup, gvk.Kind)
	}
	return nil
}

func (c *content) warnf(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}
