package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/opsolve/opsolve/resolver/manifest"
)

// registryOf returns the host of an image reference.
func registryOf(image string) string {
	if host, _, ok := strings.Cut(image, "/"); ok && (strings.ContainsAny(host, ".:") || host == "localhost") {
		return host
	}
	return "its registry"
}

// pullAdvice says how to make an image pullable. If a digest mirror is what
// stands in the way, it adds that cause to d.
func (c *cluster) pullAdvice(d *draft, trouble *podTrouble) string {
	if set := c.digestOnlyMirror(trouble.image); set != nil {
		cause := fmt.Sprintf("%s %s mirrors this image only for pulls by digest. The image is named by tag, and the input has no ImageTagMirrorSet for it", set.Kind, set.Name)
		d.cite(Ref{Kind: set.Kind, Name: set.Name}, cause)
		return "mirror " + trouble.image + " by its tag, and create an ImageTagMirrorSet for it, since the " + set.Kind + " does not redirect tags"
	}
	if trouble.kind == pullDenied {
		return "add credentials for " + registryOf(trouble.image) + " to the cluster's pull secret"
	}
	return "make " + trouble.image + " pullable from the nodes"
}

// digestOnlyMirror returns the mirror set that covers an image named by tag, if
// no ImageTagMirrorSet does. Otherwise it returns nil.
func (c *cluster) digestOnlyMirror(image string) *manifest.MirrorSet {
	covering := filtered(c.objects.MirrorSets, func(set *manifest.MirrorSet) bool {
		return slices.ContainsFunc(set.Rules, func(rule manifest.MirrorRule) bool { return covers(rule.Source, image) })
	})
	byTag := slices.ContainsFunc(covering, func(set *manifest.MirrorSet) bool { return set.Kind == "ImageTagMirrorSet" })
	if len(covering) == 0 || byTag || strings.Contains(image, "@") {
		return nil
	}
	return covering[0]
}

// covers reports whether a mirror's source, such as "registry.example/team" or "*.example", includes an image.
func covers(source, image string) bool {
	if domain, wildcard := strings.CutPrefix(source, "*"); wildcard {
		return strings.HasSuffix(registryOf(image), domain)
	}
	rest, ok := strings.CutPrefix(image, source)
	return ok && source != "" && (rest == "" || strings.ContainsRune("/:@", rune(rest[0])))
}
