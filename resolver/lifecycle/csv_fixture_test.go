package lifecycle_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/dump"

	"github.com/opsolve/opsolve/resolver/lifecycle"
)

const csvWidgetAPI = "Widget.v1.example.com"

var csvEpoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A csvCluster starts with the CSV a/widget.v1, which has all that it needs.
type csvCluster struct {
	lifecycle.CSVInput
	csv   *v1alpha1.ClusterServiceVersion
	group *operatorsv1.OperatorGroup
	crd   *apiextensionsv1.CustomResourceDefinition
}

func newCSVCluster() *csvCluster {
	c := &csvCluster{CSVInput: lifecycle.CSVInput{
		Namespace:   "a",
		KubeVersion: "v1.34.3",
		Discovery:   sets.New(schema.GroupVersionKind{Version: "v1", Kind: "Pod"}),
	}}
	c.group = c.addGroup("a", "a")
	c.csv = c.addCSV("a", "widget.v1", "")
	c.crd = &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com", UID: "crd-uid"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true}, {Name: "v1beta1"}},
		},
		Status: apiextensionsv1.CustomResourceDefinitionStatus{Conditions: []apiextensionsv1.CustomResourceDefinitionCondition{
			{Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue},
			{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue},
		}},
	}
	c.CRDs = append(c.CRDs, c.crd)
	return c
}

func (c *csvCluster) addGroup(namespace string, targets ...string) *operatorsv1.OperatorGroup {
	group := &operatorsv1.OperatorGroup{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("og", len(c.OperatorGroups)), Annotations: map[string]string{}},
		Spec:       operatorsv1.OperatorGroupSpec{TargetNamespaces: targets},
	}
	c.OperatorGroups = append(c.OperatorGroups, group)
	return group
}

// addCSV adds an owner of Widget that is younger than the CSVs so far.
func (c *csvCluster) addCSV(namespace, name string, phase v1alpha1.ClusterServiceVersionPhase) *v1alpha1.ClusterServiceVersion {
	csv := &v1alpha1.ClusterServiceVersion{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name, UID: types.UID("uid-" + name),
			CreationTimestamp: metav1.NewTime(csvEpoch.Add(time.Duration(len(c.CSVs)) * time.Second)),
		},
		Status: v1alpha1.ClusterServiceVersionStatus{Phase: phase},
	}
	csv.Spec.InstallStrategy.StrategyName = "deployment"
	csv.Spec.CustomResourceDefinitions.Owned = []v1alpha1.CRDDescription{{Name: "widgets.example.com", Version: "v1", Kind: "Widget"}}
	for _, mode := range []v1alpha1.InstallModeType{"OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces"} {
		csv.Spec.InstallModes = append(csv.Spec.InstallModes, v1alpha1.InstallMode{Type: mode, Supported: true})
	}
	c.CSVs = append(c.CSVs, csv)
	return csv
}

// decide returns the actions for every namespace, all decided on the same objects.
func (c *csvCluster) decide(t *testing.T, now time.Time) []lifecycle.Action {
	t.Helper()
	namespaces := sets.New[string]()
	for _, csv := range c.CSVs {
		namespaces.Insert(csv.Namespace)
	}
	for _, group := range c.OperatorGroups {
		namespaces.Insert(group.Namespace)
	}
	before := dump.ForHash(c.CSVInput)
	var actions []lifecycle.Action
	for _, namespace := range sets.List(namespaces) {
		in := c.CSVInput
		in.Namespace = namespace
		answer := lifecycle.CSVs(in, now)
		actions = append(actions, answer...)

		in.CSVs, in.OperatorGroups = slices.Clone(in.CSVs), slices.Clone(in.OperatorGroups)
		slices.Reverse(in.CSVs)
		slices.Reverse(in.OperatorGroups)
		require.Equal(t, answer, lifecycle.CSVs(in, now), "the order of the input matters")
	}
	require.Equal(t, before, dump.ForHash(c.CSVInput), "the input was modified")

	written := sets.New[string]()
	for _, action := range actions {
		kind := action.Object.GetObjectKind().GroupVersionKind().Kind
		key := kind + " " + action.Object.GetNamespace() + "/" + action.Object.GetName()
		require.NotEmpty(t, kind)
		require.False(t, written.Has(key), "two writes to %s", key)
		written.Insert(key)
	}
	return actions
}

// write makes an action as the API server would.
func (c *csvCluster) write(action lifecycle.Action) {
	is := func(o metav1.Object) bool {
		return o.GetNamespace() == action.Object.GetNamespace() && o.GetName() == action.Object.GetName()
	}
	switch next := action.Object.(type) {
	case *v1alpha1.ClusterServiceVersion:
		csv := c.CSVs[slices.IndexFunc(c.CSVs, func(o *v1alpha1.ClusterServiceVersion) bool { return is(o) })]
		if action.Verb == lifecycle.UpdateStatus {
			csv.Status = next.Status
		} else {
			csv.ObjectMeta, csv.Spec = next.ObjectMeta, next.Spec
		}
	case *operatorsv1.OperatorGroup:
		group := c.OperatorGroups[slices.IndexFunc(c.OperatorGroups, func(o *operatorsv1.OperatorGroup) bool { return is(o) })]
		if action.Verb == lifecycle.UpdateStatus {
			group.Status = next.Status
		} else {
			group.ObjectMeta, group.Spec = next.ObjectMeta, next.Spec
		}
	}
}

// settle makes the writes until none is asked for, with a clock that moves.
func (c *csvCluster) settle(t *testing.T) {
	t.Helper()
	for round := range 8 {
		actions := c.decide(t, csvEpoch.Add(time.Duration(round)*time.Hour))
		if len(actions) == 0 {
			return
		}
		for _, action := range actions {
			c.write(action)
		}
	}
	require.FailNow(t, "the writes do not end")
}

func csvState(csv *v1alpha1.ClusterServiceVersion) string {
	return fmt.Sprintf("%s %s", csv.Status.Phase, csv.Status.Reason)
}
