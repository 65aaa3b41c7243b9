package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// An Edit is a resolver.Edit without its command.
type Edit struct {
	Kind  EditKind
	Name  string // of the Subscription, or for DeleteCSV of the CSV
	Value string
}

// An EditKind is the text of a resolver.EditKind, where each is explained.
type EditKind string

// The kinds of edit.
const (
	LinkCSV            EditKind = "LinkCSV"
	SetChannel         EditKind = "SetChannel"
	SetSource          EditKind = "SetSource"
	SetStartingCSV     EditKind = "SetStartingCSV"
	RemoveAnnotation   EditKind = "RemoveAnnotation"
	ResetStatus        EditKind = "ResetStatus"
	DeleteSubscription EditKind = "DeleteSubscription"
	DeleteCSV          EditKind = "DeleteCSV"
)

// IsDeletion reports whether the edit deletes an object.
func (e Edit) IsDeletion() bool { return e.Kind == DeleteSubscription || e.Kind == DeleteCSV }

// ApplyTo returns an edited copy of sub, or nil if the edit deletes it.
func (e Edit) ApplyTo(sub *v1alpha1.Subscription) *v1alpha1.Subscription {
	edited := *sub
	edited.Spec = new(v1alpha1.SubscriptionSpec)
	if sub.Spec != nil {
		*edited.Spec = *sub.Spec
	}
	switch e.Kind {
	case LinkCSV:
		edited.Status.CurrentCSV, edited.Status.InstalledCSV = e.Value, e.Value
	case SetChannel:
		edited.Spec.Channel = e.Value
	case SetSource:
		edited.Spec.CatalogSourceNamespace, edited.Spec.CatalogSource, _ = strings.Cut(e.Value, "/")
	case SetStartingCSV:
		edited.Spec.StartingCSV = e.Value
	case RemoveAnnotation:
		edited.Annotations = maps.Clone(sub.Annotations)
		delete(edited.Annotations, e.Value)
	case ResetStatus:
		status := &edited.Status
		status.State, status.CurrentCSV, status.InstallPlanRef, status.Install = "", "", nil, nil
	case DeleteSubscription:
		return nil
	case DeleteCSV: // not an edit of a Subscription
	}
	return &edited
}

// Apply returns the namespace as it would be after edits. An edit of an object
// that the namespace lacks does nothing.
func (ns Namespace) Apply(edits []Edit) Namespace {
	ns = ns.clone()
	for _, e := range edits {
		if e.Kind == DeleteCSV {
			if i := ns.CSVIndex(e.Name); i >= 0 {
				ns.CSVs = slices.Delete(ns.CSVs, i, i+1)
			}
			continue
		}
		i := ns.SubscriptionIndex(e.Name)
		if i < 0 {
			continue
		}
		s := &ns.Subscriptions[i]
		if edited := e.ApplyTo(s.Object); edited != nil {
			s.read(edited)
			s.Edited = append(slices.Clip(s.Edited), e.Kind)
		} else {
			ns.Subscriptions = slices.Delete(ns.Subscriptions, i, i+1)
		}
	}
	return ns
}
