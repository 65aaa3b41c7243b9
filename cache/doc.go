// Package cache turns sources into catalogs, and knows each source's health.
//
// A [Cache] holds the state of each [Source]. A source is first loaded when
// a [Snapshot] needs it. From then on the cache refreshes it in the background,
// and retries it when it fails, until it is removed or the cache is closed.
// A command that reads its catalogs only once sets [Options.LoadOnce].
//
// # Failures
//
// A failed load is a [SourceError] in the source's [Status], never content.
// The step that stores a later success also clears the error, and so does
// removing or replacing the source. After a failed refresh the last good
// content is kept beside the error, until it expires or is invalidated.
//
// # Concurrency
//
// Callers share one load, and no lock is held during it, so a slow source
// delays only those who need it. The load belongs to the cache: a caller who
// gives up neither stops it nor makes the source fail. A load that has been
// superseded is cancelled, and whatever it returns is dropped.
package cache
