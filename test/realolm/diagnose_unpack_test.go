package realolm

import (
	"encoding/json"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsolve/opsolve/resolver/diagnose"
	"github.com/opsolve/opsolve/test/internal/olmtest"
)

func TestBundleNotUnpacked(t *testing.T) {
	s := newScene(t)
	packed := app1
	packed.Image = "registry.invalid/app-bundle:1.0.0"
	s.Subscribe(s.Serve("main", packed), spec{Package: "app"})
	s.failJob(s.awaitNewJob())
	s.AwaitCondition("app", v1alpha1.SubscriptionBundleUnpackFailed, "BundleUnpackFailed")

	s.follow(s.finding(diagnose.BundleNotUnpacked, "app"))
	s.completeJob(s.awaitNewJob(), app1)
	s.awaitRecovery(app1)
}

// awaitNewJob waits for the namespace to have one Job, which has not started.
func (s scene) awaitNewJob() *batchv1.Job {
	s.t.Helper()
	var jobs batchv1.JobList
	s.Await(func(t *assert.CollectT) {
		require.NoError(t, olm.List(s.t.Context(), &jobs, client.InNamespace(s.Name)))
		require.Len(t, jobs.Items, 1)
		assert.Nil(t, jobs.Items[0].Status.StartTime)
	})
	return &jobs.Items[0]
}

func (s scene) failJob(job *batchv1.Job) {
	s.t.Helper()
	s.endJob(job, "DeadlineExceeded", "Job was active longer than specified deadline", batchv1.JobFailureTarget, batchv1.JobFailed)
}

// completeJob does the work of an unpack Job, which writes the bundle into the ConfigMap of its own name.
func (s scene) completeJob(job *batchv1.Job, b bundle) {
	s.t.Helper()
	csv, err := json.Marshal(s.CSV(b))
	require.NoError(s.t, err)
	content := olmtest.Get[corev1.ConfigMap](s.t, s.Namespace, job.Name)
	content.Data = map[string]string{"csv.json": string(csv)}
	require.NoError(s.t, olm.Update(s.t.Context(), content))
	job.Status.CompletionTime = new(metav1.Now())
	s.endJob(job, "CompletionsReached", "", batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
}

func (s scene) endJob(job *batchv1.Job, reason, message string, conditions ...batchv1.JobConditionType) {
	s.t.Helper()
	job.Status.StartTime = &job.CreationTimestamp
	for _, kind := range conditions {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{
			Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
		})
	}
	require.NoError(s.t, olm.Status().Update(s.t.Context(), job))
}
