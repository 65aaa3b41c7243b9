package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/opsolve/opsolve/entity"
)

// A failure is the condition ResolutionFailed, which OLM puts on every
// Subscription of a namespace, with the names that its message mentions.
type failure struct {
	source  *v1alpha1.Subscription // the one whose condition was read
	message string
	since   time.Time // the condition has no time, so this is the Subscription's lastUpdated

	// blames lists the catalogs that OLM could not read.
	blames []blame
	// installedError is OLM's error if it could not read the installed CSVs.
	installedError string

	// These are from a message that says "constraints not satisfiable".
	subscriptions []string
	installed     []string // every installed CSV that is mentioned
	unlinked      []string // those that no Subscription links
	requirers     []string // the bundles and CSVs whose requirements are quoted
	notFound      *notFound
}

// A blame is OLM's error for one catalog.
type blame struct {
	catalog entity.CatalogKey
	cause   string
}

// notFound is what a Subscription asked for and OLM did not find. The last field
// that is set, in this order, is the one that matched nothing.
type notFound struct {
	catalog                   entity.CatalogKey
	pkg, channel, startingCSV string
	subscription              string
}

// installedCatalog is the name under which OLM's messages list the installed CSVs.
const installedCatalog = "@existing"

var (
	// The wording of OLM v0.46, and the two of OpenShift 4.9 to 4.16.
	catalogError = regexp.MustCompile(`error using catalogsource (?P<namespace>[^/\s]+)/(?P<name>[^:\s]+): ` +
		`|failed to populate resolver cache from source (?P<name>[^/\s]+)/(?P<namespace>[^:\s]+): ` +
		`|error using catalog (?P<name>\S+) \(in namespace (?P<namespace>[^)\s]+)\): `)
	connectionError = regexp.MustCompile(`code = (Unavailable|DeadlineExceeded|Canceled)|no registry client|connection refused|not reachable|context deadline exceeded`)

	subscriptionExists = regexp.MustCompile(`subscription ([^\s,]+) (?:exists|requires)`)
	installedCSV       = regexp.MustCompile(installedCatalog + `/[^/\s]*//([^\s,]+)`)
	unlinkedCSV        = regexp.MustCompile(`clusterserviceversion ([^\s,]+) exists and is not referenced`)
	bundleRequires     = regexp.MustCompile(`bundle ([^\s,]+) requires an operator`)
	noOperatorsFound   = regexp.MustCompile(`no operators found (?:from catalog (\S+) in namespace (\S*)` +
		`|(?:with name (\S+) )?in (?:channel (\S*) of )?package (\S+) in the catalog) referenced by subscription ([^\s,]+)`)
)

// readFailure returns the failure on the Subscription that OLM wrote last, or nil if none has one.
func readFailure(subs []*v1alpha1.Subscription) *failure {
	failing := filtered(subs, func(sub *v1alpha1.Subscription) bool {
		return condition(sub, v1alpha1.SubscriptionResolutionFailed) != nil
	})
	if len(failing) == 0 {
		return nil
	}
	sub := slices.MaxFunc(failing, func(a, b *v1alpha1.Subscription) int { return a.Status.LastUpdated.Compare(b.Status.LastUpdated.Time) })
	failed := condition(sub, v1alpha1.SubscriptionResolutionFailed)
	f := &failure{
		source:        sub,
		message:       failed.Message,
		since:         firstSet(timeOf(failed.LastTransitionTime), sub.Status.LastUpdated.Time, sub.CreationTimestamp.Time),
		subscriptions: captures(subscriptionExists, failed.Message),
		installed:     slices.Concat(captures(installedCSV, failed.Message), captures(unlinkedCSV, failed.Message)),
		unlinked:      captures(unlinkedCSV, failed.Message),
		requirers:     captures(bundleRequires, failed.Message),
	}
	if f.message == "" {
		f.message = "ResolutionFailed, with the reason " + failed.Reason + " and no message"
	}
	if m := noOperatorsFound.FindStringSubmatch(f.message); m != nil {
		f.notFound = &notFound{catalog: entity.CatalogKey{Name: m[1], Namespace: m[2]}, startingCSV: m[3], channel: m[4], pkg: m[5], subscription: m[6]}
		f.subscriptions = distinct(append(f.subscriptions, m[6]))
	}
	f.readBlames()
	return f
}

// readBlames splits a message of the form "[error using catalogsource a/b: X, error using catalogsource c/d: Y]".
func (f *failure) readBlames() {
	matches := catalogError.FindAllStringSubmatchIndex(f.message, -1)
	for i, match := range matches {
		end := len(f.message)
		if i+1 < len(matches) {
			end = matches[i+1][0]
		}
		group := func(name string) string { return string(catalogError.ExpandString(nil, "$"+name, f.message, match)) }
		b := blame{entity.CatalogKey{Namespace: group("namespace"), Name: group("name")}, strings.TrimRight(f.message[match[1]:end], ", ]")}
		if b.catalog.Name == installedCatalog {
			f.installedError = b.cause
		} else {
			f.blames = append(f.blames, b)
		}
	}
}

// isAboutConnection reports whether OLM failed to reach the catalog, and not to understand it.
func (b blame) isAboutConnection() bool { return connectionError.MatchString(b.cause) }

// mentions reports whether a failure, which may be nil, names an installed CSV.
func (f *failure) mentions(csv string) bool { return f != nil && slices.Contains(f.installed, csv) }

// cite adds the failure to d's evidence.
func (f *failure) cite(d *draft) { d.cite(refOf(f.source), "ResolutionFailed: "+f.message) }

// captures returns the first group of each match, once each.
func captures(pattern *regexp.Regexp, text string) []string {
	return distinct(mapped(pattern.FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] }))
}
