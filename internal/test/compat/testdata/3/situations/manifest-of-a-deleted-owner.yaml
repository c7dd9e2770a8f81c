- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      workloadkit/kinds-6455ca54a2102d1176d3ce4b7a53d532: Deployment.apps,Widget.example.com
    creationTimestamp: "2027-01-03T02:21:39Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2027-01-03T02:21:39Z"
    finalizers:
    - example.com/children
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            v:"foregroundDeletion": {}
            v:"orphan": {}
      manager: workloadkit-finalizer
      operation: Apply
      time: "2027-01-03T02:21:39Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"example.com/children": {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:39Z"
    name: owner
    namespace: manifest-of-a-deleted-owner
    resourceVersion: "539"
    uid: 35ce3c63-9419-4561-a749-bd0fa5d44dc2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      workloadkit/deletion-policy: Finalized
      workloadkit/digest: 1-44a91d033a28b426bd24faf1cd5bb581.e57373d5.0
    creationTimestamp: "2027-01-03T02:21:39Z"
    generation: 1
    labels:
      workloadkit/set: 6455ca54a2102d1176d3ce4b7a53d532
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/deletion-policy: {}
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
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
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:39Z"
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
      time: "2027-01-03T02:21:39Z"
    name: main
    namespace: manifest-of-a-deleted-owner
    resourceVersion: "536"
    uid: a2da2809-30e7-4ad6-8e78-381f81bccc5d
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
  status:
    conditions:
    - lastTransitionTime: "2027-01-03T02:21:39Z"
      lastUpdateTime: "2027-01-03T02:21:39Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-03T02:21:39Z"
      lastUpdateTime: "2027-01-03T02:21:39Z"
      message: ReplicaSet "main-68b6c958d" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
- apiVersion: example.com/v1
  kind: Widget
  metadata:
    annotations:
      workloadkit/deletion-policy: Finalized
      workloadkit/digest: 1-e7bfb9e2373a1cdc6a9e30aadb30f2de.5946cedc
    creationTimestamp: "2027-01-03T02:21:39Z"
    generation: 1
    labels:
      workloadkit/set: 6455ca54a2102d1176d3ce4b7a53d532
    managedFields:
    - apiVersion: example.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/deletion-policy: {}
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:39Z"
    name: main
    namespace: manifest-of-a-deleted-owner
    resourceVersion: "533"
    uid: e7a5debb-1099-40fd-8fc1-0e5dc7a012e2
