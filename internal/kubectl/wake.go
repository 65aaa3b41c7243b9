package kubectl

import (
	"cmp"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// Wake returns the command that makes OLM resolve a namespace now, and not at its
// next resync. Any write to a Subscription does that, so the command sets an
// annotation that means nothing to OLM.
//
// The value must differ from the last one, or nothing is written. It is the
// Subscription's resourceVersion, after cause if that is not empty. Give a cause,
// such as the name of a deleted object, where several fixes wake one Subscription.
func Wake(namespace string, sub *v1alpha1.Subscription, cause string) string {
	value := cmp.Or(cause, sub.ResourceVersion)
	if cause != "" && sub.ResourceVersion != "" {
		value += "-" + sub.ResourceVersion
	}
	return Object{Resource: Subscriptions, Namespace: namespace, Name: sub.Name}.Touch(value)
}

// Touch returns the command that makes an object's controller look at it again.
// The value must be a new one each time, such as the object's resourceVersion.
func (o Object) Touch(value string) string { return o.Annotate("opsolve-wake", cmp.Or(value, "1")) }
