- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      workloadkit/kinds-ec91bdd9a629662a98159c7bc01cf7b6: Deployment.apps,Widget.example.com
    creationTimestamp: "2027-01-03T02:21:41Z"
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
      time: "2027-01-03T02:21:41Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"example.com/children": {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:41Z"
    name: owner
    namespace: manifest
    resourceVersion: "605"
    uid: b895be4f-9f94-409c-9ee3-f5775c891bc9
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      workloadkit/deletion-policy: Finalized
      workloadkit/digest: 1-44a91d033a28b426bd24faf1cd5bb581.ca4f710c.0
    creationTimestamp: "2027-01-03T02:21:41Z"
    generation: 1
    labels:
      workloadkit/set: ec91bdd9a629662a98159c7bc01cf7b6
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
      time: "2027-01-03T02:21:41Z"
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
      time: "2027-01-03T02:21:41Z"
    name: main
    namespace: manifest
    resourceVersion: "611"
    uid: 5eac100b-899f-47d7-a4ed-06f69be544c9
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
    - lastTransitionTime: "2027-01-03T02:21:41Z"
      lastUpdateTime: "2027-01-03T02:21:41Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-03T02:21:41Z"
      lastUpdateTime: "2027-01-03T02:21:41Z"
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
      workloadkit/digest: 1-e7bfb9e2373a1cdc6a9e30aadb30f2de.04a03117
    creationTimestamp: "2027-01-03T02:21:41Z"
    generation: 1
    labels:
      workloadkit/set: ec91bdd9a629662a98159c7bc01cf7b6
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
      time: "2027-01-03T02:21:41Z"
    name: main
    namespace: manifest
    resourceVersion: "608"
    uid: b572b56c-6819-42cb-8141-c44563fdafca
