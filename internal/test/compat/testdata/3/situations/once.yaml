- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      workloadkit/once-c98712e454bf758b9ea7: '{"done":"v1"}'
    creationTimestamp: "2027-01-03T02:21:42Z"
    name: owner
    namespace: once
    resourceVersion: "671"
    uid: 54222dcd-b2db-4035-8974-390c7171d906
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-03T02:21:43Z"
    generateName: main-
    generation: 1
    labels:
      app: a
      batch.kubernetes.io/controller-uid: e4ff26e7-fbcb-4bc6-ab98-ccad18c7bb76
      batch.kubernetes.io/job-name: main
      controller-uid: e4ff26e7-fbcb-4bc6-ab98-ccad18c7bb76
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
            k:{"uid":"e4ff26e7-fbcb-4bc6-ab98-ccad18c7bb76"}: {}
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
      time: "2027-01-03T02:21:43Z"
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
            k:{"ip":"10.128.0.13"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:d"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:43Z"
    name: main-mgvq6
    namespace: once
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: main
      uid: e4ff26e7-fbcb-4bc6-ab98-ccad18c7bb76
    resourceVersion: "668"
    uid: 5911e445-9189-4079-baac-d433c4b01c3a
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
        name: kube-api-access-gkmt2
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
    - name: kube-api-access-gkmt2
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
      lastTransitionTime: "2027-01-03T02:21:43Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:43Z"
      status: "False"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:43Z"
      reason: PodCompleted
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:43Z"
      reason: PodCompleted
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:43Z"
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
          finishedAt: "2027-01-03T02:21:43Z"
          reason: Completed
          startedAt: "2027-01-03T02:21:43Z"
    observedGeneration: 1
    phase: Succeeded
    podIP: 10.128.0.13
    podIPs:
    - ip: 10.128.0.13
    - ip: fd00:244::1:d
    qosClass: BestEffort
    startTime: "2027-01-03T02:21:43Z"
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      workloadkit/digest: 1-8d0aff8b9f7385c0f990a002a556335d
      workloadkit/once: v1
    creationTimestamp: "2027-01-03T02:21:43Z"
    generation: 2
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
            k:{"uid":"54222dcd-b2db-4035-8974-390c7171d906"}: {}
        f:spec:
          f:podReplacementPolicy: {}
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
      time: "2027-01-03T02:21:43Z"
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:suspend: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:43Z"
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
      time: "2027-01-03T02:21:44Z"
    name: main
    namespace: once
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 54222dcd-b2db-4035-8974-390c7171d906
    resourceVersion: "669"
    uid: e4ff26e7-fbcb-4bc6-ab98-ccad18c7bb76
  spec:
    backoffLimit: 6
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: Failed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: e4ff26e7-fbcb-4bc6-ab98-ccad18c7bb76
    suspend: false
    template:
      metadata:
        labels:
          app: a
          batch.kubernetes.io/controller-uid: e4ff26e7-fbcb-4bc6-ab98-ccad18c7bb76
          batch.kubernetes.io/job-name: main
          controller-uid: e4ff26e7-fbcb-4bc6-ab98-ccad18c7bb76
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
    completionTime: "2027-01-03T02:21:44Z"
    conditions:
    - lastProbeTime: "2027-01-03T02:21:43Z"
      lastTransitionTime: "2027-01-03T02:21:43Z"
      message: Job resumed
      reason: JobResumed
      status: "False"
      type: Suspended
    - lastProbeTime: "2027-01-03T02:21:44Z"
      lastTransitionTime: "2027-01-03T02:21:44Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2027-01-03T02:21:44Z"
      lastTransitionTime: "2027-01-03T02:21:44Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2027-01-03T02:21:43Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
