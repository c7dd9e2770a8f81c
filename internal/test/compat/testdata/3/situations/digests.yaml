- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:40Z"
    name: owner
    namespace: digests
    resourceVersion: "561"
    uid: 64d4e370-d906-4802-a314-121a4d384ddd
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      workloadkit/digest: 1-7173f4acfb43cb975fcb71fb934665db.c044ad9b.0+607c27c6
    creationTimestamp: "2027-01-03T02:21:40Z"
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
            k:{"uid":"64d4e370-d906-4802-a314-121a4d384ddd"}: {}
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
      time: "2027-01-03T02:21:40Z"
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
      time: "2027-01-03T02:21:40Z"
    name: main
    namespace: digests
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 64d4e370-d906-4802-a314-121a4d384ddd
    resourceVersion: "569"
    uid: aff275e5-f972-4278-8a64-9b999009523f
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
    - lastTransitionTime: "2027-01-03T02:21:40Z"
      lastUpdateTime: "2027-01-03T02:21:40Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-03T02:21:40Z"
      lastUpdateTime: "2027-01-03T02:21:40Z"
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
    creationTimestamp: "2027-01-03T02:21:40Z"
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
            k:{"uid":"64d4e370-d906-4802-a314-121a4d384ddd"}: {}
        f:spec:
          .: {}
          f:size: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:40Z"
    name: main
    namespace: digests
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 64d4e370-d906-4802-a314-121a4d384ddd
    resourceVersion: "568"
    uid: d14665be-1116-4be4-a3dd-005c422098ec
  spec:
    size: null
