//go:build node

package realnode

const (
	deploymentID  = "apps/v1 Deployment web"
	statefulSetID = "apps/v1 StatefulSet web"

	registry = "127.0.0.1:5000/"
	serve    = `trap 'exit 0' TERM; sleep 999999 & wait`

	passes = `{exec: {command: ["true"]}, periodSeconds: 5, timeoutSeconds: 5}`
	fails  = `{exec: {command: [sh, -c, "echo hunter2; false"]}, periodSeconds: 3, timeoutSeconds: 5}`
	// up passes once the container has made the file.
	up = `{exec: {command: [cat, /tmp/up]}, periodSeconds: 5, timeoutSeconds: 5}`
	// twice crashes twice in each pod, and then serves.
	twice    = `test -e /data/2 && { touch /tmp/up; ` + serve + `; }; test -e /data/1 && touch /data/2; touch /data/1; exit 1`
	scratch  = `volumeMounts: [{name: data, mountPath: /data}]`
	emptyDir = `, volumes: [{name: data, emptyDir: {}}]`
	// overflow is a pod that the kubelet evicts, once it has measured the volume.
	overflow = `dd if=/dev/zero of=/data/big bs=1M count=3; `
	tinyDir  = `, volumes: [{name: data, emptyDir: {sizeLimit: 1Mi}}]`
	// unsafeSysctl is a pod that the scheduler places and the kubelet rejects.
	unsafeSysctl = `, securityContext: {sysctls: [{name: kernel.msgmax, value: "1"}]}`
)

func image(name, more string) string {
	return `containers: [{name: app, image: "` + registry + name + `", ` + more + `}]`
}

func app(more string) string { return image("app:v1", more) }

func script(text string) string { return `command: [sh, -c, "` + text + `"]` }

func mounting(source string) string {
	return app(scratch) + `, volumes: [{name: data, ` + source + `}]`
}

func template(pod string) string {
	return `template: {metadata: {labels: {app: web}}, spec: {automountServiceAccountToken: false, ` + pod + `}}`
}

func workload(id, pod, spec string) step {
	return create(id, `spec: {selector: {matchLabels: {app: web}}, `+template(pod)+`, `+spec+`}`)
}

func deployment(pod string) step  { return workload(deploymentID, pod, "") }
func statefulSet(pod string) step { return workload(statefulSetID, pod, "") }
func daemonSet(pod string) step   { return workload("apps/v1 DaemonSet web", pod, "") }

func job(pod, spec string) step {
	return create("batch/v1 Job web", `spec: {`+template(pod)+`, `+spec+`}`)
}

func rollTo(id, pod string) step { return patch(id, `spec: {`+template(pod)+`}`) }

func available(id, pods string) step { return until(id, "status.availableReplicas", pods) }

func quota(resource, limit string) step {
	return func(s *stage) {
		create("v1 ResourceQuota small", `spec: {hard: {`+resource+`: "`+limit+`"}}`)(s)
		until("v1 ResourceQuota small", "status.used", `{"`+resource+`":"0"}`)(s)
	}
}

func claim(spec string) step {
	return create("v1 PersistentVolumeClaim data", `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, `+spec+`}`)
}

var (
	secret    = create("v1 Secret db", `stringData: {user: hunter2}`)
	claimsPod = deployment(mounting(`persistentVolumeClaim: {claimName: data}`))
)

