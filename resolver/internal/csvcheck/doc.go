// Package csvcheck holds the checks that OLM's olm-operator makes before it
// installs a ClusterServiceVersion (CSV).
//
// Build one [Index] for a cluster, then call any check on any of its CSVs. A
// check returns its cause as data, or nil if it finds nothing wrong. Package
// lifecycle words the causes as OLM's statuses, and diagnosis as findings.
//
// In OLM's order, the checks are:
//
//	[Index.Membership]      valid data, one OperatorGroup, a supported install mode
//	[Index.Claim]           no overlapping OperatorGroup provides the CSV's APIs
//	[Index.UpgradeHold]     the operator being replaced allows the upgrade
//	[StrategyDefect]        the install strategy is "deployment"
//	[Index.Requirements]    the Kubernetes version, CRDs, APIs, accounts and their rules
//	[WebhookDefect]         no webhook could lock OLM out
//	[Index.OwnerConflict]   no unrelated CSV owns the same CRD or APIService
//
// An object that the Index lacks counts as missing. A caller that did not
// collect some kind of object must disregard the causes that rest on it.
package csvcheck
