package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/opsolve/opsolve/internal/kubectl"
)

// A podTrouble says why a pod of a catalog, an unpack Job or an operator does not work.
type podTrouble struct {
	kind      troubleKind
	pod       Ref               // or the Job that cannot create a pod
	container *corev1.Container // nil unless the trouble is one container's, and the pod still exists
	image     string
	detail    string // in Kubernetes' words
	since     time.Time
}

// A troubleKind is a kind of [podTrouble]. The kinds that say most come first.
type troubleKind int

const (
	pullDenied troubleKind = iota + 1 // the registry refused the credentials, or the lack of them
	pullFailed
	outOfMemory
	crashing
	cannotStart // as when a Secret or a volume is missing
	unschedulable
	notReady
)

var (
	pullReason     = regexp.MustCompile(`^(ErrImagePull|ImagePullBackOff|InvalidImageName|ErrImageNeverPull|RegistryUnavailable|SignatureValidationFailed)$`)
	pullEvent      = regexp.MustCompile(`^Failed to pull image "([^"]*)"`)
	deniedByServer = regexp.MustCompile(`(?i)unauthorized|authentication required|access denied|denied:|invalid username|403 Forbidden`)
)

// report adds the trouble to a finding's summary and evidence.
func (t *podTrouble) report(d *draft) {
	var what string
	switch t.kind {
	case pullDenied, pullFailed:
		what = "cannot pull its image"
	case outOfMemory:
		what = "runs out of memory"
	case crashing:
		what = "keeps crashing"
	case cannotStart:
		what = "cannot start"
	case unschedulable:
		what = "cannot be scheduled"
	case notReady:
		what = "is not ready"
	}
	d.because("%s %s %s", t.pod.Kind, t.pod.Name, joined(what, t.detail))
	if t.isPull() && !strings.Contains(t.detail, t.image) {
		d.cite(t.pod, "its image is "+t.image)
	}
	d.cite(t.pod, t.detail)
}

func (t *podTrouble) isPull() bool { return t.kind == pullDenied || t.kind == pullFailed }

// inspectCommand returns a read-only command that shows more of the trouble.
func (t *podTrouble) inspectCommand() string {
	if t.kind != crashing && t.kind != outOfMemory {
		return kubectlObject(t.pod).Command("describe")
	}
	return kubectl.Line("-n", t.pod.Namespace, "logs", "pod/"+t.pod.Name, "--all-containers", "--tail=50")
}

func podsCommand(namespace, selector string) string {
	return kubectl.Line("-n", namespace, "get", "pods", "--selector="+selector)
}

// worstTrouble returns the trouble that says most among some pods, or nil. If
// there are no pods, it reads the Events of those that are gone. Kubernetes
// names such a pod by namePrefix and five random characters.
func (c *cluster) worstTrouble(namespace string, pods []*corev1.Pod, namePrefix string) *podTrouble {
	var troubles []*podTrouble
	for _, pod := range pods {
		if trouble := c.troubleOf(pod); trouble != nil {
			troubles = append(troubles, trouble)
		}
	}
	if len(troubles) > 0 {
		return slices.MinFunc(troubles, func(a, b *podTrouble) int { return cmp.Compare(a.kind, b.kind) })
	}
	if len(pods) > 0 || namePrefix == "" {
		return nil
	}
	const randomSuffix, longestPrefix = 5, 58
	namePrefix = namePrefix[:min(len(namePrefix), longestPrefix)]
	return c.pullTroubleInEvents(namespace, func(pod string) bool {
		return strings.HasPrefix(pod, namePrefix) && len(pod) == len(namePrefix)+randomSuffix
	})
}

func (c *cluster) troubleOf(pod *corev1.Pod) *podTrouble {
	ready := podCondition(pod, corev1.PodReady)
	if ready.Status == corev1.ConditionTrue || pod.Status.Phase == corev1.PodSucceeded {
		return nil
	}
	trouble := c.containerTrouble(pod)
	if trouble == nil {
		trouble = c.wholePodTrouble(pod)
	}
	trouble.pod, trouble.since = refOf(pod), firstSet(ready.LastTransitionTime.Time, pod.CreationTimestamp.Time)
	return trouble
}

