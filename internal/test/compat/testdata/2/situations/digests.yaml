- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T15:03:09Z"
    name: owner
    namespace: digests
    resourceVersion: "344"
    uid: 1f5db688-ab43-4475-840e-edf31bb14e53
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      workloadkit/digest: 1-7173f4acfb43cb975fcb71fb934665db.c044ad9b.0+607c27c6
    creationTimestamp: "2026-12-29T15:03:09Z"
    generation: 1
    labels:
      workloadkit/set: 240a270cd51cdfbab2ff9ce0d724fe0b
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"1f5db688-ab43-4475-840e-edf31bb14e53"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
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
              f:tolerations: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T15:03:09Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T15:03:09Z"
    name: main
    namespace: digests
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 1f5db688-ab43-4475-840e-edf31bb14e53
    resourceVersion: "350"
    uid: dc6e6d36-4ce0-499f-b6f9-a50851626f7f
  spec:
    progressDeadlineSeconds: 600
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: a
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: a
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
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        tolerations:
        - key: a
          value: b
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T15:03:09Z"
      lastUpdateTime: "2026-12-29T15:03:09Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T15:03:09Z"
      lastUpdateTime: "2026-12-29T15:03:09Z"
      message: ReplicaSet "main-fb9d8f9c6" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
- apiVersion: example.com/v1
  kind: Widget
  metadata:
    annotations:
      workloadkit/digest: 1-9f26ad09973c901f435d06b2fcf8c2e8.1543d56f
    creationTimestamp: "2026-12-29T15:03:11Z"
    generation: 1
    labels:
      workloadkit/set: 240a270cd51cdfbab2ff9ce0d724fe0b
    managedFields:
    - apiVersion: example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"1f5db688-ab43-4475-840e-edf31bb14e53"}: {}
        f:spec:
          .: {}
          f:size: {}
      manager: shop-operator
      operation: Apply
      time: "2026-12-29T15:03:11Z"
    name: main
    namespace: digests
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 1f5db688-ab43-4475-840e-edf31bb14e53
    resourceVersion: "351"
    uid: 509307e9-98f5-420a-9b87-0a0ccf15eef3
  spec:
    size: null
