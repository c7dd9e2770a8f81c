- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:41Z"
    name: owner
    namespace: ttl
    resourceVersion: "615"
    uid: 81463e23-7de7-409f-bba1-cafa25ec6746
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2027-01-03T02:21:41Z"
    generateName: main-
    generation: 1
    labels:
      app: a
      batch.kubernetes.io/controller-uid: 84ab250f-bf9a-4957-8e87-d476969c4557
      batch.kubernetes.io/job-name: main
      controller-uid: 84ab250f-bf9a-4957-8e87-d476969c4557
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
            k:{"uid":"84ab250f-bf9a-4957-8e87-d476969c4557"}: {}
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
      time: "2027-01-03T02:21:41Z"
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
            k:{"ip":"10.128.0.12"}:
              .: {}
              f:ip: {}
            k:{"ip":"fd00:244::1:c"}:
              .: {}
              f:ip: {}
          f:startTime: {}
      manager: stand-in-node
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:41Z"
    name: main-2wftj
    namespace: ttl
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: main
      uid: 84ab250f-bf9a-4957-8e87-d476969c4557
    resourceVersion: "623"
    uid: f11484f7-e877-4551-be11-c30938779ff1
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
        name: kube-api-access-qz768
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: node-1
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
    - name: kube-api-access-qz768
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
      lastTransitionTime: "2027-01-03T02:21:41Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:41Z"
      status: "False"
      type: PodReadyToStartContainers
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:41Z"
      reason: PodCompleted
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:41Z"
      reason: PodCompleted
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2027-01-03T02:21:41Z"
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
          finishedAt: "2027-01-03T02:21:41Z"
          reason: Completed
          startedAt: "2027-01-03T02:21:41Z"
    observedGeneration: 1
    phase: Succeeded
    podIP: 10.128.0.12
    podIPs:
    - ip: 10.128.0.12
    - ip: fd00:244::1:c
    qosClass: BestEffort
    startTime: "2027-01-03T02:21:41Z"
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      workloadkit/digest: 1-530603ecf72d0c0704f3b1e588e591ac.66d488bf
      workloadkit/ttl-seconds-after-finished: "60"
    creationTimestamp: "2027-01-03T02:21:41Z"
    generation: 1
    labels:
      app: a
      workloadkit/set: 766c369e0589aadae1887114cd00903a
    managedFields:
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
            f:workloadkit/ttl-seconds-after-finished: {}
          f:labels:
            f:app: {}
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"81463e23-7de7-409f-bba1-cafa25ec6746"}: {}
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
      time: "2027-01-03T02:21:41Z"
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
      time: "2027-01-03T02:21:42Z"
    name: main
    namespace: ttl
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 81463e23-7de7-409f-bba1-cafa25ec6746
    resourceVersion: "624"
    uid: 84ab250f-bf9a-4957-8e87-d476969c4557
  spec:
    backoffLimit: 6
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: TerminatingOrFailed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: 84ab250f-bf9a-4957-8e87-d476969c4557
    suspend: false
    template:
      metadata:
        labels:
          app: a
          batch.kubernetes.io/controller-uid: 84ab250f-bf9a-4957-8e87-d476969c4557
          batch.kubernetes.io/job-name: main
          controller-uid: 84ab250f-bf9a-4957-8e87-d476969c4557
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
    completionTime: "2027-01-03T02:21:42Z"
    conditions:
    - lastProbeTime: "2027-01-03T02:21:42Z"
      lastTransitionTime: "2027-01-03T02:21:42Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: SuccessCriteriaMet
    - lastProbeTime: "2027-01-03T02:21:42Z"
      lastTransitionTime: "2027-01-03T02:21:42Z"
      message: Reached expected number of succeeded pods
      reason: CompletionsReached
      status: "True"
      type: Complete
    ready: 0
    startTime: "2027-01-03T02:21:41Z"
    succeeded: 1
    terminating: 0
    uncountedTerminatedPods: {}
