- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:44Z"
    name: owner
    namespace: halfway-started
    resourceVersion: "743"
    uid: 6506d0ae-a4d9-48f6-8667-736ad81a7af7
- apiVersion: batch/v1
  kind: Job
  metadata:
    annotations:
      workloadkit/digest: 1-8d0aff8b9f7385c0f990a002a556335d
      workloadkit/once: v1
    creationTimestamp: "2027-01-03T02:21:45Z"
    generation: 1
    labels:
      app: a
      workloadkit/set: 070528f5af18937bacd595f409ff9a57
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
            k:{"uid":"6506d0ae-a4d9-48f6-8667-736ad81a7af7"}: {}
        f:spec:
          f:podReplacementPolicy: {}
          f:suspend: {}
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
      time: "2027-01-03T02:21:45Z"
    - apiVersion: batch/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:ready: {}
          f:terminating: {}
          f:uncountedTerminatedPods: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:45Z"
    name: main
    namespace: halfway-started
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 6506d0ae-a4d9-48f6-8667-736ad81a7af7
    resourceVersion: "747"
    uid: 7b2e04bf-a75e-4ea7-b8da-f09ced861ead
  spec:
    backoffLimit: 6
    completionMode: NonIndexed
    completions: 1
    manualSelector: false
    parallelism: 1
    podReplacementPolicy: Failed
    selector:
      matchLabels:
        batch.kubernetes.io/controller-uid: 7b2e04bf-a75e-4ea7-b8da-f09ced861ead
    suspend: true
    template:
      metadata:
        labels:
          app: a
          batch.kubernetes.io/controller-uid: 7b2e04bf-a75e-4ea7-b8da-f09ced861ead
          batch.kubernetes.io/job-name: main
          controller-uid: 7b2e04bf-a75e-4ea7-b8da-f09ced861ead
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
    conditions:
    - lastProbeTime: "2027-01-03T02:21:45Z"
      lastTransitionTime: "2027-01-03T02:21:45Z"
      message: Job suspended
      reason: JobSuspended
      status: "True"
      type: Suspended
    ready: 0
    terminating: 0
    uncountedTerminatedPods: {}
