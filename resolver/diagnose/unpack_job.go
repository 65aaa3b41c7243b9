package diagnose

import (
	"crypto/sha256"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// jobsFor returns the unfinished Jobs for an image, and whether one has unpacked it.
func (c *cluster) jobsFor(namespace, image string) (unfinished []*batchv1.Job, done bool) {
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(image)))[:63]
	for _, job := range in(namespace, c.objects.Jobs) {
		if job.Name == hash || job.Labels[unpackLabel] == hash || image != "" && bundleImage(job) == image {
			if jobCondition(job, batchv1.JobComplete) != nil {
				return nil, true
			}
			unfinished = append(unfinished, job)
		}
	}
	return unfinished, false
}

func (c *cluster) unfinishedJobs(namespace string) []*batchv1.Job {
	return filtered(in(namespace, c.objects.Jobs), func(job *batchv1.Job) bool {
		return bundleImage(job) != "" && jobCondition(job, batchv1.JobComplete) == nil
	})
}

// bundleImage returns the image that an unpack Job unpacks, or "" for another Job.
func bundleImage(job *batchv1.Job) string {
	return first(job.Spec.Template.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == "pull" }).Image
}

func jobCondition(job *batchv1.Job, conditionType batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Type == conditionType && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func (c *cluster) jobTrouble(job *batchv1.Job) *podTrouble {
	pods := filtered(in(job.Namespace, c.objects.Pods), func(pod *corev1.Pod) bool {
		hash := pod.Labels[unpackLabel]
		return pod.Labels["job-name"] == job.Name || hash != "" && hash == job.Labels[unpackLabel]
	})
	if trouble := c.worstTrouble(job.Namespace, pods, job.Name+"-"); trouble != nil {
		return trouble
	}
	// A quota or an admission policy can keep the Job from having any pod.
	if event := c.lastWarning(job.Namespace, func(e *corev1.Event) bool { return e.InvolvedObject.Name == job.Name && e.Reason == "FailedCreate" }); event != nil {
		return &podTrouble{kind: cannotStart, pod: refOf(job), detail: event.Message}
	}
	return nil
}
