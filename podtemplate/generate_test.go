package podtemplate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// A generator writes random valid templates. It draws on few names, so that two
// templates meet in most of their lists.
type generator struct {
	*rand.Rand
	// plain avoids the differences from strategic merge that the docs list.
	plain bool
	seed  int
}

func newGenerator(seed int, plain bool) generator {
	return generator{rand.New(rand.NewPCG(uint64(seed), 0)), plain, seed}
}

func (g generator) one(of ...string) string { return of[g.IntN(len(of))] }

// maybe returns one of the fields, or half of the time none.
func (g generator) maybe(of ...string) string { return g.oneIn(2, of...) }

func (g generator) oneIn(n int, of ...string) string {
	if g.IntN(n) > 0 {
		return ""
	}
	return g.one(of...)
}

// variant picks among fields that exclude each other. In plain templates the key and the seed decide.
func (g generator) variant(key string, of ...string) string {
	if g.plain {
		return of[(int(key[len(key)-1])+g.seed)%len(of)]
	}
	return g.one(of...)
}

func (g generator) unlessPlain(field string) string {
	if g.plain {
		return ""
	}
	return field
}

// some returns a subset in random order.
func (g generator) some(of ...string) []string {
	of = slices.Clone(of)
	g.Shuffle(len(of), func(i, j int) { of[i], of[j] = of[j], of[i] })
	return of[:g.IntN(len(of)+1)]
}

func joined(fields ...string) string {
	return strings.Join(slices.DeleteFunc(fields, func(f string) bool { return f == "" }), ", ")
}

func object(name string, fields ...string) string {
	if joined(slices.Clone(fields)...) == "" {
		return ""
	}
	return name + ": {" + joined(fields...) + "}"
}

func listOf(name string, keys []string, item func(key string) string) string {
	if len(keys) == 0 {
		return ""
	}
	items := make([]string, len(keys))
	for i, key := range keys {
		items[i] = "{" + item(key) + "}"
	}
	return name + ": [" + joined(items...) + "]"
}

func (g generator) template(t testing.TB) corev1.PodTemplateSpec {
	volumes := g.some("v1", "v2", "v3", "v4")
	containers := g.some("proxy", "logs")
	containers = slices.Insert(containers, g.IntN(len(containers)+1), "app")
	inits := g.some("setup", "migrate")
	if !slices.Contains(containers, "logs") && !g.plain && g.IntN(20) == 0 {
		inits = append(inits, "logs")
	}
	return template(t, "{"+joined(
		object("metadata", object("labels", "app: web", g.maybe("tier: a", "tier: b")), object("annotations", g.some("a: x", "b: z")...)),
		object("spec",
			listOf("containers", containers, func(name string) string { return joined(g.container(name, volumes), g.serving(name)) }),
			listOf("initContainers", inits, func(name string) string { return g.container(name, volumes) }),
			listOf("volumes", volumes, g.volume),
			listOf("imagePullSecrets", g.some("a", "b"), func(name string) string { return "name: " + name }),
			listOf("hostAliases", g.some("192.0.2.1", "192.0.2.2"), func(ip string) string { return "ip: " + ip + ", hostnames: [" + g.one("a", "b") + "]" }),
			listOf("topologySpreadConstraints", g.some("zone", "rack"), func(key string) string {
				return joined("topologyKey: "+key, "maxSkew: "+g.one("1", "2"), g.maybe("labelSelector: {matchLabels: {app: web}}"),
					g.variant(key, "whenUnsatisfiable: ScheduleAnyway", "whenUnsatisfiable: DoNotSchedule, minDomains: 2"))
			}),
			g.unlessPlain(listOf("tolerations", g.some("key: a, value: x", "key: a, operator: Exists", "operator: Exists",
				"key: b, effect: NoExecute, tolerationSeconds: "+g.one("0", "30")), whole)),
			object("nodeSelector", g.maybe("disk: ssd", "disk: hdd"), g.maybe("pool: a")),
			object("securityContext", g.maybe("runAsUser: 0", "runAsUser: 1000"), g.maybe("fsGroup: 1"), g.seccomp("pod")),
			object("affinity", g.maybe(
				"nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: "+g.one("a", "b")+", operator: Exists}]}]}}",
				"podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "+g.one("a", "b")+", labelSelector: {}}]}")),
			g.maybe("serviceAccountName: a", "serviceAccountName: b", g.unlessPlain("serviceAccount: c")),
			g.maybe("automountServiceAccountToken: false", "automountServiceAccountToken: true"),
			g.maybe("terminationGracePeriodSeconds: 0", "terminationGracePeriodSeconds: 60"),
			g.maybe("dnsPolicy: Default", "dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}", "dnsConfig: {options: [{name: ndots}]}"),
			g.maybe("hostNetwork: true"),
			g.unlessPlain(g.oneIn(4, "hostPID: true", "shareProcessNamespace: true")),
		))+"}")
}

