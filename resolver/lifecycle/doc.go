// Package lifecycle decides what a controller should write next.
//
// It has two halves that can be used separately. [Subscriptions] decides for
// Subscriptions and InstallPlans, the work of OLM's catalog operator. [CSVs]
// decides for ClusterServiceVersions and OperatorGroups, the first phases of
// its olm-operator. Each takes what a controller observed in one namespace and
// the time, and returns a list of [Action] values.
//
// Both are pure: they do no I/O and modify no argument, so objects may come
// straight from an informer's cache, in any order. Both are level-triggered:
// the answer depends on today's objects alone, any of its writes may fail or
// be lost in a crash, and a namespace that has settled needs none. Make the
// writes, observe again and ask again, until there are no actions.
//
// # Stale objects
//
// An update carries the resourceVersion that was observed, so the API server
// refuses one that was decided on a stale object. It cannot check the
// creation or deletion of an InstallPlan in that way. When [NeedsLiveRead]
// reports such an answer, discard it. Read the objects from the API server
// instead of a cache, resolve and ask again, and make the second answer's writes.
package lifecycle