var situations = []situation{
	// Evictions and rejections. A ReplicaSet replaces a rejected pod at once, so a quota ends those loops.
	play("evicted", deployment(app(scratch+`, `+script(overflow+serve))+tinyDir), film(360)),
	play("evicted-unready", deployment(app(scratch+`, `+script(overflow+serve)+`, readinessProbe: `+fails)+tinyDir), film(360)),
	play("evicted-statefulset", statefulSet(app(scratch+`, `+script(overflow+serve))+tinyDir), film(360)),
	play("evicted-daemonset", daemonSet(app(scratch+`, `+script(overflow+`sleep 999999`))+tinyDir), film(360)),
	play("evicted-then-fixed", statefulSet(app(scratch+`, `+script(overflow+serve))+tinyDir), film(260),
		rollTo(statefulSetID, app(script(`sleep 70; touch /tmp/up; `+serve)+`, readinessProbe: `+up)), film(110)),
	play("rejected-cpu", quota("count/pods", "4"), deployment(app(`resources: {requests: {cpu: "999"}}`)+`, nodeName: node`), film(70)),
	play("rejected-sysctl", quota("count/pods", "4"), deployment(app("")+unsafeSysctl), film(70)),
	play("rejected-daemonset", daemonSet(app("")+unsafeSysctl), film(70)),

	// Probes and hooks.
	play("liveness", deployment(app(`livenessProbe: `+fails)), film(170)),
	play("liveness-killed", deployment(app(script(`sleep 999999`)+`, livenessProbe: `+fails)+`, terminationGracePeriodSeconds: 2`), film(120)),
	play("startup", deployment(app(`startupProbe: `+fails)), film(120)),
	play("startup-slow", deployment(app(script(`sleep 20; touch /tmp/up; `+serve)+
		`, startupProbe: {exec: {command: [cat, /tmp/up]}, periodSeconds: 3, timeoutSeconds: 5, failureThreshold: 60}`)), available(deploymentID, "1"), film(15)),
	play("readiness", deployment(app(`readinessProbe: `+fails)), film(60)),
	play("readiness-gate", deployment(app("")+`, readinessGates: [{conditionType: example.com/lb}]`), film(40)),
	play("poststart", deployment(app(`lifecycle: {postStart: {exec: {command: [sh, -c, "echo hunter2; false"]}}}`)), film(100)),
	play("poststart-hangs", deployment(app(`lifecycle: {postStart: {exec: {command: [sleep, "70"]}}}`)), available(deploymentID, "1"), film(15)),

	// Crashes.
	play("crash", deployment(app(script(`echo hunter2; exit 1`)+`, readinessProbe: `+fails+`, terminationMessagePolicy: FallbackToLogsOnError`)), film(110)),
	play("crash-unprobed", deployment(app(script(`sleep 1; exit 1`))), film(110)),
	play("crash-unprobed-late", deployment(app(script(`sleep 15; exit 1`))), film(130)),
	play("crash-two-pods", workload(deploymentID, app(script(`sleep 2; exit 3`)), `replicas: 2, progressDeadlineSeconds: 30`), film(110)),
	play("crash-statefulset", statefulSet(app(script(`sleep 1; exit 1`))), film(110)),
	play("crash-twice", deployment(app(scratch+`, `+script(twice))+emptyDir), film(80)),
	play("crash-twice-each", workload(statefulSetID, app(scratch+`, `+script(twice)+`, readinessProbe: `+up)+emptyDir, `replicas: 4`), available(statefulSetID, "4"), film(30)),
	play("crash-once", deployment(app(scratch+`, `+script(`touch /tmp/up; test -e /data/1 && { `+serve+`; }; touch /data/1; sleep 60; exit 1`)+`, readinessProbe: `+up)+emptyDir), film(110)),
	play("crash-then-unready", deployment(app(scratch+`, `+script(`test -e /data/1 && { `+serve+`; }; touch /data/1; exit 1`)+`, readinessProbe: `+fails)+emptyDir), film(90)),
	play("crash-then-fixed", deployment(app(script(`sleep 1; exit 1`))), film(40), rollTo(deploymentID, app(script(serve))), film(40)),
	play("exit-zero", deployment(app(script(`sleep 1`))), film(110)),
	play("no-command", deployment(app(`command: [/bin/nothing]`)), film(90)),
	play("init-crash", deployment(app("")+`, initContainers: [{name: setup, image: "`+registry+`app:v1", `+script(`exit 2`)+`}]`), film(100)),
	play("init-hangs", deployment(app("")+`, initContainers: [{name: setup, image: "`+registry+`app:v1"}]`), film(40)),
	play("sidecar-crash", deployment(app("")+`, initContainers: [{name: proxy, restartPolicy: Always, image: "`+registry+`app:v1", `+script(`sleep 2; exit 2`)+`}]`), film(110)),

	// Pulls.
	play("pull-404", deployment(image("nothing:v1", "")), film(80)),
	play("pull-401", deployment(image("private:v1", "")), film(80)),
	play("pull-503-once", deployment(image("flaky:v1", "")), available(deploymentID, "1"), film(15)),
	play("pull-unreachable", deployment(`containers: [{name: app, image: "127.0.0.1:5001/app:v1"}]`), film(80)),
	play("pull-invalid", deployment(image("App:v1", "")), film(40)),
	play("pull-never", deployment(image("app:v9", `imagePullPolicy: Never`)), film(70)),
	play("pull-slow", deployment(image("slow:v1", "")), available(deploymentID, "1"), film(15)),
	play("pull-late", deployment(image("late:v1", "")), film(8), publishLateImage, available(deploymentID, "1"), film(15)),
	play("pull-daemonset", daemonSet(image("nothing:v1", "")), film(70)),

	// Configuration, mounts and sandboxes.
	play("env-secret", deployment(app(`envFrom: [{secretRef: {name: db}}]`)), film(70)),
	play("env-key", secret, deployment(app(`env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: password}}}]`)), film(70)),
	play("env-secret-late", deployment(app(`envFrom: [{secretRef: {name: db}}]`)), film(12), secret, available(deploymentID, "1"), film(15)),
	play("root", deployment(app(`securityContext: {runAsNonRoot: true}`)), film(40)),
	play("mount-secret", deployment(mounting(`secret: {secretName: db}`)), film(140)),
	play("mount-key", secret, deployment(mounting(`secret: {secretName: db, items: [{key: password, path: p}]}`)), film(70)),
	play("mount-secret-late", deployment(mounting(`secret: {secretName: db}`)), film(12), secret, available(deploymentID, "1"), film(15)),
	play("mount-secret-then-driver", deployment(app(`volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]`)+
		`, volumes: [{name: a, secret: {secretName: db}}, {name: b, csi: {driver: disk.example.com}}]`), film(8), secret, film(100)),
	play("mount-hostpath", deployment(mounting(`hostPath: {path: /nothing, type: Directory}`)), film(140)),
	play("mount-driver", deployment(mounting(`csi: {driver: disk.example.com}`)), film(70)),
	play("mount-local", create("v1 PersistentVolume local", `spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], storageClassName: local, local: {path: /nothing},
		nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}}`),
		claim(`storageClassName: local`), claimsPod, film(80)),
	play("mount-attach", create("v1 PersistentVolume disk", `spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], storageClassName: disk,
		csi: {driver: disk.example.com, volumeHandle: one}}`), claim(`storageClassName: disk`), claimsPod, film(220)),
	play("sandbox-handler", create("node.k8s.io/v1 RuntimeClass absent", `handler: absent`), deployment(app("")+`, runtimeClassName: absent`), film(70)),
	play("sandbox-sysctl", deployment(app("")+`, securityContext: {sysctls: [{name: net.ipv4.ip_local_port_range, value: nonsense}]}`), film(40)),

	// Scheduling.
	play("schedule-cpu", deployment(app(`resources: {requests: {cpu: "999"}}`)), film(30)),
	play("schedule-selector", deployment(app("")+`, nodeSelector: {gpu: any}`), film(30)),
	play("schedule-gate", deployment(app("")+`, schedulingGates: [{name: example.com/queue}]`), film(30)),
	play("schedule-apart", workload(deploymentID, app("")+`, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
		[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}`, `replicas: 2`), film(40)),
	play("claim-missing", claimsPod, film(30)),
	play("claim-unbound", claim(""), claimsPod, film(40)),
	play("claim-class", workload(statefulSetID, app(scratch), `volumeClaimTemplates: [{metadata: {name: data},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}}]`), film(40)),

	// Refusals.
	play("refused-replicaset", quota("count/replicasets.apps", "0"), deployment(app("")), film(30)),
	play("refused-class-then-quota", quota("pods", "0"), deployment(app("")+`, priorityClassName: urgent`), film(10),
		create("scheduling.k8s.io/v1 PriorityClass urgent", `value: 0`), film(40)),
	play("refused-account", statefulSet(app("")+`, serviceAccountName: nobody`), film(30)),

	// Rollouts.
	play("healthy", deployment(app("")), available(deploymentID, "1"), film(15)),
	play("healthy-rollout", workload(deploymentID, app(`readinessProbe: `+passes), `replicas: 2`), available(deploymentID, "2"),
		rollTo(deploymentID, image("app:v2", "")), film(60)),
	play("recreate-slow", workload(deploymentID, app(script(`sleep 999999`)), `strategy: {type: Recreate}`), available(deploymentID, "1"), film(8),
		rollTo(deploymentID, image("app:v2", "")), film(65)),
	play("statefulset-fixed", statefulSet(app(`readinessProbe: `+fails)), film(30), rollTo(statefulSetID, app(`readinessProbe: `+passes)), film(330)),
	play("statefulset-slow", statefulSet(app(script(`sleep 90; touch /tmp/up; `+serve)+`, readinessProbe: `+up)), film(10),
		rollTo(statefulSetID, app(script(`touch /tmp/up; `+serve))), film(150)),
	play("statefulset-ondelete", workload(statefulSetID, app(""), `updateStrategy: {type: OnDelete}`), available(statefulSetID, "1"), film(8),
		rollTo(statefulSetID, image("app:v2", "")), film(15)),
	play("statefulset-recreated", workload(statefulSetID, app(""), `replicas: 2`), available(statefulSetID, "2"), film(8), orphan(statefulSetID),
		workload(statefulSetID, image("app:v2", ""), `replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}`), film(45)),
	play("statefulset-ordinals", quota("pods", "1"), statefulSet(app("")), available(statefulSetID, "1"), film(8),
		patch(statefulSetID, `spec: {ordinals: {start: 5}}`), film(30)),
	play("statefulset-ordinals-removed", quota("pods", "1"), workload(statefulSetID, app(""), `ordinals: {start: 5}`), available(statefulSetID, "1"), film(8),
		patch(statefulSetID, `spec: {ordinals: null}`), film(30)),

	// Jobs.
	play("job", job(app(script(`sleep 3`))+`, restartPolicy: Never`, ""), until("batch/v1 Job web", "status.succeeded", "1"), film(5)),
	play("job-fails", job(app(script(`exit 4`))+`, restartPolicy: Never`, `backoffLimit: 2`), film(90)),
	play("job-restarts", job(app(script(`exit 4`))+`, restartPolicy: OnFailure`, `backoffLimit: 3`), film(90)),
	play("job-deadline", job(app("")+`, restartPolicy: Never`, `activeDeadlineSeconds: 20`), film(45)),
	play("job-pull", job(image("nothing:v1", "")+`, restartPolicy: Never`, ""), film(70)),
	play("job-ttl", job(app(script(`sleep 3`))+`, restartPolicy: Never`, `ttlSecondsAfterFinished: 0`), film(45)),
	play("job-ttl-fails", job(app(script(`exit 4`))+`, restartPolicy: Never`, `backoffLimit: 0, ttlSecondsAfterFinished: 0`), film(45)),
}

// These disturb every pod, so they run one at a time after the others.
var nodeWideSituations = []situation{
	// The pod tolerates the lost node for ten seconds, and then terminates for ever.
	play("node-gone", statefulSet(app("")+`, tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}]`),
		available(statefulSetID, "1"), film(8), silenceNode, film(130)),
}
