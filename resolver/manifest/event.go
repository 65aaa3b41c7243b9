package manifest

import (
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/opsolve/opsolve/internal/document"
	"github.com/opsolve/opsolve/internal/kubeobject"
)

// decodeEvent reads an Event of either group. The API server shows the same
// Events in both, under different field names.
func decodeEvent(d document.Document) (*corev1.Event, error) {
	if d.Field("regarding").JSON == nil {
		return kubeobject.Decode[corev1.Event](d)
	}
	e, err := kubeobject.Decode[eventsv1.Event](d)
	event := &corev1.Event{
		ObjectMeta:          e.ObjectMeta,
		InvolvedObject:      e.Regarding,
		Related:             e.Related,
		Type:                e.Type,
		Reason:              e.Reason,
		Action:              e.Action,
		Message:             e.Note,
		Source:              e.DeprecatedSource,
		ReportingController: e.ReportingController,
		ReportingInstance:   e.ReportingInstance,
		EventTime:           e.EventTime,
		FirstTimestamp:      e.DeprecatedFirstTimestamp,
		LastTimestamp:       e.DeprecatedLastTimestamp,
		Count:               e.DeprecatedCount,
	}
	if e.Series != nil {
		event.Series = &corev1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return event, err
}
