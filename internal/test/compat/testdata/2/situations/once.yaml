- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:11Z"
    name: owner
    namespace: once
    resourceVersion: "360"
    uid: f2e0f8c8-5235-4839-beb2-067fa5aa8f61
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T15:03:12Z"
    generateName: main-
    generation: 1
    labels:
      app: a
      batch.kubernetes.io/controller-uid: a1f82b88-3fae-4535-a17c-d083c86de13f
      batch.kubernetes.io/job-name: main
      controller-uid: a1f82b88-3fae-4535-a17c-d083c86de13f
      job-name: main
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:batch.kubernetes.io/controller-uid: {}
            f:batch.kubernetes.io/job-name: {}
            f:controller-uid: {}
            f:job-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"a1f82b88-3fae-4535-a17c-d083c86de13f"}: {}
        f:spec:
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:env:
                .: {}
                k:{"name":"A"}:
                  .: {}
                  f:name: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T15:03:12Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PodReadyToStartContainers"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:observedGeneration: {}
          f:phase: {}
          f:podIP: {}
          f:podIPs:
            .: {}
            k:{"ip":"10.128.0.5"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:5"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:12Z"
    name: main-zbj8g
    namespace: once
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: main
      uid: a1f82b88-3fae-4535-a17c-d083c86de13f
    resourceVersion: "370"
    uid: 87e3ccff-2940-423d-839c-cecb1f8bcf13
  spec:
    containers:
    - env:
      - name: A
      image: web:1
      imagePullPolicy: IfNotPresent
      name: app
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-xqxl9
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Never
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-xqxl9
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:12Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:12Z"
      status: "False"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:12Z"
      reason: PodCompleted
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:12Z"
      reason: PodCompleted
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T15:03:12Z"
      reason: PodCompleted
      status: "False"
      type: Ready
    containerStatuses:
    - image: web:1
      imageID: ""
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: false
      state:
        terminated:
          exitCode: 0
          finishedAt: "2026-12-29T15:03:12Z"
          reason: Completed
          startedAt: "2026-12-29T15:03:12Z"
    observedGeneration: 1
    phase: Succeeded
    podIP: 10.128.0.5
    podIPs:
    - ip: 10.128.0.5
    - ip: fd00:244::1:5
    qosClass: BestEffort
    startTime: "2026-12-29T15:03:12Z"
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      workloadkit/digest: 1-8d0aff8b9f7385c0f990a002a556335d.0460ef3e
      workloadkit/once: v1
    creationTimestamp: "2026-12-29T15:03:12Z"
    generation: 1
    labels:
      app: a
      workloadkit/set: 0f3ad39675a5cd22b250c76c10fc0f7c
    managedFields:
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
            f:workloadkit/once: {}
          f:labels:
            f:app: {}
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"f2e0f8c8-5235-4839-beb2-067fa5aa8f61"}: {}
        f:spec:
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:env:
                    k:{"name":"A"}:
                      .: {}
                      f:name: {}
                  f:image: {}
                  f:name: {}
              f:restartPolicy: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T15:03:12Z"
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:completionTime: {}
          f:conditions: {}
          f:ready: {}
          f:startTime: {}
          f:succeeded: {}
          f:terminating: {}
          f:uncountedTerminatedPods: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:13Z"
    name: main
    namespace: once
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: f2e0f8c8-5235-4839-beb2-067fa5aa8f61
    resourceVersion: "371"
    uid: a1f82b88-3fae-4535-a17c-d083c86de13f
  spec:
    backoffLimit: 6
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: a1f82b88-3fae-4535-a17c-d083c86de13f
    suspend: false
    template:
      metadata:
        labels:
          app: a
          batch.kubernetes.io/controller-uid: a1f82b88-3fae-4535-a17c-d083c86de13f
          batch.kubernetes.io/job-name: main
          controller-uid: a1f82b88-3fae-4535-a17c-d083c86de13f
          job-name: main
      spec:
        containers:
        - env:
          - name: A
          image: web:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Never
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    completionTime: "2026-12-29T15:03:13Z"
    conditions:
    - lastProbeTime: "2026-12-29T15:03:13Z"
      lastTransitionTime: "2026-12-29T15:03:13Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2026-12-29T15:03:13Z"
      lastTransitionTime: "2026-12-29T15:03:13Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2026-12-29T15:03:12Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