// containerTrouble leaves out a container's termination message, which can be the end of its log.
func (c *cluster) containerTrouble(pod *corev1.Pod) *podTrouble {
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := cmp.Or(status.State.Waiting, &corev1.ContainerStateWaiting{})
		ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated, &corev1.ContainerStateTerminated{})
		trouble := &podTrouble{image: status.Image}
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == status.Name }); i >= 0 {
			trouble.container, trouble.image = &containers[i], containers[i].Image
		}
		switch {
		case status.Ready:
			continue
		case pullReason.MatchString(waiting.Reason):
			trouble.detail = joined(waiting.Reason, waiting.Message)
			// While it backs off, only an Event has the registry's answer.
			if event := c.pullTroubleInEvents(pod.Namespace, func(name string) bool { return name == pod.Name }); event != nil {
				trouble.detail = joined(waiting.Reason, event.detail)
			}
			trouble.kind = pullKind(trouble.detail)
		case ended.Reason == "OOMKilled":
			trouble.kind, trouble.detail = outOfMemory, fmt.Sprintf("container %s was OOMKilled, and has restarted %d times", status.Name, status.RestartCount)
		case waiting.Reason == "CrashLoopBackOff" || ended.ExitCode != 0:
			trouble.kind = crashing
			trouble.detail = joined(waiting.Reason, fmt.Sprintf("container %s exited with code %d, and has restarted %d times", status.Name, ended.ExitCode, status.RestartCount))
		case waiting.Reason != "" && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
			trouble.kind, trouble.detail = cannotStart, joined(waiting.Reason, waiting.Message)
		default:
			continue
		}
		return trouble
	}
	return nil
}

func (c *cluster) wholePodTrouble(pod *corev1.Pod) *podTrouble {
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return &podTrouble{kind: unschedulable, detail: joined(scheduled.Reason, scheduled.Message)}
	}
	trouble := &podTrouble{kind: notReady, detail: cmp.Or(joined(pod.Status.Reason, pod.Status.Message), "its phase is "+cmp.Or(string(pod.Status.Phase), "unknown"))}
	if event := c.lastWarning(pod.Namespace, func(e *corev1.Event) bool {
		return e.InvolvedObject.Kind == kindPod && e.InvolvedObject.Name == pod.Name
	}); event != nil {
		trouble.detail = joined(event.Reason, event.Message)
	}
	if pod.Status.Phase == corev1.PodPending {
		trouble.kind = cannotStart
	}
	return trouble
}

func (c *cluster) pullTroubleInEvents(namespace string, isOurs func(pod string) bool) *podTrouble {
	event := c.lastWarning(namespace, func(e *corev1.Event) bool {
		return e.InvolvedObject.Kind == kindPod && isOurs(e.InvolvedObject.Name) && pullEvent.MatchString(e.Message)
	})
	if event == nil {
		return nil
	}
	return &podTrouble{
		kind:   pullKind(event.Message),
		pod:    Ref{Kind: kindPod, Namespace: namespace, Name: event.InvolvedObject.Name},
		image:  pullEvent.FindStringSubmatch(event.Message)[1],
		detail: event.Message,
		since:  event.FirstTimestamp.Time,
	}
}

// lastWarning returns the latest Event of the type Warning that matches, or nil.
func (c *cluster) lastWarning(namespace string, matches func(*corev1.Event) bool) *corev1.Event {
	events := filtered(in(namespace, c.objects.Events), func(e *corev1.Event) bool { return e.Type != corev1.EventTypeNormal && matches(e) })
	if len(events) == 0 {
		return nil
	}
	seen := func(e *corev1.Event) time.Time {
		return latest(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
	}
	return slices.MaxFunc(events, func(a, b *corev1.Event) int { return seen(a).Compare(seen(b)) })
}

func pullKind(message string) troubleKind {
	if deniedByServer.MatchString(message) {
		return pullDenied
	}
	return pullFailed
}

func podCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	return first(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType })
}