func (g generator) volume(name string) string {
	return joined("name: "+name, g.variant(name,
		"emptyDir: {"+g.maybe("medium: Memory", "sizeLimit: 1Gi")+"}",
		"secret: {"+joined("secretName: "+g.one("a", "b"), g.maybe("defaultMode: 256"), g.maybe("items: [{key: k, path: "+g.one("a", "b")+"}]"))+"}",
		"configMap: {"+joined("name: "+g.one("a", "b"), g.maybe("optional: true", "optional: false"))+"}",
		"projected: {sources: [{"+g.one("secret: {name: a}", "serviceAccountToken: {path: t}")+"}]}",
		"persistentVolumeClaim: {claimName: "+g.one("a", "b")+"}",
		"hostPath: {path: /"+g.one("a", "b")+"}",
		"csi: {driver: "+g.variant(name, "a", "b, volumeAttributes: {k: v}")+"}",
		"fc: {"+g.variant(name, "wwids: [a]", "targetWWNs: [b], lun: 1")+"}",
		"ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+
			g.variant(name, "dataSource: {kind: PersistentVolumeClaim, name: a}", "dataSource: {apiGroup: a.example, kind: Backup, name: b}",
				"dataSourceRef: {kind: PersistentVolumeClaim, name: c}")+"}}}",
	))
}

func (g generator) seccomp(key string) string {
	return g.maybe("seccompProfile: {" + g.variant(key, "type: RuntimeDefault", "type: Localhost, localhostProfile: "+g.one("a", "b")) + "}")
}

func (g generator) container(name string, volumes []string) string {
	var earlier []string
	variable := func(name string) string {
		value := g.one("a", "b")
		if len(earlier) > 0 && !g.plain {
			value = g.one(value, "$("+g.one(earlier...)+")")
		}
		earlier = append(earlier, name)
		return joined("name: "+name, g.variant(name, "value: "+value, "value: "+value, "value: "+value,
			"valueFrom: {secretKeyRef: {key: k, name: "+g.one("a", "b")+"}}",
			"valueFrom: {fieldRef: {fieldPath: "+g.one("metadata.name", "status.podIP")+"}}",
			"valueFrom: {resourceFieldRef: {resource: "+g.variant(name, "limits.cpu", "limits.memory, divisor: 1Mi")+"}}"))
	}
	var mounts string
	if len(volumes) > 0 {
		mounts = listOf("volumeMounts", g.some("/a", "/b", "/c"), func(path string) string {
			return joined("mountPath: "+path, "name: "+g.one(volumes...), g.maybe("readOnly: true"), g.maybe(g.variant(path, "subPath: a", "subPathExpr: b")))
		})
	}
	return joined("name: "+name, "image: "+g.one("a", "b"), g.maybe("args: [a]", "args: [b, c]"), g.maybe("command: [a]", "command: [b]"), mounts,
		listOf("env", g.some("A", "B", "C", "D", "E"), variable),
		g.unlessPlain(listOf("envFrom", g.some("secretRef: {name: a}", "configMapRef: {name: a}", "prefix: P, secretRef: {name: a, optional: true}"), whole)),
		object("resources", g.maybe("requests: {cpu: 100m}, limits: {cpu: 1}", "requests: {memory: 1Gi}", "limits: {memory: 2Gi}",
			g.unlessPlain(g.oneIn(3, "requests: {cpu: 2}")))),
		object("securityContext", g.seccomp(name), g.maybe("capabilities: {drop: [ALL]}", "capabilities: {add: [NET_ADMIN]}"),
			g.maybe("allowPrivilegeEscalation: false", "privileged: false", g.unlessPlain(g.oneIn(4, "privileged: true")))),
	)
}

// serving returns the fields that init containers may not have.
func (g generator) serving(container string) string {
	names := []string{"a", "b", "c", "d"}
	numbers := []string{"1", "2", "1, protocol: UDP", "2, protocol: UDP"}
	if g.plain {
		numbers = []string{"1", "2", "3", "4"}
	} else {
		g.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	}
	port := func(number string) string {
		// Each container has its own numbers, as the host's network needs.
		return joined(fmt.Sprint("containerPort: ", len(container), number), g.maybe("name: "+names[slices.Index(numbers, number)]))
	}
	handlers := []string{
		"exec: {command: [" + g.one("a", "b") + "]}",
		"httpGet: {" + joined("port: "+g.one("80", "http"), g.maybe("path: /a", "path: /b")) + "}",
		"tcpSocket: {port: 80}",
		"grpc: {port: 80, service: s}",
	}
	probe := func(name string) string {
		return g.maybe(object(name, g.variant(container, handlers...), g.maybe("periodSeconds: 1", "periodSeconds: 5"), g.maybe("timeoutSeconds: 3")))
	}
	return joined(listOf("ports", g.some(numbers...), port), probe("livenessProbe"), probe("readinessProbe"),
		g.maybe(object("lifecycle", object("preStop", g.variant(container, handlers[:2]...)))))
}
